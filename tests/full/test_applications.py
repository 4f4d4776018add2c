"""Real applications give the counts of other kinds that an independent counting preload found."""
import shutil
from pathlib import Path

from cases import WATCH_ALL, lead, leaking, place
from conda import FENICS, PREFIXES, python
from harness import OPENMPI
from kinds import assert_is_exact_and_blameless
from request_checks import calm_requests

ARRAYS = """\
from mpi4py_fft import DistArray
for n in range(1000):
    DistArray((8, 8, 8), [0, 0, 1])
"""
MESH = """\
from mpi4py import MPI
from dolfinx import fem, mesh
square, history = mesh.create_unit_square(MPI.COMM_WORLD, 4, 4), []
"""
SPACES = MESH + """\
for n in range(3000):
    history.append(fem.Function(fem.functionspace(square, ("Lagrange", 1))))
"""
HOARD = MESH + """\
import time
space = fem.functionspace(square, ("Lagrange", 1, (2,)))
for n in range(600):
    w = fem.Function(space); w.x.petsc_vec.ghostUpdate(); history.append(w); time.sleep(0.05)
"""


def on_rank_0(block):
    (rank,) = [rank for rank in block["ranks"] if rank["rank"] == 0]
    return rank["counts"]["created"], rank["counts"]["live"]


def watch_fenics(box, text):
    """FEniCSx compiles its forms as it runs."""
    (box.dir / "model.py").write_text(text)
    env = {"CC": "gcc", "XDG_CACHE_HOME": box.dir,
           "PATH": f"{box.env['PATH']}:{PREFIXES}/fenics/bin"}
    done, job = box.watch(FENICS.launch(2, python(FENICS), "model.py"), WATCH_ALL, env=env,
                          patience=300)
    assert_is_exact_and_blameless(job)
    return done, job


def test_dropped_arrays_of_mpi4py_fft(box):
    (box.dir / "arrays.py").write_text(ARRAYS)
    _, job = box.watch(OPENMPI.launch(2, "/usr/bin/python3", "arrays.py"))
    block = job["handles"]["communicator"]
    assert on_rank_0(block)[1] == 3000
    assert {(place(lead(site)), site["via"]) for site in leaking(block)} == {
        (("arrays.py", 3), "mpi4py_fft")}


def test_fenics_runs_out_of_communicators(box):
    done, job = watch_fenics(box, SPACES)
    assert done.returncode != 0 and job["condition"] == "exhausted"
    calm_requests(job)
    assert "out of communicators" in done.stderr and "(model.py:5) via dolfinx" in done.stderr


def test_fenics_hoards_datatypes_and_requests_until_its_exit(box):
    _, job = watch_fenics(box, HOARD)
    assert job["counts"]["live"] == 0 and job["peak"] > 1200
    for kind in ("datatype", "request"):  # each of PETSc's vectors keeps persistent requests
        alerts = [alert for alert in job["alerts"] if alert["handle"] == kind]
        assert [place(alert["frame"]) for alert in alerts] == [("model.py", 7)]


def test_the_fenics_demo_is_healthy(box):
    demo = next((PREFIXES / "fenics").glob("etc/conda/**/demo_elasticity.py"))
    done, job = watch_fenics(box, demo.read_text())
    assert done.returncode == 0 and not job["alerts"] and job["headline"]["level"] == "note"
    assert on_rank_0(job["handles"]["communicator"]) == (64, 27) and job["counts"]["live"] == 6
    calm_requests(job)


def test_lammps_is_healthy(box):
    shutil.copytree(Path("/usr/share/lammps/examples/peptide"), box.dir, dirs_exist_ok=True)
    done, job = box.watch(OPENMPI.launch(2, "lmp", "-in", "in.peptide"), WATCH_ALL)
    requests = calm_requests(job)["counts"]
    assert requests["created"] > 0 and requests["live"] == 0
    assert done.returncode == 0 and not job["alerts"] and job["condition"] == "clean"
    assert on_rank_0(job["handles"]["communicator"]) == (8, 0) and job["counts"]["created"] == 0
    assert_is_exact_and_blameless(job)
