"""Hosts that load their MPI code as plugins. Each caller reaches what it would reach bare, and what
cannot be counted is said."""
import os
import signal
import subprocess

import pytest

from cases import leaking
from harness import (MPICH, OPENMPI, PATIENCE, PROGRAMS, TYPEWATCH, Sandbox, compile_hollow_mpi,
                     marked_line, mpich_headers, wait_for)

VARIANTS = {"real": [], "other": [], "threads": ["-DTHREADS"], "stubs": ["-DSTUBS"],
            "got-stubs": ["-DSTUBS", "-fno-plt", "-Wl,-z,now,-z,relro,--hash-style=sysv"],
            "got": ["-fno-plt", "-Wl,--hash-style=sysv"]}


def build_driver(folder):
    subprocess.run(["cc", "-g", PROGRAMS / "plugin_driver.c", "-ldl", "-o", folder / "driver"],
                   check=True)


@pytest.fixture(scope="module", params=[(MPICH, "-O0"), (MPICH, "-O2"), (OPENMPI, "-O2")],
                ids=lambda build: build[0].name + build[1])
def drive(request):
    """Turns a script for plugin_driver.c, in which plugins go by their variants, into a command."""
    mpi, level = request.param
    home = Sandbox()
    build_driver(home.dir)
    for name, flags in VARIANTS.items():
        home.build("plugin.c", level, "-shared", "-fPIC", "-Wl,--as-needed", *flags, mpi=mpi,
                   name=f"{name}.so")
    yield lambda script: mpi.launch(1, home.dir / "driver", *[
        "{}:{}/{}.so".format(word.rpartition(":")[0], home.dir, word.rpartition(":")[2])
        if word.startswith("open") else word for word in script.split()])
    home.close()


def watch_unchanged(box, command):
    bare = box.execute(command)
    done, job = box.watch(command)
    assert (done.returncode, done.stdout) == (bare.returncode, bare.stdout), done.stderr
    assert done.returncode == 0
    return done, job


@pytest.mark.parametrize("script, live", [
    ("open:n:stubs open:n:real call:1:solve", 20),
    ("open:n:stubs call:0:solve open:n:real call:1:solve call:0:solve", 20),
    ("open:l:stubs open:l:real call:0:solve call:1:solve call:0:solve", 20),
    ("open:n:real open:n:stubs call:0:start call:1:start call:0:leak_last call:1:leak_last "
     "call:1:finish call:0:leak call:1:leak call:0:finish", 21),
    ("open:n:real open:n:got-stubs call:0:start call:0:leak call:1:start call:1:leak_last "
     "call:1:finish call:0:leak_last call:0:finish", 21),
    ("open:n:stubs call:0:solve close:0 open:n:got call:1:solve", 20),
    # A global MPI comes before a later plugin's own stubs, and before an earlier one's only if that
    # is bound lazily.
    ("open:l:stubs open:ng:real call:0:start call:1:leak call:0:finish", 20),
    ("open:ng:real open:n:stubs call:0:start call:1:leak call:1:leak_last call:1:finish", 21),
    ("open:n:stubs open:ng:real call:0:solve call:1:start call:0:leak_last call:1:leak "
     "call:1:finish", 20),
])
def test_serial_stubs_and_the_real_mpi_each_get_their_own_callers(box, drive, script, live):
    _, job = watch_unchanged(box, drive(script))
    assert (job["counts"]["live"], job["incomplete_reasons"]) == (live, [])
    assert (job["state"], job["findings"]) == ("finished", [])


def test_no_call_waits_for_a_constructor_or_a_destructor(box, drive):
    _, job = watch_unchanged(
        box, drive("open:n:real call:0:start_threads open:n:threads close:1 call:0:finish"))
    assert job["counts"] == dict(created=4, committed=0, freed=2, live=2) and job["complete"]
    assert {site["stack"][0]["line"] for site in leaking(job)} == {
        marked_line("plugin.c", "IN THREAD")}


@pytest.mark.parametrize("script", [
    "open:ng:real call:0:start open:nd:other call:1:leak call:0:finish",
    "open:ng:real call:0:start open:ld:other call:1:leak close:1 call:0:finish",
    "open:ld:other call:0:solve",
    "open:nd:other call:0:solve close:0"])
def test_a_deep_bound_plugin_is_named_and_makes_the_job_incomplete(box, drive, script):
    done, job = watch_unchanged(box, drive(script))
    (reason,) = job["incomplete_reasons"]
    assert "RTLD_DEEPBIND" in reason and reason.endswith(": other.so.") and reason in done.stderr
    assert (job["complete"], job["state"], job["findings"]) == (False, "finished", [])


def test_a_deep_bound_plugin_that_has_made_no_call_spoils_nothing(box, drive):
    _, job = watch_unchanged(
        box, drive("open:ng:real call:0:start open:ld:other call:0:leak call:0:finish"))
    assert (job["counts"]["live"], job["complete"]) == (20, True)


def test_a_deep_bound_plugin_is_named_while_the_job_runs_and_after_a_restart(box, drive):
    command = drive("open:ng:real call:0:start open:ld:got wait call:0:finish")
    run = box.spawn([TYPEWATCH, "run", "--report", "job.json", "--", *command])
    wait_for(box.url, "the daemon")
    (reason,) = box.wait_for_job(lambda job: not job["complete"])["incomplete_reasons"]
    assert reason.endswith(": got.so.")
    first = box.daemon_pid()
    os.kill(first, signal.SIGINT)
    wait_for(lambda: box.url() and box.daemon_pid() != first, "another daemon")
    run.communicate("\n", PATIENCE)
    assert box.api("jobs/latest")["incomplete_reasons"] == [reason]


@pytest.fixture
def hollow(box):
    """The driver, and plugins a.so and b.so that each have an MPI library of their own."""
    build_driver(box.dir)
    for name in "ab":
        compile_hollow_mpi(box.dir / f"lib{name}.so")
        box.execute(["cc", "-g", "-shared", "-fPIC", *mpich_headers(), PROGRAMS / "plugin.c",
                     box.dir / f"lib{name}.so", "-o", f"{name}.so"]).check_returncode()
    return lambda script: ["./driver", *script.split()]


def test_an_mpi_that_is_unloaded_is_found_again_wherever_it_comes(box, hollow):
    leaks = " ".join(["call:{0}:leak"] * 10)
    script = " ".join(f"open:l:./{name}.so call:{n}:start {leaks.format(n)} call:{n}:finish "
                      f"close:{n}" for n, name in enumerate("aba"))
    _, job = watch_unchanged(box, hollow(script))
    assert (job["counts"]["created"], job["incomplete_reasons"]) == (600, [])


def test_a_second_mpi_is_reached_and_named_but_not_counted(box, hollow):
    _, job = watch_unchanged(box, hollow(
        "open:l:./a.so open:l:./b.so call:0:start call:1:solve call:0:leak call:0:finish"))
    assert (job["counts"]["created"], job["complete"]) == (20, False)
    assert "libb.so" in job["incomplete_reasons"][0]


def test_calls_through_ctypes_are_named_among_the_causes_of_an_unseen_job(box):
    script = "import ctypes; m = ctypes.CDLL('libmpich.so.12'); m.MPI_Init(0, 0); m.MPI_Finalize()"
    done, job = box.watch(["/usr/bin/python3", "-c", script])
    assert (done.returncode, job["verdict"]) == (0, "unseen")
    for text in (done.stderr, box.typewatch("doctor").stdout,
                 box.typewatch("doctor", "/usr/bin/python3").stdout):
        assert "ctypes.CDLL" in text
