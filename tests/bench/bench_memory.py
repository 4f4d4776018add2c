"""The shim's memory, as the difference from a bare run, and its speed with millions of live types.
MPICH itself needs about 3 GiB for five million."""
import statistics
import sys

from gauges import HERE, figures_of, in_sandbox, verdict, watched_figures
from harness import MPICH

MOST_BASE_MIB, MOST_BYTES_A_HANDLE, MOST_SLOWDOWN = 2, 64, 1.5
# The second is just past a growth of the ledger, where a handle costs most.
FEW, WORST, MANY = 500_000, 2**20 + 100, 5_000_000


def run_both(box, program, count):
    """The watched run's figures, and the KiB that it took more than a bare one."""
    command = MPICH.launch(1, program, count)
    watched = watched_figures(box, command)
    return watched, watched["peak_kib"] - figures_of(box.execute(command))["peak_kib"]


def measure(box):
    program = box.build(HERE / "hoard.c", "-O2")
    base_kib = statistics.median(run_both(box, program, 1)[1] for _ in range(5))
    met = [verdict("resident with one live type", base_kib / 1024, MOST_BASE_MIB, "MiB")]
    call_ns = {}
    for count in (FEW, WORST, MANY):
        watched, extra_kib = run_both(box, program, count)
        call_ns[count] = watched["call_ns"]
        met.append(verdict(f"each of {count:,} live types", (extra_kib - base_kib) * 1024 / count,
                           MOST_BYTES_A_HANDLE, "bytes"))
    met.append(verdict(f"a call at {MANY:,} live, against {FEW:,}", call_ns[MANY] / call_ns[FEW],
                       MOST_SLOWDOWN, "times"))
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
