"""The estimates of what live handles hold. `tests/bench/run sizes` measures their accuracy."""
import pytest

from cases import place
from harness import MPICH, OPENMPI, marked_line

on_both = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
MIB = 2**20


def shapes(box, mpi, *orders):
    done, job = box.watch(mpi.launch(1, box.build("shapes.c", "-O1", mpi=mpi), *orders))
    assert done.returncode == 0, done.stderr
    return job


def bytes_by_call(block):
    sums = {}
    for site in block["sites"]:
        call = site["call"].removeprefix("MPI_Type_").removeprefix("create_")
        sums[call] = sums.get(call, 0) + site["bytes"]
    return sums


def is_about(estimate, measured):
    return measured / 3 <= estimate <= measured * 3


@pytest.mark.parametrize("mpi, measured", [(MPICH, 36 * MIB), (OPENMPI, 73 * MIB)],
                         ids=["mpich", "openmpi"])
def test_a_dozen_huge_types_outrank_2000_small_ones(box, mpi, measured):
    job = shapes(box, mpi, "2000*vector:16", "12*indexed:100000")
    held = bytes_by_call(job)
    assert is_about(held["indexed"], measured) and is_about(held["vector"], 2000 * 750)
    assert job["bytes"] == job["datatype_bytes"] == job["ranks"][0]["bytes"] == sum(held.values())
    assert place(job["headline"]["frame"]) == ("shapes.c", marked_line("shapes.c", "/* INDEXED */"))


@on_both
def test_bytes_return_to_nothing(box, mpi):
    """The rounds are enough for the calls to take the fast path, and for values to be reused."""
    orders = ["300*indexed:300/resized", "300*vector:4/struct:40/dup/contents", "300*fields:20",
              "300*indexed:300//subarray:2", "300*block:500/keep/vector:3", "3*allocate:20000000",
              "free:9999"]
    job = shapes(box, mpi, *orders, *orders)
    assert (job["counts"]["live"], job["bytes"]) == (0, 0) and job["counts"]["created"] > 10000
    assert {site["bytes"] for site in job["sites"] + job["handles"]["window"]["sites"]} == {0}


@pytest.mark.parametrize("mpi, measured", [(MPICH, 4 * MIB), (OPENMPI, 11 * MIB)],
                         ids=["mpich", "openmpi"])
def test_a_site_that_has_long_made_small_types_may_make_large_ones(box, mpi, measured):
    large = ["5*indexed:20000", "5*struct:20000/vector:2"]
    alone = shapes(box, mpi, *large)
    late = shapes(box, mpi, "3000*indexed:2", "3000*vector:2", "free:6000", *large)
    assert bytes_by_call(late) == bytes_by_call(alone)
    assert is_about(bytes_by_call(late)["vector"], measured) and bytes_by_call(late)["struct"] == 0


@pytest.mark.parametrize("mpi, measured", [
    (MPICH, dict(resized=10 * 127e3, dup=100 * 470, hindexed=148e3, get_contents=10 * 170e3)),
    (OPENMPI, dict(resized=10 * 490e3, dup=100 * 285e3, hindexed=347e3, get_contents=10 * 410e3))],
    ids=["mpich", "openmpi"])
def test_an_inner_type_counts_for_whatever_keeps_it_alive(box, mpi, measured):
    held = bytes_by_call(shapes(box, mpi, "10*indexed:5000/resized", "100*hindexed:5000//dup",
                                "10*alike:5000/dup/contents"))
    assert held["indexed"] == held["struct"] == 0
    assert all(is_about(held[call], measured[call]) for call in measured), held


def test_blocks_that_an_mpi_merges_hold_little(box):
    held = bytes_by_call(shapes(box, OPENMPI, "1*adjacent_block:20000", "1*packed:20000",
                                "1*even:20000"))
    assert is_about(held["indexed_block"], 20000 * 4) and is_about(held["hindexed"], 20000 * 12)
    assert is_about(held["indexed"], 20000 * 41)
    held = bytes_by_call(shapes(box, MPICH, "1*even_block:20000", "1*block_c:20000"))
    assert is_about(held["indexed_block"], 20000 * 4)
    assert is_about(held["indexed_block_c"], 20000 * 17)


@pytest.mark.parametrize("mpi, communicator", [(MPICH, 4500), (OPENMPI, 9000)],
                         ids=["mpich", "openmpi"])
def test_a_window_holds_its_buffer_and_a_reference_nothing(box, mpi, communicator):
    program = box.build("shapes.c", "-O1", mpi=mpi)
    _, job = box.watch(mpi.launch(1, program, f"3*allocate:{20 * MIB}", f"1*allocate_shared:{MIB}",
                                  "free:1", "100*reference", "10*communicator",
                                  *(["abort"] if mpi is MPICH else [])))
    held = {kind: block["bytes"] for kind, block in job["handles"].items()}
    assert 41 * MIB < held["window"] < 41.1 * MIB and held["group"] == 0
    assert is_about(held["communicator"], 10 * communicator)
    assert job["bytes"] == sum(held.values())


def test_a_free_that_fails_takes_nothing_off(box):
    """MPICH keeps a window whose attribute refuses to be deleted."""
    (box.dir / "refused.c").write_text("""#include <mpi.h>
        #include <stdlib.h>
        static int refuses;
        static int on_delete(MPI_Win window, int key, void *value, void *state) {
            return refuses ? MPI_ERR_OTHER : MPI_SUCCESS;
        }
        int main(int argc, char **argv) {
            int key, failures = 0;
            MPI_Init(0, 0);
            MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, 0);
            for (int i = 0; i < 200; i++) {
                MPI_Win window;
                void *buffer;
                MPI_Win_allocate(65536, 1, MPI_INFO_NULL, MPI_COMM_SELF, &buffer, &window);
                MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
                MPI_Win_set_attr(window, key, 0);
                for (int attempt = 0; attempt < atoi(argv[1]); attempt++) {
                    refuses = attempt == 0;
                    failures += MPI_Win_free(&window) != MPI_SUCCESS;
                }
            }
            return failures;
        }""")
    program, held = box.build(box.dir / "refused.c"), []
    for attempts in range(3):
        done, job = box.watch([program, attempts])
        assert done.returncode == (200 if attempts else 0)
        held.append(job["handles"]["window"]["bytes"])
    assert held[0] == held[1] > 200 * 65536 and held[2] == 0
