"""The daemon under 256 and 2,560 ranks, each the real shim with 200 sites that all change in
every batch. 256 ranks send at the shim's full rate. Two cores cannot run 2,560 at that rate, so
scaling is compared at a batch every 2 s. The ranks run at idle priority, so they yield to others.

CPU is taken over 30 s, which hold at least one checkpoint; memory is the peak of the whole run, the
job's start and end included; each request opens its own connection."""
import json
import sys
import time

from gauges import build_load, cpu_seconds, in_sandbox, memory_mib, milliseconds_to_get, verdict
from harness import SHIM, fetch, wait_for

SITES, SECONDS, REQUESTS = 200, 30, 400
FULL_RATE_MS, SCALING_MS = 200, 2000
ROUTES = ["/api/v1/status", "/api/v1/jobs/load/sites?limit=20"]


def measure(box, ranks, pause_ms):
    build_load(box)
    daemon = box.serve()
    load = box.spawn(["chrt", "--idle", 0, "env", f"LD_PRELOAD={SHIM}", "TYPEWATCH_JOB=load",
                      box.dir / "load", ranks, SITES, pause_ms])
    status = box.url() + "api/v1/status"
    wait_for(lambda: time.sleep(0.5) or json.loads(fetch(status)[2])["ranks_running"] == ranks,
             "all ranks")
    time.sleep(3)

    def reading():
        return box.api("status")["counts"]["created"], cpu_seconds(daemon.pid), time.monotonic()

    before = reading()
    time.sleep(SECONDS)
    created, cpu, seconds = (b - a for a, b in zip(before, reading()))
    times = milliseconds_to_get(box.url(), ROUTES, REQUESTS, 0.005)
    load.communicate()
    job = box.wait_for_job(lambda job: job["state"] == "finished", "load")
    assert job["complete"] and (job["rank_count"], job["site_count"]) == (ranks, SITES)
    assert job["counts"]["live"] == ranks * SITES
    rate = created / ranks / SITES / seconds
    print(f"{ranks:,} ranks: each site changed {rate:.2f} times a "
          f"second; median {times[0][REQUESTS // 2]:.2f} ms for status and "
          f"{times[1][REQUESTS // 2]:.2f} ms for the top 20 sites")
    assert rate > 0.8 * 1000 / pause_ms, "the ranks fell behind: this needs two idle cores"
    return (100 * cpu / seconds, memory_mib(daemon.pid, "VmHWM"),
            *(each[REQUESTS * 99 // 100] for each in times))


def main():
    figures = [("CPU", 10, "% of a core"), ("peak memory", 100, "MiB"), ("status, p99", 10, "ms"),
               ("top sites, p99", 10, "ms")]
    met = [verdict(f"256 ranks: {name}", value, most, unit)
           for (name, most, unit), value in zip(figures, in_sandbox(measure, 256, FULL_RATE_MS))]
    small, large = (in_sandbox(measure, ranks, SCALING_MS) for ranks in (256, 2560))
    met += [verdict(f"2,560 ranks: {name}, {value:.1f} {unit}", value / base, 10, "times")
            for (name, _, unit), value, base in zip(figures[:2], large, small)]
    met += [verdict(f"2,560 ranks: {name}", value, 10 * most, unit)
            for (name, most, unit), value in zip(figures[2:], large[2:])]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
