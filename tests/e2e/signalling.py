"""What the tests of `run --signal` share. Each job takes a quarter of a minute to be due, and
sleeps most of that time, so a file's scenes all play at once."""
import contextlib
import json
import re
from concurrent.futures import ThreadPoolExecutor

from harness import marked_line

LEAK_LINE = marked_line("saver.c", "/* LEAK */")
SENT = r"^typewatch: sent SIGUSR1: about .+ of communicators are left$"


@contextlib.contextmanager
def playing(request, make_stage):
    """Start each selected `scene` of the module on a stage of its own; give {scene: future}."""
    def play(scene):
        with contextlib.closing(make_stage()) as stage:
            scene(stage)
    scenes = [item.callspec.params["scene"] for item in request.session.items
              if item.module is request.module and "scene" in item.fixturenames]
    with ThreadPoolExecutor(len(scenes)) as pool:
        yield {scene: pool.submit(play, scene) for scene in scenes}


def said(out, key):
    """The lines of saver.c's output that have this key. Ranks' lines may run together."""
    return [line for line in map(json.loads, re.findall(r"{.*?}", out)) if key in line]


def signals_by_rank(out):
    return sorted((line["rank"], line["signals"]) for line in said(out, "signals"))


def count_sent(err):
    """How often `run` has said `sent`; it must have said nothing else of the signal."""
    count = len(re.findall(SENT, err, re.M))
    assert err.count("SIGUSR1") == count, err
    return count


def assert_each_rank_got_one(done, job, ranks=2):
    assert done.returncode == 0, done.stderr
    assert signals_by_rank(done.stdout) == [(rank, 1) for rank in range(ranks)]
    assert count_sent(done.stderr) == 1
    (row,) = job["signals"]
    assert (row["signal"], row["resource"], row["rank_count"], row["rank_ranges"]) == (
        "SIGUSR1", "communicators", ranks, f"0-{ranks - 1}")
    assert (job["state"], job["complete"]) == ("finished", True)


def communicators(job):
    return next((row for row in job["limits"] if row["resource"] == "communicators"), {"used": 0})


def assert_is_only_a_warning(job):
    """A job of `saver 20` that has run long enough to be due, but for its time limit."""
    limit = communicators(job)
    assert (limit["level"], limit["after_time_limit"]) == ("warning", True)
    assert limit["seconds_left"] < 600
    assert (job["headline"]["level"], job["signals"]) == ("warning", [])


def has_outlasted_a_burst(job):
    return communicators(job)["used"] > 20 * 24
