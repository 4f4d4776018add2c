"""Runs the worked examples of the manual's pages, as they are printed there.

A block of source whose first line names a file is saved. In a console block, each `$` line is run
and must print the lines that follow it, apart from times and job ids."""
import re

import pytest

from harness import BUILD, MPICH, ROOT

TOOLS = {"mpicc": MPICH.cc, "mpif90": MPICH.fc, "mpiexec": MPICH.launcher}
VARYING = re.compile(r"\b[\d.]+ ?[mun]?s\b|\b\d+\.\d+|\b[0-9a-f]{12}\b")


def steady(text):
    """Where there are times, the order of the lines depends on them too."""
    lines = [VARYING.sub("#", line).split() for line in text.splitlines()]
    return sorted(lines) if VARYING.search(text) else lines


@pytest.mark.parametrize("page", ["trace", "analysis"])
def test_the_worked_example(box, page):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    tools = box.dir / "tools"
    tools.mkdir()
    for name, command in TOOLS.items():
        (tools / name).write_text(f'#!/bin/sh\nexec {" ".join(command)} "$@"\n')
        (tools / name).chmod(0o755)
    env = {"PATH": f"{tools}:{box.env['PATH']}", "INCLUDE": BUILD / "include"}
    for source, name in re.findall(r"```(?:c|fortran)\n((?:/\*|!) (\S+).*?)```", text, re.S):
        (box.dir / name).write_text(source)
    session = "".join(re.findall(r"```console\n(.*?)```", text, re.S))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
    assert any(expected for _, expected in steps)
    for command, expected in steps:
        done = box.execute(["sh", "-c", command], env=env)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        assert steady(done.stdout) == steady(expected), f"{command}\n{done.stdout}"
