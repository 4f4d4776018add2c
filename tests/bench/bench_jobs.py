"""Listing, filtering and sorting 1,000 and 10,000 stored jobs, which are copies of a real one."""
import json
import sys
import time

from documents import stamp
from gauges import build_load, cpu_seconds, in_sandbox, memory_mib, milliseconds_to_get, verdict

POLLS = 200
ROUTES = ["/api/v1/jobs?running_first=1&limit=50", "/api/v1/jobs?q=site1&sort=name&limit=50"]


def store_copies(box, count):
    build_load(box)
    box.watch([box.dir / "load", 1, 20, 0], env={"TYPEWATCH_JOB": "real"})
    box.typewatch("stop")
    files = {path.name: json.loads(path.read_text()) for path in box.state.glob("jobs/real/*")}
    for n in range(1, count):
        (box.state / f"jobs/copy{n}").mkdir()
        started = int(time.time()) - 60 * n
        (box.state / f"index/{started}+copy{n}+").touch()
        for name, document in files.items():
            (box.state / f"jobs/copy{n}" / name).write_text(json.dumps(
                {**document, "id": f"copy{n}", "name": f"site{n * 7919 % count}",
                 "started": stamp(started)}))
    time.sleep(3)  # files younger than this are always read again


def seconds_to_list(box):
    start = time.perf_counter()
    assert box.typewatch("jobs", "--sort", "name").returncode == 0
    return time.perf_counter() - start


def measure(box, count):
    store_copies(box, count)
    print(f"{count:,} jobs: 'typewatch jobs' takes {seconds_to_list(box):.2f} s at first, and "
          f"{seconds_to_list(box):.2f} s with the catalog")
    (box.dir / "keep.ini").write_text("keep_jobs = 0\n")
    daemon = box.serve("--config", "keep.ini")
    url, idle = box.url(), memory_mib(daemon.pid)
    ((first,),) = milliseconds_to_get(url, ROUTES[:1], 1, 0)
    milliseconds_to_get(url, ROUTES, POLLS // 10, 0)
    early, before = memory_mib(daemon.pid, "VmHWM"), cpu_seconds(daemon.pid)
    plain, sorted_ = milliseconds_to_get(url, ROUTES, POLLS, 0.02)
    cpu = (cpu_seconds(daemon.pid) - before) / (POLLS * len(ROUTES))
    late = memory_mib(daemon.pid, "VmHWM")
    print(f"a new daemon's first list {first:.0f} ms; a poll {cpu * 1000:.1f} ms of CPU, the "
          f"slowest {max(plain + sorted_):.0f} ms; {idle:.1f} MiB idle, and at most {early:.1f} "
          f"early and {late:.1f} late")
    return [verdict("a poll, median", plain[POLLS // 2], 100, "ms"),
            verdict("a poll with a filter and an order, median", sorted_[POLLS // 2], 100, "ms"),
            verdict("memory, late against early", late / early, 1.1, "times")]


if __name__ == "__main__":
    sys.exit(0 if all(in_sandbox(measure, 1000) + in_sandbox(measure, 10000)) else 1)
