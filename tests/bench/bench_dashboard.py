"""The dashboard of a running job with 256 ranks and 5,000 sites, of which one leaks. Each time is
the median of five loads in Chromium with an empty cache, from the start of the navigation."""
import json
import statistics
import subprocess
import sys

from gauges import HERE, build_load, in_sandbox, verdict
from harness import SHIM

RANKS, SITES = 256, 5000


def measure(box):
    build_load(box, "spread")
    box.serve()
    spread = box.spawn([box.dir / "spread", RANKS, SITES],
                       env={"LD_PRELOAD": SHIM, "TYPEWATCH_JOB": "spread"})
    box.wait_for_job(lambda job: (job["rank_count"], job["site_count"], job["verdict"])
                     == (RANKS, SITES, "growing"))
    times = json.loads(subprocess.run([HERE.parent / "browser" / "run", HERE / "page_times.js",
                                       box.url()], stdout=subprocess.PIPE, check=True).stdout)
    spread.communicate()
    for view in ("heat map", "flame graph"):
        print(f"{view:52} {statistics.median(times[view]):9.2f} ms")
    return [verdict("verdict", statistics.median(times["verdict"]), 1000, "ms"),
            verdict("longest of 10 waits for an update", max(times["update"]), 1000, "ms")]


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure)) else 1)
