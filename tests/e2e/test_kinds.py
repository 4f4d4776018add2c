"""Exact counts and the user's own line for the kinds other than datatypes, on Debian's two MPIs."""
import os
import signal

import pytest

from cases import lead, leaking, place
from harness import MPICH, OPENMPI, PROGRAMS, ROOT, SHIM, TYPEWATCH, fetch, marked_line, wait_for
from kinds import (BINDINGS, KINDS, assert_is_exact_and_blameless, blocks, check_every_call,
                   check_every_kind, check_fortran, check_probing, counts, findings,
                   unseen_by_bindings)

on_both = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)


def scene(box, name, mpi=MPICH):
    return box.watch(mpi.launch(1, box.build("handle_scenes.c", "-O2", mpi=mpi), name))


def at(mark):
    return "handle_scenes.c", marked_line("handle_scenes.c", f"/* {mark} */")


@on_both
def test_every_call(box, mpi):
    check_every_call(box, mpi)


@on_both
@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran(box, mpi, binding):
    check_fortran(box, mpi, binding)


@on_both
def test_cxx_bindings(box, mpi):
    program = box.build("every_kind.cpp", mpi=mpi)
    check_every_kind(box, mpi, "every_kind.cpp", [program], unseen_by_bindings(mpi))


@pytest.mark.parametrize("arguments", [[], ["beside a thread"]], ids=["alone", "beside a thread"])
def test_python(box, arguments):
    check_every_kind(box, OPENMPI, "every_kind.py",
                     ["/usr/bin/python3", PROGRAMS / "every_kind.py", *arguments],
                     absent=["errhandler"])


def test_a_program_finds_the_names_that_its_mpi_has_and_no_others(box):
    assert check_probing(box, OPENMPI) == {"MPIX_Bcast_init"}
    found = check_probing(box, MPICH)
    assert "MPI_Op_create_c" in found and "MPI_Abi_get_info" not in found


@on_both
def test_a_free_takes_the_reference_that_its_variable_holds(box, mpi):
    _, job = scene(box, "older_reference_freed", mpi)
    (site,) = leaking(job["handles"]["group"])
    assert (place(lead(site)), site["counts"]["live"]) == (at("KEPT"), 100)


@on_both
def test_handles_in_attribute_callbacks_count(box, mpi):
    _, job = scene(box, "callbacks", mpi)
    assert counts(job) == {"communicator": (3, 0), "keyval": (1, 0)}
    assert_is_exact_and_blameless(job)


def test_a_spawned_process_may_disconnect_its_parent(box):
    _, job = scene(box, "spawn", OPENMPI)
    assert job["rank_count"] == 2 and counts(job) == {"communicator": (1, 0)}
    assert_is_exact_and_blameless(job)


@pytest.mark.parametrize("name", ["lone_info", "info_after_finalize"])
def test_infos_need_no_running_mpi(box, name):
    _, job = scene(box, name)
    assert (job["state"], job["condition"], counts(job)) == ("finished", "clean", {"info": (1, 0)})


@on_both
def test_freeing_a_predefined_handle_is_misuse(box, mpi):
    _, job = scene(box, "predefined", mpi)
    assert {(f["handle"], f["kind"], f["detail"], place(f["stack"][0])) for f in findings(job)} == {
        ("communicator", "invalid_free", "the communicator is predefined", at("WORLD_FREED")),
        ("communicator", "invalid_free", "the communicator is MPI_COMM_NULL", at("NULL_FREED")),
        ("op", "invalid_free", "the op is predefined", at("SUM_FREED")),
        ("keyval", "invalid_free", "the keyval is predefined", at("KEY_FREED"))}
    assert (job["finding_count"], job["condition"]) == (0, "misuse")


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_second_free_is_misuse(box, kind):
    _, job = box.watch(MPICH.launch(1, box.build("handles.c"), 0, f"twice:{kind}:1"))
    (finding,) = findings(job)
    assert (finding["handle"], finding["detail"]) == (kind, "already freed")
    assert lead({"stack": finding["created_stack"]})["function"] == "make"
    assert counts(job) == {kind: (1, 0)}


@on_both
def test_a_free_after_finalize_is_misuse(box, mpi):
    _, job = scene(box, "free_after_finalize", mpi)
    (finding,) = findings(job)
    assert (finding["kind"], place(finding["stack"][0])) == ("call_after_finalize", at("LATE"))


@pytest.mark.parametrize("name, mpi, resource, limit, mark", [
    ("window_at_limit", MPICH, "communicators", 2046, "HOARDED"),
    ("tidy_after_limit", MPICH, "communicators", 2046, "HOARDED"),
    ("files_to_limit", MPICH, "files", 200, "OPENED"),
    ("files_to_limit", OPENMPI, "files", 200, "OPENED")],
    ids=lambda value: getattr(value, "name", value))
def test_a_job_that_meets_a_limit_blames_the_holder(box, name, mpi, resource, limit, mark):
    done, job = scene(box, name, mpi)
    (reached,) = [row for row in job["limits"] if row["reached"]]
    assert (reached["resource"], reached["limit"], reached["rank"]) == (resource, limit, 0)
    headline = job["headline"]
    assert (job["condition"], headline["level"]) == ("exhausted", "critical")
    assert place(headline["frame"]) == at(mark) and f"out of {resource}" in done.stderr
    assert not findings(job)


def test_a_death_near_a_limit_is_not_put_down_to_it(box):
    _, job = scene(box, "killed_near_limit")
    assert (job["state"], counts(job)) == ("died", {"communicator": (2000, 2000)})
    # Making them is its whole life, which is a leak once it is long enough to judge.
    assert job["condition"] in ("died", "leaking")
    assert [(row["used"], row["reached"]) for row in job["limits"]] == [(2000, False)]


def test_counts_are_exact_over_a_restart_and_a_kill(box):
    orders = [f"keep:{kind}:{number}" for number, kind in enumerate(KINDS, 1)]
    expected = {kind: (2 * number, 2 * number) for number, kind in enumerate(KINDS, 1)}
    daemon = box.serve()
    command = MPICH.launch(2, box.build("handles.c"), 600, *orders)
    run = box.spawn([TYPEWATCH, "run", "--", *command])
    box.wait_for_job(lambda job: counts(job) == expected)
    box.typewatch("stop")
    daemon.wait()
    wait_for(box.url, "the next daemon")
    wait_for(lambda: "typewatch_connections 2" in fetch(f"{box.url()}metrics")[2], "both ranks")
    job = box.wait_for_job(lambda job: job["rank_count"] == 2)
    os.kill(job["ranks"][0]["pid"], signal.SIGKILL)
    run.wait()
    job = box.wait_for_job(lambda job: job["state"] == "died")
    assert counts(job) == expected and job["watched"] == KINDS
    assert all(len(block["sites"]) == 1 for block in blocks(job).values())
    assert_is_exact_and_blameless(job)


def preloaded(box, watch, *orders):
    return ["env", f"LD_PRELOAD={SHIM}", "TYPEWATCH_JOB=one", f"TYPEWATCH_WATCH={watch}",
            box.build("handles.c"), 0, *orders]


@pytest.mark.parametrize("watch, kinds, note", [
    ("Groups, op", ["group", "op"], None), ("default,op", KINDS, None),
    ("group,comm", KINDS, "TYPEWATCH_WATCH")])
def test_the_variable_chooses_the_kinds(box, watch, kinds, note):
    box.serve()
    made = ["datatype", "communicator", "group", "op"]
    box.execute(MPICH.launch(1, *preloaded(box, watch, *(f"keep:{kind}:1" for kind in made))))
    job = box.wait_for_job(lambda job: job["state"] == "finished")
    assert job["watched"] == kinds and counts(job).keys() == {*made} & {*kinds}
    assert [line.split()[0] for line in job["notes"]] == ([note] if note else [])


def test_a_kind_that_only_some_ranks_watch_says_so(box):
    box.serve()
    box.execute([*MPICH.launch(1, *preloaded(box, "datatype", "keep:group:1")), ":", "-n", 1,
                 *preloaded(box, "datatype,group", "keep:group:1")])
    job = box.wait_for_job(lambda job: job["state"] == "finished" and job["rank_count"] == 2)
    assert counts(job) == {"group": (1, 1)}
    assert_is_exact_and_blameless(job, but=["group"])


def test_a_deep_bound_plugin_spoils_only_the_kinds_that_it_uses(box):
    source = (ROOT / "tests/cases/deep-bound-plugin-makes-types.c").read_text()
    for old, new in [("MPI_Type_contiguous(3, MPI_INT, cell) || MPI_Type_commit(cell)",
                      "MPI_Comm_dup(MPI_COMM_SELF, cell)"), ("MPI_Datatype", "MPI_Comm"),
                     ("MPI_Type_", "MPI_Comm_"), ("MPI_INT", "MPI_COMM_SELF")]:
        source = source.replace(old, new)
    (box.dir / "host.c").write_text(source)
    box.build(box.dir / "host.c", "-DPLUGIN", "-shared", "-fPIC", name="host.so")
    done, job = box.watch(MPICH.launch(1, box.build(box.dir / "host.c")), ["--fail-if", "live > 0"])
    assert done.returncode == 0 and "RTLD_DEEPBIND" in done.stderr
    assert_is_exact_and_blameless(job, but=["communicator"])


def test_an_unseen_datatype_hides_no_double_free(box):
    (box.dir / "both.c").write_text("""#include <dlfcn.h>
        #include <mpi.h>
        int main(void) {
            MPI_Datatype unseen, seen, copy;
            MPI_Init(0, 0);
            int (*dup)() = dlsym(dlopen("libmpich.so.12", RTLD_NOW), "PMPI_Type_dup");
            dup(MPI_INT, &unseen);
            MPI_Type_free(&unseen);
            MPI_Type_dup(MPI_INT, &seen);
            copy = seen;
            MPI_Type_free(&seen);
            MPI_Type_free(&copy);
            return MPI_Finalize();
        }""")
    _, job = box.watch(MPICH.launch(1, box.build(box.dir / "both.c")))
    assert [finding["detail"] for finding in job["findings"]] == ["already freed"]
    assert job["complete"] and any("did not see being made" in note for note in job["notes"])
