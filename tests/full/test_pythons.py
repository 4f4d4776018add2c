"""Every CPython gives its own stacks, and has them recognised without a second reading."""
import pytest

from cases import CASES, check_case
from conda import FREE_THREADED, python, tool
from python_stacks import check_python_stacks

ENVIRONMENTS = {**{version: f"python{version}"
                   for version in "3.6 3.7 3.8 3.9 3.10 3.13t 3.14 3.15".split()},
                "3.11": "mpich4", "3.12": "openmpi5", "3.13": "mpich5", "3.14t": "free-threaded"}
VERSION = "import sys; print('%d.%d' % sys.version_info[:2] + sys.abiflags.strip('m'))"


@pytest.mark.parametrize("version", ENVIRONMENTS)
def test_stacks(box, version):
    interpreter = tool(ENVIRONMENTS[version], "python")
    assert box.execute([interpreter, "-c", VERSION]).stdout.strip() == version
    check_python_stacks(box, interpreter)


@pytest.mark.parametrize("case", [case for case in CASES if case.source.suffix == ".py"], ids=str)
def test_mpi4py_without_the_interpreters_lock(box, case):
    box.env["PYTHON_GIL"] = "0"
    check_case(box, case, FREE_THREADED, [], python(FREE_THREADED))
