"""What -DTYPEWATCH_SHIM_ONLY=ON installs, for this processor and for aarch64."""
import re
import subprocess

import pytest

from arm import clang_shim, guarded_shim, install_shim, plain_shim
from cases import named
from harness import MPICH, SHIM


def native_shim():
    return install_shim("native", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")


def readelf(flag, library):
    return subprocess.check_output(["readelf", "--wide", flag, library], text=True)


def exported(library):
    return set(re.findall(r" FUNC +GLOBAL +DEFAULT +\d+ (\S+)", readelf("--dyn-syms", library)))


@pytest.mark.parametrize("shim", [native_shim, plain_shim, guarded_shim, clang_shim])
def test_it_exports_the_same_names_and_needs_only_the_c_runtime(shim):
    assert exported(shim()) == exported(SHIM) > {"MPI_Type_free"}
    needed = re.findall(r"NEEDED.*\[(.*?)[-.]", readelf("--dynamic", shim()))
    assert {"libc"} <= set(needed) <= {"libc", "ld"}


def test_it_installs_the_library_and_the_stopwatch():
    prefix = next(folder for folder in native_shim().parents if folder.name == "prefix")
    assert {path.name for path in prefix.rglob("*") if path.is_file()} == {
        "libtypewatch.so", "typewatch.h", "typewatch.f90"}


def test_the_table_that_the_shim_changes_shares_no_page_with_code_that_bti_guards():
    assert "feature: BTI" in readelf("--notes", guarded_shim())
    (segment,) = re.findall(r".* \.gnu\.version .*", readelf("--segments", guarded_shim()))
    assert ".text" not in segment


def test_it_works_with_a_daemon_that_was_built_elsewhere(box):
    case = named("per-step-exchange-leak")
    _, job = box.watch(MPICH.launch(case.ranks, "env", f"LD_PRELOAD={native_shim()}",
                                    box.build(case.source)))
    assert (job["counts"]["live"], job["complete"]) == (case.live, True)
