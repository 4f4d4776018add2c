"""A rank that talks nonsense loses its own connection, with a line in the log, and no more."""
import os
import struct

import wire
from harness import wait_for

SOME_FRAME = [("f", "f.py", 1)]
BAD_FIRST_PACKETS = {
    "unknown protocol version 3 (this daemon speaks 1 to 2)": wire.hello("other", version=3),
    "a hello that is not typewatch's": wire.hello("other", magic=7),
    "the first one must be a hello": wire.process(),
    "'../up' is not a job id": wire.hello("../up"),
    "'latest' is not a job id": wire.hello("latest"),
    "'?[2J' is not a job id": wire.hello("\x1b[2J"),
    "unknown type": b"GET / HTTP/1.1\r\n\r\n",
}
BAD_LATER_PACKETS = {
    "3 stray bytes": b"abc",
    "unknown type 99": wire.record(99),
    "type 5 with length 16": wire.record(wire.TOTAL, bytes(8)),
    "type 2 with length 56": wire.process()[:48],
    "unknown kind of handle 99": wire.record(wire.PROCESS, bytes(48), handle=99),
    "unknown kind of handle 0": wire.record(wire.KIND, bytes(48), handle=0),
    "a time limit past": wire.record(wire.DEADLINE, b"\xff" * 24),
    "a string runs past its end": wire.record(wire.NAME, bytes(8) + b"unending"),
    "site 4, which was never sent": wire.total(4, 1),
    "site 6, which was never sent": wire.curve(6, 1),
    "a curve of 65 windows": wire.curve(0, 65),
    "doubled 33 times": wire.curve(0, 64, 33),
    "site 5 came before 1": wire.site(5, SOME_FRAME),
    "site 65536 is past the limit": wire.site(wire.constant("TW_WIRE_MAX_SITES"), SOME_FRAME),
    "module 3, which was never sent": wire.site(1, native=[(3, 0)]),
    "unknown call 999": wire.site(1, SOME_FRAME, call=999),
    "a stack of 129 frames": wire.site(1, SOME_FRAME * (wire.constant("TW_WIRE_MAX_FRAMES") + 1)),
    "region 0 came before its parent": wire.record(wire.REGION, bytes(48), ["loop"]),
    "unknown kind of finding 7": wire.record(
        wire.FINDING, struct.pack("=6IQ", 0, 7, 0, wire.NONE, wire.NONE, 0, 1), ["odd"]),
    "past the limit of 64 KiB": wire.process() * 1200,
}


def assert_logged_once(box, before, complaint):
    (line,) = box.daemon_log()[len(before):].splitlines()
    assert f"dropped the connection of pid {os.getpid()}: " in line and complaint in line


def test_a_bad_first_packet_makes_no_job_and_disturbs_none(box):
    box.serve()
    puppet = box.puppet()
    for complaint, packet in BAD_FIRST_PACKETS.items():
        before = box.daemon_log()
        with wire.Rank(box.socket) as rank:
            assert rank.say(packet).is_dropped()
        assert_logged_once(box, before, complaint)
        puppet.tell("leak 1")
    document = puppet.finish()[1]
    assert (document["counts"]["live"], document["complete"]) == (2 * len(BAD_FIRST_PACKETS), True)
    assert box.api("jobs")["total"] == 1


def test_a_bad_record_drops_one_rank_keeps_its_counts_and_marks_its_job(box):
    box.serve()
    for index, (complaint, packet) in enumerate(BAD_LATER_PACKETS.items()):
        job, before = f"job{index}", box.daemon_log()
        with wire.Rank(box.socket) as good, wire.Rank(box.socket) as bad:
            good.say(wire.hello(job), wire.leak(10))
            assert bad.say(wire.hello(job), wire.leak(3), packet, wire.leak(500)).is_dropped()
            assert_logged_once(box, before, complaint)
            good.say(wire.leak(20))
            document = box.wait_for_job(lambda job: job["counts"]["live"] == 23, job)
            assert not good.is_dropped(wait=False)
        assert "malformed record" in document["incomplete_reasons"][0]


def test_last_words_count_only_from_a_sound_journal(box):
    box.serve()
    content = wire.hello("any") + wire.leak(9)
    pipe, other_end = os.pipe()
    unsealed = os.memfd_create("unsealed")
    os.write(unsealed, content)
    journals = {"sound": (wire.journal(content), 9, "died"),
                "cut": (wire.journal(content + wire.total(0, 50)[:40]), 9, "lost"),
                "noise": (wire.journal(b"\xff" * 4096), 2, "lost"),
                "unsealed": (unsealed, 2, "lost"),
                "pipe": (pipe, 2, "lost")}
    for job, (fd, live, state) in journals.items():
        with wire.Rank(box.socket) as rank:
            rank.say(wire.hello(job), wire.leak(2), fds=[fd])
        os.close(fd)
        document = box.wait_for_job(lambda job: job["state"] != "running", job)
        assert (document["counts"]["live"], document["state"]) == (live, state), job
        assert document["complete"] == (job == "sound")
    os.close(other_end)


def test_descriptors_that_nobody_asked_for_are_closed(box):
    daemon = box.serve()

    def nulls():
        folder = f"/proc/{daemon.pid}/fd"
        return sum(os.path.realpath(f"{folder}/{fd}") == os.devnull for fd in os.listdir(folder))

    before = nulls()
    with wire.Rank(box.socket) as rank, open(os.devnull) as null:
        for packet in (wire.hello("generous"), wire.leak(1), wire.leak(2)):
            rank.say(packet, fds=[null.fileno()] * 200)
        box.wait_for_job(lambda job: job["counts"]["live"] == 2)
        wait_for(lambda: nulls() == before, "the descriptors to be closed")


def test_a_flood_of_bad_connections_cannot_fill_the_log(box):
    box.serve()
    for _ in range(1000):
        with wire.Rank(box.socket) as rank:
            assert rank.say(b"x").is_dropped()
    assert wire.constant("LOG_BURST", "daemon/node/node.c") <= box.daemon_log().count("\n") < 300
