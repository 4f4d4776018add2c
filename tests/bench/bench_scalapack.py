"""What watching costs a real program that makes types all the time: ScaLAPACK's Cholesky test on
two ranks, with its stock block sizes and larger matrices, for about ten seconds. The difference in
time is less than a machine's noise, so the measure is typewatch's share of perf's samples."""
import collections
import json
import re
import statistics
import sys
import time

from gauges import in_sandbox, verdict
from harness import MPICH, SHIM, TYPEWATCH
from scalapack import TESTS, on_two_ranks, repaired

SECONDS, RUNS, MOST_PERCENT = 10, 5, 4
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


def percentages(box):
    """Of one run's samples: in the ranks' calls, and in typewatch's own threads and processes."""
    seconds(box, "perf", "record", "--quiet", "--no-buildid", "--output=samples", TYPEWATCH, "run",
            "--")
    samples = collections.Counter()
    listed = box.execute(["perf", "script", "--input=samples", "--fields=comm,ip,dso"])
    for line in listed.stdout.splitlines():
        command, *_, library = line.split()
        samples["threads" if command.startswith("typewatch")
                else "calls" if SHIM.name in library else "job"] += 1
    assert samples["calls"] and samples["threads"], samples
    box.typewatch("stop")  # so that the next run's daemon is sampled too
    return [100 * samples[part] / samples.total() for part in ("calls", "threads")]


def measure(box):
    box.env.update(repaired(box))
    write_input(box, 1)
    write_input(box, min(max(1, round(SECONDS / seconds(box))), MOST_VALUES // 2))
    runs = [percentages(box) for _ in range(RUNS)]
    created = json.loads(box.typewatch("report", "--format", "json").stdout)["counts"]["created"]
    print(f"{created:,} types; percent in calls and in threads:",
          ", ".join(f"{calls:.2f} {threads:.2f}" for calls, threads in runs))
    return verdict("xdllt on 2 ranks: typewatch's share", statistics.median(map(sum, runs)),
                   MOST_PERCENT, "% of samples")


if __name__ == "__main__":
    sys.exit(0 if in_sandbox(measure) else 1)
