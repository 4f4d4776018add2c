"""HTTP clients that stall or flood cost only themselves."""
import concurrent.futures
import contextlib
import http.client
import json
import os
import resource
import socket
import threading
import urllib.parse

import pytest

import wire
from harness import PATIENCE, fetch, wait_for
from users import User, needs_root

CONNECTIONS = wire.constant("CONNECTIONS_MAX", "daemon/http/acceptor.c")
UNREAD_BYTES = wire.constant("UNSENT_BYTES_MAX", "daemon/http/acceptor.c")
SITES = 2000
LARGE = f"/api/v1/jobs/large/sites?limit={SITES}"


@pytest.fixture
def held():
    """Closes whatever the test put in it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def address(url):
    parts = urllib.parse.urlsplit(url)
    return parts.hostname, parts.port


def stall(place, sent=b""):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    client.settimeout(PATIENCE)
    client.connect(place)
    with contextlib.suppress(ConnectionError):
        client.sendall(sent)
    return client


def start_large_job(box, held):
    rank = held(wire.Rank(box.socket)).say(wire.hello("large"))
    for site in range(SITES):
        stack = [(f"level{depth}", "x" * 400 + ".py", site + 1) for depth in range(12)]
        rank.say(wire.site(site, stack) + wire.total(site, 1))
    rank.say(wire.process())
    box.wait_for_job(lambda job: job["site_count"] == SITES)
    return rank


def scrape(url):
    status, _, text = fetch(url + "metrics")
    assert status == 200 and 'typewatch_datatypes_live{job_id="large"' in text


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nHost: loc",
                                  b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf"])
def test_metrics_answer_beside_more_stalled_clients_than_the_limit(box, held, sent):
    daemon = box.serve()
    url = box.url()
    held(wire.Rank(box.socket)).say(wire.hello("large"), wire.leak(1))
    box.wait_for_job(lambda job: job["sites"])
    clients = [held(stall(address(url), sent)) for _ in range(CONNECTIONS + 100)]
    scrape(url)
    with contextlib.suppress(ConnectionError):
        assert clients[0].recv(1) == b""
    assert len(os.listdir(f"/proc/{daemon.pid}/task")) < CONNECTIONS + 30
    assert box.typewatch("stop").returncode == 0
    assert daemon.wait(PATIENCE) == 0


def test_metrics_answer_beside_clients_that_never_read(box, held):
    box.serve()
    url = box.url()
    start_large_job(box, held)
    request = f"GET {LARGE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    replies = []
    while sum(reply.length for reply in replies) < 1.2 * UNREAD_BYTES:
        replies.append(held(http.client.HTTPResponse(held(stall(address(url), request)))))
        replies[-1].begin()
    scrape(url)
    with pytest.raises((ConnectionError, http.client.IncompleteRead)):
        replies[0].read()
    assert len(json.loads(replies[-1].read())["sites"]) == SITES


def test_metrics_and_ingest_go_on_under_a_flood(box, held):
    box.serve()
    url = box.url()
    rank = start_large_job(box, held)
    enough = threading.Event()

    def flood():
        while not enough.is_set():
            assert fetch(url + "api/v1/jobs/large")[0] in (200, 503)

    with concurrent.futures.ThreadPoolExecutor(32) as pool:
        flooders = [pool.submit(flood) for _ in range(32)]
        try:
            for count in range(2, 12):
                rank.say(wire.total(0, count) + wire.process())
                scrape(url)
            wait_for(lambda: box.api("status")["counts"]["live"] == SITES + 10, "the last batch")
        finally:
            enough.set()
        for flooder in flooders:
            flooder.result()


@needs_root
def test_another_users_connections_never_cost_the_owner_one(box, held):
    other = User(box, 61002)
    box.serve()
    url = box.url()
    owner = held(contextlib.closing(http.client.HTTPConnection(*address(url), timeout=PATIENCE)))
    for _ in range(2):
        owner.request("GET", "/healthz")
        assert b"ok" in owner.getresponse().read()
        with other.acting():
            for _ in range(CONNECTIONS + 20):
                held(stall(address(url)))
        assert fetch(url + "healthz")[0] == 200  # so all of those have been accepted
