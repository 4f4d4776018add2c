"""Compares the Python stacks of a job with what its interpreter saw."""
import collections
import json

from harness import PROGRAMS

MOST_FRAMES = 128


def script_frames(site):
    return tuple((frame["function"], frame["file"], frame["line"]) for frame in site["stack"]
                 if frame["object"] is None)


def check_python_stacks(box, interpreter):
    done, job = box.watch([interpreter, PROGRAMS / "python_stacks.py", "libmpich.so.12"])
    assert done.returncode == 0, done.stderr
    expected = {tuple(map(tuple, json.loads(stack))): count
                for stack, count in json.loads(done.stdout).items()}
    found = collections.Counter()
    for site in job["sites"]:
        frames = script_frames(site)
        if site["truncated"]:
            assert len(site["stack"]) >= MOST_FRAMES  # inlined calls add to them
            (frames,) = [stack for stack in expected if stack[:len(frames)] == frames]
        found[frames] += site["counts"]["created"]
    (renamed,) = found.keys() - expected.keys()
    assert (renamed[0], found.pop(renamed)) == (("<module>", "first.py", 1), 3)
    assert found == expected
