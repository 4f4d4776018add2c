"""Whatever befalls the daemon, the job runs as it would have, and its counts end exact or say that
they are not."""
import contextlib
import fcntl
import json
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest

import wire
from harness import (MPICH, PATIENCE, TYPEWATCH, assert_not_overcounted, fetch, is_alive,
                     kill_and_wait, marked_line, wait_for)

LEAK_LINE = marked_line("puppet.c", "LEAK")


def live(count):
    return lambda job: job["counts"]["live"] == count and job["sites"]


def assert_exact(ending, created, freed=0):
    done, document = ending
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert document["counts"] == dict(created=created, committed=created, freed=freed,
                                      live=created - freed)
    assert (document["state"], document["incomplete_reasons"]) == ("finished", [])
    assert document["sites"][0]["stack"][0]["line"] == LEAK_LINE


def assert_exact_or_incomplete(ending, created):
    done, document = ending
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert_not_overcounted(document, "created", created)
    assert document["verdict"] != "clean"


def checkpoint_each_second(box):
    config = box.dir / "config" / "typewatch" / "typewatch.ini"
    config.parent.mkdir(parents=True)
    config.write_text("[serve]\ncheckpoint_seconds = 1\n")


def wait_for_checkpoint(box, count):
    def stored():
        documents = [json.loads(path.read_text()) for path in box.state.glob("jobs/*/*.json")]
        return [job for job in documents if "resume" in job and live(count)(job) and
                job["series"] and job["series"][-1]["counts"]["live"] == count]
    return wait_for(stored, "a checkpoint")[0]


def kill_daemon(box):
    pid = box.daemon_pid()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid), "the daemon to die")
    return pid


def test_a_stopped_daemon_holds_nobody_up_and_catches_up(box):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    daemon.send_signal(signal.SIGSTOP)
    for _ in range(20):
        puppet.tell("churn 5000")
        puppet.tell("leak 10")
    daemon.send_signal(signal.SIGCONT)
    box.wait_for_job(live(420))
    assert_exact(puppet.finish(), 200420, 200000)


def test_a_job_ends_while_the_daemon_is_stopped(box):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    daemon.send_signal(signal.SIGSTOP)
    puppet.tell("leak 5")
    assert_exact_or_incomplete(puppet.finish(), 30)
    daemon.send_signal(signal.SIGCONT)
    assert box.wait_for_job(lambda job: job["state"] == "finished")["counts"]["live"] == 30


@pytest.mark.parametrize("socket_is_gone", [False, True])
def test_a_daemon_that_is_stopped_from_the_start_is_named_as_the_cause(box, socket_is_gone):
    daemon = box.serve()
    daemon.send_signal(signal.SIGSTOP)
    if socket_is_gone:
        os.unlink(f"{box.socket}.api")
    done, job = box.watch([box.build("puppet.c")], ["--fail-if", "live > 0"], input="leak 3\n")
    assert (done.returncode, done.stdout, job["complete"]) == (4, "ok\n", False)
    assert f"is stopped; 'kill -CONT {daemon.pid}'" in job["incomplete_reasons"][0]
    assert job["incomplete_reasons"][0] in done.stderr and "counts are incomplete" in done.stderr
    for guess in ("static", "no MPI process", "doctor", "typewatch report"):
        assert guess not in done.stderr
    daemon.send_signal(signal.SIGCONT)
    wait_for(box.url, "the daemon")
    box.wait_for_job(lambda later: later["counts"]["live"] == 3, job["id"])


def test_a_daemon_that_takes_no_request_is_given_up_on_without_a_time_out(box):
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(f"{box.socket}.api")
        deaf.listen()
        done, job = box.watch(["echo", "ran"])
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "does not answer; is it stopped?" in job["incomplete_reasons"][0]


def test_two_daemons_on_one_host_add_up_their_parts_of_a_job(box):
    second = {"TYPEWATCH_SOCKET": box.dir / "second", "TYPEWATCH_JOB": "both"}
    try:
        puppets = [box.puppet(ranks, ["--alert", "live > 0"], env=env)
                   for ranks, env in ((2, {"TYPEWATCH_JOB": "both"}), (1, second))]
        for puppet, count in zip(puppets, (10, 7)):
            puppet.tell(f"leak {count}")
            puppet.process.stdin.write("quit\n")
        box.wait_for_job(lambda job: {alert["id"] for alert in job["alerts"]} == {"a1", "a1+"})
        wait_for(lambda: len(list(box.state.glob("jobs/both/*.json"))) == 2, "both checkpoints")
        for puppet in puppets:
            puppet.process.stdin.flush()
        assert [puppet.finish("")[1]["counts"]["live"] for puppet in puppets] == [27, 27]
    finally:
        box.typewatch("stop", env=second)
    # Each daemon, started again, goes on with its own part.
    box.typewatch("stop")
    for env, total in (({"TYPEWATCH_JOB": "both"}, 28), (second, 29)):
        _, job = box.watch([box.dir / "puppet"], input="leak 1\n", env=env)
        box.typewatch("stop", env=env)
        (host,) = job["hosts"]
        assert job["complete"] and job["counts"]["live"] == host["counts"]["live"] == total
    files = list(box.state.glob("jobs/both/*.json"))
    merged = json.loads(box.typewatch("report", *files, "--format", "json").stdout)
    assert (len(files), merged["counts"]["live"], merged["rank_count"]) == (2, 29, 5)
    assert "both hold the counts" in box.typewatch("report", files[0], *files).stderr


def test_a_stored_job_of_a_newer_release_is_left_as_it_is(box):
    program, env = box.build("puppet.c"), {"TYPEWATCH_JOB": "newer"}
    box.watch([program], input="leak 5\n", env=env)
    box.typewatch("stop")
    before = {}
    for path in box.state.glob("jobs/newer/*"):
        before[path] = json.dumps({**json.loads(path.read_text()), "schema": 2})
        path.write_text(before[path])
    done, job = box.watch([program], input="leak 3\n", env=env)
    assert len(before) == 2 and {path: path.read_text() for path in before} == before
    assert (job["counts"]["live"], job["complete"]) == (3, False)
    assert "has schema 2" in done.stderr


def test_a_killed_daemon_comes_back_with_its_history(box):
    checkpoint_each_second(box)
    puppet = box.puppet()
    puppet.tell("leak 10")
    wait_for_checkpoint(box, 20)
    puppet.tell("leak 10")
    before = wait_for_checkpoint(box, 40)
    first = kill_daemon(box)
    puppet.tell("leak 5")
    wait_for(lambda: box.url() and box.daemon_pid() != first, "the job to start another daemon")
    box.wait_for_job(live(50))
    puppet.tell("free 1")
    done, document = puppet.finish()
    assert_exact((done, document), 50, 2)
    assert (document["started"], document["rank_count"]) == (before["started"], 2)
    levels = [sample["counts"]["created"] for sample in document["series"]]
    assert {20, 40} <= set(levels) and levels == sorted(levels)


def test_a_daemon_killed_just_before_the_end(box):
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    kill_daemon(box)
    puppet.tell("leak 5")
    assert_exact_or_incomplete(puppet.finish(), 30)


def test_a_daemon_killed_after_mpi_finalize_is_told_everything_again(box):
    run = box.spawn([TYPEWATCH, "run", "--report", "job.json", box.build("task.c"), "linger"])
    wait_for(box.url, "the daemon")
    box.wait_for_job(lambda job: job["ranks"] and job["ranks"][0]["state"] == "finished")
    kill_daemon(box)
    assert run.communicate("", PATIENCE) and run.returncode == 0
    job = json.loads((box.dir / "job.json").read_text())
    assert (job["counts"]["live"], job["state"], job["incomplete_reasons"]) == (7, "finished", [])


@pytest.mark.parametrize("suffixes", [[""], [".api"], ["", ".api"]])
def test_removed_sockets_come_back(box, suffixes):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    for suffix in suffixes:
        os.unlink(f"{box.socket}{suffix}")
    puppet.tell("leak 5")
    wait_for(lambda: box.socket.exists() and box.url(), "the sockets")
    box.wait_for_job(live(30))
    assert_exact(puppet.finish(), 30)
    later = box.puppet(ranks=1)
    later.tell("leak 1")
    assert_exact(later.finish(), 1)
    assert box.daemon_pid() == daemon.pid


def test_a_daemon_whose_lock_was_removed_too_hands_the_job_to_its_successor(box):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    daemon.send_signal(signal.SIGSTOP)
    for suffix in ("", ".api", ".lock"):
        os.unlink(f"{box.socket}{suffix}")
    assert box.typewatch("serve", "--detach").returncode == 0
    daemon.send_signal(signal.SIGCONT)
    assert daemon.wait(PATIENCE) == 0 and "another daemon has taken over" in box.daemon_log()
    puppet.tell("leak 5")
    box.wait_for_job(live(30))
    assert_exact(puppet.finish(), 30)


def test_the_report_names_the_leak_after_job_and_daemon_are_killed_together(box):
    checkpoint_each_second(box)
    puppet = box.puppet()
    puppet.tell("leak 10")
    victims = [puppet.process.pid, box.daemon_pid()]
    victims += [rank["pid"] for rank in wait_for_checkpoint(box, 20)["ranks"]]
    for pid in victims:
        os.kill(pid, signal.SIGSTOP)
    kill_and_wait(victims)
    assert f"puppet.c:{LEAK_LINE}" in box.typewatch("report").stdout
    document = json.loads(box.typewatch("report", "--format", "json").stdout)
    assert (document["state"], document["complete"]) == ("lost", False)
    assert document["counts"]["live"] == 20


@pytest.mark.parametrize("spoil", ["head -c 1M /dev/zero > $0/filler",
                                   "mount -o remount,bind,ro $0"])
def test_a_full_or_read_only_state_directory(box, spoil):
    if subprocess.run(["unshare", "-Urm", "true"]).returncode != 0:
        pytest.skip("not run: a disk of the test's own needs user namespaces")
    box.state.mkdir()
    script = f'mount -t tmpfs -o size=64k,mode=700 none $0 && {{ {spoil}; exec "$@"; }}'
    report = box.dir / "report.json"
    done = box.execute(["unshare", "-Urm", "sh", "-c", script, box.state, TYPEWATCH, "run",
                        "--report", report, "--", *MPICH.launch(2, box.build("puppet.c"))],
                       input="leak 10\n")
    assert done.stdout == "ok\n", done.stderr
    done.stdout = ""
    assert_exact((done, json.loads(report.read_text())), 20)
    assert "No space left" in done.stderr or "Read-only file system" in done.stderr
    assert "typewatch report" not in done.stderr
    assert box.api("jobs/latest")["counts"]["live"] == 20


def test_an_idle_daemon_stays_until_it_has_stored_its_job(box):
    (box.dir / "idle.ini").write_text("idle_seconds = 1\ncheckpoint_seconds = 1\n")
    box.state.mkdir()
    (box.state / "jobs").write_text("in the way")
    done, job = box.watch([box.build("puppet.c")], ["--trace", "/dev/null/none"], input="leak 3\n",
                          env={"TYPEWATCH_CONFIG": "idle.ini"})
    assert "keeps trying" in done.stderr
    assert "typewatch report" not in done.stderr and "typewatch trace" not in done.stderr
    url, pid = box.url(), box.daemon_pid()
    wait_for(lambda: "typewatch_store_failures_total 4\n" in fetch(url + "metrics")[2], "retries")
    (box.state / "jobs").unlink()
    wait_for(lambda: not is_alive(pid), "the daemon to leave")
    assert f"puppet.c:{LEAK_LINE}" in box.typewatch("report", job["id"]).stdout


def test_a_state_directory_that_hangs_delays_no_count(box):
    box.serve()
    stuck = box.state / "jobs" / "stuck" / f"{os.uname().nodename}.json"
    stuck.parent.mkdir(parents=True)
    os.mkfifo(stuck)
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("stuck"), wire.leak(7))
        wait_for(lambda: box.api("status")["counts"]["live"] == 7, "the counts")
        assert 'job_id="stuck"' in fetch(box.url() + "metrics")[2]
        assert not box.api("jobs/stuck")["complete"]


def test_a_file_size_limit_does_not_end_the_daemon(box):
    daemon = box.serve()
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    puppet = box.puppet()
    puppet.tell("leak 10")
    assert_exact(puppet.finish(), 20)
    assert daemon.poll() is None
    assert [path for path in box.state.glob("jobs/**/*") if path.is_file()] == []


def children_of(parent):
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text(errors="replace"):
                children.append(int(status.parent.name))
    return children


def test_a_schedulers_signal_to_every_process_ends_no_part_of_the_daemon(box):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    wait_for(lambda: box.api("jobs/latest")["sites"], "the symbols")
    readers = children_of(daemon.pid)
    assert readers
    for pid in [daemon.pid, *readers]:
        os.kill(pid, signal.SIGUSR1)
        os.kill(pid, signal.SIGUSR2)
    assert_exact(puppet.finish(), 20)
    assert all(is_alive(pid) for pid in [daemon.pid, *readers])


def starve_of_descriptors(pid):
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    taken = {int(name) for name in os.listdir(f"/proc/{pid}/fd")}
    first_free = min(set(range(len(taken) + 1)) - taken)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (first_free, limits[1]))
    return lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)


def starve_of_memory(pid):
    limits = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (4096, limits[1]))
    return lambda: resource.prlimit(pid, resource.RLIMIT_DATA, limits)


@pytest.mark.parametrize("starve", [starve_of_descriptors, pytest.param(
    starve_of_memory, marks=pytest.mark.unsanitized("it ends a program that gets no memory"))])
def test_a_starved_daemon_lives_and_recovers(box, starve):
    daemon = box.serve()
    url = box.url()
    earlier = box.puppet(env={"TYPEWATCH_JOB": "earlier"})
    earlier.tell("leak 10")
    box.wait_for_job(live(20))
    relieve = starve(daemon.pid)
    meanwhile = box.puppet(env={"TYPEWATCH_JOB": "meanwhile"})
    for puppet in (earlier, meanwhile):
        puppet.tell("leak 5")
    assert daemon.poll() is None, box.daemon_log()
    relieve()
    assert fetch(url + "metrics")[0] == 200
    box.wait_for_job(live(10), "meanwhile")
    assert_exact(earlier.finish(), 30)
    assert_exact_or_incomplete(meanwhile.finish(), 10)
    assert daemon.poll() is None, box.daemon_log()


@pytest.mark.unsanitized("its allocator reads the clock, and libfaketime then allocates")
def test_a_clock_that_jumps_changes_no_count_and_raises_no_alarm(box):
    (library,) = Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1")
    clock = box.dir / "clock"

    def set_clock(offset):
        (box.dir / "draft").write_text(offset)
        (box.dir / "draft").replace(clock)

    set_clock("+0")
    box.serve(env=dict(LD_PRELOAD=library, FAKETIME_TIMESTAMP_FILE=clock, FAKETIME_NO_CACHE=1,
                       FAKETIME_DONT_FAKE_MONOTONIC=1))
    puppet = box.puppet(flags=["--alert", "live > 0 for 1h"])
    years = []
    for step, offset in enumerate(["+0", "+800d", "-800d", "+0"], 1):
        set_clock(offset)
        puppet.tell("leak 1")
        box.wait_for_job(live(2 * step))
        wait_for(lambda: [sample for sample in box.api("jobs/latest/series")["series"]
                          if sample["counts"]["live"] == 2 * step], "the next sample")
        years.append(box.api("jobs/latest")["updated"][:4])
    assert years[2] < years[0] < years[1]
    done, document = puppet.finish()
    assert_exact((done, document), 8)
    times = [document["started"], *(sample["time"] for sample in document["series"])]
    assert times == sorted(times) and document["started"] <= document["ended"]
    assert (document["verdict"], document["alert_count"]) == ("unfreed", 0)


def test_fifty_runs_race_to_start_one_daemon(box):
    program = box.build("puppet.c")
    gate = box.dir / "gate"
    with open(gate, "w") as shut:
        fcntl.flock(shut, fcntl.LOCK_EX)
        runs = [box.spawn(["flock", "--shared", gate, TYPEWATCH, "run", "--report",
                           box.dir / f"{index}.json", "--", program]) for index in range(50)]
        for index, run in enumerate(runs):
            run.stdin.write(f"leak {index + 1}\nquit\n")
            run.stdin.flush()
    daemons = set()
    for index, run in enumerate(runs):
        out, err = run.communicate(timeout=300)
        assert (run.returncode, out) == (0, "ok\n"), err
        document = json.loads((box.dir / f"{index}.json").read_text())
        assert (document["counts"]["live"], document["incomplete_reasons"]) == (index + 1, [])
        daemons |= {host["daemon_pid"] for host in document["hosts"]}
    assert daemons == {box.daemon_pid()}
    assert len(box.api("jobs")["jobs"]) == 50


def test_a_damaged_stored_job_is_named_and_hides_no_other(box):
    box.serve()
    box.watch(["true"], env={"TYPEWATCH_JOB": "sound"})
    (box.state / "jobs" / "damaged").mkdir()
    (box.state / "jobs" / "damaged" / "n1.json").write_text('{"schema": 1, "id"')
    page = box.api("jobs")
    assert ([job["id"] for job in page["jobs"]], page["unreadable"]) == (["sound"], ["damaged"])
    assert "job damaged cannot be read" in box.typewatch("jobs").stdout


def test_a_job_ends_once_with_the_counts_that_its_journal_had_at_finalize(box):
    box.serve("--alert", "live > 1")
    finalized = wire.process(finalized=True)
    with open(wire.journal(wire.hello("once") + wire.leak(9) + finalized)) as journal:
        with wire.Rank(box.socket) as rank:
            rank.say(wire.hello("once"), wire.leak(5), finalized, fds=[journal.fileno()])
            job = box.wait_for_job(lambda job: job["state"] == "finished")
            assert job["counts"]["live"] == 9
    (stored,) = wait_for(lambda: list(box.state.glob("jobs/once/*.json")))
    wait_for(lambda: "resume" not in json.loads(stored.read_text()), "the rank to be gone")
    assert box.api("jobs/once")["alert_count"] == 1
