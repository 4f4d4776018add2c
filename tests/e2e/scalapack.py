"""Runs ScaLAPACK's own test programs on two ranks."""
import re
from pathlib import Path

from harness import MPICH
from kinds import assert_is_exact_and_blameless

TESTS = next(Path("/usr/lib").glob("*/scalapack/mpich-tests"))
LU_INPUT = ["'LU'", "'MPI'", "'LU.out'", "6", "3", "50 100 200", "50 100 200", "2", "4 8", "1", "3",
            "1", "3", "2", "1 2", "2 1", "1.0", "T"]


def on_two_ranks(line):
    """Turns the process grids of a stock input file into 1x2 and 2x1."""
    for label, values in [(r"number of process(or)? (grids|config)", "2"),
                          (r"values of P\b", "1 2"), (r"values of Q\b", "2 1")]:
        if re.search(label, line, re.IGNORECASE):
            return re.sub(r"^[0-9 ]+", f"{values} ", line)
    return line


def repaired(box):
    """The environment in which the test programs use no uninitialised value."""
    library = box.build("zero_estimate.c", "-O2", "-shared", "-fPIC", "-Wl,--as-needed")
    return {"LD_PRELOAD": library}


def watch_scalapack(box, program, flags=()):
    """Return the job document of xdllt, xdlu, xdqr or xdinv, once it has passed its own checks."""
    name = f"{program[2:].upper()}.dat"
    stock = (TESTS / name).read_text().splitlines()
    lines = LU_INPUT if program == "xdlu" else map(on_two_ranks, stock)
    (box.dir / name).write_text("\n".join(lines) + "\n")
    done, job = box.watch(MPICH.launch(2, TESTS / program), flags, env=repaired(box))
    assert done.returncode == 0, done.stderr
    assert re.search(r" [1-9][0-9]* tests completed and passed", done.stdout)
    assert set(re.findall(r"([0-9]+) tests completed and failed", done.stdout)) == {"0"}
    assert_is_exact_and_blameless(job)
    assert not job["alerts"]
    return job
