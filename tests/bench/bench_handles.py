"""What watching costs a loop that only obtains and frees a handle other than a datatype."""
import statistics
import sys

from gauges import HERE, figures_of, in_sandbox, verdict
from harness import MPICH, OPENMPI

RUNS = 3
TIMES, ADDED = ("ratio", 1.15, "times bare"), ("added_ns", 100, "ns more")
# The world's errhandler is predefined, and so is not counted.
PAIRS = [("communicator", "MPI_Comm_dup", "MPI_Comm_free", TIMES),
         ("group", "MPI_Comm_group", "MPI_Group_free", ADDED),
         ("info", "MPI_Comm_get_info", "MPI_Info_free", ADDED),
         ("errhandler", "MPI_Comm_get_errhandler", "MPI_Errhandler_free", ADDED)]


def run(box, command, kind):
    done, job = box.watch(command)
    figures, block = figures_of(done), job["handles"][kind]
    assert sum(block["calls"].values()) == 2 * figures["created"] and not block["counts"]["live"]
    return figures


def measure(box):
    met = []
    for mpi in (MPICH, OPENMPI):
        program = box.build(HERE / "pairs.c", "-O2", mpi=mpi)
        for kind, obtain, release, (figure, most, unit) in PAIRS:
            runs = [run(box, mpi.launch(1, program, obtain, release), kind) for _ in range(RUNS)]
            bare = statistics.median(figures["bare_ns"] for figures in runs)
            met.append(verdict(f"{mpi.name}, {obtain}: {bare:.0f} ns bare",
                               statistics.median(figures[figure] for figures in runs), most, unit))
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
