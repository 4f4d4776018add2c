"""Checks of the kinds other than datatypes, which hold on any MPI."""
from collections import Counter

from cases import WATCH_ALL, lead, leaking, place
from harness import marked_line

KINDS = ["datatype", "communicator", "window", "file", "group", "info", "op", "errhandler",
         "keyval"]
BINDINGS = {"mpif.h": "-DMPIF_H", "use mpi": "-DUSE_MPI", "use mpi_f08": "-DF08"}


def blocks(job):
    return {"datatype": job, **job["handles"]}


def findings(job):
    return [finding for block in blocks(job).values() for finding in block["findings"]]


def counts(job):
    """Created and live, for each kind that was made."""
    return {kind: (block["counts"]["created"], block["counts"]["live"])
            for kind, block in blocks(job).items() if block["counts"]["created"]}


def assert_is_exact_and_blameless(job, but=()):
    assert job["complete"] and not findings(job)
    assert {kind for kind, block in job["handles"].items() if not block["complete"]} == {*but}


def check_every_call(box, mpi):
    """The rounds are enough for the common calls to take the fast path."""
    program = box.build("every_handle.c", "-O2", "-Wno-deprecated-declarations", mpi=mpi)
    done, job = box.watch(mpi.launch(2, program, 100))
    assert done.returncode == 0, done.stderr
    made = Counter()
    for block in job["handles"].values():
        for site in block["sites"]:
            made[site["call"]] += site["counts"]["created"]
            assert place(site["stack"][0])[0] == "every_handle.c"
    printed = Counter(word for word in done.stdout.split() if word.startswith("MPI_"))
    assert +made == printed + printed
    assert counts(job).keys() == {*KINDS[1:]} and job["condition"] == "clean"
    assert_is_exact_and_blameless(job)


def check_every_kind(box, mpi, source, command, unseen=(), absent=(), lineless=()):
    """Two ranks each make two of a kind at its marked line, and free one; of windows, both."""
    done, job = box.watch(mpi.launch(2, *command))
    assert done.returncode == 0, done.stderr
    assert_is_exact_and_blameless(job, but=unseen)
    for kind in {*KINDS[1:]} - {*unseen, *absent}:
        block, line = job["handles"][kind], (source, marked_line(source, f" {kind}:"))
        own = [site for site in block["sites"]
               if place(lead(site)) == line or (kind in lineless and source in place(lead(site)))]
        assert sum(site["counts"]["created"] for site in own) == 4, kind
        assert block["counts"]["live"] == (0 if kind == "window" else 2), kind
        assert all(site in own for site in leaking(block))
    for kind in unseen:
        assert "Fortran and C++ bindings" in job["handles"][kind]["incomplete_reasons"][0]


def unseen_by_bindings(mpi):
    return ("errhandler", "keyval") if "openmpi" in mpi.name else ()


def check_fortran(box, mpi, binding):
    program = box.build("every_kind.F90", BINDINGS[binding], "-w", mpi=mpi)
    # gfortran gives a later line to some calls through a generic interface.
    check_every_kind(box, mpi, "every_kind.F90", [program], unseen_by_bindings(mpi),
                     lineless=() if binding == "mpif.h" else ("info", "errhandler", "keyval"))


def check_probing(box, mpi):
    """Returns the names that the program found."""
    plugin = box.build("prober.c", "-DPLUGIN", "-shared", "-fPIC", mpi=mpi, name="plugin.so")
    command = mpi.launch(1, box.build("prober.c", mpi=mpi), plugin)
    bare = box.execute(command).stdout
    found = {line.split()[1] for line in bare.splitlines() if line.endswith(" 1")}
    for flags in ((), WATCH_ALL):
        done, job = box.watch(command, flags)
        assert (done.stdout, done.returncode) == (bare, 0)
        assert counts(job) == ({"info": (2, 2)} if "MPI_Info_create_env" in found else {})
        assert_is_exact_and_blameless(job)
    return found
