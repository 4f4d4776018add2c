"""Traces of jobs that crash or run out of room, and files that are not whole traces."""
import gzip
import os
import signal
import struct

import pytest

from harness import MPICH, ROOT, SHIM, TYPEWATCH, marked_line
from tracing import build_scenes, calls, record, replay, show, statements

FIXTURES = ROOT / "tests" / "fuzz" / "seeds" / "trace"
VERSION_1 = FIXTURES / "version-1.trace"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return build_scenes(tmp_path_factory.mktemp("scenes"))


def test_the_call_that_crashed_is_the_last_line(box, scenes):
    done, _, trace = record(box, scenes, "wild_pointer")
    listing = show(box, trace)
    line = marked_line("trace_scenes.c", "crashes")
    assert done.returncode != 0
    assert listing.stdout.splitlines()[-1] == (
        f"MPI_Type_indexed(2, {{1, 1}}, ?, t1, &?); "
        f"/* did not return; wild_pointer (trace_scenes.c:{line}) */")
    assert "crashed, aborted or was killed" in listing.stderr
    assert replay(box, trace).returncode == 0


def test_a_kill_inside_a_call_loses_nothing(box, scenes):
    _, job, trace = record(box, scenes, "killed", 50_000)
    lines = show(box, trace).stdout.splitlines()
    assert job["state"] == "died"
    assert len(lines) == 100_003
    assert lines[-1].startswith("MPI_Type_free(&t50001); /* did not return;")
    assert [call["arguments"]["newtype"] for call in calls(box, trace, "--live")] == \
        ["t50001", "t50002"]


def test_a_second_free_names_the_type(box, scenes):
    _, _, trace = record(box, scenes, "double_free")
    assert show(box, trace).stdout.splitlines()[-1].startswith(
        "MPI_Type_free(&t1); /* did not return; t1 was already freed; double_free")


def assert_cut(box, done, job, trace, cause):
    assert done.returncode == 0, done.stderr
    assert job["counts"]["created"] == job["counts"]["freed"] >= 50_000
    assert "trace" in " ".join(job["notes"] + job["incomplete_reasons"])
    listing = show(box, trace)
    assert "was cut" in listing.stderr and cause in listing.stderr
    whole = statements(listing.stdout)[2:-1]
    assert len(whole) > 100
    assert whole[1::2] == [f"MPI_Type_free(&t{n + 2});" for n in range(len(whole) // 2)]
    assert "did not return" not in listing.stdout


def test_the_size_limit_cuts_the_trace(box, scenes):
    done, job, trace = record(box, scenes, "churn", 50_000, env={"TYPEWATCH_TRACE_LIMIT": "100K"})
    assert 100_000 < trace.stat().st_size <= 102_400
    assert_cut(box, done, job, trace, "TYPEWATCH_TRACE_LIMIT")


def test_ulimit_cuts_the_trace(box, scenes):
    done, job, trace = record(box, scenes, "small_ulimit", 50_000)
    assert_cut(box, done, job, trace, "ulimit -f")


def test_a_reused_descriptor_is_not_written_to(box, scenes):
    done, job, trace = record(box, scenes, "closes_descriptors", 50_000)
    assert done.stdout == ""
    assert_cut(box, done, job, trace, "Bad file descriptor")


def on_small_disk(box, fill, *command):
    """Trace to a 200 KiB file system that only this job sees, and copy out what it holds."""
    script = (f'mount -t tmpfs -o size=200k small traces && {fill} "$@" && mkdir copy && '
              'cp -r traces/. copy')
    return box.watch(["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                      *MPICH.launch(1, *command)], ["--trace", "traces"])


def test_a_full_disk_cuts_the_trace(box, scenes):
    done, job = on_small_disk(box, "", scenes, "churn", 50_000)
    (trace,) = (box.dir / "copy").iterdir()
    assert_cut(box, done, job, trace, "No space left on device")


def test_a_disk_that_is_full_from_the_start(box, scenes):
    done, job = on_small_disk(box, "fallocate -l 200k traces/other &&", scenes, "churn", 5)
    assert (done.returncode, job["counts"]["created"]) == (0, 5)
    assert os.listdir(box.dir / "copy") == ["other"]
    assert "trace" in done.stderr


def test_a_bad_limit_is_refused_before_the_job_starts(box):
    done = box.typewatch("run", "--trace", "traces", "echo", "ran",
                         env={"TYPEWATCH_TRACE_LIMIT": "lots"})
    assert done.returncode != 0 and done.stdout == ""
    assert "TYPEWATCH_TRACE_LIMIT" in done.stderr


@pytest.mark.parametrize("killed", [False, True], ids=["exit", "kill"])
def test_following_a_job_that_has_no_daemon(box, scenes, killed):
    job = box.spawn([scenes, "prompted"],
                    env={"LD_PRELOAD": SHIM, "TYPEWATCH_TRACE": box.dir / "traces"})

    def prompt():
        print(file=job.stdin, flush=True)
        assert job.stdout.readline() == "made\n"

    prompt()
    (trace,) = (box.dir / "traces").iterdir()
    assert trace.stat().st_mode & 0o222 == 0
    assert "still being written" in show(box, trace).stderr
    follower = box.spawn([TYPEWATCH, "trace", trace, "--follow"])
    for count in (1, 2, 3):
        assert follower.stdout.readline().startswith(f"MPI_Type_contiguous({count}, ")
        prompt()
    if killed:
        job.send_signal(signal.SIGKILL)
    job.communicate("")
    rest = follower.stdout.read()
    assert statements(rest) == ["MPI_Type_contiguous(4, MPI_INT, &t4);"]
    assert (follower.wait(), "killed" in follower.stderr.read()) == (0, killed)
    assert box.daemon_pid() is None


def test_a_version_1_trace_still_opens(box):
    listing = show(box, VERSION_1)
    assert listing.stderr == ""
    assert statements(listing.stdout) == \
        (ROOT / "tests" / "e2e" / "trace-version-1.txt").read_text().splitlines()


def test_a_compressed_trace_through_a_pipe(box):
    (box.dir / "trace.gz").write_bytes(gzip.compress(VERSION_1.read_bytes()))
    done = box.execute(["sh", "-c", "zcat trace.gz | typewatch trace -"])
    assert (done.stdout, done.stderr) == (show(box, VERSION_1).stdout, "")


def test_a_truncated_trace_is_read_up_to_the_cut(box):
    whole = VERSION_1.read_bytes()
    (box.dir / "half").write_bytes(whole[:len(whole) // 2])
    listing = show(box, "half")
    lines = statements(listing.stdout)[:-1]
    assert "half is truncated" in listing.stderr
    assert len(lines) > 10 and lines == statements(show(box, VERSION_1).stdout)[:len(lines)]


def with_version(version):
    whole = VERSION_1.read_bytes()
    return whole[:8] + version + whole[12:]


@pytest.mark.parametrize("content, complaint", [
    (lambda: b"", "is empty"),
    (lambda: b'{"schema": 1}', "is not a typewatch trace"),
    (lambda: VERSION_1.read_bytes()[:100], "is truncated within its header"),
    (lambda: with_version(struct.pack("=I", 2)), "is a trace of version 2"),
    (lambda: with_version(struct.pack("=I", 1)[::-1]), "is from a machine of the other byte order"),
    (lambda: VERSION_1.read_bytes()[:384] + b"\x7e" * 99, "is damaged at byte 384"),
], ids=["empty", "foreign", "headless", "newer", "swapped", "damaged"])
def test_other_files_are_refused_by_name(box, content, complaint):
    (box.dir / "odd file").write_bytes(content())
    done = box.typewatch("trace", "odd file")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"odd file {complaint}" in done.stderr


@pytest.mark.parametrize("arguments, status, complaint", [
    (["."], 1, "is a directory"),
    (["absent"], 1, "cannot open absent"),
    ([VERSION_1, "--format", "xml"], 2, "unknown format 'xml'"),
    ([VERSION_1, "--call", "MPI_Send"], 2, "no traced routine matches 'MPI_Send'"),
    ([VERSION_1, "--format", "c", "--live"], 2, "needs every call"),
])
def test_bad_requests(box, arguments, status, complaint):
    done = box.typewatch("trace", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert complaint in done.stderr
