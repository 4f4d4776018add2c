"""What watching costs a real program that makes types all the time: ScaLAPACK's Cholesky test on
two ranks, with its stock block sizes and larger matrices, for about ten seconds."""
import re
import statistics
import sys
import time

from gauges import in_sandbox, verdict
from harness import MPICH, TYPEWATCH
from scalapack import TESTS, on_two_ranks, repaired

SECONDS, PAIRS, MOST_TIMES_BARE = 10, 7, 1.03
SIZES = "80 200 340 260"  # the stock 4 10 17 13, times 20
MOST_VALUES = 20  # that xdllt reads from one line


def write_input(box, repeats):
    """Use the larger sizes, and repeat the two process grids `repeats` times."""
    text = "\n".join(map(on_two_ranks, (TESTS / "LLT.dat").read_text().splitlines()))
    for label, values in [(r"values of N\b", SIZES),
                          ("number of process grids", str(2 * repeats)),
                          (r"values of P\b", "1 2 " * repeats),
                          (r"values of Q\b", "2 1 " * repeats)]:
        text = re.sub(rf"^[0-9 \t]+(?={label})", f"{values} ", text, flags=re.MULTILINE)
    (box.dir / "LLT.dat").write_text(text + "\n")


def seconds(box, *prefix):
    start = time.perf_counter()
    done = box.execute([*prefix, *MPICH.launch(2, TESTS / "xdllt")], patience=100 * SECONDS)
    assert re.findall(r"(\d+) tests completed and failed", done.stdout) == ["0"], done.stderr
    return time.perf_counter() - start


def measure(box):
    box.serve()
    box.env.update(repaired(box))
    write_input(box, 1)
    write_input(box, min(max(1, round(SECONDS / seconds(box))), MOST_VALUES // 2))
    pairs = [(seconds(box), seconds(box, TYPEWATCH, "run", "--")) for _ in range(PAIRS)]
    created = box.api("jobs/latest")["counts"]["created"]
    print(f"{created:,} types; seconds, bare and watched:",
          ", ".join(f"{bare:.2f} {watched:.2f}" for bare, watched in pairs))
    return verdict("xdllt on 2 ranks", statistics.median(watched / bare for bare, watched in pairs),
                   MOST_TIMES_BARE, "times bare")


if __name__ == "__main__":
    sys.exit(0 if in_sandbox(measure) else 1)
