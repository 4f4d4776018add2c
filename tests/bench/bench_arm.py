"""What watching costs on aarch64, under qemu. It needs the `arm` group of deploy/packages.txt."""
import re
import statistics
import sys

from arm import NO_POINTERS, SIGNED, EmulatedMpi
from gauges import HERE, in_sandbox, verdict, watched_figures

BUILDS = {"10 frames": [], "10 frames, no frame pointers": [NO_POINTERS],
          "10 frames, signed return addresses": [SIGNED]}
RUNS = 3
CYCLES = 256  # a round, since emulation is slow
MOST_TIMES_BARE = 2


def measure(box):
    mpi, source = EmulatedMpi(), box.dir / "cycle.c"
    source.write_text(re.sub(r"CYCLES = \d+", f"CYCLES = {CYCLES}", (HERE / "cycle.c").read_text()))
    met = []
    for name, flags in BUILDS.items():
        command = mpi.launch(1, box.build(source, "-O2", *flags, mpi=mpi), 10, 1)
        ratio = statistics.median(watched_figures(box, command)["ratio"] for _ in range(RUNS))
        met.append(verdict(name, ratio, MOST_TIMES_BARE, "times bare"))
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
