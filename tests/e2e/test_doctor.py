"""Each cause of an empty report is named, with its remedy."""
import os
import re
import shutil
import subprocess

import pytest

from harness import MPICH, OPENMPI, SHIM, TYPEWATCH


def examine(box, *program, typewatch=TYPEWATCH, **options):
    """Return {(grade, topic): text with its remedy}."""
    done = box.execute([typewatch, "doctor", *program], **options)
    lines = re.findall(r"^(ok|note|PROBLEM) +(.+?)  +(.*(?:\n +-> .*)?)", done.stdout, re.M)
    assert done.returncode == any(grade == "PROBLEM" for grade, _, _ in lines), done.stderr
    return {(grade, topic): text for grade, topic, text in lines}


def only_problem(answers, topic):
    assert [key for key in answers if key[0] == "PROBLEM"] == [("PROBLEM", topic)]
    return answers["PROBLEM", topic]


def compile_c(box, name, text, *flags):
    subprocess.run(["gcc", "-x", "c", "-", "-x", "none", *flags, "-o", box.dir / name], input=text,
                   text=True, check=True)
    return box.dir / name


def test_says_whether_a_daemon_runs_and_starts_none(box):
    answers = examine(box)
    assert answers["ok", "shim"] == str(SHIM.resolve())
    assert answers["ok", "socket"] == str(box.socket)
    assert "typewatch serve" in answers["note", "daemon"]
    assert not box.socket.exists() and not box.state.exists()
    daemon = box.serve()
    assert f"pid {daemon.pid} at {box.url()}" in examine(box)["ok", "daemon"]
    box.socket.unlink()
    assert "removed under its daemon" in only_problem(examine(box), "socket")


@pytest.mark.parametrize("env, topic, words", [
    ({"TYPEWATCH_DISABLE": "1"}, "shim", "unset TYPEWATCH_DISABLE"),
    ({"LD_PRELOAD": "/gone/libtypewatch.so"}, "shim", "take it out of LD_PRELOAD"),
    ({"TYPEWATCH_SOCKET": "plain"}, "socket", "is not a socket"),
    ({"TYPEWATCH_SOCKET": "plain/socket"}, "socket", "Not a directory"),
    ({"TYPEWATCH_SOCKET": "/" + "s" * 200}, "settings", "too long"),
    ({"TYPEWATCH_STATE_DIR": "plain/state"}, "state", "set TYPEWATCH_STATE_DIR"),
    ({"TYPEWATCH_CONFIG": "plain"}, "settings", "plain")])
def test_a_faulty_set_up(box, env, topic, words):
    (box.dir / "plain").write_text("no setting\n")
    assert words in only_problem(examine(box, env=env), topic)


def test_a_missing_shim(box):
    (box.dir / "bin").mkdir()
    alone = shutil.copy(TYPEWATCH, box.dir / "bin")
    assert "install typewatch again" in only_problem(examine(box, typewatch=alone), "shim")


@pytest.mark.parametrize("mpi, version, other", [
    (MPICH, "MPICH Version: 4.", OPENMPI), (OPENMPI, "Open MPI v4.", MPICH)], ids=["mpich", "ompi"])
def test_names_the_mpi_and_a_launcher_that_does_not_match(box, mpi, version, other):
    program = box.build("nested.c", mpi=mpi)
    for launcher in (mpi, other):
        folder = box.dir / launcher.name
        folder.mkdir()
        (folder / "mpiexec").symlink_to(shutil.which(launcher.launcher[0]))
        answers = examine(box, program.name, env={"PATH": f"{folder}:{os.environ['PATH']}"})
        assert answers["ok", "mpi"].startswith(version)
        assert answers["ok", "debug data"] == "in the program"
        assert (("note", "launcher") in answers) == (launcher is other)


def test_debug_data(box):
    assert "-> compile with -g" in examine(box, box.build("nested.c", "-g0"))["note", "debug data"]
    assert "do not strip" in examine(box, box.build("nested.c", "-s"))["note", "debug data"]
    box.build("nested.c")
    box.execute(["objcopy", "--only-keep-debug", "nested", "nested.debug"])
    box.execute(["objcopy", "--strip-all", "--add-gnu-debuglink=nested.debug", "nested"])
    assert examine(box, "nested")["ok", "debug data"] == "in a separate file"


def test_static_linking(box):
    whole = compile_c(box, "whole", "int main(void) {}", "-static")
    assert "statically linked, so" in only_problem(examine(box, whole), "linking")
    partly = compile_c(box, "partly", "int PMPI_Init(void) { return 0; } int main(void) {}")
    assert "MPI is statically linked" in only_problem(examine(box, partly), "linking")


def test_an_unknown_mpi_then_a_missing_one(box):
    library = compile_c(box, "libmpi.so", """
        #include <string.h>
        int PMPI_Comm_rank(void) { return 0; }
        int PMPI_Get_library_version(char *text) { strcpy(text, "Acme MPI 9"); return 0; }
        """, "-shared", "-fPIC")
    program = compile_c(box, "acme", "int PMPI_Comm_rank(); int main(void) { PMPI_Comm_rank(); }",
                        library)
    assert re.match("Acme MPI 9 .* only forwards", only_problem(examine(box, program), "mpi"))
    library.unlink()
    assert f"{library}, which is not found" in only_problem(examine(box, program), "linking")


def test_the_program_is_not_run(box):
    program = compile_c(box, "writer", """
        #include <stdio.h>
        __attribute__((constructor)) void early(void) { fopen("ran", "w"); }
        int main(void) {}""")
    assert "links no shared MPI" in only_problem(examine(box, program), "mpi")
    assert not (box.dir / "ran").exists()


def test_a_plugin_and_a_sanitized_program(box):
    assert ("ok", "mpi") in examine(box, box.build("nested.c", "-shared", "-fPIC"))
    answers = examine(box, box.build("nested.c", "-fsanitize=address"))
    assert "verify_asan_link_order=0" in answers["note", "linking"]


def test_python(box):
    (box.dir / "model").write_text("#!/usr/bin/python3 -u\nraise SystemExit(1)\n")
    assert examine(box, "model")["ok", "mpi"].startswith("Open MPI v4.")
    (box.dir / "shadow").mkdir()
    (box.dir / "shadow" / "mpi4py.py").write_text("raise ImportError('wrong build')\n")
    answers = examine(box, "/usr/bin/python3", env={"PYTHONPATH": box.dir / "shadow"})
    assert "cannot import mpi4py: ImportError: wrong build" in only_problem(answers, "python")


@pytest.mark.parametrize("name, words", [
    ("gone\033[2J", "gone?[2J: No such file"), ("pipe", "is not a file"), (".", "is not a file"),
    ("job.sh", "name the program that it starts"), ("empty", "is not a program")])
def test_what_is_no_program(box, name, words):
    os.mkfifo(box.dir / "pipe")
    (box.dir / "job.sh").write_text("#!/bin/sh\n")
    (box.dir / "empty").touch()
    assert words in only_problem(examine(box, name), "program")
