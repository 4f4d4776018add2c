"""One user can neither read nor write into another's jobs: real second users try."""
import contextlib
import http.client
import json
import os
import socket
import stat
import urllib.parse

import pytest

import wire
from harness import MPICH, fetch, marked_line, wait_for
from users import User, needs_root, runtime_directory

pytestmark = needs_root
PROXIED = [{"X-Forwarded-For": "192.0.2.1"}, {"forwarded": "for=192.0.2.1"}, {"Via": "1.1 gate"},
           {"X-Real-IP": "192.0.2.1"}]
TOKEN = "the-operators-own-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def ann(box):
    return User(box, 61001)


@pytest.fixture
def bob(box):
    return User(box, 61002)


@pytest.fixture
def service(box, ann, bob):
    """An unprivileged user whose shared daemon ann and bob are pointed at."""
    user = User(box, 61003)
    with runtime_directory(user) as directory:
        user.socket = ann.socket = bob.socket = directory / "socket"
        token = user.home / "token"
        with user.acting():
            token.touch(0o600)
            token.write_text(TOKEN)
        user.url = user.serve("--shared", "--token-file", token)
        yield user


def api(asker, url, route, headers=None):
    status, _, text = (asker.fetch if asker else fetch)(f"{url}api/v1/{route}", headers)
    return json.loads(text) if status == 200 else status


def job_ids(asker, url, headers=None):
    return sorted(job["id"] for job in api(asker, url, "jobs", headers)["jobs"])


def leak(user, job, count, *flags):
    puppet = user.puppet(*flags, job=job)
    puppet.tell(f"leak {count}")
    return puppet


def wait_for_live(user, url, job, count):
    def probe():
        document = api(user, url, f"jobs/{job}")
        return document != 404 and document["counts"]["live"] == count and document["sites"]
    wait_for(probe, f"{count} live in {job}")


def sign_in(url):
    """The header with the cookie that the form gives."""
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
    with contextlib.closing(connection):
        connection.request("POST", "/login", f"token={TOKEN}")
        return {"Cookie": connection.getresponse().headers["Set-Cookie"].partition(";")[0]}


def test_a_refusal_tells_an_ended_sign_in_from_another_users_daemon(box, ann, bob):
    def refusal(headers):
        return json.loads(bob.fetch(f"{url}api/v1/status", headers)[2])

    def restart(*flags):
        ann.typewatch("stop")
        assert ann.serve("--token-file", token, *flags) == url

    token = ann.home / "token"
    token.write_text(TOKEN)
    url = ann.serve("--token-file", token)
    cookie = sign_in(url)
    assert "sign_in" not in api(bob, url, "status", cookie)
    restart()
    for headers in (cookie, {**cookie, **PROXIED[0]}):
        assert refusal(headers)["sign_in"] == "ended"
        assert refusal(headers)["error"].startswith("your sign-in has ended")
    assert refusal(PROXIED[0])["sign_in"] == "needed"
    assert "another user" not in refusal(PROXIED[0])["error"]
    assert "another user's" in refusal({"Cookie": "typewatch-000000000000=of-another"})["error"]
    assert "sign_in" not in api(ann, url, "status", cookie)
    restart("--shared")
    assert api(bob, url, "status", cookie)["sign_in"] == "ended"


def test_a_private_daemon_gives_another_user_only_errors(box, ann, bob):
    url = ann.serve()
    assert leak(ann, "secret", 5).finish()[0].returncode == 0
    assert job_ids(ann, url) == job_ids(ann, url, PROXIED[0]) == job_ids(None, url) == ["secret"]
    for path in ("", "metrics", "healthz", "api/v1/status", "api/v1/jobs", "api/v1/jobs/secret"):
        status, _, text = bob.fetch(url + path)
        assert status == 403 and "another user's" in json.loads(text)["error"]
    assert [api(None, url, "jobs", headers) for headers in PROXIED] == [403] * len(PROXIED)

    with bob.acting():
        with pytest.raises(PermissionError):
            wire.Rank(ann.socket)
        with pytest.raises(PermissionError), socket.socket(socket.AF_UNIX) as command:
            command.connect(f"{ann.socket}.api")
    for command in ("url", "stop"):
        done = bob.typewatch(command, env={"TYPEWATCH_SOCKET": ann.socket})
        assert done.returncode != 0 and "another user's" in done.stderr
    assert job_ids(ann, url) == ["secret"]


def test_the_kernel_is_believed_even_where_the_sockets_modes_are_loosened(box, ann, bob):
    url = ann.serve()
    for path in (ann.socket, f"{ann.socket}.api"):
        os.chmod(path, 0o666)
    with bob.acting():
        rank, command = wire.Rank(ann.socket), socket.socket(socket.AF_UNIX)
        command.connect(f"{ann.socket}.api")
    with rank, command:
        assert rank.say(wire.hello("planted"), wire.leak(9)).is_dropped()
        command.sendall(b"GET /api/v1/jobs HTTP/1.0\r\n\r\n")
        assert command.recv(100).split()[1] == b"403"
    assert job_ids(ann, url) == []


def test_stored_jobs_are_closed_to_others(box, ann, bob):
    ann.serve()
    leak(ann, "secret", 5).finish()
    stored = [ann.state, *ann.state.rglob("*")]
    assert any(path.suffix == ".json" for path in stored)
    assert [path for path in stored if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    done = bob.typewatch("report", "secret", env={"TYPEWATCH_STATE_DIR": ann.state})
    assert done.returncode != 0 and done.stdout == ""


def test_a_shared_daemon_shows_each_user_their_own(box, ann, bob, service):
    url = service.url
    anns = leak(ann, "ann-job", 70, "--alert", "live > 10")
    wait_for_live(ann, url, "ann-job", 70)
    assert bob.fetch(url + "metrics")[0] == 403
    bobs = leak(bob, "bob-job", 3)
    wait_for_live(bob, url, "bob-job", 3)
    wait_for(lambda: api(ann, url, "alerts")["alerts"], "ann's alert")
    assert api(bob, url, "status")["counts"]["live"] == 3
    assert api(None, url, "status")["counts"]["live"] == 73
    assert api(bob, url, "status")["live"]["datatype"] == 3

    def check_views():
        assert (job_ids(ann, url), job_ids(bob, url)) == (["ann-job"], ["bob-job"])
        assert job_ids(service, url) == []
        assert [api(asker, url, "jobs?q=ann-&sort=user")["total"] for asker in (ann, bob)] == [1, 0]
        assert job_ids(None, url) == job_ids(bob, url, BEARER) == ["ann-job", "bob-job"]
        assert api(None, url, "jobs", PROXIED[0]) == 401
        assert api(ann, url, "jobs/latest")["id"] == "ann-job"
        for route in ("ann-job", "ann", "ann-job/sites", "ann-job/events", "ann-job/series",
                      "ann-job/ranks", "ann-job/alerts", "ann-job/profile", "ann-job?full=1",
                      "ann-job/sites?handle=group", "..%2f61001%2fjobs%2fann-job"):
            assert api(bob, url, f"jobs/{route}") == 404, route
        seen = [bob.fetch(url + path)[2] for path in ("metrics", "api/v1/alerts", "api/v1/status")]
        assert "ann-job" not in "".join(seen) + bob.typewatch("jobs").stdout

    check_views()
    assert "ann-job" in bob.fetch(url + "metrics", BEARER)[2]
    assert anns.finish()[1]["counts"]["live"] == 70
    assert bobs.finish()[1]["counts"]["live"] == 3
    check_views()
    assert service.typewatch("stop").returncode == 0
    url = service.serve("--shared", "--token-file", service.home / "token")
    check_views()
    with bob.acting(), pytest.raises(PermissionError):
        os.listdir(service.state)


def test_taking_anothers_job_id_changes_nothing_of_theirs(box, ann, bob, service):
    anns = leak(ann, "same", 70)
    wait_for_live(ann, service.url, "same", 70)
    (rank,) = api(ann, service.url, "jobs/same")["ranks"]
    with bob.acting():
        forged = wire.Rank(bob.socket)
    with forged:
        forged.say(wire.hello("same", pid=rank["pid"]), wire.leak(1000))
        wait_for_live(bob, service.url, "same", 1000)
    leak(bob, "same", 1).finish("abort")
    assert bob.typewatch("stop").returncode != 0

    assert api(ann, service.url, "jobs/same")["state"] == "running"
    document = anns.finish()[1]
    assert (document["state"], document["exit_status"]) == ("finished", 0) and document["complete"]
    assert (document["counts"]["live"], document["rank_count"]) == (70, 1)
    assert api(ann, service.url, "jobs/same")["counts"]["live"] == 70


def test_a_shared_daemon_names_lines_in_a_program_that_it_could_not_open(box, ann, service):
    ann.home.chmod(0o700)
    program = box.build("puppet.c").rename(ann.home / "puppet")
    report = ann.home / "report.json"
    box.execute([ann.program, "run", "--report", report, "--", *MPICH.launch(1, program)],
                input="leak 2\n", **ann.options())
    frame = json.loads(report.read_text())["sites"][0]["stack"][0]
    assert (frame["function"], frame["line"]) == ("leak_one", marked_line("puppet.c", "LEAK"))


def test_a_shared_daemon_opens_no_file_and_runs_no_command_for_a_user(box, bob, service):
    secret = box.build("puppet.c", "-Wl,--build-id=none").rename(service.home / "secret")
    os.chown(secret, service.uid, service.uid)
    secret.chmod(0o600)
    symbols = box.execute(["nm", secret]).stdout.splitlines()
    (offset,) = [int(line.split()[0], 16) + 16 for line in symbols if line.endswith(" leak_one")]
    info = json.dumps({"rules": ["live > 1"], "exec": f"touch {service.home}/ran"})

    def function_named(job, fds):
        with bob.acting():
            rank = wire.Rank(bob.socket)
        with rank:
            rank.say(wire.hello(job, info))
            rank.say(wire.module(0, secret, secret.stat().st_ino), fds=fds)
            rank.say(wire.site(0, native=[(0, offset)]) + wire.total(0, 5) + wire.process())
            wait_for_live(bob, service.url, job, 5)
            return api(bob, service.url, f"jobs/{job}")["sites"][0]["stack"][0]["function"]

    assert function_named("by-path", []) is None
    # Anyone may hold a descriptor that only names a file.
    name_only = os.open(secret, os.O_PATH)
    assert function_named("by-name-only", [name_only]) is None
    os.close(name_only)
    with open(secret, "rb") as readable:
        assert function_named("by-descriptor", [readable.fileno()]) == "leak_one"

    bobs = leak(bob, "alarm", 5, "--alert", "live > 1", "--exec", f"id -u >> {bob.home}/ran")
    wait_for((bob.home / "ran").exists, "bob's command")
    bobs.finish()
    assert set((bob.home / "ran").read_text().split()) == {str(bob.uid)}
    assert not (service.home / "ran").exists()


def test_one_user_at_their_limit_of_ranks_leaves_room_for_the_others(box, ann, bob):
    service = User(box, 61003)
    with runtime_directory(service) as directory, contextlib.ExitStack() as stack:
        service.socket = ann.socket = directory / "socket"
        url = service.serve("--shared", preexec_fn=wire.limit_descriptors(256))
        journal = stack.enter_context(open(wire.journal(b"")))
        with bob.acting():
            for _ in range(300):
                rank = stack.enter_context(wire.Rank(service.socket))
                rank.say(wire.hello("greedy"), fds=[journal.fileno()])
        assert rank.is_dropped()
        document = leak(ann, "modest", 5).finish()[1]
        assert (document["counts"]["live"], document["complete"]) == (5, True)
        assert document["sites"][0]["stack"][0]["function"] == "leak_one"
        assert not api(bob, url, "jobs/greedy")["complete"]


def test_nothing_is_told_to_a_socket_that_another_user_planted(box, ann, bob):
    ann.socket = bob.socket
    with bob.acting():
        traps = {str(bob.socket): socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET),
                 f"{bob.socket}.api": socket.socket(socket.AF_UNIX)}
        for path, trap in traps.items():
            trap.bind(path)
            os.chmod(path, 0o666)
            trap.listen(128)
    program = box.build("puppet.c")
    preloaded = box.execute(MPICH.launch(1, program), input="leak 3\n",
                            **ann.options({"LD_PRELOAD": ann.shim}))
    watched = box.execute([ann.program, "run", "--", *MPICH.launch(1, program)], input="leak 3\n",
                          **ann.options())
    assert [(done.returncode, done.stdout) for done in (preloaded, watched)] == [(0, "ok\n")] * 2
    assert "not trusting" in watched.stderr and "not trusting" in ann.typewatch("url").stderr
    for trap in traps.values():
        trap.setblocking(False)
        heard = []
        with trap, pytest.raises(BlockingIOError):
            while True:
                with trap.accept()[0] as caller:
                    heard.append(caller.recv(100))
        assert heard and not any(heard)
