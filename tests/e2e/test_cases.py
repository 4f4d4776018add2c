"""Exact counts and the user's own line, in every language, on Debian's two MPIs."""
import pytest

from cases import CASES, check_case, functions, in_languages, lead, leaking, named, place
from harness import MPICH, OPENMPI, marked_line

PYTHON = "/usr/bin/python3"


def callers(job):
    return {(site["stack"][0]["line"], site["stack"][0]["function"]) for site in leaking(job)}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("case", in_languages(".c", ".cpp", ".f90"), ids=str)
def test_on_mpich(box, case, level):
    check_case(box, case, MPICH, [level])


@pytest.mark.parametrize("case", [case for case in CASES if not case.needs_mpi_4], ids=str)
def test_on_open_mpi_4(box, case):
    check_case(box, case, OPENMPI, ["-O2"], PYTHON)


def test_a_double_free_shows_where_the_type_was_made_and_first_freed(box):
    case = named("stale-copy-double-free")
    done, job = check_case(box, case, MPICH)
    (finding,) = job["findings"]
    assert done.returncode != 0
    assert place(finding["created_stack"][0]) == (case.file, case.line("MADE"))
    assert place(finding["freed_stack"][0]) == (case.file, case.line("FIRST"))
    assert f"{case.file}:{case.line('MISUSE')}" in done.stderr


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_a_site_shows_its_arguments_and_the_name_of_its_type(box, mpi):
    _, job = box.watch(mpi.launch(1, box.build("nested.c", mpi=mpi)))
    (site,) = job["sites"]
    assert site["example"] == "MPI_Type_vector(64, 1, 32, MPI_DOUBLE)"
    assert site["type_name"] == "halo column"


@pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_fortran_types_show_by_their_own_names(box, mpi):
    _, job = check_case(box, named("mpifh-external-procedure-leak"), mpi)
    assert "MPI_Type_contiguous(1, MPI_REAL)" in [site["example"] for site in job["sites"]]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran_procedures_have_the_names_of_the_source(box, level):
    _, job = box.watch(MPICH.launch(1, box.build("procedures.f90", level, "-fopenmp")))
    assert callers(job) == {(marked_line("procedures.f90", mark), name) for mark, name in [
        ("BOUND", "init_grid"), ("SEPARATE", "make_row"), ("PARALLEL", "ocean")]}


@pytest.mark.parametrize("case, names", [
    ("f08-teardown-misses-one-type", ["set_up", "MAIN__"]),
    ("mpifh-external-procedure-leak", ["exchange_rows", "MAIN__"]),
    ("usempi-resized-intermediate-leak", ["build_sample", "MAIN__"])])
def test_fortran_names_need_no_debug_data(box, case, names):
    _, job = box.watch(MPICH.launch(1, box.build(named(case).source, "-g0", "-O0")))
    assert [functions(site["stack"]) for site in leaking(job)] == [names]


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O0", "-cxx=clang++"],
                                   ["-O2", "-cxx=clang++"]], ids=" ".join)
def test_cxx_names_are_short_and_qualified(box, flags):
    _, job = box.watch(MPICH.launch(1, box.build("names.cpp", *flags)))
    assert callers(job) == {(marked_line("names.cpp", mark), name) for mark, name in [
        ("METHOD", "grid::Halo<double, 3>::exchange"), ("CONSTRUCTOR", "grid::Row::Row"),
        ("OPERATOR", "grid::Row::operator()"), ("LONG", "describe<...>"),
        ("LAMBDA", "main::{lambda}"), ("HIDDEN", "local_helper")]}


def test_python_frames_lead_past_an_installed_package(box):
    package = box.dir / "site-packages"
    package.mkdir()
    (package / "tiles.py").write_text(
        "from mpi4py import MPI\ndef tile():\n    return MPI.INT.Create_contiguous(2)\n")
    (box.dir / "model.py").write_text("import tiles\ndef step():\n    tiles.tile()\nstep()\n")
    done, job = box.watch(OPENMPI.launch(1, PYTHON, "-m", "mpi4py", "model.py"),
                          env={"PYTHONPATH": package})
    (site,) = leaking(job)
    assert [(frame["function"], *place(frame), frame["user"]) for frame in site["stack"]] == [
        ("tile", "tiles.py", 3, False), ("step", "model.py", 3, True),
        ("<module>", "model.py", 4, True)]
    assert "step (model.py:3)" in done.stderr


@pytest.mark.parametrize("start", [["bin/ocean"], ["-m", "ocean"]], ids=" ".join)
def test_a_python_program_that_is_itself_installed_leads(box, start):
    for name, text in {
            "site-packages/tiles.py": "def tile(base):\n    return base.Create_contiguous(2)\n",
            "site-packages/ocean/step.py": "import tiles, mpi4py.MPI as M\ntiles.tile(M.INT)\n",
            "site-packages/ocean/__main__.py": "import ocean.step\n",
            "bin/ocean": "import ocean.__main__\n"}.items():
        (box.dir / name).parent.mkdir(exist_ok=True)
        (box.dir / name).write_text(text)
    _, job = box.watch(OPENMPI.launch(1, PYTHON, *start),
                       env={"PYTHONPATH": box.dir / "site-packages"})
    assert [place(lead(site)) for site in leaking(job)] == [("step.py", 2)]
