"""What users see of requests. tests/unit/test_requests.c has the slow scenes."""
import json
import os
import shutil
import signal

import pytest

from harness import (MPICH, OPENMPI, PATIENCE, SHIM, TYPEWATCH, fetch, is_alive, marked_line,
                     scrape, wait_for)
from request_checks import REQUESTS
from test_merged_figures import described, nodes  # noqa: F401

SOURCE = "requests_in_use.c"
RECEIVE = f"drop_receive ({SOURCE}:{marked_line(SOURCE, 'the dropped receive')})"
SEND = f"drop_send ({SOURCE}:{marked_line(SOURCE, 'the dropped send')})"
UNKNOWN = "an unknown line (requests that complete at once share one handle)"
IN_USE = ("halo:8", "pipeline:200", "prepost:40", "persistent:20")


def start(box, job, seconds, *orders, mpi=MPICH, flags=("--watch", "all"), **env):
    program = box.dir / mpi.name
    if not program.exists():
        box.build(SOURCE, mpi=mpi, name=mpi.name)
    # UCX complains of each receive that is left, which would fill a pipe.
    return box.spawn([TYPEWATCH, "run", *flags, "--", *mpi.launch(1, program, seconds, *orders)],
                     env={"TYPEWATCH_JOB": job, "UCX_LOG_LEVEL": "error", **env})


def finish(process):
    """What `run` has said."""
    return process.communicate(timeout=PATIENCE)[1]


def stored(box, job):
    return json.loads(box.typewatch("report", job, "--format", "json").stdout)


def requests(job):
    return job["handles"].get("request", {"counts": {"live": 0, "created": 0}})


def test_requests_in_use_are_listed_but_never_blamed(box):
    box.serve()
    ending = {mpi: start(box, mpi.name, 2, *IN_USE, "pile:20", mpi=mpi) for mpi in (MPICH, OPENMPI)}
    beside = start(box, "beside", 2, *IN_USE, "idup:2")
    killed = start(box, "killed", 600, *IN_USE)
    job = box.wait_for_job(lambda job: requests(job)["counts"]["created"] > 12_000, "killed")
    assert (job["headline"]["text"], job["condition"]) == ("mpich has no leak so far", "steady")
    os.kill(job["ranks"][0]["pid"], signal.SIGKILL)
    finish(killed)
    job = stored(box, "killed")
    assert (job["condition"], job["headline"]["handle"], job["alerts"]) == ("died", None, [])

    for mpi, process in ending.items():
        said, job = finish(process), stored(box, mpi.name)
        assert job["headline"]["text"].endswith(" with no sign of a leak")
        assert (job["headline"]["level"], job["alerts"]) == ("ok", [])
        assert requests(job)["counts"]["live"] == 80 and "40 requests" in said
        assert box.typewatch("report", mpi.name, "--fail-if", "any leak").returncode == 0
        for rule, status in [("request live > 79", 3), ("request live > 80", 0),
                             ("any bytes > 10k", 3), ("live > 0", 0)]:
            assert box.typewatch("report", mpi.name, "--fail-if", rule).returncode == status, rule

    said = finish(beside)
    assert "with 2 live communicators, made in duplicate" in said
    assert "and 80 requests that show no leak" in said and "prepost" not in said
    report = box.typewatch("report", "beside").stdout
    assert report.index("duplicate") < report.index("Requests that show no leak\n  40 requests")
    assert "not watched" not in report
    (row,) = [line for line in box.typewatch("jobs").stdout.splitlines() if "beside" in line]
    assert "2 communicators" in row


def test_the_pool_is_forecast_from_the_receives_until_it_runs_out(box):
    box.serve()
    dying = start(box, "dying", 600, "receives:1200", "sends:3000", "idup:1")
    limited = start(box, "limited", 600, "receives:1", TYPEWATCH_LIMITS="requests=300",
                    flags=["--watch", "all", "--signal", "TERM@1h"])
    harmless = start(box, "harmless", 600, "sends:3000", "prepost:40")

    job = box.wait_for_job(lambda job: job["headline"]["seconds_left"], "dying")
    assert "will run out of requests in " in job["headline"]["text"]
    assert f"{RECEIVE} leaks" in job["headline"]["text"]
    (limit,) = [row for row in job["limits"] if row["resource"] == "requests"]
    assert (limit["limit"], limit["level"]) == (262_152, "critical")
    assert limit["used"] < requests(job)["counts"]["live"] / 3
    assert 'typewatch_job_limit{job_id="dying",resource="requests"}' in scrape(box)

    said = finish(limited)
    assert f"more live requests a minute from {RECEIVE}" in said
    assert "sent SIGTERM: " in said and " of requests are left" in said
    said = finish(dying)
    assert (f"having run out of requests, with 262,152 of 262,152 in use on rank 0: {RECEIVE} "
            "held the most") in said

    job = box.wait_for_job(lambda job: requests(job)["counts"]["live"] > 300_000, "harmless")
    (limit,) = [row for row in job["limits"] if row["resource"] == "requests"]
    assert limit["used"] < 10_000 and (limit["level"], limit["seconds_left"]) == ("ok", None)
    (box.dir / "stop").touch()
    assert f"requests a minute in {SEND}" in finish(harmless)
    assert stored(box, "harmless")["headline"]["level"] == "warning"


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_every_view_says_that_a_line_is_unknown(box, terminal, mpi):
    daemon = box.serve()
    process = start(box, "copies", 600, "sends:1", "copies:1", "idup:1", mpi=mpi,
                    flags=["--watch", "all", "--alert", "request live > 10"])
    before = box.wait_for_job(lambda job: job["alerts"], "copies")
    assert before["alerts"][0]["call"] == "MPI_Request" and UNKNOWN in before["alerts"][0]["text"]
    assert any(f'call="MPI_Request",location="{UNKNOWN}"' in name for name in scrape(box))
    terminal.start("copies")
    assert "not watched" not in terminal.shows(r"an unknown line \(requests that complete")

    daemon.terminate()
    wait_for(lambda: not is_alive(daemon.pid) and box.url(), "the next daemon")
    box.wait_for_job(
        lambda job: requests(job)["counts"]["live"] > requests(before)["counts"]["live"] + 30,
        "copies")
    (box.dir / "stop").touch()
    said, job = finish(process), stored(box, "copies")
    counts, sites = requests(job)["counts"], requests(job)["sites"]
    assert counts["created"] == 2 * counts["live"] + 1 and job["complete"] and not job["notes"]
    assert sum(site["counts"]["created"] for site in sites) == counts["created"]
    assert (sites[0]["call"], sites[0]["stack"]) == ("MPI_Request", [])
    assert sites[0]["counts"]["live"] == counts["live"]
    assert (job["headline"]["site_id"], job["headline"]["frame"]) == (sites[0]["id"], None)
    for kind in ("communicator", "request"):
        block = job["handles"][kind]
        assert block["calls"]["MPI_Comm_idup"] == 1
        assert [site["counts"]["created"] for site in block["sites"]
                if site["call"] == "MPI_Comm_idup"] == [1]

    finish(start(box, "tidy", 0, "copies:1", mpi=mpi))
    assert UNKNOWN in job["headline"]["text"] and UNKNOWN in said
    for view in (["status", "copies"], ["diff", "tidy", "copies", "--handle", "request"],
                 ["report", "copies"], ["report", "copies", "--format", "baseline"],
                 ["report", "copies", "--format", "junit", "--fail-if", "request leak"]):
        text = box.typewatch(*view).stdout
        assert UNKNOWN in text.split("\n", 1)[1], view
        assert "unknown place" not in text and "drop_send" not in text and " -g" not in text


def test_the_requests_of_two_nodes_add_up(nodes):  # noqa: F811
    box, other = nodes
    command = [box.build(SOURCE), 1, "sends:1", "copies:1", "prepost:3"]
    preload = f"{SHIM}:{REQUESTS}"
    ranks = [["-n", 1, "-env", "TYPEWATCH_SOCKET", node.socket, "-env", "LD_PRELOAD", preload,
              *command] for node in (box, other)]
    box.execute([*MPICH.launcher, *ranks[0], ":", *ranks[1]],
                env={"TYPEWATCH_JOB": "two", "TYPEWATCH_WATCH": "all"})
    box.wait_for_job(lambda job: job["state"] == "finished" and len(job["hosts"]) == 2, "two")
    job = described(box, "jobs/two", "Job")
    assert [(site["call"], site["counts"]["live"], site["rank_ranges"])
            for site in requests(job)["sites"][:2]] == [("MPI_Request", 40, "0-1"),
                                                        ("MPI_Irecv", 6, "0-1")]
    assert [rank["shared"] for rank in requests(job)["ranks"]] == [20, 20]
    assert [row["used"] for row in job["limits"] if row["resource"] == "requests"] == [3]
    assert f"{UNKNOWN} on ranks 0-1" in job["headline"]["text"]


def test_views_say_where_requests_were_not_watched(box, terminal):
    box.serve()
    plain = start(box, "plain", 0, "prepost:3", flags=())
    watched = start(box, "all", 0, "prepost:3")
    assert len(finish(plain).splitlines()) == 2, "the address, and one line"
    finish(watched)
    for command in ("status", "report"):
        assert "\n  requests   not watched\n" in box.typewatch(command, "plain").stdout
    terminal.start("plain")
    terminal.shows("requests not watched")
    status, _, text = fetch(f"{box.url()}api/v1/jobs/plain/sites?handle=request")
    assert status == 409 and "requests were not watched" in text
    assert not [name for name in scrape(box) if "plain" in name and "request" in name]
    done = box.typewatch("diff", "plain", "all", "--handle", "request")
    assert done.returncode == 2 and "plain did not watch requests" in done.stderr
    done = box.typewatch("report", "plain", "--fail-if", "request live > 0")
    assert done.returncode == 4 and "requests were not watched" in done.stderr

    for job in ("plain", "all"):
        (box.dir / f"{job}.txt").write_text(
            box.typewatch("report", job, "--format", "baseline").stdout)
    assert box.typewatch("report", "all", "--baseline", "all.txt").returncode == 0
    done = box.typewatch("report", "plain", "--baseline", "all.txt")
    assert done.returncode == 0 and "entries for requests were not checked" in done.stderr
    done = box.typewatch("report", "all", "--baseline", "plain.txt")
    assert done.returncode == 3 and "request 3 MPI_Irecv prepost <- obey <- main" in done.stderr


def test_a_missing_library_is_named_and_gives_no_count(box):
    alone = {"LD_PRELOAD": shutil.copy(SHIM, box.dir)}
    for watch, is_unseen in [("all", False), ("request", True)]:
        said = finish(start(box, watch, 0, "prepost:3", flags=["--watch", watch], **alone))
        assert "not watched: a rank had not preloaded the libtypewatch-requests.so" in said
        job = stored(box, watch)
        assert "request" not in {*job["watched"], *job["handles"]} and not job["complete"]
        assert (job["verdict"] == "unseen", not job["watched"]) == (is_unseen, is_unseen)

    asked = {"TYPEWATCH_WATCH": "all"}
    for env, status, words in [({}, 0, "not watched; --watch all would preload"),
                               (asked, 0, "libtypewatch-requests.so"),
                               (alone, 0, "libtypewatch-requests.so, which is missing"),
                               ({**alone, **asked}, 1, "their library cannot be loaded")]:
        done = box.typewatch("doctor", env=env)
        assert done.returncode == status and words in done.stdout, done.stdout
