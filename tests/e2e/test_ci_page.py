"""Runs docs/ci.md from top to bottom, as it is printed there.

A block of source is added to the file that its first line names. In a console block, each `$` line
must succeed, and print the lines that follow it in that order; "..." stands for any text."""
import re
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

from harness import MPICH, OPENMPI, ROOT

PAGE = (ROOT / "docs/ci.md").read_text()


def provide(box, **tools):
    (box.dir / "tools").mkdir()
    for name, command in tools.items():
        (box.dir / "tools" / name).write_text(f'#!/bin/sh\nexec {" ".join(command)} "$@"\n')
        (box.dir / "tools" / name).chmod(0o755)
    box.env["PATH"] = f"{box.dir}/tools:{box.env['PATH']}"


def as_pattern(lines):
    return r".*".join("^ *" + r"[^\n]*".join(map(re.escape, line.strip().split("..."))) + "$"
                      for line in lines.splitlines())


def follow(box, *headings):
    sections = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.M))
    text = "".join(sections[heading] for heading in headings)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language != "console":
            with open(box.dir / re.match(r"\S+ ([\w.]+)", block)[1], "a") as file:
                file.write(block)
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            done = box.execute(["sh", "-c", f"exec 2>&1; {command}"])
            print("$", command, "\n" + done.stdout)
            assert done.returncode == 0, command
            assert re.search(as_pattern(expected), done.stdout, re.S | re.M), command


def failures_in(report):
    return {case.get("name"): "".join(failure.text for failure in case.findall("failure"))
            for case in ElementTree.parse(report).iter("testcase")}


def test_a_cmake_project(box):
    provide(box, mpicc=MPICH.cc, mpiexec=MPICH.launcher)
    follow(box, "A CMake project", "Gating each test")
    failures = failures_in(box.dir / "leaks.xml")
    assert sorted(failures) == ["halo", "setup"] and failures["setup"] == ""
    assert "solver.c:12" in failures["halo"] and "mesh_open" not in failures["halo"]


def test_a_pytest_suite(box):
    provide(box, mpiexec=OPENMPI.launcher)
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "--without-pip",
                    box.dir / "venv"], check=True)
    # pip builds in the source tree, so it gets a copy. It has no network, and needs none.
    shutil.copytree(ROOT / "python", box.dir / ".source/python")
    box.env.update(PATH=f"{box.dir}/venv/bin:{box.env['PATH']}", SOURCE=box.dir / ".source",
                   PIP_NO_INDEX=1, PIP_NO_BUILD_ISOLATION=0, PIP_NO_CACHE_DIR=1,
                   OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader",
                   OMPI_MCA_ess_singleton_isolated=1)
    follow(box, "A pytest suite")
    failures = failures_in(box.dir / "leaks.xml")
    assert failures["test_setup"] == "" and "test_solver.py:11" in failures["test_halo"]
