"""A real application's run time on two ranks: LAMMPS's peptide example bare, watched by default,
and with requests too. Each round runs all three, in a rotating order, and gives one ratio of each.
The time is LAMMPS's own for its loop, which leaves out starting the launcher and the daemon."""
import re
import shutil
import statistics
import time

from gauges import in_sandbox
from harness import OPENMPI

SECONDS, STEPS = 75, 200
WAYS = ["bare", "default", "all"]


def run(box, way):
    """Returns the seconds, and how many requests were counted."""
    command, requests = OPENMPI.launch(2, "lmp", "-in", "in.peptide", "-log", "none"), 0
    if way == "bare":
        done = box.execute(command)
    else:
        done, job = box.watch(command, ["--watch", way])
        assert job["complete"] and job["condition"] == "clean", done.stderr
        requests = job["handles"]["request"]["counts"]["created"] if way == "all" else 0
    assert done.returncode == 0, done.stderr
    return float(re.search(r"Loop time of (\S+) on 2 procs", done.stdout)[1]), requests


def measure(box):
    shutil.copytree("/usr/share/lammps/examples/peptide", box.dir, dirs_exist_ok=True)
    script = box.dir / "in.peptide"
    script.write_text(re.sub(r"(?m)^run\s+\d+", f"run {STEPS}", script.read_text()))
    rounds, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        first = len(rounds) % len(WAYS)
        rounds.append({way: run(box, way) for way in WAYS[first:] + WAYS[:first]})
    bare, requests = statistics.median(row["bare"][0] for row in rounds), rounds[0]["all"][1]
    assert requests > 0
    print(f"LAMMPS, {STEPS} steps on 2 ranks: {bare:.2f} s bare, {requests:,} requests")
    for way in WAYS[1:]:
        ratios = [row[way][0] / row["bare"][0] for row in rounds]
        print(f"--watch {way}: {statistics.median(ratios):.3f} times bare "
              f"({min(ratios):.3f} to {max(ratios):.3f} in {len(rounds)} rounds)")


if __name__ == "__main__":
    in_sandbox(measure)
