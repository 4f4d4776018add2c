"""`run --signal`, the scheduler's time limit and critical alerts, on one node."""
import contextlib
import json
import os
import signal
import socket
import subprocess
import time

import pytest

import wire
from harness import MPICH, OPENMPI, PATIENCE, SHIM, TYPEWATCH, Sandbox, is_alive, wait_for
from signalling import (LEAK_LINE, assert_each_rank_got_one, assert_is_only_a_warning,
                        communicators, count_sent, has_outlasted_a_burst, playing, said,
                        signals_by_rank)
from users import User, needs_root, runtime_directory

FLAG = ["--signal", "USR1@10m"]
FAST = 80  # communicators a second


def start(box, name, command, flags=FLAG, env=None):
    return box.spawn([TYPEWATCH, "run", "--report", f"{name}.json", *flags, "--", *command],
                     env={"TYPEWATCH_JOB": name, **(env or {})})


def finish(box, name, process):
    out, err = process.communicate(timeout=PATIENCE)
    return (subprocess.CompletedProcess(process.args, process.returncode, out, err),
            json.loads((box.dir / f"{name}.json").read_text()))


def heard(box):
    path = box.dir / "heard"
    return path.read_text().splitlines() if path.exists() else []


def a_job_that_leaks_40_communicators_a_second_is_saved_and_no_other_is_touched(box):
    saver = box.build("saver.c")
    box.serve()
    others = {"healthy": start(box, "healthy", MPICH.launch(1, saver, 0)),
              "unasked": start(box, "unasked", MPICH.launch(1, saver, 20), flags=[])}
    running = start(box, "leaky", MPICH.launch(3, saver, 40))
    critical = box.wait_for_job(lambda job: job["headline"]["level"] == "critical" and
                                job["headline"]["frame"], "leaky")
    done, job = finish(box, "leaky", running)
    assert_each_rank_got_one(done, job, ranks=3)
    assert critical["headline"]["frame"]["line"] == LEAK_LINE
    assert f"saver.c:{LEAK_LINE}" in done.stderr.partition("(critical)")[2].splitlines()[0]

    (leaker,) = [line for line in said(done.stdout, "leaked") if line["rank"] == 2]
    rate, limit = leaker["leaked"] / leaker["seconds"], communicators(critical)
    assert limit["seconds_left"] == pytest.approx((2046 - limit["used"]) / rate, rel=0.2)
    assert job["signals"][0]["seconds_left"] == pytest.approx(
        (2046 - leaker["leaked"]) / rate, rel=0.2)

    box.wait_for_job(has_outlasted_a_burst, "unasked")
    (box.dir / "stop").touch()
    for name, process in others.items():
        done, job = finish(box, name, process)
        assert (signals_by_rank(done.stdout), count_sent(done.stderr)) == ([(0, 0)], 0)
        assert job["signals"] == []


def open_mpi_ranks_that_are_wrapped_in_shells_get_it_and_the_shells_do_not(box):
    saver = box.build("saver.c", mpi=OPENMPI)
    command = OPENMPI.launch(2, "sh", "-c", f"{saver} 600 && echo survived")
    done, job = box.watch(command, ["--quiet", "--signal", f"{signal.SIGUSR1:d}@1h"])
    assert_each_rank_got_one(done, job)
    assert done.stdout.count("survived") == 2


def a_script_that_restarts_is_signalled_again_only_for_its_own_leak(box):
    launch = " ".join(MPICH.launch(2, box.build("saver.c"), FAST))
    done, job = box.watch(["sh", "-ec", f"{launch}; {launch}"], FLAG)
    assert done.returncode == 0, done.stderr
    assert signals_by_rank(done.stdout) == [(0, 1), (0, 1), (1, 1), (1, 1)]
    leaks = [line["leaked"] for line in said(done.stdout, "leaked") if line["rank"] == 1]
    assert min(leaks) > 2046 / 4
    assert count_sent(done.stderr) == 2
    assert [(row["id"], row["rank_count"]) for row in job["signals"]] == [("s1", 2), ("s2", 2)]


def a_rank_without_a_handler_dies_and_a_later_job_with_its_id_is_left_alone(box):
    saver = box.build("saver.c")
    flags = ["--signal", "USR2@10m"]  # MPICH has a handler of its own for USR1
    done, job = finish(box, "same", start(box, "same", MPICH.launch(1, saver, FAST, 0), flags))
    assert done.returncode != 0 and job["state"] == "died"
    assert done.stderr.count("typewatch: sent SIGUSR2: ") == 1 and not communicators(job)["reached"]
    assert box.typewatch("stop").returncode == 0

    box.serve()
    again = start(box, "same", MPICH.launch(1, saver, 3))
    box.wait_for_job(lambda job: job["ranks"][-1]["state"] == "running" and
                     20 < communicators(job)["used"] < 200, "same")
    (box.dir / "stop").touch()
    done, job = finish(box, "same", again)
    assert (signals_by_rank(done.stdout), count_sent(done.stderr)) == ([(0, 0)], 0)
    assert [(row["id"], row["rank_count"]) for row in job["signals"]] == [("s1", 1)]

    assert box.typewatch("stop").returncode == 0
    (box.dir / "few.ini").write_text("keep_jobs = 1\n")
    box.watch(["true"], env={"TYPEWATCH_CONFIG": box.dir / "few.ini"})
    wait_for(lambda: not (box.state / "jobs/same").exists(), "the job to be pruned")


def a_daemon_restart_repeats_neither_the_critical_alert_nor_the_signal(box):
    (box.dir / "hold").touch()
    tell = "echo $TYPEWATCH_ALERT_ID $TYPEWATCH_ALERT_STATE $TYPEWATCH_ALERT_LEVEL " \
           "${TYPEWATCH_ALERT_SECONDS_LEFT:+forecast} >> heard"
    # The leak is only a warning until the job outlives its time limit.
    running = start(box, "held", MPICH.launch(2, box.build("saver.c"), 40), [*FLAG, "--exec", tell],
                    env={"SLURM_JOB_END_TIME": int(time.time()) + 25})
    wait_for(box.url, "the daemon")
    box.wait_for_job(lambda job: job["signals"] and job["signals"][0]["rank_count"] == 2, "held")
    wait_for(lambda: len(heard(box)) == 2, "the critical alert")
    old = box.daemon_pid()
    os.kill(old, signal.SIGKILL)
    wait_for(lambda: box.daemon_pid() not in (None, old) and box.url(), "another daemon")
    seconds = box.wait_for_job(lambda job: box.api("status")["ranks_running"] == 2,
                               "held")["rank_seconds"]
    box.wait_for_job(lambda job: job["rank_seconds"] > seconds + 2 * 4, "held")
    (box.dir / "hold").unlink()
    done, job = finish(box, "held", running)
    assert_each_rank_got_one(done, job)
    assert heard(box) == ["a1 firing warning forecast", "a1 firing critical forecast",
                          "a1 resolved critical"]
    assert (done.stderr.count("ALERT"), done.stderr.count("(critical)")) == (2, 1)


def a_limit_after_the_time_limit_is_a_warning_and_sends_nothing(box):
    saver, end = box.build("saver.c"), int(time.time()) + 95
    box.serve()
    running = start(box, "short", MPICH.launch(1, saver, 20), env={"SLURM_JOB_END_TIME": end})
    bare = box.spawn([saver, 0], env={"LD_PRELOAD": SHIM, "TYPEWATCH_JOB": "bare",
                                      "SLURM_JOB_END_TIME": end})
    assert_is_only_a_warning(box.wait_for_job(has_outlasted_a_burst, "short"))
    (box.dir / "stop").touch()
    done, job = finish(box, "short", running)
    assert (signals_by_rank(done.stdout), count_sent(done.stderr)) == ([(0, 0)], 0)
    assert "(critical)" not in done.stderr
    assert bare.wait(PATIENCE) == 0
    assert job["time_limit"] == box.api("jobs/bare")["time_limit"] == time.strftime(
        "%Y-%m-%dT%H:%M:%SZ", time.gmtime(end))


def a_marker_that_never_opens_does_not_hold_the_signal_back(box):
    (box.state / "jobs/hung").mkdir(parents=True)
    os.mkfifo(box.state / "jobs/hung/signal-1.marker")
    running = start(box, "hung", MPICH.launch(2, box.build("saver.c"), FAST))
    assert_each_rank_got_one(*finish(box, "hung", running))


def a_shared_daemon_signals_another_users_ranks(box):
    box.dir.chmod(0o755)
    saver, ann, service = box.build("saver.c"), User(box, 61001), User(box, 61003)
    saver.chmod(0o755)
    with runtime_directory(service) as runtime:
        service.socket = ann.socket = runtime / "socket"
        service.serve("--shared")
        done = ann.typewatch("run", "--report", "job.json", *FLAG, *MPICH.launch(2, saver, FAST))
    assert_each_rank_got_one(done, json.loads((ann.home / "job.json").read_text()))


@pytest.fixture(scope="module")
def scenes(request):
    with playing(request, Sandbox) as futures:
        yield futures


@pytest.mark.parametrize("scene", [
    a_job_that_leaks_40_communicators_a_second_is_saved_and_no_other_is_touched,
    open_mpi_ranks_that_are_wrapped_in_shells_get_it_and_the_shells_do_not,
    a_script_that_restarts_is_signalled_again_only_for_its_own_leak,
    a_rank_without_a_handler_dies_and_a_later_job_with_its_id_is_left_alone,
    a_daemon_restart_repeats_neither_the_critical_alert_nor_the_signal,
    a_limit_after_the_time_limit_is_a_warning_and_sends_nothing,
    a_marker_that_never_opens_does_not_hold_the_signal_back,
    *[a_shared_daemon_signals_another_users_ranks] * (not needs_root.args[0])])
def test_scene(scenes, scene):
    scenes[scene].result()


@pytest.mark.parametrize("values, cause", [
    (["USR3@10m"], "'USR3' is not a signal"), (["0@10m"], "'0' is not a signal"),
    (["B:USR1@10m"], "'B:USR1' is not a signal"), (["@10m"], "names no signal"),
    (["KILL@10m"], "SIGKILL cannot"), (["11@10m"], "SIGSEGV cannot"),
    (["32@10m"], "signal 32 cannot"), (["USR1"], "as in USR1@10m"), (["USR1@ "], "how long"),
    (["USR1@600"], "needs a unit"), (["USR1@soon"], "not a duration"), (["USR1@0"], "1s or more"),
    (["RTMIN+40@1m"], "is not a signal"), (["USR1@10m", "USR1@1m"], "more than once")])
def test_a_wrong_flag_is_refused_before_the_job_starts(box, values, cause):
    done = box.typewatch("run", *(f"--signal={value}" for value in values), "touch", "started")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (box.dir / "started").exists()


@pytest.mark.parametrize("value, number", [
    ("sigusr2@10 min", signal.SIGUSR2), (" Term @ 600s ", signal.SIGTERM),
    ("rtmin+2@0h10m", signal.SIGRTMIN + 2), ("SIGRTMAX@10m", signal.SIGRTMAX)])
def test_the_flag_may_be_spelled_in_many_ways(box, value, number):
    done = box.typewatch("run", "--signal", value, "printenv", "TYPEWATCH_JOB_SIGNAL")
    assert done.stdout == f"{number:d}@600\n"


@pytest.mark.parametrize("wrapper, number, count", [
    ([], signal.SIGUSR1, 1), ([], signal.SIGKILL, 0), ([TYPEWATCH, "run"], signal.SIGUSR1, 0)],
    ids=["asked", "another-signal", "nested-run"])
def test_a_rank_raises_only_the_signal_that_it_asked_for_and_only_once(box, wrapper, number, count):
    """The daemon is played by hand. It gives its order twice, and again on a second connection."""
    (box.dir / "hold").touch()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.settimeout(PATIENCE)
        listener.bind(str(box.dir / "by-hand"))
        listener.listen()
        running = start(box, "job", [*wrapper, "env", "-u", "TYPEWATCH_SPAWN", "-u",
                                     "OMPI_TYPEWATCH_SPAWN", f"TYPEWATCH_SOCKET={box.dir}/by-hand",
                                     box.build("saver.c"), 20])
        for _ in range(2):
            with listener.accept()[0] as rank:
                rank.settimeout(PATIENCE)
                while wire.type_of(rank.recv(65536)) != wire.SITE:
                    continue  # its handler is there by its first leak
                rank.send(wire.order(number))
                rank.send(wire.order(number))
                rank.settimeout(1.2)  # a rank that has had its signal sends no more batches
                with contextlib.suppress(TimeoutError):
                    for _ in range(4):
                        rank.recv(65536)
    (box.dir / "stop").touch()
    (box.dir / "hold").unlink()
    assert signals_by_rank(finish(box, "job", running)[0].stdout) == [(0, count)]


def test_a_squeue_that_hangs_does_not_hold_the_job_up(box):
    (box.dir / "squeue").write_text("#!/bin/sh\necho $$ >> asked\nexec sleep 1000\n")
    (box.dir / "squeue").chmod(0o755)
    done, job = box.watch(["sh", "-c", "until [ -s asked ]; do sleep 0.1; done"], env={
        "PATH": f"{box.dir}:{box.env['PATH']}", "SLURM_JOB_ID": 7, "SLURM_JOB_NODELIST": "n1"})
    assert (done.returncode, job["time_limit"]) == (0, None)
    (pid,) = (box.dir / "asked").read_text().split()
    wait_for(lambda: not is_alive(pid), "squeue to be ended")
