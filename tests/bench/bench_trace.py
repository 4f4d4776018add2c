"""What tracing costs a program that does nothing but build, commit and free a type."""
import shutil
import sys
from pathlib import Path

from gauges import in_sandbox
from harness import MPICH

MOST_TIMES_BARE = 3


def cycle(box, program, paths, *flags):
    """The figures that cycle.c prints, by name."""
    done, job = box.watch(MPICH.launch(1, program, 10, paths), flags)
    words = done.stdout.split()
    figures = dict(zip(words[::2], map(float, words[1::2])))
    assert job["counts"]["created"] == figures["created"], done.stderr
    return figures


def main(box):
    program = box.build(Path(__file__).resolve().with_name("cycle.c"), "-O2")
    met = True
    for paths in (1, 64):
        watched = cycle(box, program, paths)
        traced = cycle(box, program, paths, "--trace", "traces")
        (trace,) = (box.dir / "traces").iterdir()
        # A trace that was cut would be cheap, and says so here.
        assert box.typewatch("trace", trace, "--live").stderr == ""
        print(f"{paths:2} call paths: traced {traced['ratio']:.2f} times bare "
              f"({traced['watched_ns']:.0f} ns against {traced['bare_ns']:.0f}; "
              f"target {MOST_TIMES_BARE}), only watched {watched['ratio']:.2f}; "
              f"{trace.stat().st_size / traced['created'] / 3:.1f} bytes a call")
        met = met and traced["ratio"] <= MOST_TIMES_BARE
        shutil.rmtree(trace.parent)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(in_sandbox(main))
