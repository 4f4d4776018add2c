"""What -DTYPEWATCH_SHIM_ONLY=ON installs, for this processor and for aarch64."""
import re
import subprocess

import pytest

from arm import clang_shim, guarded_shim, install_shim, plain_shim
from cases import WATCH_ALL, named
from harness import MPICH, SHIM
from request_checks import REQUESTS


def native_shim():
    return install_shim("native", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")


def readelf(flag, library):
    return subprocess.check_output(["readelf", "--wide", flag, library], text=True)


def exported(library):
    return set(re.findall(r" FUNC +GLOBAL +DEFAULT +\d+ (\S+)", readelf("--dyn-syms", library)))


@pytest.mark.parametrize("shim", [native_shim, plain_shim, guarded_shim, clang_shim])
@pytest.mark.parametrize("usual, name", [(SHIM, "MPI_Type_free"),
                                         (REQUESTS, "MPI_Wait@TYPEWATCH_OPTIONAL")])
def test_it_exports_the_same_names_and_needs_only_the_c_runtime(shim, usual, name):
    library = shim().with_name(usual.name)
    assert exported(library) == exported(usual) > {name}
    needed = re.findall(r"NEEDED.*\[(.*?)[-.]", readelf("--dynamic", library))
    assert set(needed) <= {"libc", "ld"} and ("libc" in needed or usual == REQUESTS)


def test_it_installs_the_libraries_and_the_stopwatch():
    prefix = next(folder for folder in native_shim().parents if folder.name == "prefix")
    assert {path.name for path in prefix.rglob("*") if path.is_file()} == {
        "libtypewatch.so", "libtypewatch-requests.so", "typewatch.h", "typewatch.f90"}


@pytest.mark.parametrize("name", [SHIM.name, REQUESTS.name])
def test_the_table_that_the_shim_changes_shares_no_page_with_code_that_bti_guards(name):
    library = guarded_shim().with_name(name)
    assert "feature: BTI" in readelf("--notes", library)
    (segment,) = re.findall(r".* \.gnu\.version .*", readelf("--segments", library))
    assert ".text" not in segment


def test_it_works_with_a_daemon_that_was_built_elsewhere(box):
    case = named("per-step-exchange-leak")
    _, job = box.watch(MPICH.launch(case.ranks, "env", f"LD_PRELOAD={native_shim()}",
                                    box.build(case.source)))
    assert (job["counts"]["live"], job["complete"]) == (case.live, True)


def test_its_library_for_requests_works_too(box):
    case = named("small-send-never-waited")
    preload = f"LD_PRELOAD={native_shim()}:{native_shim().with_name(REQUESTS.name)}"
    case.assert_counted(
        box.watch(MPICH.launch(case.ranks, "env", preload, box.build(case.source)), WATCH_ALL)[1])
