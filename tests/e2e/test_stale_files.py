"""Readers of a shared state directory meet ESTALE, which strace puts into their system calls."""
import json

import pytest

import documents
from harness import TYPEWATCH

JOB = "jobs/7f3a9c01d2e4"
STAT = "%stat,%fstat"


@pytest.fixture
def stale(box):
    """Runs a command on a job of two nodes. `when` counts the calls on that path."""
    for rank in (0, 1):
        sites = [documents.site(f"f{n}", 1) for n in range(200)]  # more than one read takes
        documents.store(box.state, documents.node(sites, host=f"n{rank}", ranks=[rank], ended=1e9))
    assert box.typewatch("jobs").returncode == 0  # which writes the index

    def run(path, calls, when, *command):
        done = box.execute(["strace", "-f", "-o", "calls", "-P", box.state / path, "-e",
                            f"inject={calls}:error=ESTALE:when={when}", TYPEWATCH, *command],
                           env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert "(INJECTED)" in (box.dir / "calls").read_text()
        return done
    return run


@pytest.mark.parametrize("path, calls, when", [
    (f"{JOB}/n1.json", "openat", "1..4"), (f"{JOB}/n1.json", STAT, "1"),
    (f"{JOB}/n1.json", "read", "1..4"), (f"{JOB}/n1.json", "read", "2"),
    (JOB, "openat", "1..4"), (JOB, "getdents64", "1..4"), (JOB, "getdents64", "2"),
    ("jobs", "openat", "1..4"), ("jobs", "getdents64", "2"),
])
def test_a_report_is_whole_all_the_same(box, stale, path, calls, when):
    command = ("report", "--format", "json")
    done = stale(path, calls, when, *command)
    assert done.stdout == box.typewatch(*command).stdout, done.stderr
    assert json.loads(done.stdout)["counts"]["live"] == 400


def test_a_file_that_stays_stale_is_given_up_and_named(box, stale):
    job = json.loads(stale(f"{JOB}/n1.json", "read", "1+", "report", "--format", "json").stdout)
    assert (job["counts"]["live"], job["complete"]) == (200, False)
    assert "n1.json: Stale file handle" in " ".join(job["incomplete_reasons"])
    assert (box.dir / "calls").read_text().count("(INJECTED)") == 5


def test_a_small_file_is_read_again_too(box, stale):
    (box.state / "t.ini").write_text("keep_jobs = many\n")
    done = stale("t.ini", "read", "2", "serve", "--config", box.state / "t.ini")
    assert "t.ini:1" in done.stderr
