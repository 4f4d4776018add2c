"""A program on a file system that has stopped answering. Needs root and /dev/fuse."""
import json
import sys
from pathlib import Path

from cases import functions
from harness import MPICH, PATIENCE, TYPEWATCH, is_alive, wait_for

SERVER = Path(__file__).with_name("stalling_mount.py")


def test_a_hung_mount_costs_only_its_own_names(box):
    sound, mount, report = box.build("nested.c"), box.dir / "mount", box.dir / "stuck.json"
    mount.mkdir()
    daemon = box.serve()
    server = box.spawn([sys.executable, SERVER, sound, mount])
    try:
        assert server.stdout.readline() == "ok\n", server.stderr.read()
        rank = ["sh", "-c", 'echo $$; exec "$0" wait', mount / "program"]
        stuck = box.spawn([TYPEWATCH, "run", "--report", report, "--", *MPICH.launch(1, *rank)])
        pid = int(stuck.stdout.readline())
        assert stuck.stdout.readline() == "ready\n"
        print("stall", pid, file=server.stdin, flush=True)
        assert server.stdout.readline() == "ok\n"
        print(file=stuck.stdin, flush=True)
        box.wait_for_job(lambda job: job["counts"]["live"] == 1)

        (site,) = box.watch(MPICH.launch(1, sound))[1]["sites"]
        assert functions(site["stack"]) == ["make_column", "pack_halo", "exchange", "main"]
        assert stuck.wait(PATIENCE) == 0
        (site,) = json.loads(report.read_text())["sites"]
        assert site["counts"]["live"] == 1
        assert site["stack"][0]["object"] == str(mount / "program")
        assert site["stack"][0]["line"] is None

        # One of its threads is stuck in close() for good, and must not keep out the next daemon.
        address = box.url().split("/")[2]
        assert box.typewatch("stop").returncode == 0
        wait_for(lambda: not is_alive(daemon.pid), "the daemon to leave")
        box.serve("--listen", address)
    finally:
        server.communicate()
    assert daemon.wait(PATIENCE) == 0
