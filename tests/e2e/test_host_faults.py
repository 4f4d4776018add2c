"""A daemon on a host that fails it: a hung state directory, a full log pipe, no memory."""
import fcntl
import json
import os
import re
import signal
import struct

import pytest

import documents
import wire
from harness import PROGRAMS, TYPEWATCH, compile_program, fetch, wait_for

own_allocator = pytest.mark.unsanitized("it replaces malloc")


def serve_on_bad_host(box):
    library = box.dir / "bad_host.so"
    compile_program(["cc", "-shared", "-fPIC", PROGRAMS / "bad_host.c"], library, box.dir)
    return box.serve(env={"LD_PRELOAD": library})


def live(count):
    return lambda job: job["counts"]["live"] == count


def metric(box, name):
    return float(re.search(rf"^{name}\S* (\S+)$", fetch(f"{box.url()}metrics")[2], re.M)[1])


@own_allocator
def test_a_hung_state_directory_stops_neither_ingest_nor_the_api(box):
    documents.store(box.state, documents.node(ended=1e9))
    serve_on_bad_host(box)
    rank = wire.Rank(box.socket).say(wire.hello("here"), wire.leak(3))
    box.wait_for_job(live(3), "here")
    (box.dir / "stall").touch()
    rank.say(wire.total(0, 8), wire.process())
    assert box.wait_for_job(live(8))["id"] == "here"
    for _ in range(20):
        assert box.api("jobs/here?full=1")["complete"]
        assert box.api("jobs/here/sites")["sites"][0]["counts"]["live"] == 8
        assert [job["id"] for job in box.api("jobs")["jobs"]] == ["here"]
        status, _, text = fetch(f"{box.url()}api/v1/jobs/7f3a9c01d2e4")
        assert status == 503 and "state directory does not answer" in text
    (box.dir / "stall").unlink()
    wait_for(lambda: box.api("jobs")["total"] == 2, "the stored job")


def store_running(box, job, **fields):
    return documents.store(box.state, documents.node([documents.site("f", 5)], id=job,
                                                     state="running", **fields))


def test_check_cannot_tell_while_the_daemon_is_stopped(box):
    store_running(box, "job0")
    daemon = box.serve()
    assert box.typewatch("check", "live > 5").returncode == 0
    daemon.send_signal(signal.SIGSTOP)
    done = box.typewatch("check", "live > 5")
    assert done.returncode == 3 and f"kill -CONT {daemon.pid}" in done.stdout
    for n in range(1, 300):
        store_running(box, f"job{n}")
    done = box.typewatch("check", "-t", "1", "live > 5")
    assert done.returncode == 3 and "timed out after 1 s" in done.stdout


def test_check_answers_although_a_file_hangs(box):
    store_running(box, "first")
    hanging = store_running(box, "second", seconds=9000)
    hanging.rename(hanging.with_suffix(".summary"))
    os.mkfifo(hanging)
    for rule, status in (("live > 5", 3), ("live > 4", 2)):
        done = box.typewatch("check", "-t", "1", rule)
        assert done.returncode == status
        assert "timed out after 1 s while reading job second" in done.stdout
    done = box.typewatch("check", "-t", "0.1", "leak", env={"TYPEWATCH_CONFIG": hanging})
    assert done.returncode == 3 and "while reading the settings" in done.stdout


def test_a_job_whose_other_nodes_cannot_be_read_says_so(box):
    other = documents.store(box.state, documents.node([documents.site("f", 5)], id="here",
                                                      ranks=[1]))
    box.serve()
    with wire.Rank(box.socket).say(wire.hello("here"), wire.leak(3)):
        assert box.wait_for_job(live(8), "here")["complete"]
        os.mkfifo(box.dir / "silent")
        (box.dir / "silent").rename(other)
        job = box.api("jobs/here")
    assert (job["counts"]["live"], job["complete"], job["condition"]) == (3, False, "incomplete")
    assert "state directory does not answer" in job["incomplete_reasons"][0]


def test_a_full_log_pipe_stops_nothing(box):
    log, sink = os.pipe()
    fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, 4096)
    daemon = box.spawn([TYPEWATCH, "serve"], stderr=sink)
    wait_for(box.url, "the daemon")
    for _ in range(90):
        assert wire.Rank(box.socket).say(b"not a record").is_dropped()
    with wire.Rank(box.socket).say(wire.hello("here"), wire.leak(3)):
        box.wait_for_job(live(3))
    assert metric(box, "typewatch_connections_dropped_total") == 90
    daemon.terminate()
    assert daemon.wait(30) == 0
    assert b"dropped the connection" in os.read(log, 4096)
    os.close(log)
    os.close(sink)


@own_allocator
def test_running_out_of_memory_never_stores_or_serves_a_wrong_report(box):
    def without_times(job):
        return [{**site, "trend": None} for site in job["sites"]], job["profile"]["functions"]

    def stored():
        return [json.loads(path.read_text()) for path in box.state.glob("jobs/*/*.json")]

    serve_on_bad_host(box)
    sites = [wire.site(n, [(f"f{n}", "f.py", n + 1)]) + wire.total(n, 2) for n in range(30)]
    batch = b"".join(sites) + wire.process(finalized=True)
    rank = wire.Rank(box.socket).say(wire.hello("here"), batch)
    good = without_times(wait_for(lambda: [j for j in stored() if j["site_count"] == 30])[0])
    url = box.url()
    (box.dir / "starve").touch()
    for _ in range(150):
        rank.say(wire.process(finalized=True))
        try:
            status, _, text = fetch(f"{url}api/v1/jobs/here?full=1")
        except OSError:
            continue
        assert status in (200, 500, 503), text
        assert status != 200 or without_times(json.loads(text)) == good
        assert [without_times(job) for job in stored()] == [good]
    (box.dir / "starve").unlink()
    assert metric(box, "typewatch_store_failures_total") > 0


def test_counters_never_fall(box):
    def finding(count):
        fields = struct.pack("=6IQ", 0, 2, 0, wire.NONE, wire.NONE, 0, count)
        return wire.record(wire.FINDING, fields, ["presumed fatal"])

    def counters():
        lines = fetch(f"{box.url()}metrics")[2].splitlines()
        return {name: float(value) for name, value in (
            line.rsplit(" ", 1) for line in lines if re.match(r"\w+_total\b", line))}

    box.serve()
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("here"), wire.leak(9), wire.total(0, 9, 4), finding(1), wire.process())
        box.wait_for_job(lambda job: job["finding_count"] == 1 and live(5)(job))
        before = counters()
        event = wire.record(wire.EVENT, struct.pack("=IiQQ", 0, 0, 1, 1))
        rank.say(wire.total(0, 9, 3), finding(0), event, wire.process())
        box.wait_for_job(lambda job: job["finding_count"] == 0 and live(6)(job))
        after = counters()
        assert [name for name in before if after[name] < before[name]] == []
        rank.say(wire.total(0, 50, 3))  # in the middle of a batch
        wait_for(lambda: box.api("jobs/here")["sites"][0]["counts"]["live"] == 47)
        assert 'location="other"} 0\n' in fetch(f"{box.url()}metrics")[2]
