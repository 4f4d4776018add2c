"""The tests of tests/shim on aarch64; that of the stack cache with each layout of frames."""
import subprocess

import pytest

from arm import CLANG, EMULATOR, GCC, INCLUDE, NO_POINTERS, SIGNED, linked_with
from harness import PATIENCE, ROOT

TESTS = ROOT / "tests/shim"
FLAGS = ["-g", "-D_GNU_SOURCE", '-DTW_VERSION=""', f"-I{ROOT}", f"-idirafter{INCLUDE}", "-pthread",
         "-Wall", "-Wextra", "-Werror"]
SVE = "-march=armv8.2-a+sve"
LAYOUTS = [
    ["-O0"], ["-O2"], ["-O2", NO_POINTERS], ["-O2", SIGNED], ["-O2", SIGNED, NO_POINTERS],
    ["-O0", "-mbranch-protection=pac-ret+leaf+b-key"],
    ["-O2", "-march=armv8.3-a", "-mbranch-protection=pac-ret+leaf+b-key", NO_POINTERS],
    ["-O2", SVE], ["-O2", SVE, SIGNED, NO_POINTERS],
    ["-O2", NO_POINTERS, "-fstack-protector-all"]]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """The shim as an archive, from which a test takes what it needs."""
    folder = tmp_path_factory.mktemp("parts")
    for source in (ROOT / "shim").rglob("*.c"):
        subprocess.run([*GCC, *FLAGS, "-O2", SIGNED, "-c", source, "-o",
                        folder / f"{source.parent.name}-{source.stem}.o"], check=True)
    subprocess.run(["aarch64-linux-gnu-ar", "rcs", "parts.a", *folder.glob("*.o")], cwd=folder,
                   check=True)
    return folder / "parts.a"


def run_test(name, compiler, parts, folder):
    subprocess.run([*compiler, *FLAGS, TESTS / f"{name}.c", parts, *linked_with("libcmocka.so.0"),
                    "-o", folder / name], check=True)
    done = subprocess.run([*EMULATOR, folder / name], capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize("layout", LAYOUTS, ids=" ".join)
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_the_cache_is_hit_and_agrees_with_the_unwinders(parts, tmp_path, compiler, layout):
    for name, size in [("small", 200), ("twin", 200), ("large", 999)]:
        subprocess.run([*compiler, *layout, f"-DFRAME_BYTES={size}", "-shared", "-fPIC",
                        TESTS / "relay.c", "-o", tmp_path / f"{name}.so"], check=True)
    run_test("test_stack_cache", [*compiler, *layout, f'-DRELAYS="{tmp_path}/"'], parts, tmp_path)


@pytest.mark.parametrize("name", ["calls", "ledger", "limit_list", "sites", "sizes"])
def test_the_other_parts(parts, tmp_path, name):
    run_test(f"test_{name}", [*GCC, "-O2"], parts, tmp_path)
