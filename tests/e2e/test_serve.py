"""The daemon shows a job over HTTP while it runs, and afterwards from its store."""
import json
import signal
import socket

import pytest

from harness import assert_not_overcounted, fetch, marked_line, wait_for

LEAK_LINE, CHURN_LINE = (marked_line("puppet.c", mark) for mark in ("LEAK", "CHURN"))


def live(count):
    def holds(job):
        return job["counts"]["live"] == sum(s["counts"]["live"] for s in job["sites"]) == count
    return holds


def test_counts_rise_over_http_while_the_job_runs(box):
    puppet = box.puppet()
    for total in (20, 40, 60):
        puppet.tell("leak 10")
        job = box.wait_for_job(live(total))
        assert (job["state"], job["verdict"], job["ended"]) == ("running", "unfreed", None)
        assert box.api("status")["counts"] == job["counts"]
    assert job["sites"][0]["example"] == "MPI_Type_vector(64, 1, 64, MPI_DOUBLE)"
    assert job["sites"][0]["stack"][0]["line"] == LEAK_LINE
    wait_for(lambda: 60 in [s["counts"]["live"] for s in box.api("jobs/latest/series")["series"]])
    puppet.finish()
    status = box.api("status")
    assert (status["counts"]["live"], status["ranks_running"]) == (0, 0)


def test_lists_are_paged_and_the_same_from_memory_and_from_the_store(box):
    puppet = box.puppet(ranks=3)
    puppet.tell("leak 2")
    puppet.tell("churn 4")
    job = puppet.finish()[1]

    def pages():
        return [box.api(f"jobs/{job['id']}/{route}")
                for route in ("sites", "sites?limit=1&offset=1", "ranks?offset=2", "series")]
    sites, second, last, series = from_memory = pages()
    assert [site["stack"][0]["line"] for site in sites["sites"]] == [LEAK_LINE, CHURN_LINE]
    assert second == dict(sites=sites["sites"][1:], total=2, limit=1, offset=1)
    assert ([rank["rank"] for rank in last["ranks"]], last["total"]) == ([2], 3)
    assert series["series"] == job["series"]

    assert box.typewatch("stop").returncode == 0 and not box.url()
    box.serve()
    assert pages() == from_memory
    (listed,) = box.api("jobs")["jobs"]
    assert listed["counts"] == job["counts"] and "sites" not in listed


def test_events_are_numbered_and_after_gives_only_the_new(box):
    puppet = box.puppet(ranks=1)
    puppet.tell("leak 1")
    box.wait_for_job(live(1))
    first = wait_for(lambda: box.api("jobs/latest/events")["events"][1:] and
                     box.api("jobs/latest/events")["events"])
    assert [event["call"] for event in first] == ["MPI_Type_vector", "MPI_Type_commit"]
    assert first[0]["frame"]["line"] == LEAK_LINE
    puppet.tell("free 1")
    seen = first[-1]["sequence"]
    (new,) = wait_for(lambda: box.api(f"jobs/latest/events?after={seen}")["events"])
    assert (new["call"], new["value"], new["rank"]) == ("MPI_Type_free", first[0]["value"], 0)
    puppet.finish()


def test_a_job_is_found_by_id_prefix_or_latest(box):
    for name in ("tide-1", "tide-2", "wave"):
        box.watch(["true"], env={"TYPEWATCH_JOB": name})
    for _ in ("from memory", "from the store"):
        assert [job["id"] for job in box.api("jobs")["jobs"]][0] == box.api("jobs/latest")["id"]
        assert sorted(job["id"] for job in box.api("jobs")["jobs"]) == ["tide-1", "tide-2", "wave"]
        assert [box.api(f"jobs/{name}")["id"] for name in ("tide-1", "w")] == ["tide-1", "wave"]
        page = box.api("jobs?limit=1&offset=1")
        assert (page["jobs"], page["total"]) == (box.api("jobs")["jobs"][1:2], 3)
        status, _, text = fetch(box.url() + "api/v1/jobs/tide")
        assert status == 409 and "tide-1" in text and "tide-2" in text
        box.typewatch("stop")
        box.serve()


@pytest.mark.parametrize("route, status, words", [
    ("api/v1/jobs/nothing", 404, "no job 'nothing'"),
    ("api/v1/jobs/latest/nothing", 404, "try sites"),
    ("api/v1/jobs/latest/sites?limit=-1", 400, "limit must be"),
    ("api/v1/jobs/latest/sites?limit=10001", 400, "10000"),
    ("api/v1/jobs/latest/sites?since=soon", 400, "since"),
    ("api/v1/jobs/latest/events?after=x", 400, "after must be"),
    ("api/v1/jobs?offset=1.5", 400, "offset must be"),
    ("api/v1/jobs/%ff%1b", 404, "no job"),
    ("nothing", 404, "openapi.json"),
])
def test_a_wrong_request_gets_an_error_that_says_why(box, route, status, words):
    box.watch(["true"])
    got, headers, text = fetch(box.url() + route)
    assert got == status and words in json.loads(text)["error"]
    assert headers["Content-Type"].startswith("application/json")


def test_sigterm_stores_a_running_job_and_removes_the_sockets(box):
    daemon = box.serve()
    puppet = box.puppet()
    puppet.tell("leak 10")
    box.wait_for_job(live(20))
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(timeout=60) == 0
    (stored,) = box.state.glob("jobs/*/*.json")
    assert json.loads(stored.read_text())["counts"]["live"] == 20
    puppet.tell("leak 1")
    job = puppet.finish()[1]
    assert_not_overcounted(job, "live", 22)


def test_a_second_daemon_and_a_taken_port_are_refused(box):
    box.serve()
    address = box.url().split("/")[2]
    for flags, words in (([], "already running"),
                         (["--socket", box.dir / "other", "--listen", address], "--listen")):
        done = box.typewatch("serve", *flags)
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and words in done.stderr
    assert fetch(box.url() + "healthz")[0] == 200


def test_it_announces_itself_to_systemd_and_prometheus(box):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(box.dir / "notify"))
        systemd.settimeout(60)
        box.serve("--announce", "targets", env={"NOTIFY_SOCKET": box.dir / "notify"})
        assert systemd.recv(100) == b"READY=1"
    (target,) = (box.dir / "targets").iterdir()
    assert json.loads(target.read_text())[0]["targets"] == [box.url().split("/")[2]]
    box.typewatch("stop")
    assert not target.exists()
