"""What watching costs a Python program that does nothing but build, commit and free a type, beside
what memray costs it. It needs micromamba, for conda-forge's Python and memray."""
import os
import statistics
import subprocess
import sys

from gauges import HERE, figures_of, in_sandbox, verdict, watched_figures
from harness import OPENMPI

sys.path.append(str(HERE.parent / "full"))
from conda import FREE_THREADED, PREFIXES, WITH_MEMRAY, python  # noqa: E402

PAIRS = 7
MOST_TIMES_BARE = {0: 1.7, 10: 2.7, 40: 5.5}  # by the frames that the loop is called through
PYTHONS = {"Python 3.11, Open MPI 4": (OPENMPI, "/usr/bin/python3"),
           "Python 3.13, MPICH 5": (WITH_MEMRAY, python(WITH_MEMRAY)),
           "free-threaded 3.14, Open MPI 5": (FREE_THREADED, python(FREE_THREADED))}


def times_bare(box, bare, run_other):
    """The median ratios of runs in pairs: in units of the yardstick, and by the clock."""
    pairs = [(figures_of(box.execute(bare)), run_other()) for _ in range(PAIRS)]
    return [statistics.median(other[figure] / unit[figure] for unit, other in pairs)
            for figure in ("cost", "ns")]


def measure_typewatch(box, name, depth):
    mpi, interpreter = PYTHONS[name]
    command = mpi.launch(1, interpreter, HERE / "cycle.py", depth)
    cost, clock = times_bare(box, command, lambda: watched_figures(box, command))
    return verdict(f"{name}, {depth} frames", cost, MOST_TIMES_BARE[depth],
                   f"times bare ({clock:.2f} by the clock)")


def compare_memray(box, depth):
    """memray slows the yardstick too, so only the clock shows all that it costs."""
    def command(*tool):
        return WITH_MEMRAY.launch(1, python(WITH_MEMRAY), *tool, HERE / "cycle.py", depth)

    traced = command("-m", "memray", "run", "-qfo", "memray.bin")
    cost, clock = times_bare(box, command(), lambda: figures_of(box.execute(traced)))
    print(f"{f'memray, Python 3.13, MPICH 5, {depth} frames':52} {cost:9.2f} times bare "
          f"({clock:.2f} by the clock)")


def measure(box):
    for mpi in (WITH_MEMRAY, FREE_THREADED):
        subprocess.run([HERE.parent / "full/environments", mpi.name], check=True,
                       env={**os.environ, "TYPEWATCH_CONDA": PREFIXES})
    met = [measure_typewatch(box, name, depth) for name in PYTHONS for depth in MOST_TIMES_BARE]
    for depth in MOST_TIMES_BARE:
        compare_memray(box, depth)
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
