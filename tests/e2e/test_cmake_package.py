"""find_package(typewatch) and typewatch_add_test, from the build tree."""
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, MPICH, PROGRAMS, Sandbox, is_alive, marked_line

LEAK = f"leak (habits.c:{marked_line('habits.c', '/* LEAK */')})"
HEAD = """cmake_minimum_required(VERSION 3.19)
project(user NONE)
enable_testing()
find_package(typewatch 0.1 REQUIRED)
"""
TESTS = r"""
set(run %s)
typewatch_add_test(NAME kept COMMAND ${run} keep)
typewatch_add_test(NAME "leaks/a lot" COMMAND ${run} keep leak)
typewatch_add_test(NAME infos COMMAND ${run} leak_infos)
typewatch_add_test(NAME ignored COMMAND ${run} leak leak_infos IGNORE leak "*_infos")
typewatch_add_test(NAME unwatched COMMAND ${run} leak WATCH info group)
typewatch_add_test(NAME strict COMMAND ${run} keep FAIL_IF "any leak" "live > 0")
typewatch_add_test(NAME no_mpi COMMAND true)
typewatch_add_test(NAME by_output COMMAND ${run} leak)
set_tests_properties(by_output PROPERTIES PASS_REGULAR_EXPRESSION ".*")

add_executable(shell IMPORTED)
set_target_properties(shell PROPERTIES IMPORTED_LOCATION /bin/sh)
typewatch_add_test(NAME words WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} COMMAND shell -c
  [[printf '<%%s>' "$@" > words; s=$TYPEWATCH_SOCKET; echo $s $(cat $s.lock) > own; exit 7]]
  sh "" "a;b c" $<UPPER_CASE:d>)
"""


def configure(box, text, *flags):
    (box.dir / "CMakeLists.txt").write_text(HEAD + text)
    return box.execute(["cmake", "-S", ".", "-B", "build", *flags])


def outcomes(done):
    found = re.findall(r"Test +#\d+: (.+?) \.+ *\**(Passed|Failed)", done.stdout)
    assert found, done.stdout + done.stderr
    return {name: outcome == "Passed" for name, outcome in found}


@pytest.fixture(scope="module")
def project():
    box = Sandbox()
    done = configure(box, TESTS % " ".join(MPICH.launch(1, box.build(PROGRAMS / "habits.c"))))
    assert done.returncode == 0, done.stderr
    yield box
    box.close()


def ctest(*flags):
    return ["ctest", "--test-dir", "build", "--output-on-failure", *flags]


def test_each_test_is_gated_by_itself_and_leaves_only_its_report(project):
    done = project.execute(ctest("-j", "3"))
    assert outcomes(done) == {"kept": True, "leaks/a lot": False, "infos": False, "ignored": True,
                              "unwatched": True, "strict": False, "no_mpi": False,
                              "by_output": False, "words": False}, done.stdout
    assert re.search(rf"{re.escape(LEAK)}.*; it left 60 on one rank", done.stdout)
    assert "FAILED 'live > 0'" in done.stdout
    assert "no MPI process was seen" in done.stdout
    assert (project.dir / "words").read_text() == "<><a;b c><D>"

    (report,) = re.findall(r"typewatch report '(.*leaks_a_lot.*)'", done.stdout)
    assert LEAK in project.typewatch("report", report).stdout
    left = list((project.dir / "build/typewatch-reports").iterdir())
    assert len(left) == 9 and all(path.suffix == ".json" for path in left)
    assert json.loads(Path(report).read_text())["launches"][0]["name"] == "leaks/a lot"
    socket, daemon = (project.dir / "own").read_text().split()
    assert not Path(socket).parent.exists() and not is_alive(daemon)
    assert not project.state.exists() and not project.daemon_pid()


def test_the_gates_hold_inside_an_outer_run(project):
    done, _ = project.watch(ctest("-j", "2", "-R", "kept|leaks"), flags=["--ignore", "leak"])
    assert outcomes(done) == {"kept": True, "leaks/a lot": False}


def test_with_the_gates_off_an_outer_run_sees_each_test(project):
    done, job = project.watch(ctest("-j", "2", "-R", "kept|leaks"), env={"TYPEWATCH_GATE": "off"})
    assert outcomes(done) == {"kept": True, "leaks/a lot": True}
    assert {launch["name"]: launch["live"] for launch in job["launches"]} == {
        "kept": {"datatype": 1}, "leaks/a lot": {"datatype": 61}}


@pytest.mark.parametrize("call, words", [
    ("NAME a", "needs NAME and COMMAND"),
    ("NAME a BASELIN x COMMAND true", "does not know 'BASELIN;x'"),
    ("NAME a COMMAND true BASELINE", "needs a value after BASELINE")])
def test_a_wrong_call_is_refused(box, call, words):
    done = configure(box, f"typewatch_add_test({call})")
    assert done.returncode != 0 and words in done.stderr


def test_a_missing_baseline_says_how_to_record_it(box):
    configure(box, "typewatch_add_test(NAME a COMMAND touch ran BASELINE leaks.txt)")
    done = box.execute(ctest())
    assert outcomes(done) == {"a": False} and not (box.dir / "build/ran").exists()
    assert f"--format baseline > '{box.dir}/leaks.txt'" in done.stdout


def test_a_missing_program_is_named(box):
    package = shutil.copytree(BUILD / "share/cmake", box.dir / "a prefix/share/cmake") / "typewatch"
    program = box.dir / "a prefix/bin/typewatch"
    program.parent.mkdir()
    program.symlink_to(BUILD / "bin/typewatch")
    configure(box, "typewatch_add_test(NAME a COMMAND true)", f"-Dtypewatch_DIR={package}")
    program.unlink()
    done = box.execute(ctest())
    assert outcomes(done) == {"a": False} and f"{program} is missing" in done.stdout
    done = configure(box, "")
    assert done.returncode != 0 and f"{program} is missing" in " ".join(done.stderr.split())
