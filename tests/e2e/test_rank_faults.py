"""Whatever a rank does or suffers, its output and status are as without typewatch, and its counts
end exact or say that they are not."""
import json
import re
import resource
import select
import signal
import socket
from pathlib import Path

import pytest

import wire
from harness import (MPICH, PATIENCE, SHIM, TYPEWATCH, Sandbox, build_on_hollow_mpi, marked_line,
                     wait_for)

# UCX would catch the crash, and print a stack that has the shim in it.
QUIET_MPI = {"UCX_HANDLE_ERRORS": "none"}


@pytest.fixture(scope="module")
def unruly():
    home = Sandbox()
    yield home.build("unruly.c")
    home.close()


def ending(done):
    return done.returncode, done.stdout


def watch_unchanged(box, command, **options):
    """The job document, of a run that ended just as a bare one does."""
    bare = box.execute(command, env=QUIET_MPI, **options)
    done, job = box.watch(command, env=QUIET_MPI, **options)
    assert ending(done) == ending(bare), done.stderr
    return job


def assert_exact(job, halves=2, state="finished"):
    assert {site["stack"][0]["line"] for site in job["sites"] if site["counts"]["live"]} == {
        marked_line("unruly.c", "MADE")}
    assert (job["counts"]["committed"], job["counts"]["live"]) == (150 * halves, 50 * halves)
    assert (job["state"], job["incomplete_reasons"]) == (state, [])


def preload(box, command, **env):
    return box.spawn(command, env={"LD_PRELOAD": SHIM, "TYPEWATCH_JOB": "mine", **env})


def last_output(rank):
    """Lets it go on to a good end, at which only MPICH itself may remark on the leak."""
    out, err = rank.communicate("\n", PATIENCE)
    assert rank.returncode == 0 and all("yaksa" in line for line in err.splitlines()), err
    return out


def finished(job):
    return job["state"] != "running" and job["sites"]


@pytest.mark.parametrize("death", ["kill", "crash", "abort", "_exit"])
def test_a_rank_that_dies_in_mid_call_leaves_exact_counts(box, unruly, death):
    job = watch_unchanged(box, [unruly, f"mid-call {death}"])
    assert_exact(job, halves=1, state="died")
    assert (job["counts"]["created"], job["findings"]) == (151, [])


@pytest.mark.parametrize("scene", ["fork", "pthread_exit", "sigwait", "no-descriptors"])
def test_an_unruly_program_is_counted_exactly(box, unruly, scene):
    job = watch_unchanged(box, [unruly, scene])
    assert_exact(job)
    assert (len(job["ranks"]), job["findings"]) == (1, [])


def test_a_call_that_is_left_by_longjmp_hides_no_later_one(box, unruly):
    job = watch_unchanged(box, [unruly, "longjmp"])
    assert_exact(job)
    assert [finding["kind"] for finding in job["findings"]] == ["failed_call"]


def test_closed_descriptors_are_left_alone_and_the_last_words_still_survive(box, unruly):
    box.serve()
    rank = preload(box, [unruly, "close"])
    assert rank.stdout.readline() == "waiting\n"
    box.wait_for_job(lambda job: job["counts"]["created"] == 300 and job["state"] == "running" and
                     job["ranks"][0]["rss_bytes"])
    assert rank.communicate("\n", PATIENCE)[0] == "0 descriptors disturbed\n"
    assert rank.returncode == -signal.SIGKILL
    job = box.wait_for_job(lambda job: finished(job) and job["counts"]["created"] == 450)
    assert_exact(job, halves=3, state="died")


def test_without_memory_the_job_goes_on_and_is_called_incomplete(box, unruly):
    job = watch_unchanged(box, [unruly, "no-memory"])
    assert "Memory ran out" in job["incomplete_reasons"][0]
    assert (job["counts"]["live"], job["findings"]) == (100, [])


@pytest.mark.parametrize("most", [0, 1 << 20])
def test_a_file_size_limit_raises_no_signal(box, unruly, most):
    box.serve()
    done = box.execute(
        [unruly], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        env={"LD_PRELOAD": SHIM, "UCX_TLS": "self", "MPIR_CVAR_NOLOCAL": "1"})
    assert ending(done) == (0, "finalized\n"), done.stderr
    assert_exact(box.wait_for_job(finished))


def test_the_shims_thread_takes_no_signal_that_the_program_may_block_later(box, unruly):
    rank = preload(box, [unruly, "pause"])
    assert rank.stdout.readline() == "waiting\n"
    (status,) = [text for path in Path(f"/proc/{rank.pid}/task").glob("*/status")
                 if "typewatch" in (text := path.read_text())]
    blocked = int(re.search(r"SigBlk:\s+(\w+)", status).group(1), 16)
    assert {number for number in signal.valid_signals() if not blocked >> (number - 1) & 1} == {
        signal.SIGKILL, signal.SIGSTOP}
    assert last_output(rank) == "finalized\n"


def test_with_no_daemon_nothing_shows(box, unruly):
    assert last_output(preload(box, [unruly])) == "finalized\n"


def test_a_daemon_that_comes_late_is_told_everything_by_an_idle_rank(box, unruly):
    rank = preload(box, [unruly, "pause"])
    assert rank.stdout.readline() == "waiting\n"
    box.serve()
    box.wait_for_job(lambda job: job["counts"]["live"] == 50)
    assert last_output(rank) == "finalized\n"
    assert_exact(box.wait_for_job(finished))


def test_a_rank_starts_a_daemon_and_the_job_sees_no_child(box, unruly):
    rank = preload(box, [unruly, "pause children"], TYPEWATCH_SPAWN=TYPEWATCH)
    assert rank.stdout.readline() == "waiting\n"
    wait_for(box.url, "the daemon")
    box.wait_for_job(lambda job: job["counts"]["live"] == 50)
    assert last_output(rank) == "0 ended, wait gives -1\nfinalized\n"


def test_a_brief_job_waits_for_the_daemon_that_it_starts(box, unruly):
    rank = preload(box, MPICH.launch(1, unruly, "mid-call abort"), TYPEWATCH_SPAWN=TYPEWATCH)
    assert rank.wait(PATIENCE) == 7
    assert_exact(box.wait_for_job(finished), halves=1, state="died")


@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_the_last_rank_ends_only_when_the_job_is_stored(box, ending):
    task = build_on_hollow_mpi(box.dir, "task.c")
    step = (f"for n in $(seq 16); do LD_PRELOAD={SHIM} {task} {ending} & done; wait; "
            f"read daemon < {box.socket}.lock; kill -KILL $daemon")
    done = box.execute(["sh", "-c", step], env={"TYPEWATCH_JOB": "j", "TYPEWATCH_SPAWN": TYPEWATCH})
    assert done.returncode == 0, done.stderr
    job = json.loads(box.typewatch("report", "--format", "json").stdout)
    assert (job["counts"]["live"], job["state"], job["complete"]) == (16 * 7, "finished", True)
    assert job["sites"][0]["stack"][0]["line"] == marked_line("task.c", "LEAK")


def test_a_last_rank_whose_daemon_dies_unread_tells_another(box):
    task = build_on_hollow_mpi(box.dir, "task.c")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as dying:
        dying.bind(str(box.socket))
        dying.listen()
        rank = preload(box, [task, "_exit"], TYPEWATCH_SPAWN=TYPEWATCH)
        connection = dying.accept()[0]
    with connection:
        leaving = select.poll()
        leaving.register(connection, select.POLLRDHUP)
        assert leaving.poll(PATIENCE * 1000)
    assert rank.wait(PATIENCE) == 0
    wait_for(box.url, "another daemon")
    job = box.wait_for_job(finished)
    assert (job["counts"]["live"], job["complete"]) == (7, True)


def test_a_daemon_that_cannot_start_changes_nothing(box, unruly):
    rank = preload(box, [unruly, "children"], TYPEWATCH_SPAWN=box.dir / "missing")
    assert last_output(rank) == "0 ended, wait gives -1\nfinalized\n"


def test_a_daemon_that_never_reads_holds_nobody_up_and_an_idle_rank_is_silent(box, unruly):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(box.socket))
        listener.listen(0)
        rank = preload(box, [unruly, "pause"])
        assert rank.stdout.readline() == "waiting\n"
        others = [preload(box, [unruly]) for _ in range(2)]
        assert [last_output(other) for other in others] == ["finalized\n"] * 2

        with listener.accept()[0] as connection, pytest.raises(TimeoutError):
            connection.settimeout(1.5)
            for _ in range(20):
                assert connection.recv(wire.constant("TW_WIRE_MAX_PACKET"))
        assert last_output(rank) == "finalized\n"
