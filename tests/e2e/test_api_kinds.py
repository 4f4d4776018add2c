"""The routes for every kind of handle, on running, stored, merged and released jobs."""
import json
import shutil

import pytest

from harness import MPICH, ROOT, TYPEWATCH, Sandbox, fetch, wait_for

LISTS = ("sites", "ranks", "findings", "series", "events")
RELEASED = "476268772984"
# Ops are watched and not used; windows are not watched.
ORDERS = ("keep:datatype:2", "keep:communicator:5", "keep:group:3")
WATCH = "datatype,communicator,group,op"
RULES = ("--alert", "communicator live > 4", "--alert", "live > 1")
# How many parts each job has.
JOBS = {"running": 1, "stored": 1, "merged": 2}


def launch(box, job, seconds, orders=ORDERS, watch=WATCH, rules=RULES):
    return box.spawn([TYPEWATCH, "run", *rules, "--",
                      *MPICH.launch(1, box.build("handles.c", name=job), seconds, *orders)],
                     env={"TYPEWATCH_JOB": job, "TYPEWATCH_WATCH": watch})


@pytest.fixture(scope="module")
def node():
    """A daemon, whose state directory another daemon has written to."""
    box, other = Sandbox(), Sandbox()
    try:
        other.env["TYPEWATCH_STATE_DIR"] = str(box.state)
        box.serve()
        other.serve()
        shutil.copytree(ROOT / "tests/fixtures/schema-1", box.state, dirs_exist_ok=True)
        for job in ("running", "merged"):
            launch(box, job, 600)
            box.wait_for_job(lambda document: len(document["alerts"]) == 2, job)
        ended = [launch(other, "stored", 0), launch(other, "merged", 0),
                 launch(other, "misuse", 0, ["twice:group:0"], "group", rules=())]
        for process in ended:
            process.communicate()
        yield box
    finally:
        other.close()
        box.close()


def refusal(node, route):
    status, _, text = fetch(f"{node.url()}{route}")
    return status, json.loads(text)["error"]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("query, kind, call, live", [
    ("", "datatype", "MPI_Type_contiguous", 2),
    ("handle=datatype", "datatype", "MPI_Type_contiguous", 2),
    ("handle=communicator", "communicator", "MPI_Comm_dup", 5),
    ("handle=groups", "group", "MPI_Comm_group", 3),
])
def test_lists_are_of_one_kind(node, job, query, kind, call, live):
    def ask(name):
        return node.api(f"jobs/{job}/{name}?{query}")[name]

    parts = JOBS[job]
    assert [(site["handle"], site["call"], site["counts"]["live"]) for site in ask("sites")] == [
        (kind, call, parts * live)]
    assert [rank["counts"]["live"] for rank in ask("ranks")] == parts * [live]
    assert sum(rank["bytes"] for rank in ask("ranks")) == ask("sites")[0]["bytes"]
    wait_for(lambda: ask("series")[-1]["counts"]["live"] == parts * live, "the last sample")
    profile = ask("profile")
    assert [(row["name"], row["calls"]) for row in profile["routines"]] == [(call, parts * live)]
    assert {row["name"] for row in profile["functions"]} == {"make", "keep", "obey", "main"}
    # Events and changes are those of this daemon's part.
    assert [event["call"] for event in ask("events")] == ([] if job == "stored" else live * [call])
    (changed,) = node.api(f"jobs/{job}/sites?since=1h&{query}")["sites"]
    assert (changed["handle"], changed["change"]["live"]) == (kind, live)
    page = node.api(f"jobs/{job}/ranks?offset=1&{query}")
    assert (page["total"], len(page["ranks"])) == (parts, parts - 1)


def test_the_list_of_jobs_has_their_bytes_and_time_left(node):
    rows = {job["id"]: job for job in node.api("jobs")["jobs"]}
    for job in JOBS:
        row = rows[job]
        assert row["bytes"] == row["datatype_bytes"] + sum(
            block["bytes"] for block in row["handles"].values()) > 0
        assert row["headline"]["seconds_left"] is None and row["limits"]
    assert rows["merged"]["bytes"] == 2 * rows["running"]["bytes"]


def test_a_released_job_has_null_bytes(node):
    rows = [job for job in node.api("jobs")["jobs"] if job["id"] == RELEASED]
    for name in ("sites", "ranks"):
        rows += node.api(f"jobs/{RELEASED}/{name}")[name]
    assert len(rows) >= 3 and {row["bytes"] for row in rows} == {None}


def test_findings_are_of_one_kind(node):
    (finding,) = node.api("jobs/misuse/findings?handle=group")["findings"]
    assert (finding["handle"], finding["kind"]) == ("group", "invalid_free")
    assert node.api("jobs/misuse/findings")["findings"] == []


@pytest.mark.parametrize("route", ["alerts", *(f"jobs/{job}/alerts" for job in JOBS)])
def test_alerts_are_one_list_unless_a_kind_is_named(node, route):
    def kinds(query):
        return {alert["handle"] for alert in node.api(route + query)["alerts"]}

    assert kinds("") == {"datatype", "communicator"}
    assert kinds("?handle=datatype") == {"datatype"}
    assert kinds("?handle=communicator") == {"communicator"}
    assert kinds("?handle=group") == set()


@pytest.mark.parametrize("job", JOBS)
def test_a_kind_that_was_not_used_has_empty_lists(node, job):
    for name in LISTS:
        page = node.api(f"jobs/{job}/{name}?handle=op")
        assert (page[name], page["total"]) == ([], 0)
    assert node.api(f"jobs/{job}/sites?handle=op&since=1h")["sites"] == []
    assert node.api(f"jobs/{job}/profile?handle=op")["profile"]["calls"] == 0


@pytest.mark.parametrize("job, kind, watched", [
    *((job, "window", WATCH.replace(",", ", ")) for job in JOBS),
    (RELEASED, "communicator", "datatype"), ("misuse", "datatype", "group")])
def test_a_kind_that_was_not_watched_is_an_error(node, job, kind, watched):
    for name in (*LISTS, "alerts", "profile"):
        assert refusal(node, f"api/v1/jobs/{job}/{name}?handle={kind}") == (
            409, f"{kind}s were not watched in this job; it watched {watched}")


def test_the_parameter_is_never_ignored(node):
    for word in ("", "any", "comm", "group,op", "%ff%1b"):
        status, error = refusal(node, f"api/v1/jobs/running/sites?handle={word}")
        assert status == 400 and "one of datatype, communicator, window," in error
    for route in ("api/v1/status", "api/v1/jobs", "api/v1/jobs/running", "metrics"):
        status, error = refusal(node, f"{route}?handle=group")
        assert status == 400 and "has every kind" in error
    assert refusal(node, "api/v1/jobs/running/regions?handle=group") == (
        400, "regions count only datatypes, not groups")
    assert node.api("jobs/running/regions?handle=datatype")["regions"] == []


def test_status_counts_each_kind_over_running_jobs(node):
    status = node.api("status")
    assert status["live"] == {"datatype": 4, "communicator": 10, "group": 6}
    assert (status["counts"]["live"], status["wire_version"]) == (4, 2)
