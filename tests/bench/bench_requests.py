"""What watching requests costs loops that do nothing but pass messages."""
import statistics
import sys

from gauges import HERE, figures_of, in_sandbox, verdict
from harness import MPICH, OPENMPI

RUNS = 3
# Its name, ranks, arguments, and the target if there is one.
LOOPS = [("exchange", 1, ["exchange"], 1.3), ("10 frames deeper", 1, ["exchange", 10], None),
         ("2 threads", 1, ["exchange", 0, 2], None), ("poll", 1, ["poll"], 1.1),
         ("ping-pong", 2, ["ping-pong"], None)]


def run(box, command):
    done, job = box.watch(command, ["--watch", "all"], env={"OMPI_MCA_hwloc_base_binding_policy":
                                                            "none"})
    figures, counts = figures_of(done), job["handles"]["request"]["counts"]
    assert (counts["created"], counts["live"]) == (figures["created"], 0)
    return figures


def measure(box):
    met = []
    for mpi in (MPICH, OPENMPI):
        program = box.build(HERE / "messages.c", "-O2", mpi=mpi)
        for loop, ranks, arguments, most in LOOPS:
            runs = [run(box, mpi.launch(ranks, program, *arguments)) for _ in range(RUNS)]
            bare, watched, ratio = (statistics.median(figures[name] for figures in runs)
                                    for name in ("bare_ns", "watched_ns", "ratio"))
            name = f"{mpi.name}, {loop}"
            if most:
                met.append(verdict(f"{name}: {bare:.0f} ns bare", ratio, most, "times bare"))
            else:
                print(f"{name}: {bare:.0f} ns bare, {watched:.0f} ns watched, {ratio:.2f} times")
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
