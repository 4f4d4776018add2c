"""The library for requests reaches each call and language of Debian's two MPIs, however it is
preloaded."""
import dataclasses
import json
import os
import shutil

import pytest

from cases import REQUEST_CASES, WATCH_ALL, check_case, named
from harness import MPICH, OPENMPI, SHIM, TYPEWATCH
from kinds import BINDINGS
from request_checks import (REQUESTS, calm_requests, check_cxx_requests, check_every_request,
                            check_fortran_requests, check_header, check_python_probing,
                            check_python_requests, wrapped_names)

PYTHON = "/usr/bin/python3"
NO_MPI = dataclasses.replace(MPICH, cc=("cc",))
LEAKY = named("small-send-never-waited")
# Prints the names that the library for requests gives a program, once MPI runs.
FINDER = """#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <mpi.h>
    #include <stdio.h>
    #include <string.h>
    int main(int argc, char **argv) {
        Dl_info found;
        MPI_Init(0, 0);
        while (*++argv)
            if (dladdr(dlsym(RTLD_DEFAULT, *argv), &found) && strstr(found.dli_fname, "-requests"))
                puts(*argv);
        return MPI_Finalize();
    }"""
# Makes and ends 100 requests, half of them through pointers that the loader has filled in.
RECEIVER = """#include <mpi.h>
    static struct { __typeof__(MPI_Irecv) *post; __typeof__(MPI_Wait) *wait; } volatile const
        table = {MPI_Irecv, MPI_Wait};
    void receive(void) {
        MPI_Request request;
        for (int out = 0, in; out < 100; out++) {
            (out % 2 ? table.post : MPI_Irecv)(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
            MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
            (out % 4 < 2 ? table.wait : MPI_Wait)(&request, MPI_STATUS_IGNORE);
        }
    }"""
STARTER = """#include <mpi.h>
    void start(void) { MPI_Init(0, 0); }
    void end(void) { MPI_Finalize(); }"""
STUB = """#include <stdio.h>
    int MPI_Wait(void *request, void *status) { return !puts("stub"); }
    void serial(void) { MPI_Wait((void *)1, 0); }"""
# Has no MPI of its own. It takes FILE MODE FUNCTION..., where "-" calls nothing.
LOADER = """#include <dlfcn.h>
    #include <stdlib.h>
    int main(int argc, char **argv) {
        for (argv++; *argv; argv += 3) {
            void (*function)(void) = dlsym(dlopen(argv[0], atoi(argv[1])), argv[2]);
            if (*argv[2] != '-')
                function();
        }
    }"""
TOOL = """#include <mpi.h>
    #include <stdio.h>
    int MPI_Irecv(void *to, int n, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                  MPI_Request *request) {
        return putchar('r'), PMPI_Irecv(to, n, type, from, tag, comm, request);
    }
    int MPI_Wait(MPI_Request *request, MPI_Status *status) {
        return putchar('w'), PMPI_Wait(request, status);
    }"""
on_both = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)


@on_both
def test_the_table_has_each_routine_of_the_headers(mpi):
    check_header(mpi)


@on_both
@pytest.mark.parametrize("ranks, rounds", [(1, 100), (2, 2)], ids=["often", "two ranks"])
def test_every_call(box, mpi, ranks, rounds):
    check_every_request(box, mpi, ranks, rounds)


@on_both
@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran(box, mpi, binding):
    check_fortran_requests(box, mpi, binding)


@on_both
def test_cxx_bindings(box, mpi):
    check_cxx_requests(box, mpi, "-O2")


def test_python(box):
    check_python_requests(box, OPENMPI, PYTHON)


@pytest.mark.parametrize("case", REQUEST_CASES, ids=str)
def test_case(box, case):
    """tests/full runs each on every MPI."""
    check_case(box, case, OPENMPI if case.source.suffix == ".py" else MPICH, ["-O2"], PYTHON)


def test_python_finds_the_same_names(box):
    check_python_probing(box, OPENMPI, PYTHON)


def built(box, name, text, mpi=MPICH):
    (box.dir / f"{name}.c").write_text(text)
    flags = ["-shared", "-fPIC"] if name.endswith(".so") else []
    return box.build(box.dir / f"{name}.c", *flags, mpi=mpi, name=name)


def load(box, *steps, first=()):
    """Each step names a file, dlopen's mode and a function."""
    built(box, "starter.so", STARTER)
    built(box, "receiver.so", RECEIVER)
    words = [word for file, mode, function in steps for word in (f"./{file}.so", mode, function)]
    done, job = box.watch([*first, built(box, "loader", LOADER, NO_MPI), *words], WATCH_ALL)
    assert done.returncode == 0, done.stderr
    return done.stdout, job


START, RECEIVE, END = (("starter", os.RTLD_NOW, "start"), ("receiver", os.RTLD_NOW, "receive"),
                       ("starter", os.RTLD_NOW, "end"))


def assert_all_were_received(job):
    counts = calm_requests(job)["counts"]
    assert (counts["created"], counts["live"]) == (100, 0)


def test_a_plugin_that_was_bound_before_mpi_started_is_watched_and_a_stub_is_left_alone(box):
    built(box, "stub.so", STUB, NO_MPI)
    printed, job = load(box, ("stub", os.RTLD_LAZY, "-"), ("receiver", os.RTLD_NOW, "-"), START,
                        RECEIVE, ("stub", os.RTLD_LAZY, "serial"), END)
    assert printed == "stub\n"
    assert_all_were_received(job)


def test_a_deep_bound_plugin_makes_the_count_incomplete(box):
    _, job = load(box, START, ("receiver", os.RTLD_NOW | os.RTLD_DEEPBIND, "receive"), END)
    assert "RTLD_DEEPBIND" in job["handles"]["request"]["incomplete_reasons"][0]


@pytest.mark.parametrize("place", range(3))
def test_another_tool_sees_every_call_and_none_counts_twice(box, place):
    libraries = [SHIM, REQUESTS]
    libraries.insert(place, built(box, "tool.so", TOOL))
    printed, job = load(box, START, RECEIVE, END, first=preloading(libraries, "all"))
    assert printed == "rw" * 100
    assert_all_were_received(job)


def preloading(libraries, watch):
    return ["env", f"LD_PRELOAD={':'.join(map(str, libraries))}", f"TYPEWATCH_WATCH={watch}"]


def test_its_names_are_seen_only_by_a_job_that_has_the_shim_and_asks(box):
    finder = [built(box, "finder", FINDER),
              *(prefix + name for name in wrapped_names() for prefix in ("", "P"))]

    def found(*arguments):
        done = box.execute([*preloading(*arguments), *finder])
        assert (done.returncode, done.stderr) == (0, "")
        return {*done.stdout.split()}
    assert found([SHIM, REQUESTS], "default") == found([REQUESTS], "all") == set()
    assert {"MPI_Irecv", "PMPI_Wait"} <= found([SHIM, REQUESTS], "all")
    assert box.typewatch("run", "--", "printenv", "LD_PRELOAD").stdout == f"{SHIM}\n"


@pytest.mark.parametrize("libraries", [[SHIM, REQUESTS], [REQUESTS, SHIM]], ids=["after", "before"])
def test_plain_preloading_in_either_order(box, libraries):
    box.serve()
    program = box.build(LEAKY.source)
    alone = box.execute(MPICH.launch(2, *preloading([REQUESTS], "all"), program))
    assert (alone.returncode, alone.stdout, alone.stderr) == (0, "", "")
    box.execute(MPICH.launch(2, *preloading(libraries, "request"), program))
    job = box.wait_for_job(lambda job: job["state"] == "finished" and job["rank_count"] == 2)
    LEAKY.assert_counted(job)
    assert len(box.api("jobs")["jobs"]) == 1


def test_an_installation_with_a_space_and_one_that_lacks_the_library(box):
    prefix = box.dir / "my tools"
    for path in (TYPEWATCH, SHIM, REQUESTS):
        copy = prefix / path.relative_to(TYPEWATCH.parents[1])
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    command = [prefix / "bin/typewatch", "run", "--report", "report.json", *WATCH_ALL, "--",
               *MPICH.launch(2, box.build(LEAKY.source))]
    box.execute(command)
    LEAKY.assert_counted(json.loads((box.dir / "report.json").read_text()))
    copy.unlink()
    done = box.execute(command)
    assert done.returncode == 0 and "Requests were asked for, but not watched" in done.stderr
    assert "request" not in json.loads((box.dir / "report.json").read_text())["watched"]
