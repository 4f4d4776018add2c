"""deploy/slurm/task-prolog alone. test_operator.py runs it under Slurm."""
import os
import shutil
import subprocess

import pytest

from harness import ROOT, SHIM
from request_checks import REQUESTS

SCRIPT = (ROOT / "deploy/slurm/task-prolog").read_text()


@pytest.fixture
def prolog(tmp_path):
    """Runs an installed copy, with an operator's edits; returns the variables that it sets."""
    script = tmp_path / "share/typewatch/slurm/task-prolog"
    script.parent.mkdir(parents=True)
    (tmp_path / "lib").mkdir()
    for library in (SHIM, REQUESTS):
        shutil.copy(library, tmp_path / "lib")

    def run(environment, edit=("", ""), shell="sh"):
        script.write_text(SCRIPT.replace(*edit))
        done = subprocess.run([shutil.which(shell), script], env=environment, text=True,
                              capture_output=True)
        assert (done.returncode, done.stderr) == (0, "")
        assert all(line.startswith("export ") for line in done.stdout.splitlines())
        return dict(line.split(" ", 1)[1].split("=", 1) for line in done.stdout.splitlines())
    return run


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_it_adds_to_what_the_user_has(prolog, tmp_path, shell):
    assert prolog({"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "a=\\n"}, shell=shell) == {
        "LD_PRELOAD": f"libm.so.6:{tmp_path}/lib/libtypewatch.so",
        "ASAN_OPTIONS": "a=\\n:verify_asan_link_order=0",
        "TYPEWATCH_SOCKET": "/run/typewatch/socket", "TYPEWATCH_PROLOG": "1"}
    assert "TYPEWATCH_SOCKET" not in prolog({"TYPEWATCH_SOCKET": "/tmp/mine"}, shell=shell)


def test_users_opt_out_or_in(prolog):
    opt_in = ("watch=all", "watch=opt-in")
    assert prolog({"TYPEWATCH_DISABLE": "1"}) == {}
    assert prolog({}, opt_in) == {}
    assert "LD_PRELOAD" in prolog({"TYPEWATCH_ENABLE": "1"}, opt_in)


@pytest.mark.parametrize("size", [0, 5000])
def test_a_damaged_library_is_not_preloaded(prolog, tmp_path, size):
    os.truncate(tmp_path / "lib/libtypewatch.so", size)
    assert prolog({}) == {}


@pytest.mark.parametrize("watch", ["all", "datatype, Requests"])
def test_a_job_that_asks_for_requests_gets_their_library_once(prolog, tmp_path, watch):
    shim, requests = (f"{tmp_path}/lib/{library.name}" for library in (SHIM, REQUESTS))
    asks = {"TYPEWATCH_WATCH": watch}
    assert prolog(asks)["LD_PRELOAD"] == f"{shim}:{requests}"
    assert prolog({**asks, "LD_PRELOAD": f"libm.so.6:{shim}"}) == {
        "LD_PRELOAD": f"libm.so.6:{shim}:{requests}"}
    assert prolog({**asks, "LD_PRELOAD": requests})["LD_PRELOAD"] == f"{requests}:{shim}"
    assert prolog({**asks, "LD_PRELOAD": f"{shim}:{requests}"}) == {}
    assert prolog({"LD_PRELOAD": shim}) == {}
    os.truncate(requests, 5000)
    assert prolog(asks)["LD_PRELOAD"] == shim


def test_it_keeps_quiet_where_it_could_do_harm(prolog):
    assert prolog({}, ("library=\n", "library=/no/such/file.so\n")) == {}
    assert prolog({"LD_PRELOAD": "libm.so.6:" * 300}) == {}
