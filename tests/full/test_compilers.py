"""The newest compilers find nothing to warn of. They use this machine's headers and libraries."""
import os
import platform
import subprocess

import pytest

from conda import tool
from harness import ROOT

TRIPLET = f"{platform.machine()}-linux-gnu"


# Many of GCC's warnings come from its optimiser. Those of clang do not, so it can save that time.
@pytest.mark.parametrize("compiler, build_type", [("gcc", "RelWithDebInfo"), ("clang", "Debug")])
def test_the_program_and_its_tests_build_without_a_warning(tmp_path, compiler, build_type):
    flags = f"--sysroot=/ -isystem /usr/include/{TRIPLET} -B/usr/lib/{TRIPLET}"
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, "-DTYPEWATCH_WERROR=ON",
                    f"-DCMAKE_BUILD_TYPE={build_type}", f"-DCMAKE_C_FLAGS={flags}",
                    f"-DCMAKE_C_COMPILER={tool('compilers', compiler)}",
                    f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,/usr/lib/{TRIPLET}"], check=True)
    built = subprocess.run(["cmake", "--build", tmp_path, "--parallel", str(os.cpu_count()),
                            "--", "--keep-going"], stderr=subprocess.PIPE, text=True)
    assert built.returncode == 0 and "warning" not in built.stderr, built.stderr
