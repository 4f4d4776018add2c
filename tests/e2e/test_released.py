"""What the first release sent, stored and answered. tests/fixtures/README.md says how each file
was made."""
import json
import os
import signal
import socket

import pytest

import documents
import wire
from harness import ROOT, fetch

FIXTURES = ROOT / "tests" / "fixtures"
RECORDED = FIXTURES / "wire-1"
# These tell when, where and by whom the recording is played back.
VARYING = {"started", "updated", "ended", "time", "host", "user", "pid", "daemon_pid", "series",
           "trend", "rank_seconds", "share", "checkpoint_seconds"}


def assert_includes(found, released, path=""):
    """Later releases may add fields, and change none."""
    if isinstance(released, dict):
        assert released.keys() <= found.keys(), path
        for key in released.keys() - VARYING:
            assert_includes(found[key], released[key], f"{path}/{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), path
        for index, pair in enumerate(zip(found, released)):
            assert_includes(*pair, f"{path}/{index}")
    else:
        expected = pytest.approx(released, rel=1e-7) if isinstance(released, float) else released
        assert (type(found), found) == (type(released), expected), path


def play_rank(box, number):
    """Send a recorded rank's packets, from a process of its own. Returns its pid."""
    packets = "".join((RECORDED / f"rank{number}-{half}.hex").read_text()
                      for half in ("first", "second"))
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return pid
    try:
        wire.Rank(box.socket).say(*map(bytes.fromhex, packets.split()))
    finally:
        os._exit(0)


def play(box, checkpoint=None):
    """The daemon is stopped meanwhile, so that it finds both ranks and the checkpoint at once."""
    daemon = box.serve()
    daemon.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.pid, os.WUNTRACED)
    pids = [play_rank(box, number) for number in range(2)]
    if checkpoint:
        for processes in (checkpoint["ranks"], checkpoint["resume"]["ranks"]):
            for process, pid in zip(processes, pids):
                process["pid"] = pid
        checkpoint["hosts"][0].update(host=socket.gethostname(), daemon_pid=pids[0])
        documents.store(box.state, checkpoint)
    daemon.send_signal(signal.SIGCONT)
    box.wait_for_job(lambda job: job["state"] == "finished" and job["counts"]["live"] == 60)


def answers(box):
    """Alerts and events have the times and the order of the playback, so their fields must do."""
    routes = ["", "?full=1", "/sites", "/ranks", "/findings", "/regions", "/profile"]
    found = {route: box.api(f"jobs/released{route}") for route in routes}
    for reply in found.values():
        reply.pop("alerts", None)
        for name in ("call_paths", "findings"):
            reply.get(name, []).sort(key=lambda row: row.get("id") or row["site_id"])
    for name in ("alerts", "events", "series"):
        found[f"/{name}"] = dict.fromkeys(box.api(f"jobs/released/{name}")[name][0])
    return found


def job_metrics(text):
    """Every family with its type, and the job's samples but for the one that names the user."""
    return {line for line in text.splitlines()
            if line.startswith("# TYPE") or ('job_id="' in line and "job_info" not in line)}


def call_names(box, count):
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("calls"), *(wire.site(n, [("f", "f.py", 1)], call=n) +
                                        wire.total(n, n + 1) for n in range(count)), wire.process())
        calls = box.wait_for_job(lambda job: len(job["calls"]) == count, "calls")["calls"]
    return sorted(calls, key=calls.get)


def released(name):
    return json.loads((RECORDED / name).read_text())


def test_recorded_ranks_give_the_released_answers(box):
    play(box)
    assert_includes(answers(box), released("answers.json"))
    assert job_metrics(fetch(f"{box.url()}metrics")[2]) >= \
        job_metrics((RECORDED / "metrics.txt").read_text())


def test_ranks_come_back_to_a_released_checkpoint(box):
    checkpoint = released("checkpoint.json")
    assert (checkpoint["state"], checkpoint["counts"]["live"]) == ("running", 30)
    play(box, checkpoint)
    assert_includes(answers(box), released("answers.json"))
    job = box.api("jobs/released?full=1")
    assert (job["started"], job["series"][0]) == (checkpoint["started"], checkpoint["series"][0])
    assert [alert["started"] for alert in job["alerts"]] == [checkpoint["alerts"][0]["started"]]
    assert job["trends_from"] == checkpoint["updated"]
    assert [outage["from"] for outage in job["outages"]] == [checkpoint["series"][-1]["time"]]


def test_calls_keep_their_numbers(box):
    box.serve()
    assert call_names(box, 32) == (RECORDED / "calls.txt").read_text().split()


@pytest.mark.parametrize("nodes", [["n1"], ["n1", "n2"]])
def test_stored_documents_give_the_released_report(box, nodes):
    files = [FIXTURES / "schema-1-nodes" / f"{node}.json" for node in nodes]
    report = json.loads(box.typewatch("report", "--format", "json", *files).stdout)
    golden = FIXTURES / "schema-1-nodes" / f"report-{len(nodes)}.json"
    assert_includes(report, json.loads(golden.read_text()))
