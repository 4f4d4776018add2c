"""What watching costs a program that does nothing but build, commit and free a type, beside what
two general leak finders cost it."""
import re
import statistics
import sys

from gauges import HERE, figures_of, in_sandbox, verdict, watched_figures
from harness import MPICH

RUNS = 3
# For each shape: cycle.c's arguments, and the most times bare.
SHAPES = {"10 frames": ((10, 1), 1.25), "10 frames, 64 call paths": ((10, 64), 1.25),
          "30 frames": ((30, 1), 1.30), "10 frames, 1,000,000 live": ((10, 1, 1000000), 1.25)}
MOST_WITH_THREADS = 1.4
RIVALS = {"heaptrack": ["heaptrack"], "valgrind": ["valgrind", "--quiet", "--leak-check=full"]}


def median_ratio(box, program, *arguments):
    return statistics.median(watched_figures(box, MPICH.launch(1, program, *arguments))["ratio"]
                             for _ in range(RUNS))


def compare_rivals(box, brief):
    """They slow the bare rounds too, so they are set against a run of their own without them."""
    def nanoseconds(*tool):
        done = box.execute(MPICH.launch(1, *tool, brief, 10, 1), patience=600)
        return figures_of(done)["bare_ns"]

    for name, tool in RIVALS.items():
        print(f"{f'{name}, 10 frames':52} {nanoseconds(*tool) / nanoseconds():9.2f} times bare")


def measure(box):
    cycle = box.build(HERE / "cycle.c", "-O2")
    met = [verdict(name, median_ratio(box, cycle, *shape), most, "times bare")
           for name, (shape, most) in SHAPES.items()]
    threads = box.build(HERE / "cycle_threads.c", "-O2")
    met.append(verdict("10 frames, 2 threads", median_ratio(box, threads), MOST_WITH_THREADS,
                       "times bare"))
    brief = box.dir / "brief.c"
    brief.write_text(re.sub(r"ROUNDS = \d+", "ROUNDS = 9", (HERE / "cycle.c").read_text()))
    compare_rivals(box, box.build(brief, "-O2"))
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
