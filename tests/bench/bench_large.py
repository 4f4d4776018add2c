"""One rank with 20,000 sites of 19 frames: the peak memory of the daemon, and of each command that
reads the job. In one job the frames repeat, and in the other nearly all are distinct.

The first daemon stores checkpoints while it sends the whole document. The second resumes the job,
and sees it to its end under `run`."""
import json
import sys

import large_job
from gauges import in_sandbox, memory_mib, verdict
from harness import TYPEWATCH, fetch, wait_for
from usage import measure

SITES, BATCH = 20_000, 2_000
DAEMON_MIB, TIMES_THE_FILE = 300, 3
COMMANDS = [
    ("report", 0),
    *((f"report --format {name}", 0) for name in ("json", "html", "profile", "folded", "baseline")),
    ("report --format junit --fail-if live>0", 3),
    ("report --ignore level_3* --fail-if live<0", 0),
    ("status", 0),
]


def tell(run, line):
    run.stdin.write(line + "\n")
    run.stdin.flush()


def run_job(box, program):
    """Returns the peaks of both daemons, the job's file and the number of datatypes."""
    daemon = box.serve()
    run = box.spawn([TYPEWATCH, "run", "--", program])
    for first in range(0, SITES, BATCH):  # so that no stack's symbols time out in the queue
        tell(run, f"{first} {first + BATCH}")
        wait_for(lambda: (box.api("jobs/latest/sites?limit=1") or {}).get("total") == first + BATCH)
    (path,) = wait_for(lambda: list(box.state.glob("jobs/*/*.json")), "a checkpoint")
    for _ in range(2):
        before = path.stat().st_mtime_ns
        wait_for(lambda: fetch(box.url() + "api/v1/jobs/latest?full=1")[0] == 200
                 and path.stat().st_mtime_ns != before, "the next checkpoint")
    peaks = [memory_mib(daemon.pid, "VmHWM")]
    live = box.api("jobs/latest")["counts"]["live"]
    daemon.kill()
    daemon.wait()
    tell(run, f"0 {SITES}")
    wait_for(box.url, "the next daemon")
    box.wait_for_job(lambda job: job["counts"]["live"] == 2 * live)
    created = int(run.communicate()[0])
    assert run.returncode == 0
    return [*peaks, memory_mib(box.daemon_pid(), "VmHWM")], path, created


def check(path, created):
    job = json.loads(path.read_text())
    stacks = {tuple((frame["function"], frame["line"]) for frame in site["stack"])
              for site in job["sites"]}
    assert job["complete"] and len(stacks) == SITES, (job["incomplete_reasons"], len(stacks))
    assert all(len(stack) == large_job.FRAMES and all(map(all, stack)) for stack in stacks)
    assert job["counts"]["live"] == sum(site["counts"]["live"] for site in job["sites"]) == created
    return len({frame for stack in stacks for frame in stack})


def measure_job(box, name, source):
    peaks, path, created = run_job(box, large_job.build(box, source))
    size = path.stat().st_size / 2**20
    print(f"{name}: {check(path, created):,} distinct frames, in a file of {size:.1f} MiB")
    met = [verdict(f"  the daemon, {when}", peak, DAEMON_MIB, "MiB")
           for when, peak in zip(("with requests", "resumed"), peaks)]

    def compare(label, arguments, status=0, files=1):
        used = measure(box, *arguments)
        assert used.status == status, used.errors
        met.append(verdict(f"  {label}", used.mib / size / files, TIMES_THE_FILE, "times"))

    compare("report JOB, from the daemon", ["report", path.parent.name])
    met.append(verdict("  the daemon, after that", memory_mib(box.daemon_pid(), "VmHWM"),
                       DAEMON_MIB, "MiB"))
    for command, status in COMMANDS:
        compare(command, [*command.split(), path], status)
    compare("diff, over both files", ["diff", path, path], files=2)
    return all(met)


def main():
    jobs = (("repeating", large_job.repeating()), ("distinct", large_job.distinct(SITES)))
    return 0 if all([in_sandbox(measure_job, *job) for job in jobs]) else 1


if __name__ == "__main__":
    sys.exit(main())
