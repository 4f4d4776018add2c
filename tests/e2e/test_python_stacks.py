"""A Python stack is read once and then recognised, and is never taken for another."""
from harness import MPICH
from python_stacks import check_python_stacks, script_frames

SCRIPT = """import ctypes{}
for _ in range(200):
    ctypes.PyDLL(None).MPI_Type_dup(0x4c000405, ctypes.byref(ctypes.c_int()))
"""


def test_stacks_are_the_interpreters_own(box):
    check_python_stacks(box, "/usr/bin/python3")


def test_an_interpreter_that_starts_again(box):
    scripts = [SCRIPT.format("\n" * blank_lines) for blank_lines in (0, 1, 2, 0)]
    done, job = box.watch(MPICH.launch(1, box.build("python_twice.c"), "libpython3.11.so.1.0",
                                       *scripts))
    assert done.returncode == 0, done.stderr
    assert {script_frames(site): site["counts"]["created"] for site in job["sites"]} == {
        (("<module>", "<string>", line),): count for line, count in [(3, 400), (4, 200), (5, 200)]}
