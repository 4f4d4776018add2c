"""`run --trace` and `typewatch trace`: what is recorded, and how it is shown."""
import re
import subprocess
import time
from collections import Counter

import pytest

from harness import MPICH, OPENMPI, PROGRAMS, ROOT, TYPEWATCH, marked_line
from scalapack import watch_scalapack
from tracing import build_scenes, calls, record, replay, show, statements

DIGEST = ("-include", PROGRAMS / "trace_digest.h")


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return build_scenes(tmp_path_factory.mktemp("scenes"))


def datatype_calls():
    """The table's names of that kind, as the preprocessor expands them."""
    source = """#include "shim/common/calls.h"
                #define ROW(number, name, kind, ...) kind MPI_##name,
                rows: TW_CALLS(ROW)"""
    text = subprocess.run(["cc", "-E", "-P", "-I", ROOT, "-"], input=source, text=True,
                          capture_output=True, check=True).stdout
    rows = [row.split() for row in text.rpartition("rows:")[2].split(",")[:-1]]
    return [name for kind, name in rows if kind == "DATATYPE"]


@pytest.mark.parametrize("mpi, other", [(MPICH, None), (OPENMPI, MPICH)], ids=["mpich", "openmpi"])
def test_the_c_program_rebuilds_every_constructor(box, mpi, other):
    done, job, trace = record(box, box.build("trace_constructors.c", mpi=mpi), mpi=mpi)
    assert done.returncode == 0, done.stderr
    assert Counter(call["call"] for call in calls(box, trace)) == job["calls"]
    watched = {name for name in datatype_calls() if name.startswith("MPI_Type_")}
    assert set(job["calls"]) == {name for name in watched if mpi is MPICH or name[-2:] != "_c"}

    assert len(done.stdout.splitlines()) == job["counts"]["created"]
    again = replay(box, trace, *DIGEST, mpi=mpi)
    assert (again.returncode, again.stdout) == (0, done.stdout), again.stderr
    assert show(box, trace, "--live").stdout == ""
    if other:
        native = box.execute(other.launch(1, box.build("trace_constructors.c", mpi=other)))
        ported = replay(box, trace, *DIGEST, mpi=other).stdout.splitlines()
        assert len(ported) == job["counts"]["created"]
        assert set(ported) <= set(native.stdout.splitlines())


def test_a_call_has_its_arguments_handle_thread_time_and_site(box, scenes):
    before = time.time_ns()
    _, job, trace = record(box, scenes, "leak")
    traced = calls(box, trace, "--details")
    vector, inner = traced[-1], traced[-2]
    assert vector["arguments"] == dict(count=4, blocklength=1, stride=2, oldtype="t4", newtype="t5")
    assert (vector["sequence"], vector["result"], vector["rank"]) == (7, 0, 0)
    assert vector["handles"]["t4"] == inner["handles"]["t4"] != vector["handles"]["t5"]
    assert vector["thread"] == job["ranks"][0]["pid"]
    assert before < inner["time_ns"] < vector["time_ns"] < time.time_ns()
    (site,) = [site for site in job["sites"] if site["id"] == inner["site_id"]]
    assert inner["stack"] == site["stack"]
    assert inner["frame"]["line"] == marked_line("trace_scenes.c", "in make")


def test_filters(box, scenes):
    _, _, trace = record(box, scenes, "leak")

    def made(*flags):
        return re.findall(r"&(t\d+)", show(box, trace, *flags).stdout)

    assert made() == ["t1", "t1", "t2", "t3", "t3", "t4", "t5"]
    assert made("--live") == ["t2", "t4", "t5"]
    assert made("--live", "--call", "MPI_Type_contiguous") == ["t2", "t4"]
    assert made("--call", "vector", "--call", "*FREE") == ["t1", "t3", "t5"]
    assert made("--site", "cycle", "--call", "contiguous") == ["t1", "t3"]
    assert made("--site", f"trace_scenes.c:{marked_line('trace_scenes.c', 'leaked')}") == ["t2"]
    assert made("--site", f"trace_scenes*{marked_line('trace_scenes.c', 'leaked')}") == ["t2"]
    assert made("--site", "programs/trace_*.c") == made()
    assert made("--site", calls(box, trace)[-1]["site_id"][:6]) == ["t5"]
    assert made("--site", "scenes.c") == []


def test_each_rank_of_each_run_has_its_own_file(box, scenes):
    for _ in range(2):
        box.watch(MPICH.launch(2, scenes, "churn", 3), ["--trace", "made/here"])
    traces = list((box.dir / "made/here").iterdir())
    assert sorted(trace.name.split(".")[1] for trace in traces) == ["rank0"] * 2 + ["rank1"] * 2
    for trace in traces:
        done = show(box, trace)
        assert (len(done.stdout.splitlines()), done.stderr) == (6, "")
        assert trace.stat().st_size < 4096


def test_pcontrol_pauses_the_trace_and_not_the_counts(box, scenes):
    _, job, trace = record(box, scenes, "pauses")
    assert (job["counts"]["created"], job["counts"]["live"]) == (4, 0)
    assert statements(re.sub(r"0x\w+", "X", show(box, trace).stdout)) == [
        "MPI_Pcontrol(0);", "MPI_Pcontrol(1);", "MPI_Type_contiguous(3, MPI_INT, &t1);",
        "MPI_Type_free(&t1);", "MPI_Type_dup(unknown_X, &t2);", "MPI_Type_free(&t2);",
        "MPI_Type_free(&unknown_X);"]
    assert "has pauses" in show(box, trace, "--live").stderr
    assert "left as comments: 3 calls" in show(box, trace, "--format", "c").stderr
    assert replay(box, trace).returncode == 0


@pytest.mark.parametrize("binding", ["-DF90", "-DF08"])
@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_fortran(box, mpi, binding):
    _, job, trace = record(box, box.build("trace_pause.F90", binding, mpi=mpi), mpi=mpi)
    text = show(box, trace).stdout
    assert job["counts"]["created"] == 3
    assert statements(text) == [
        "MPI_Type_vector(1, 2, 3, MPI_REAL, &t1);", "MPI_Pcontrol(0);", "MPI_Pcontrol(1);",
        "MPI_Type_create_subarray(2, {4, 6}, {2, 3}, {0, 1}, MPI_ORDER_FORTRAN, MPI_INTEGER, &t2);",
        "MPI_Type_free(&t2);"]
    assert f"(trace_pause.F90:{marked_line('trace_pause.F90', 'before the pause')})" in text


def test_python(box):
    (box.dir / "halo.py").write_text(
        "from mpi4py import MPI\nMPI.Pcontrol(0)\nMPI.INT.Dup()\nMPI.Pcontrol(1)\n"
        "MPI.DOUBLE.Create_vector(2, 1, 4)\n")
    done, _, trace = record(box, "/usr/bin/python3", "halo.py", mpi=OPENMPI)
    assert done.returncode == 0, done.stderr
    assert show(box, trace, "--live").stdout == \
        "MPI_Type_vector(2, 1, 4, MPI_DOUBLE, &t1); /* <module> (halo.py:5) */\n"


def test_failed_calls_keep_their_arguments_and_result(box, scenes):
    _, _, trace = record(box, scenes, "failures")
    text = show(box, trace).stdout
    assert statements(text)[:4] == [
        "MPI_Type_free(&MPI_INT);", "MPI_Type_indexed(-1, ?, ?, MPI_INT, &?);",
        "MPI_Type_indexed(2, NULL, NULL, MPI_INT, &?);", "MPI_Type_dup(MPI_DATATYPE_NULL, &?);"]
    assert text.count("failed with error") == 4
    assert replay(box, trace).returncode == 0


def test_a_free_inside_a_free(box, scenes):
    _, _, trace = record(box, scenes, "nested")
    frees = calls(box, trace, "--call", "free")
    assert [(free["sequence"], free["arguments"]["datatype"]) for free in frees] == \
        [(4, "t2"), (3, "t1")]


def test_a_file_view_hands_out_a_type(box, scenes):
    _, _, trace = record(box, scenes, "file_view")
    assert statements(re.sub(r"0x\w+", "X", show(box, trace).stdout))[2:] == [
        'MPI_File_get_view(file_X, &16, &MPI_INT, &t2, &"native");', "MPI_Type_free(&t2);",
        "MPI_Type_free(&t1);"]
    assert replay(box, trace).returncode == 0


def test_threads_that_reuse_each_others_handles(box, scenes):
    _, _, trace = record(box, scenes, "threads", 5000)
    by_thread = {}
    for call in calls(box, trace):
        by_thread.setdefault(call["thread"], []).append(call["arguments"])
    assert len(by_thread) == 4
    for mine in by_thread.values():
        assert [made["count"] for made in mine[::2]] == list(range(1, 5001))
        assert [made["newtype"] for made in mine[::2]] == [free["datatype"] for free in mine[1::2]]


def test_a_forked_child_leaves_the_trace_alone(box, scenes):
    done, _, trace = record(box, scenes, "forks")
    assert done.returncode == 0, done.stderr
    assert [call["arguments"].get("count") for call in calls(box, trace)] == [1, None, 2, None]


def test_a_long_program_compiles(box, scenes):
    _, _, trace = record(box, scenes, "churn", 600)
    sizes = [line.split()[1] for line in replay(box, trace, *DIGEST).stdout.splitlines()]
    assert sizes == [str(4 * count) for count in range(1, 601)]


def test_memory_follows_the_live_types(box, scenes):
    def peak_kib(count):
        _, _, trace = record(box, scenes, "churn", count)
        script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        done = box.execute(["/usr/bin/python3", "-c", script, TYPEWATCH, "trace", trace, "--live"],
                           env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int(done.stdout)

    assert peak_kib(400_000) < peak_kib(10) + 4096


def test_scalapack_traces_to_its_known_constructors(box):
    watch_scalapack(box, "xdllt", ["--trace", "traces"])
    for rank, known in enumerate([91769, 91225]):
        (trace,) = (box.dir / "traces").glob(f"*.rank{rank}.*")
        listing = show(box, trace)
        routines = Counter(line.partition("(")[0] for line in listing.stdout.splitlines())
        assert routines.pop("MPI_Type_free") == routines.pop("MPI_Type_commit") == known
        assert sum(routines.values()) == known
        assert listing.stderr == "" and "unknown_" not in listing.stdout
