"""Memory: its limit, its forecast, and the rules about it."""
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import MPICH, PATIENCE, TYPEWATCH, marked_line, wait_for
from users import User, needs_root, runtime_directory

MIB = 1 << 20
CACHE = 500 * MIB


class Cgroup:
    """Files of the test's own, which only its daemon sees in place of the node's cgroups. The limit
    is at their top, and so on an ancestor of any rank's cgroup."""

    def __init__(self, box, limit):
        points = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()
                  if re.search(r" - (cgroup2 |cgroup .*\bmemory\b)", line)]
        if not points or subprocess.run(["unshare", "-Urm", "true"]).returncode != 0:
            pytest.skip("not run: a cgroup tree of the test's own needs a mounted hierarchy to "
                        "cover, and user namespaces")
        self.box, self.limit, self.dir = box, limit, box.dir / "cgroup"
        self.dir.mkdir()
        self.write(limit, "memory.max", "memory.limit_in_bytes")
        self.write(f"inactive_file {CACHE}\ntotal_inactive_file {CACHE}", "memory.stat")
        self.charge(0)
        script = 'for point; do mount --bind cgroup "$point" || exit; done; exec typewatch serve'
        box.spawn(["unshare", "-Urm", "sh", "-c", script, "sh", *points])
        wait_for(box.url, "the daemon")

    def write(self, value, *names):
        for name in names:
            (self.dir / "new").write_text(f"{value}\n")
            (self.dir / "new").rename(self.dir / name)

    def charge(self, used):
        self.write(used + CACHE, "memory.current", "memory.usage_in_bytes")

    def follow(self, condition):
        """Charge the ranks' real memory, as the kernel would, until the job and its row of memory
        meet the condition. Return both, and the seconds that are truly left."""
        samples = []

        def probe(job):
            if job["ranks"]:
                used = sum(resident(rank["pid"]) for rank in job["ranks"])
                samples.append((time.monotonic(), used))
                self.charge(used)
            return memory_of(job) and condition(job, memory_of(job))

        job = self.box.wait_for_job(probe)
        (began, first), (ended, last) = samples[len(samples) // 4], samples[-1]
        return job, memory_of(job), (self.limit - last) * (ended - began) / (last - first)


def resident(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def memory_of(job):
    return next((row for row in job["limits"] if row["resource"] == "memory"), None)


def start(box, how, *flags, ranks=1):
    return box.spawn([TYPEWATCH, "run", "--report", "report.json", *flags, "--",
                      *MPICH.launch(ranks, box.build("fill_memory.c"), how)])


def stop(box, run):
    """Return what `run` said, and its job document."""
    (box.dir / "stop").touch()
    said = run.communicate(timeout=PATIENCE)[1]
    return said, json.loads((box.dir / "report.json").read_text())


def test_a_leak_of_large_datatypes_gets_a_true_forecast_and_its_line(box):
    cgroup = Cgroup(box, 900 * MIB)
    run = start(box, "types", "--alert", "left < 10m", "--fail-if", "site bytes > 20M", ranks=2)
    job, row, truth = cgroup.follow(
        lambda job, row: [alert["level"] for alert in job["alerts"]] == ["critical"] * 2)
    line = marked_line("fill_memory.c", "the large leak")
    assert (row["limit"], row["source"], row["rank"]) == (cgroup.limit, "cgroup", None)
    assert (row["level"], row["explained"], row["frame"]["line"]) == ("critical", True, line)
    assert row["seconds_left"] == pytest.approx(truth, rel=0.2)
    assert (job["headline"]["level"], job["headline"]["resource"]) == ("critical", "memory")
    assert {alert["rule"]: (alert["resource"], alert["frame"]["line"]) for alert in job["alerts"]
            } == {"leak": ("memory", line), "left < 10m": ("memory", line)}

    checked = box.typewatch("check", "datatype left < 10 min")
    assert checked.returncode == 2 and f"fill_memory.c:{line}" in checked.stdout
    assert re.search(r"\| job_left=\d+s;;600: ", checked.stdout)
    checked = box.typewatch("check", "rank any bytes > 1T")
    assert checked.returncode == 0 and re.search(r"\| rank_bytes=\d+B;;~:1099511627776 ",
                                                 checked.stdout)
    said, _ = stop(box, run)
    assert run.returncode == 3
    assert re.search(rf"FAILED 'site bytes > 20M': about \d+ MiB .*fill_memory.c:{line}", said)


def test_other_growth_is_forecast_and_said_not_to_be_the_handles(box):
    cgroup = Cgroup(box, 500 * MIB)
    run = start(box, "malloc", "--fail-if", "left < 1h", "--fail-if", "any alerts > 0")
    job, row, truth = cgroup.follow(lambda job, row: row["seconds_left"])
    assert row["seconds_left"] == pytest.approx(truth, rel=0.2)
    assert (row["level"], row["explained"], row["site_id"]) == ("ok", False, None)
    assert "handles do not explain" in job["headline"]["text"]
    assert box.typewatch("check", "left < 1h").returncode == 2
    checked = box.typewatch("check", "datatype left < 1h")
    assert checked.returncode == 0 and "| job_left=U;" in checked.stdout

    (box.dir / "release").touch()
    box.wait_for_job(lambda later: later["rss_bytes"] < job["rss_bytes"] - 30 * MIB)
    said, job = stop(box, run)
    assert run.returncode == 0 and not job["alerts"], said


def test_rules_on_resident_memory_need_no_kind_to_be_watched(box):
    box.serve()
    run = start(box, "malloc", "--watch", "info", "--alert", "rank rss > 1M", "--alert",
                "left < 1s", "--fail-if", "rss > 1 MiB")
    job = box.wait_for_job(lambda job: job["alerts"])
    assert memory_of(job)["limit"] > memory_of(job)["used"] > 0
    said, job = stop(box, run)
    assert run.returncode == 3
    assert re.search(r"ALERT rank rss > 1M: rank 0 has [\d.]+ MiB of resident memory", said)
    assert [alert["handle"] for alert in job["alerts"]] == [None] and job["alert_count"] == 0


@needs_root
@pytest.mark.parametrize("hidepid, is_known", [(0, True), (2, False)])
def test_a_shared_daemon_knows_the_limit_unless_proc_hides_the_rank(box, hidepid, is_known):
    service, ann = User(box, 61003), User(box, 61001)
    script = (f"mount -t proc -o hidepid={hidepid} proc /proc && exec setpriv --reuid {service.uid}"
              f" --regid {service.uid} --clear-groups {service.program} serve --shared")
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 8):
        pytest.skip("not run: before Linux 5.8, all mounts of /proc share their options")
    with runtime_directory(service) as directory:
        service.socket = ann.socket = directory / "socket"
        box.spawn(["unshare", "--mount", "sh", "-c", script], env=service.options()["env"])
        wait_for(lambda: ann.typewatch("url").stdout, "the daemon")
        puppet = ann.puppet(job="hers")
        puppet.tell("leak 1")
        row = wait_for(lambda: memory_of(json.loads(ann.typewatch("status", "--json").stdout)))
        assert bool(row["limit"]) == is_known and row["used"] > 0
        puppet.finish()
