"""Real libraries give the counts that an independent counting preload found for rank 0."""
import pytest

from cases import WATCH_ALL, lead, leaking, place
from conda import MPICH_4, MPICH_5, python, tool
from kinds import assert_is_exact_and_blameless
from request_checks import calm_requests
from scalapack import watch_scalapack

DMDA = """\
from petsc4py import PETSc
for i in range(200):
    grid = PETSc.DMDA().create([32, 32], dof=2 + i % 5, stencil_width=1)
    whole, local = grid.createGlobalVec(), grid.createLocalVec()
    grid.globalToLocal(whole, local)
"""
FFT = """\
from mpi4py import MPI
from mpi4py_fft import PFFT
for i in range(200):
    transform = PFFT(MPI.COMM_WORLD, (16, 16, 16))
"""


def tally(job, number=0):
    """A rank's created, live and peak."""
    (rank,) = [rank for rank in job["ranks"] if rank["rank"] == number]
    return rank["counts"]["created"], rank["counts"]["live"], rank["peak"]


def watch(box, mpi, *command):
    done, job = box.watch(mpi.launch(2, *command), WATCH_ALL)
    assert done.returncode == 0, done.stderr
    assert_is_exact_and_blameless(job)
    assert not job["alerts"] and calm_requests(job)["counts"]["live"] == 0
    return done, job


def watch_script(box, mpi, name, text):
    (box.dir / name).write_text(text)
    return watch(box, mpi, python(mpi), name)


@pytest.mark.parametrize("program, created", [
    ("xdllt", [91_769, 91_225]), ("xdlu", [42_980, 42_935]), ("xdqr", [5_060]), ("xdinv", [4_074])])
def test_scalapack(box, program, created):
    job = watch_scalapack(box, program, WATCH_ALL)
    assert calm_requests(job)["counts"]["created"] > 0
    assert job["verdict"] == "clean"
    for rank, count in enumerate(created):
        assert tally(job, rank) == (count, 0, 1)


def test_h5perf(box):
    flags = "-A phdf5 -g -e 256 -B 16 -x 64 -X 64 -i 3 -C -d 4 -p 2 -P 2".split()
    _, job = watch(box, MPICH_4, tool("mpich4", "h5perf"), *flags)
    assert tally(job) == (27_648, 0, 3)
    assert job["counts"]["committed"] == 2 * 9_216
    assert all(lead(site)["object"].endswith("/h5perf") for site in job["sites"])


@pytest.mark.parametrize("ending, counts", [
    ("    whole.destroy(); local.destroy(); grid.destroy()\n", (610, 0, 10)), ("", (611, 0, 408))],
    ids=["destroyed", "kept until exit"])
def test_petsc(box, ending, counts):
    _, job = watch_script(box, MPICH_4, "dmda.py", DMDA + ending)
    assert tally(job) == counts
    busiest = max(job["sites"], key=lambda site: site["counts"]["created"])
    assert "libpetsc" in busiest["stack"][0]["object"]
    stack = busiest["stack"]
    assert lead(busiest) is stack[-1]
    assert (stack[-2]["function"], place(stack[-1])) in [
        ("petsc4py.PETSc.DMDA.create", ("dmda.py", 3)),
        ("petsc4py.PETSc.DM.globalToLocal", ("dmda.py", 5))]


def test_the_mpi4py_fft_leak_is_traced_to_its_line(box):
    done, job = watch_script(box, MPICH_5, "fft.py", FFT)
    assert tally(job) == (1_200, 1_200, 1_200)
    assert {place(lead(site)) for site in leaking(job)} == {("fft.py", 4)}
    assert {place(site["stack"][0])[0] for site in leaking(job)} == {"pencil.py"}
    assert "<module> (fft.py:4)" in done.stderr


def test_mpi4py_fft_is_clean_once_it_is_destroyed(box):
    _, job = watch_script(box, MPICH_5, "fft.py", FFT + "    transform.destroy()\n")
    assert tally(job) == (1_200, 0, 6)
    assert job["verdict"] == "clean"
