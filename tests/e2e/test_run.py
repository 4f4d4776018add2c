"""`typewatch run` changes nothing about COMMAND, and reports on all that it launches."""
import json
import os
import pty
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, MPICH, OPENMPI, SHIM, TYPEWATCH, is_alive, marked_line, wait_for

WHERE = f"leak_one (puppet.c:{marked_line('puppet.c', 'LEAK')})"


def said(done):
    """The lines on stderr, but for MPICH's own complaint about leaked types."""
    return [line for line in done.stderr.splitlines() if "yaksa" not in line]


@pytest.fixture
def puppet(box):
    return box.build("puppet.c")


def test_a_leak_is_counted_exactly_and_its_line_named(box, puppet):
    done, job = box.watch(MPICH.launch(2, puppet), input="leak 1500\nchurn 10\nfree 100\n")
    assert (done.returncode, done.stdout) == (0, "ok\n" * 3)
    assert job["counts"] == dict(created=3020, committed=3020, freed=220, live=2800)
    assert job["calls"] == dict(MPI_Type_vector=3000, MPI_Type_contiguous=20, MPI_Type_commit=3020,
                                MPI_Type_free=220)
    assert (job["name"], job["command"], job["exit_status"]) == ("puppet", [str(puppet)], 0)
    assert (job["state"], job["verdict"], job["complete"]) == ("finished", "unfreed", True)
    assert [(rank["rank"], rank["peak"]) for rank in job["ranks"]] == [(0, 1501), (1, 1501)]
    assert job["series"][-1]["counts"] == job["counts"]
    lines = said(done)
    address = f"{box.url()}#job={job['id']}"
    assert lines[0] == f"typewatch: watching on {socket.gethostname()} at {address}"
    assert "2,800 live" in lines[1] and WHERE in done.stderr and len(lines) <= 16
    assert WHERE in box.typewatch("status", job["id"][:6]).stdout


def test_a_clean_job_gets_one_line_and_a_quiet_one_none(box, puppet):
    done, job = box.watch(MPICH.launch(2, puppet), input="churn 5\n")
    assert job["verdict"] == "clean" and len(done.stderr.splitlines()) == 2
    done, job = box.watch(MPICH.launch(2, puppet), ["--quiet", "--name", "my run"],
                          input="leak 5\n")
    assert (said(done), job["name"]) == ([], "my run")


@pytest.mark.parametrize("ending, status", [("abort", 7), ("kill", 9)])
def test_counts_survive_a_job_that_dies(box, puppet, ending, status):
    orders = f"leak 40\n{ending}\n"
    done, job = box.watch(MPICH.launch(2, puppet), input=orders)
    assert done.returncode == job["exit_status"] == status
    assert (job["state"], job["counts"]["live"], job["complete"]) == ("died", 80, True)
    assert "died" in done.stderr and WHERE in done.stderr


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_inside_the_launcher_only_rank_0_speaks(box, mpi):
    inner = [TYPEWATCH, "run", "--report", "job.json", "--fail-if", "live > 20",
             box.build("puppet.c", mpi=mpi)]
    done = box.execute(mpi.launch(3, *inner), input="leak 7\n")
    assert (done.returncode, done.stdout) == (3, "ok\n"), done.stderr
    for text in ("watching", "with 21 live datatypes", "FAILED"):
        assert done.stderr.count(text) == 1, done.stderr
    job = json.loads((box.dir / "job.json").read_text())
    assert (job["counts"]["live"], job["rank_ranges"], job["complete"]) == (21, "0-2", True)
    assert len(box.api("jobs")["jobs"]) == 1


def test_inside_the_launcher_an_abort_still_leaves_the_report(box, puppet):
    inner = [TYPEWATCH, "run", "--report", "job.json", puppet]
    assert box.execute(MPICH.launch(2, *inner), input="leak 7\nabort\n").returncode == 7
    wait_for((box.dir / "job.json").exists, "the report")
    job = json.loads((box.dir / "job.json").read_text())
    assert (job["state"], job["counts"]["live"]) == ("died", 14)


def test_a_script_with_several_launches_is_one_job(box, puppet):
    launch = " ".join(MPICH.launch(2, puppet))
    done, job = box.watch(["sh", "-c", f"echo leak 1 | {launch}; echo leak 10 | {launch}; exit 5"])
    assert (done.returncode, job["exit_status"], job["state"]) == (5, 5, "finished")
    assert (job["counts"]["live"], job["rank_count"], len(job["sites"])) == (22, 4, 1)


def test_two_jobs_at_once_never_mix(box):
    first, second = box.puppet(), box.puppet(ranks=1)
    first.tell("leak 3")
    second.tell("leak 100")
    jobs = [puppet.finish()[1] for puppet in (first, second)]
    assert [job["counts"]["live"] for job in jobs] == [6, 100] and jobs[0]["id"] != jobs[1]["id"]


def test_a_run_within_a_run_is_a_job_of_its_own(box, puppet):
    inner = [TYPEWATCH, "run", "--report", "inner.json", "--", *MPICH.launch(1, puppet)]
    done, outer = box.watch(inner, input="leak 3\n")
    job = json.loads((box.dir / "inner.json").read_text())
    assert (done.returncode, job["counts"]["live"], job["complete"]) == (0, 3, True)
    assert job["id"] != outer["id"]


def test_a_given_id_gathers_its_runs_across_daemons(box, puppet):
    for live in (2, 4):
        _, job = box.watch(MPICH.launch(1, puppet), input="leak 2\n",
                           env={"TYPEWATCH_JOB": "a.b-1"})
        assert (job["id"], job["counts"]["live"], job["sites"][0]["counts"]["live"]) == (
            "a.b-1", live, live)
        assert box.typewatch("stop").returncode == 0


def test_plain_preloading_works_with_a_running_daemon(box, puppet):
    box.serve()
    done = box.execute(MPICH.launch(2, puppet), input="leak 4\n", env={"LD_PRELOAD": SHIM})
    assert (done.returncode, done.stdout, said(done)) == (0, "ok\n", [])
    job = box.wait_for_job(lambda job: job["state"] == "finished" and job["rank_count"] == 2)
    assert (job["counts"]["live"], job["name"], job["exit_status"]) == (8, "puppet", None)


def test_no_mpi_process_is_never_called_clean(box):
    done, job = box.watch(["true"])
    assert (done.returncode, job["verdict"]) == (0, "unseen")
    assert "no MPI process was seen" in done.stderr and "LD_PRELOAD" in done.stderr
    assert box.typewatch("run", "--fail-if", "live > 0", "true").returncode == 4


def test_command_keeps_its_streams_descriptors_signals_and_preload(box):
    probe = "cat; ls /proc/$$/fd; echo oops >&2"
    command = ["sh", "-c", 'trap "" USR1 PIPE; exec 7</dev/null; exec "$@"', "sh"]
    bare = box.execute([*command, "sh", "-c", probe], input="text\n")
    watched = box.execute([*command, TYPEWATCH, "run", "--quiet", "sh", "-c", probe],
                          input="text\n")
    assert (watched.stdout, watched.stderr) == (bare.stdout, "oops\n") and "\n7\n" in bare.stdout
    probe = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    command = ["env", "--ignore-signal=CHLD,PIPE", "--block-signal=USR2"]
    bare = box.execute([*command, *probe])
    assert box.execute([*command, TYPEWATCH, "run", *probe]).stdout == bare.stdout != ""
    done = box.typewatch("run", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert done.stdout == f"libm.so.6:{SHIM}\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP])
def test_signals_are_passed_on_and_end_run_as_they_end_command(box, number):
    run = box.spawn([TYPEWATCH, "run", "--report", "job.json", "sh", "-c", "echo up; exec cat"])
    assert run.stdout.readline() == "up\n"
    run.send_signal(number)
    assert run.wait(timeout=60) == -number
    assert json.loads((box.dir / "job.json").read_text())["exit_status"] == 128 + number


def test_ctrl_c_reaches_command_once(box):
    counter = ("import signal as s; s.pthread_sigmask(s.SIG_BLOCK, {2, 10})\n"
               "print('up', flush=True)\n"
               "while (got := s.sigwaitinfo({2, 10})).si_signo == 2: print(got.si_pid, flush=True)")
    keyboard, terminal = pty.openpty()
    run = box.spawn(["setsid", "--ctty", TYPEWATCH, "run", "python3", "-c", counter],
                    stdin=terminal, start_new_session=False)
    assert run.stdout.readline() == "up\n"
    os.write(keyboard, b"\x03")
    assert run.stdout.readline() == "0\n"
    run.send_signal(signal.SIGUSR1)
    assert (run.stdout.read(), run.wait()) == ("", 0)
    os.close(keyboard)
    os.close(terminal)


def test_the_daemon_keeps_nothing_of_the_job(box):
    done = box.execute(["taskset", "1", TYPEWATCH, "run", "true"],
                       env={"LD_PRELOAD": "libm.so.6", "TYPEWATCH_JOB": "j", "PMI_SIZE": "1"})
    assert done.returncode == 0
    daemon = Path(f"/proc/{box.daemon_pid()}")
    names = {entry.partition("=")[0] for entry in (daemon / "environ").read_text().split("\0")}
    assert not names & {"LD_PRELOAD", "TYPEWATCH_JOB", "TYPEWATCH_JOB_INFO", "PMI_SIZE"}
    assert (daemon / "cwd").readlink() == Path("/")
    assert os.getsid(box.daemon_pid()) == box.daemon_pid()
    assert os.sched_getaffinity(box.daemon_pid()) >= os.sched_getaffinity(0)


def test_an_idle_daemon_leaves(box):
    (box.dir / "idle.ini").write_text("idle_seconds = 1\n")
    _, job = box.watch(["true"], env={"TYPEWATCH_CONFIG": "idle.ini"})
    wait_for(lambda: not is_alive(job["hosts"][0]["daemon_pid"]), "the daemon to leave")
    assert not box.socket.exists() and job["id"] in box.typewatch("jobs").stdout


def test_a_batch_job_gets_a_ready_tunnel(box):
    batch = dict(SLURM_JOB_ID="77", SLURM_SUBMIT_HOST="login1", USER="u1")
    done, job = box.watch(["true"], env=batch)
    port = box.url().split(":")[2].strip("/")
    host = socket.gethostname()
    assert f"ssh -L {port}:127.0.0.1:{port} -N -J u1@login1 u1@{host}\n" in done.stderr
    assert f"go to http://localhost:{port}/#job={job['id']}\n" in done.stderr
    assert box.api("jobs/77")["id"] == job["id"]


@pytest.mark.parametrize("prefix", ["elsewhere", "with space"])
def test_it_finds_the_shim_wherever_it_is_installed(box, puppet, prefix):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", box.dir / "first"], check=True,
                   capture_output=True)
    shutil.move(box.dir / "first", box.dir / prefix)
    (box.dir / "link").symlink_to(box.dir / prefix / "bin" / "typewatch")
    done = box.execute([box.dir / "link", "run", *MPICH.launch(1, puppet)], input="leak 3\n")
    assert done.returncode == 0 and WHERE in done.stderr


@pytest.mark.parametrize("flags, env, cause", [
    ([], {"TYPEWATCH_SOCKET": "/tmp/" + "s" * 120}, "too long"),
    ([], {"TYPEWATCH_SOCKET": "/dev/null/socket"}, "Not a directory"),
    ([], {"TYPEWATCH_STATE_DIR": "/dev/null/state"}, "TYPEWATCH_STATE_DIR"),
    (["--report", "missing/job.json"], {}, "No such file"),
    (["--trace", "/dev/null/trace"], {}, "--trace"),
])
def test_the_job_runs_with_a_warning_if_watching_cannot(box, puppet, flags, env, cause):
    done = box.typewatch("run", *flags, *MPICH.launch(1, puppet), input="leak 3\n", env=env)
    assert (done.returncode, done.stdout) == (0, "ok\n")
    assert any("warning" in line and cause in line for line in said(done)), done.stderr


def test_the_job_runs_with_a_warning_if_its_port_is_taken(box):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done, job = box.watch(["echo", "ran"], env={"TYPEWATCH_LISTEN": address})
    assert (done.returncode, done.stdout, job["complete"]) == (0, "ran\n", False)
    assert "warning" in done.stderr and address in done.stderr


def test_the_job_runs_whatever_has_become_of_stderr(box):
    reader, broken = os.pipe()
    os.close(reader)
    for stderr, script in ((broken, 'exec "$@"'), (None, 'exec "$@" 2>&-'),
                           (None, 'ulimit -f 0; exec "$@" 2>log')):
        done = box.execute(["sh", "-c", script, "sh", TYPEWATCH, "run", "echo", "ran"],
                           stderr=stderr)
        assert (done.returncode, done.stdout) == (0, "ran\n")
        box.typewatch("stop")
    os.close(broken)


def test_it_says_when_watching_is_turned_off(box, puppet):
    done, job = box.watch([puppet], input="leak 3\n", env={"TYPEWATCH_DISABLE": "1"})
    assert job["verdict"] == "unseen" and "TYPEWATCH_DISABLE is set" in done.stderr


def test_ranks_that_outlive_command_make_the_job_incomplete(box, puppet):
    script = f"mkfifo out; exec 3<&0; {puppet} <&3 >out 2>/dev/null & read answer <out"
    run = box.spawn([TYPEWATCH, "run", "--fail-if", "live > 5", "sh", "-c", script])
    run.stdin.write("leak 3\n")
    run.stdin.flush()
    assert run.wait(timeout=60) == 4
    assert "still running" in run.communicate("quit\n")[1]
    assert box.wait_for_job(lambda job: job["state"] == "finished")["counts"]["live"] == 3


def test_a_report_can_go_to_a_pipe(box):
    done = box.typewatch("run", "--report", "/dev/stdout", "--name", "piped", "true")
    assert json.loads(done.stdout)["name"] == "piped"


@pytest.mark.parametrize("arguments, env, status, words", [
    ([], {}, 2, "missing command"),
    (["walk"], {}, 2, "unknown command 'walk'"),
    (["run"], {}, 2, "missing [--] COMMAND"),
    (["run", "--nope", "true"], {}, 2, "unknown flag --nope"),
    (["run", "--report"], {}, 2, "a value must follow --report"),
    (["run", "--name", "x" * 200, "true"], {}, 2, "--name"),
    (["run", "no-such-program"], {}, 127, "check its name and PATH"),
    (["run", "/etc/passwd"], {}, 126, "Permission denied"),
    (["run", "true"], {"TYPEWATCH_JOB": "../x"}, 2, "not a job id"),
    (["url"], {}, 1, "no daemon"),
    (["url", "extra"], {}, 2, "unexpected argument extra"),
    (["serve", "--listen", "nowhere"], {}, 2, "--listen"),
    (["serve", "--socket", "/tmp/" + "s" * 120], {}, 2, "too long"),
    (["serve", "--state-dir", "/dev/null/state"], {}, 1, "--state-dir"),
])
def test_bad_input_gets_one_line(box, arguments, env, status, words):
    done = box.typewatch(*arguments, env=env)
    assert (done.returncode, done.stdout) == (status, "")
    assert len(done.stderr.splitlines()) == 1 and words in done.stderr


def test_help_has_examples_for_every_command(box):
    assert box.typewatch("--version").stdout.startswith("typewatch 0.")
    listing = box.typewatch("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert sorted(names) == sorted(
        "run serve url stop jobs top doctor status report diff check trace".split())
    for name in names:
        done = box.typewatch(name, "--help")
        assert done.returncode == 0 and "Example" in done.stdout, name
