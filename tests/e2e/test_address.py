"""A restarted daemon keeps its address where it can, and `run` says so where it cannot."""
import os
import re
import signal
import socket
import subprocess
import time
import urllib.parse
from pathlib import Path

import pytest

from harness import MPICH, SHIM, TYPEWATCH, Puppet, is_alive, wait_for

DEFAULT = "http://127.0.0.1:24897/"


def kill_daemon(box):
    pid = box.daemon_pid()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid), "the daemon to die")


def occupy(url):
    """Listen on the port that this test's own daemon has just left."""
    def attempt():
        try:
            return socket.create_server(("127.0.0.1", urllib.parse.urlsplit(url).port))
        except OSError:
            return None  # the last thread of a killed daemon is still on its way out
    return wait_for(attempt, "the port")


@pytest.mark.parametrize("end", [kill_daemon, lambda box: box.typewatch("stop")],
                         ids=["killed", "stopped"])
def test_the_port_is_the_same_whoever_restarts_the_daemon(box, end):
    box.watch(["true"])
    url = box.url()
    assert box.api("jobs")["jobs"]  # which leaves a closed connection on the port
    end(box)
    assert f" at {url}#job=" in box.watch(["true"])[0].stderr
    end(box)
    box.serve()
    assert box.url() == url
    end(box)
    without_run = {"LD_PRELOAD": SHIM, "TYPEWATCH_SPAWN": TYPEWATCH}
    Puppet(box.spawn(MPICH.launch(1, box.build("puppet.c")), env=without_run), None)
    assert wait_for(box.url, "the rank's daemon") == url


@pytest.mark.parametrize("flags", [[], ["--quiet"]])
def test_run_prints_the_new_address_and_tunnel_if_the_port_is_taken(box, flags):
    run = box.spawn([TYPEWATCH, "run", *flags, "--", "sh", "-c", "echo started; read line"],
                    env={"TYPEWATCH_JOB": "ocean", "PBS_JOBID": "77"})
    assert run.stdout.readline() == "started\n"
    old = box.url()
    run.send_signal(signal.SIGSTOP)
    kill_daemon(box)
    with occupy(old):
        run.send_signal(signal.SIGCONT)
        new = wait_for(box.url, "the next daemon")
    said = run.communicate("\n")[1]
    ports = [str(urllib.parse.urlsplit(url).port) for url in (old, new) if not flags]
    assert new != old and ("restarted at a new address" in said) == (not flags)
    assert re.findall(r"at http://127\.0\.0\.1:(\d+)/#job=ocean\n", said) == ports
    assert re.findall(r"ssh -L (\d+):", said) == ports
    assert re.findall(r"http://localhost:(\d+)/#job=ocean\n", said) == ports


def test_the_note_of_the_port_is_kept_fresh_and_a_bad_one_is_passed_over(box):
    note = Path(f"{box.socket}.port")
    box.serve()
    text = note.read_text()
    note.unlink()
    assert wait_for(note.exists, "a new note") and note.read_text() == text
    os.utime(note, (0, time.time() - 3600))
    wait_for(lambda: note.stat().st_mtime > time.time() - 600, "a renewed note")
    for damaged in ("", "-1 127.0.0.1:0\n", "99999 127.0.0.1:0\n", "\0x" * 5000):
        box.typewatch("stop")
        note.write_text(damaged)
        box.serve()
        assert box.url() == f"http://127.0.0.1:{note.read_text().split()[0]}/"


def test_a_taken_default_port_gives_way_until_a_day_has_passed_or_a_port_is_named(box):
    if subprocess.run(["unshare", "-Urn", "true"]).returncode != 0:
        pytest.skip("not run: a network of the test's own needs user namespaces")
    script = """ip link set lo up; unset TYPEWATCH_LISTEN
        other() { TYPEWATCH_SOCKET=$PWD/other typewatch "$@"; }
        restart() { typewatch stop >&2; env "$@" typewatch run true; typewatch url; }
        other run true; other url
        restart; restart
        other stop >&2; restart
        typewatch stop >&2; cp socket.port kept; restart TYPEWATCH_LISTEN=127.0.0.1:24897
        typewatch stop >&2; mv kept socket.port; touch -d '25 hours ago' socket.port; restart
        typewatch stop >&2"""
    other, moved, again, though_free, named, next_day = box.execute(
        ["unshare", "-Urn", "sh", "-c", script]).stdout.split()
    assert other == named == next_day == DEFAULT != moved == again == though_free
