"""The daemon at and past each of its limits, as docs/limits.md gives them."""
import contextlib
import json
import struct

import pytest

import wire
from harness import fetch, wait_for

JOB_SITES = wire.constant("TW_JOB_MAX_SITES", "daemon/model/job.h")
RUNNING_JOBS = wire.constant("TW_ACCOUNT_MAX_JOBS", "daemon/node/account.h")


@pytest.fixture
def connect(box):
    with contextlib.ExitStack() as stack:
        yield lambda job: stack.enter_context(wire.Rank(box.socket)).say(wire.hello(job))


def say_all(rank, records):
    for start in range(0, len(records), 200):
        rank.say(b"".join(records[start:start + 200]))
    rank.say(wire.process())


def test_past_the_limit_of_sites_totals_stay_exact_and_the_overflow_is_labelled(box, connect):
    box.serve()
    each, extra = JOB_SITES // 2 + 500, 1000
    for name in ("left", "right"):
        say_all(connect("wide"), [wire.site(n, [(name, "wide.py", n + 1)]) + wire.total(n, 3, 1)
                                  for n in range(each)])
    wait_for(lambda: box.api("jobs/wide/sites?limit=1")["sites"][:1] and
             box.api("jobs/wide/sites?limit=1")["sites"][0]["counts"]["live"] == 2 * extra)
    job = box.api("jobs/wide")
    assert job["counts"] == dict(created=6 * each, committed=0, freed=2 * each, live=4 * each)
    assert (job["site_count"], job["complete"]) == (JOB_SITES + 1, True)
    assert [site["overflow"] for site in job["sites"][:2]] == [True, False]
    assert "limit on sites" in job["notes"][0]
    assert "limit on sites" in box.typewatch("status").stdout


def test_past_the_limit_of_ranks_the_job_says_that_it_is_incomplete(box, connect):
    box.serve(preexec_fn=wire.limit_descriptors(150))
    ranks = [connect("crowd").say(wire.leak(1)) for _ in range(41)]
    assert ranks[-1].is_dropped() and "limit of 40 ranks" in box.daemon_log()
    job = box.wait_for_job(lambda job: job["counts"]["live"] == 40)
    assert "ranks were not watched" in job["incomplete_reasons"][0]
    ranks[0].close()
    box.wait_for_job(lambda job: any(rank["state"] != "running" for rank in job["ranks"]))
    connect("crowd").say(wire.leak(1))
    box.wait_for_job(lambda job: job["counts"]["live"] == 41)


def test_past_the_limit_of_jobs_a_job_runs_unwatched_with_a_warning(box, connect):
    box.serve()
    ranks = [connect(f"job{index}") for index in range(RUNNING_JOBS)]
    wait_for(lambda: box.api("status")["jobs_running"] == RUNNING_JOBS)
    assert connect("one-more").is_dropped()
    done = box.typewatch("run", "--", "sh", "-c", "echo ran; exit 5")
    assert (done.returncode, done.stdout) == (5, "ran\n")
    assert f"{RUNNING_JOBS} running jobs on this node, which is the limit" in done.stderr
    ranks[0].close()
    wait_for(lambda: box.api("status")["jobs_running"] < RUNNING_JOBS)
    puppet = box.puppet()
    puppet.tell("leak 1")
    assert puppet.finish()[1]["counts"]["live"] == 2


def test_past_the_limits_of_findings_and_regions_a_note_says_so(box, connect):
    box.serve()
    each = wire.constant("TW_WIRE_MAX_FINDINGS")
    for rank in range(5):
        findings = [wire.record(wire.FINDING, struct.pack("=6IQ", n, 0, 0, *[wire.NONE] * 2, 0, 1),
                                [f"{rank}.{n}"]) for n in range(each)]
        regions = [wire.record(wire.REGION, struct.pack("=II5Q", n, wire.NONE, 1, 0, 0, 0, 0),
                               [f"{rank}.{n}"]) for n in range(each)]
        say_all(connect("noisy").say(wire.leak(1)), findings + regions)
    job = box.wait_for_job(lambda job: len(job["notes"]) == 2)
    assert "limit on findings" in job["notes"][0] and "limit on regions" in job["notes"][1]
    assert job["cut"] == dict(findings=wire.constant("TW_JOB_MAX_FINDINGS", "daemon/model/job.h"),
                              regions=wire.constant("TW_JOB_MAX_REGIONS", "daemon/model/job.h"))
    assert (job["counts"]["live"], job["complete"]) == (5, True)


def test_long_names_are_cut_and_stay_valid_text(box):
    box.serve()
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("wordy", json.dumps({"name": "€" * 500}),
                            command=["é" * 2000, *["word"] * 200]),
                 wire.leak(1), wire.record(wire.NAME, bytes(8), ["€" * 5000]), wire.process())
        job = box.wait_for_job(lambda job: job["sites"] and job["sites"][0]["type_name"])
    assert job["name"].rstrip("?") == "€" * (128 // 3)
    assert job["sites"][0]["type_name"].rstrip("?") == "€" * (256 // 3)
    assert job["command"] == ["é" * 512, *["word"] * 63]


def test_the_deepest_stack_and_the_largest_packet_pass(box, connect):
    box.serve()
    depth, size = wire.constant("TW_WIRE_MAX_FRAMES"), wire.constant("TW_WIRE_MAX_PACKET")
    batch = wire.site(0, [("f", "deep.py", n + 1) for n in range(depth)]) + wire.total(0, 1)
    connect("deep").say(batch + wire.record(wire.PROCESS, bytes(size - len(batch) - 8)))
    job = box.wait_for_job(lambda job: job["sites"])
    assert (len(job["sites"][0]["stack"]), job["complete"]) == (depth, True)


def test_a_page_past_the_limit_is_refused(box):
    box.serve()
    most = wire.constant("TW_PAGE_MOST_LIMIT", "daemon/api/paging.h")
    assert box.api(f"jobs?limit={most}")["jobs"] == []
    status, _, text = fetch(f"{box.url()}api/v1/jobs?limit={most + 1}")
    assert status == 400 and f"from 0 to {most}" in text
