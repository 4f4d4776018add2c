"""Memory stays flat over a month of one job, on a virtual clock, and over 10,000 short jobs, whose
stored reports are pruned to the default limit."""
import subprocess
import sys
import time

from gauges import build_load, in_sandbox, memory_mib, verdict
from harness import BUILD, SHIM, wait_for

JOBS, WARM_JOBS, KEPT = 10000, 2000, 1000
MOST_GROWTH = 1.1


def month():
    lines = subprocess.check_output([BUILD / "tests" / "tool_month"], text=True).splitlines()
    kib = [int(line) / 1024 for line in lines]
    print(f"one job's heap: {kib[0]:.0f} KiB after a day, {kib[-1]:.0f} KiB after {len(kib)}")
    return [verdict("a month: largest heap, against the first day's", max(kib) / kib[0],
                    MOST_GROWTH, "times")]


def short_jobs(box):
    def stored():
        return len(list(box.state.glob("jobs/*")))

    build_load(box)
    daemon = box.serve()
    start, samples, most_stored = time.monotonic(), [], 0
    for first in range(0, JOBS, 100):
        names = "".join(f"job{number}\n" for number in range(first, first + 100))
        box.execute(["xargs", "-P2", "-I{}", "env", "TYPEWATCH_JOB={}", f"LD_PRELOAD={SHIM}",
                     box.dir / "load", 1, 5, 0], input=names)
        samples.append(memory_mib(daemon.pid))
        most_stored = max(most_stored, stored())
    seconds = time.monotonic() - start
    last = box.wait_for_job(lambda job: job["state"] == "finished", f"job{JOBS - 1}")
    assert last["counts"]["live"] == 5 and "dropped" not in box.daemon_log(), box.daemon_log()
    wait_for(lambda: stored() == KEPT, "pruning")
    window = WARM_JOBS // 100
    early, late = max(samples[window:2 * window]), max(samples[-window:])
    print(f"{JOBS:,} jobs in {seconds:.0f} s: {early:.1f} MiB early and {late:.1f} MiB late; "
          f"at most {most_stored:,} were stored, and {KEPT:,} are left")
    return [verdict("short jobs: the last 2,000 against the second 2,000", late / early,
                    MOST_GROWTH, "times")]


if __name__ == "__main__":
    sys.exit(0 if all(month() + in_sandbox(short_jobs)) else 1)
