"""Builds for aarch64, and runs what it built under qemu, with Debian's arm64 MPICH."""
import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from harness import MPICH, ROOT

WORK = ROOT / "build-arm"
SYSROOT = WORK / "root"
INCLUDE = SYSROOT / "usr/include"
LIBRARIES = SYSROOT / "usr/lib/aarch64-linux-gnu"
GCC = ("aarch64-linux-gnu-gcc",)
CLANG = ("clang", "--target=aarch64-linux-gnu")
NO_POINTERS, SIGNED = "-fomit-frame-pointer", "-mbranch-protection=standard"
# qemu's own signing algorithm is many times quicker than the architecture's.
EMULATOR = ("qemu-aarch64", "-L", str(SYSROOT), "-cpu", "max,pauth-impdef=on")
# Under `run`, this puts the aarch64 libraries in place of this machine's. Otherwise it adds none.
SWAP_SHIM = """case $LD_PRELOAD in *-requests.so) more=:${0%.so}-requests.so ;; *) more= ;; esac
    exec env -u LD_PRELOAD ${LD_PRELOAD:+"QEMU_SET_ENV=LD_PRELOAD=$0$more"} "$@" """


@functools.cache
def unpack_sysroot():
    subprocess.run([ROOT / "tests/arm/sysroot", SYSROOT], check=True)


def linked_with(library):
    """Flags for a library of the sysroot. Those that it needs are found when it is loaded."""
    unpack_sysroot()
    return ("-Wl,--no-as-needed,--allow-shlib-undefined", f"-Wl,{LIBRARIES / library}")


@functools.cache
def install_shim(name, *options):
    """Builds and installs only the shim, as a user would, and returns the library."""
    build, prefix = WORK / name / "build", WORK / name / "prefix"
    for command in (["-S", ROOT, "-B", build, "-DTYPEWATCH_SHIM_ONLY=ON", "-DTYPEWATCH_WERROR=ON",
                     f"-DCMAKE_INSTALL_PREFIX={prefix}", *options],
                    ["--build", build, "--parallel", str(os.cpu_count())], ["--install", build]):
        subprocess.run(["cmake", *command], stdout=subprocess.DEVNULL, check=True)
    (library,) = prefix.glob("lib*/**/libtypewatch.so")
    return library


def plain_shim():
    return install_shim("plain", f"-DCMAKE_C_COMPILER={GCC[0]}")


def guarded_shim():
    """With signed return addresses and BTI. Debian 12's start files and atomic helpers lack
    landing pads, so they are left out."""
    return install_shim(
        "guarded", f"-DCMAKE_C_COMPILER={GCC[0]}", f"-DCMAKE_C_FLAGS={SIGNED} -mno-outline-atomics",
        "-DCMAKE_SHARED_LINKER_FLAGS=-nostartfiles -Wl,-z,force-bti,--defsym=__dso_handle=0")


def clang_shim():
    return install_shim("clang", f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/tests/arm/clang.cmake")


@dataclass(frozen=True)
class EmulatedMpi:
    """Stands in for a harness.Mpi. The launcher is this machine's own."""
    cc: tuple = GCC
    shim: Callable = plain_shim  # builds the library that the ranks preload
    emulator_flags: tuple = ()

    def compiler(self, source):
        return (*self.cc, f"-I{INCLUDE}/aarch64-linux-gnu/mpich", *linked_with("libmpich.so.12"))

    def launch(self, ranks, *command):
        """The program is the first Path. Any words before it run on this machine's processor."""
        at = [isinstance(word, Path) for word in command].index(True)
        return MPICH.launch(ranks, *command[:at], "sh", "-c", SWAP_SHIM, self.shim(), *EMULATOR,
                            *self.emulator_flags, *command[at:])
