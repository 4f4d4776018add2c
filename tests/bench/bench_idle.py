"""What watching costs while nothing happens, over 30 s that hold a checkpoint; and what `run` adds
to a trivial job."""
import statistics
import sys
import time

from gauges import build_load, cpu_seconds, in_sandbox, verdict
from harness import TYPEWATCH

RANKS, SITES, SECONDS, MOST_PERCENT = 4, 20, 30, 0.2  # less than one clock tick in top's 3 s
PAIRS, MOST_MS = 30, 50


def idle(box):
    build_load(box)
    daemon = box.serve()
    run = box.spawn([TYPEWATCH, "run", "--", box.dir / "load", RANKS, SITES, -1])
    job = box.wait_for_job(lambda job: job["counts"]["live"] == RANKS * SITES and job["sites"])
    time.sleep(5)
    watched = {"daemon": daemon.pid, "run": run.pid, "rank": job["ranks"][0]["pid"]}
    before = {name: cpu_seconds(pid) for name, pid in watched.items()}
    time.sleep(SECONDS)
    return [verdict(f"idle {name}", 100 * (cpu_seconds(pid) - before[name]) / SECONDS,
                    MOST_PERCENT, "% of a core") for name, pid in watched.items()]


def added_by_run(box):
    def milliseconds(command):
        start = time.perf_counter()
        assert box.execute(command, input="leak 1\n").returncode == 0
        return (time.perf_counter() - start) * 1000

    box.serve()
    met = []
    for name, command in (("true", ["true"]), ("a one-rank MPICH job", [box.build("puppet.c")])):
        extra = [milliseconds([TYPEWATCH, "run", "--", *command]) - milliseconds(command)
                 for _ in range(PAIRS)]
        met.append(verdict(f"run adds to {name}, median", statistics.median(extra), MOST_MS, "ms"))
    assert box.api("jobs/latest")["sites"][0]["stack"][0]["function"] == "leak_one"
    return met


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(added_by_run) + in_sandbox(idle)) else 1)
