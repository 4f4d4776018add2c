"""Requests are counted exactly, and on their own line or on none."""
from collections import Counter

import pytest

from cases import WATCH_ALL, lead
from harness import MPICH, OPENMPI, PROGRAMS, SHIM, marked_line
from request_checks import REQUESTS

EACH_MPI = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
UNKNOWN = None
STEPS = 300


def line(mark):
    return marked_line("request_scenes.c", f"/* {mark} */")


def watch(box, command):
    """Returns how it ended, the block of requests, and the live ones by line."""
    done, job = box.watch(command, WATCH_ALL)
    block = job["handles"]["request"]
    made, left = map(int, done.stdout.splitlines()[0].split())
    assert (block["counts"]["created"], block["counts"]["live"]) == (made, left), done.stderr
    assert job["complete"] and block["complete"] and not block["findings"]
    live = Counter()
    for site in block["sites"]:
        live[lead(site)["line"] if site["stack"] else UNKNOWN] += site["counts"]["live"]
    return done, block, +live


def play(box, mpi, scene):
    level = "-O0" if mpi is MPICH else "-O2"
    return watch(box, mpi.launch(1, box.build("request_scenes.c", level, mpi=mpi), scene))


@EACH_MPI
@pytest.mark.parametrize("scene, expected", [
    ("in_place", {line("DROPPED SEND"): STEPS}),
    ("only_copies", {}),
    ("copy_and_drop", {UNKNOWN: STEPS}),
    ("copy_once", {line("DROPPED SEND"): STEPS - 1, UNKNOWN: 1})])
def test_a_shared_value_is_never_blamed_on_a_guess(box, mpi, scene, expected):
    _, block, live = play(box, mpi, scene)
    assert (live, block["bytes"]) == (expected, 0)


@pytest.mark.parametrize("seed", range(3))
def test_a_line_is_charged_no_more_than_it_holds(box, seed):
    done, _, live = watch(box, MPICH.launch(1, box.build("request_scenes.c"), "by_chance", seed))
    for site, held in enumerate(map(int, done.stdout.splitlines()[1].split())):
        assert live[line(f"SITE {site}")] <= held
    assert 0 < live[UNKNOWN] < live.total()


@EACH_MPI
@pytest.mark.parametrize("scene, mark", [
    ("cancel", "CANCELLED"), ("truncated", "TRUNCATED"), ("restart", None),
    ("callback", "IN CALLBACK")])
def test_a_request_is_freed_when_it_is_nulled(box, mpi, scene, mark):
    _, block, live = play(box, mpi, scene)
    assert live.keys() <= {mark and line(mark)}
    assert block["bytes"] == (256 if mpi is MPICH else 768) * block["counts"]["live"]


def test_threads_go_on_while_one_waits(box):
    """Under MPICH's own lock, the one that waits can starve the others."""
    assert play(box, OPENMPI, "threads")[2] == {line("DROPPED SEND"): 120}


def assert_receives(live):
    assert live == {line("DROPPED RECEIVE"): 24, line("DROPPED SEND"): STEPS}


def test_counts_outlive_a_rank_that_is_killed(box):
    assert_receives(play(box, MPICH, "killed")[2])


def test_a_call_that_comes_too_late_is_named_although_mpi_aborts(box):
    _, job = box.watch(MPICH.launch(1, box.build("request_scenes.c"), "too_late"),
                       ["--watch", "request"])
    (finding,) = job["handles"]["request"]["findings"]
    assert (finding["kind"], lead(finding)["line"]) == ("call_after_finalize", line("TOO LATE"))


@pytest.mark.parametrize("way", ["-DBY_PMPI", "-DBY_DLSYM"])
@pytest.mark.parametrize("order", ["{tool} {shim} {requests}", "{shim} {tool} {requests}",
                                   "{requests} {tool} {shim}", "{shim} {requests} {tool}"])
def test_a_second_tool_sees_every_call_and_none_counts_twice(box, way, order):
    tool = box.build("request_tool.c", "-O2", way, "-shared", "-fPIC", name="tool.so")
    program = box.build("request_scenes.c")
    bare = box.execute(MPICH.launch(1, "env", f"LD_PRELOAD={tool}", program))
    preload = order.format(tool=tool, shim=SHIM, requests=REQUESTS)
    done, _, live = watch(box, MPICH.launch(1, "env", f"LD_PRELOAD={preload}", program))
    assert done.stdout == bare.stdout and "the tool saw" in bare.stdout
    assert_receives(live)


@EACH_MPI
@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-Wl,-z,now"])
def test_an_mpi_that_is_opened_late_and_privately(box, mpi, binding):
    plugin = box.build("request_scenes.c", "-shared", "-fPIC", binding, mpi=mpi, name="plugin.so")
    loader = box.dir / "loader"
    box.execute(["cc", PROGRAMS / "late_loader.c", "-o", loader])
    assert_receives(watch(box, mpi.launch(1, loader, plugin))[2])


def test_a_plugin_that_waits_past_the_shim_makes_the_count_incomplete(box):
    plugin = box.build("request_tool.c", "-shared", "-fPIC", name="plugin.so")
    command = MPICH.launch(1, box.build("request_scenes.c"), "deep_plugin", plugin)
    done, job = box.watch(command, WATCH_ALL)
    assert done.returncode == 0 and job["complete"]
    assert "bypasses typewatch" in job["handles"]["request"]["incomplete_reasons"][0]
