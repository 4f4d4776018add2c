"""A rank's whole curve is judged when it ends, and each launch of a job by itself."""
import json
import os
import shlex
import signal

import pytest

from harness import MPICH, OPENMPI, TYPEWATCH, is_alive, marked_line, wait_for

SOURCE = "lives.c"
LINE = f"make ({SOURCE}:{marked_line(SOURCE, 'MAKE')})"
STEPS = 300, 2000


def run_shape(box, shape, *arguments, ranks=2, rule="leak", flags=()):
    return box.watch(MPICH.launch(ranks, box.build(SOURCE), shape, *(arguments or STEPS)),
                     ["--fail-if", rule, *flags])


@pytest.mark.parametrize("shape, judged, left", [
    ("steady", "leak", 300), ("quiet", "leak", 120), ("hoard", "hoard", 0),
    ("finalizer", "hoard", 0)])
def test_a_short_leak_fails(box, shape, judged, left):
    done, job = run_shape(box, shape)
    (site,) = job["sites"]
    assert (done.returncode, job["verdict"], job["condition"]) == (3, "growing", "leaking")
    assert (site["judged"], site["most_left"], site["growing_ranks"]) == (judged, left, "0-1")
    text = job["headline"]["text"]
    assert f"in {LINE} on ranks 0-1" in text and f"typewatch: {text}\n" in done.stderr
    assert text.endswith("until it freed them at exit") == (judged == "hoard")
    assert (job["alerts"], job["headline"]["launch"]) == ([], None)


@pytest.mark.parametrize("shape", ["burst", "cache", "sawtooth", "tidy"])
def test_a_healthy_job_passes(box, shape):
    done, job = run_shape(box, shape, rule="any leak")
    assert (done.returncode, job["sites"][0]["judged"]) == (0, None)
    assert job["headline"]["level"] == ("ok" if shape == "tidy" else "note")
    assert "too short" not in done.stderr


def test_ten_steps_are_too_short_unless_their_handles_are_huge(box):
    done, job = run_shape(box, "steady", 10, 30000)
    assert (done.returncode, job["sites"][0]["judged"]) == (0, "too_short")
    assert job["headline"]["text"].endswith("; it was too short to tell whether it leaks")
    done, job = run_shape(box, "huge", 10, 30000, ranks=1)
    assert (done.returncode, job["sites"][0]["judged"]) == (3, "leak")


def test_the_calls_of_one_line_are_judged_together(box):
    done, job = run_shape(box, "unrolled", 40, 10000, 1)
    (site,) = job["sites"]
    assert (done.returncode, site["judged"], site["most_left"], site["peak"]) == (3, "leak", 40, 40)
    assert job["launches"][0]["sites"][0]["growth_per_minute"] == site["growth_per_minute"]


def test_only_the_rank_and_the_kind_that_leak_are_blamed(box):
    done, job = run_shape(box, "comms", *STEPS, 1, rule="any leak")
    assert (done.returncode, job["verdict"]) == (3, "clean")
    assert (job["headline"]["handle"], job["headline"]["rank_ranges"]) == ("communicator", "1")
    assert job["headline"]["frame"]["line"] == marked_line(SOURCE, "DUP")
    assert box.watch([box.dir / "lives", "comms", *STEPS], ["--fail-if", "leak"])[0].returncode == 0


def test_a_killed_rank_is_judged_from_its_journal(box):
    job = run_shape(box, "killed", ranks=1)[1]
    assert (job["state"], job["sites"][0]["judged"]) == ("died", "leak")


def test_an_ignored_leak_keeps_its_judgement_and_fails_nothing(box):
    done, job = run_shape(box, "hoard", flags=["--ignore", "make"])
    assert (done.returncode, job["condition"]) == (0, "clean")
    for site in job["sites"][0], job["launches"][0]["sites"][0]:
        assert (site["judged"], site["growing"], site["ignored"]) == ("hoard", False, True)


def launch_lines(box, mpi, **shapes):
    """A command for each test, whose program has the test's name."""
    return [shlex.join(mpi.launch(2, box.build(SOURCE, mpi=mpi, name=name), shape, *STEPS))
            for name, shape in shapes.items()]


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_launches_that_run_together_are_told_apart(box, mpi):
    lines = launch_lines(box, mpi, setup="burst", halo="steady", io="tidy")
    script = f"{lines[0]} & {lines[1]} & TYPEWATCH_TEST='<io> & more' {lines[2]}; wait"
    job = box.watch(["sh", "-c", script])[1]
    launches = {launch["name"]: launch for launch in job["launches"]}
    assert {name: (launch["rank_count"], launch["live"],
                   [site["judged"] for site in launch["sites"]])
            for name, launch in launches.items()} == {
        "setup burst 300 2000": (2, {"datatype": 600}, [None]),
        "halo steady 300 2000": (2, {"datatype": 600}, ["leak"]),
        "<io> & more": (2, {}, [])}
    assert launches["<io> & more"]["command"] == [str(box.dir / "io"), "tidy", "300", "2000"]
    assert sorted(rank["launch_id"] for rank in job["ranks"]) == \
        sorted(2 * [launch["id"] for launch in job["launches"]])
    headline = job["headline"]
    assert headline["launch"] == job["sites"][0]["launch"] == "halo steady 300 2000"
    assert headline["text"].startswith("a job of 3 launches finished")
    assert headline["text"].endswith(f"in {LINE} on ranks 0-1 of 'halo steady 300 2000'")


def test_the_same_command_twice_is_two_launches_whose_rates_do_not_add_up(box):
    (line,) = launch_lines(box, MPICH, halo="steady")
    job = box.watch(["sh", "-c", f"{line}; {line}"])[1]
    rates = [launch["sites"][0]["growth_per_minute"] for launch in job["launches"]]
    assert len(rates) == 2 and job["growth_per_minute"] in rates
    assert job["headline"]["text"].startswith("halo finished")


def test_a_restarted_daemon_keeps_what_earlier_launches_did(box):
    lines = launch_lines(box, MPICH, first="hoard", second="burst?")
    run = box.spawn([TYPEWATCH, "run", "--report", "job.json", "--fail-if", "leak", "--",
                     "sh", "-c", "; ".join(lines)])
    assert "watching" in run.stderr.readline()
    box.wait_for_job(lambda job: job["counts"]["live"] == 600 and job["launch_count"] == 2 and
                     job["launches"][0]["state"] == "finished")
    pid = box.daemon_pid()
    os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not is_alive(pid) and box.url(), "the next daemon")
    (box.dir / "stop").touch()
    run.communicate()
    job = json.loads((box.dir / "job.json").read_text())
    assert (run.returncode, job["complete"], job["headline"]["launch"]) == \
        (3, True, "first hoard 300 2000")
    assert [(launch["rank_count"], site["live"], site["judged"])
            for launch in job["launches"] for site in launch["sites"]] == \
        [(2, 0, "hoard"), (2, 600, None)]
