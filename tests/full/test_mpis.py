"""One shim gives the same counts and lines on every MPI."""
import dataclasses
import itertools

import pytest

from cases import CASES, REQUEST_CASES, check_case
from conda import INTEL, MPICH_4, MPICH_5, MVAPICH, OPENMPI_5, PREFIXES, STANDARD_ABI, python
from harness import OPENMPI, PROGRAMS
from kinds import (BINDINGS, check_every_call, check_every_kind, check_fortran, check_probing,
                   counts, findings)
from request_checks import (check_cxx_requests, check_every_request, check_fortran_requests,
                            check_header, check_python_probing, check_python_requests)

VERSIONS = {MPICH_4: "MPICH Version: 4.", MPICH_5: "MPICH Version: 5.",
            STANDARD_ABI: "MPICH Version: 5.", OPENMPI_5: "Open MPI v5.",
            INTEL: "Intel(R) MPI Library 2021.", MVAPICH: "MVAPICH Version: 4."}
SESSION = """\
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
session = MPI.Session.Init()
group = session.Create_group("mpi://SELF")
unseen = MPI.Intracomm.Create_from_group(group)
unseen.Free()
seen = MPI.Intracomm.Create_from_group(group)
"""


def can_run(mpi, case, level):
    if (case.source.suffix == ".py" or case.is_of_requests) and level != "-O0":
        return False
    if mpi is STANDARD_ABI:
        return case.source.suffix in (".c", ".cpp")
    if mpi is INTEL and case.source.suffix == ".f90":
        return "mpif.h" in case.source.read_text()
    if mpi is MVAPICH:
        return case.source.suffix != ".py"  # conda-forge has no mpi4py for it
    if mpi is OPENMPI_5:
        return str(case) != "large-count-helper-leak"
    return mpi is not OPENMPI or (level == "-O0" and not case.needs_mpi_4)


@pytest.mark.parametrize("mpi, case, level", [
    pytest.param(mpi, case, level, id=f"{mpi.name} {case} {level}")
    for mpi in [*VERSIONS, OPENMPI] for case in CASES + REQUEST_CASES for level in ("-O0", "-O2")
    if can_run(mpi, case, level)])
def test_case(box, mpi, case, level):
    interpreter = "/usr/bin/python3" if mpi is OPENMPI else python(mpi)
    _, job = check_case(box, case, mpi, [level], interpreter)
    assert " ".join(job["mpi"].split()).startswith(VERSIONS.get(mpi, "Open MPI v4."))


@pytest.mark.parametrize("mpi, abi", [
    (MPICH_4, "MPICH"), (MPICH_5, "MPICH"), (STANDARD_ABI, "standard"), (OPENMPI_5, "Open MPI"),
    (INTEL, "MPICH"), (MVAPICH, "MPICH")], ids=lambda value: getattr(value, "name", ""))
def test_doctor_names_the_mpi_and_sites_name_its_types(box, mpi, abi):
    program = box.build("nested.c", mpi=mpi)
    done = box.typewatch("doctor", program)
    assert done.returncode == 0 and VERSIONS[mpi] in done.stdout and f"({abi} ABI)" in done.stdout
    (site,) = box.watch(mpi.launch(1, program))[1]["sites"]
    assert site["example"] == "MPI_Type_vector(64, 1, 32, MPI_DOUBLE)"
    assert site["type_name"] == "halo column"


on_each = pytest.mark.parametrize("mpi", VERSIONS, ids=lambda mpi: mpi.name)
in_each_fortran = pytest.mark.parametrize("mpi, binding", [
    *itertools.product([MPICH_4, MPICH_5, OPENMPI_5, MVAPICH], BINDINGS), (INTEL, "mpif.h")],
    ids=lambda value: getattr(value, "name", value))


@on_each
def test_every_call_of_the_other_kinds(box, mpi):
    check_every_call(box, mpi)


@on_each
def test_a_program_finds_the_same_names(box, mpi):
    assert ("MPI_Op_create_c" in check_probing(box, mpi)) == (mpi is not OPENMPI_5)


@in_each_fortran
def test_the_other_kinds_in_fortran(box, mpi, binding):
    check_fortran(box, mpi, binding)


@pytest.mark.parametrize("mpi", [MPICH_4, MPICH_5, MVAPICH], ids=lambda mpi: mpi.name)
def test_the_other_kinds_in_cxx_bindings(box, mpi):
    check_every_kind(box, mpi, "every_kind.cpp", [box.build("every_kind.cpp", mpi=mpi)])


@pytest.mark.parametrize("arguments", [[], ["beside a thread"]], ids=["alone", "beside a thread"])
@pytest.mark.parametrize("mpi", [MPICH_4, MPICH_5, OPENMPI_5, INTEL], ids=lambda mpi: mpi.name)
def test_the_other_kinds_in_python(box, mpi, arguments):
    command = [python(mpi), PROGRAMS / "every_kind.py", *arguments]
    check_every_kind(box, mpi, "every_kind.py", command, absent=["errhandler"])


def test_python_that_uses_only_sessions_is_told_what_was_missed(box):
    (box.dir / "lone.py").write_text(SESSION)
    done, job = box.watch(MPICH_5.launch(1, python(MPICH_5), "lone.py"))
    assert done.returncode == 0 and job["complete"] and not findings(job)
    assert counts(job)["communicator"] == (1, 1) and not job["handles"]["communicator"]["complete"]


@pytest.mark.parametrize("mpi, limit", [
    (MPICH_4, 2046), (MPICH_5, 2046), (STANDARD_ABI, 2046), (OPENMPI, 65532), (OPENMPI_5, 65532),
    (INTEL, 32766), (MVAPICH, 2046)], ids=lambda value: getattr(value, "name", ""))
def test_the_limit_on_communicators(box, mpi, limit):
    program = box.build("handle_scenes.c", mpi=mpi)
    _, job = box.watch(mpi.launch(1, program, "to_any_limit"), env={"OMPI_MCA_pml": "ob1"})
    (row,) = [row for row in job["limits"] if row["resource"] == "communicators"]
    assert (row["limit"], row["reached"]) == (limit, True) and 0 <= limit - row["used"] < 4


def test_intels_64_bit_integers_are_watched(box):
    program = box.build("every_kind.F90", "-DMPIF_H", "-w", "-fdefault-integer-8", mpi=INTEL)
    launcher = dataclasses.replace(INTEL, launcher=(*INTEL.launcher, "-ilp64"))
    box.env.update(LD_LIBRARY_PATH=str(PREFIXES / "intel" / "lib"))
    check_every_kind(box, launcher, "every_kind.F90", [program])
    check_fortran_requests(box, launcher, "mpif.h", "-fdefault-integer-8")


@pytest.mark.parametrize("mpi", [mpi for mpi in VERSIONS if mpi is not INTEL],
                         ids=lambda mpi: mpi.name)
def test_the_table_of_requests_has_each_routine_of_the_headers(mpi):
    check_header(mpi)


often_and_on_two = pytest.mark.parametrize("ranks, rounds", [(1, 100), (2, 2)],
                                           ids=["often", "two ranks"])


@on_each
@often_and_on_two
def test_every_call_that_makes_a_request(box, mpi, ranks, rounds):
    box.env.update(OMPI_MCA_pml="ob1")
    skipped = ("MPIX_Stream",) if ranks == 2 else ()  # the program leaves them out
    if mpi is INTEL:  # it crashes or hangs in these without typewatch too
        skipped = ("MPI_Rget", "MPI_Raccumulate", *(("MPI_Rput", "MPIX_Win") if ranks == 1 else ()))
    check_every_request(box, mpi, ranks, rounds, skipped, ["-DINTEL"] * (mpi is INTEL))


@often_and_on_two
def test_every_request_over_ucx(box, ranks, rounds):
    box.env.update(OMPI_MCA_pml="ucx", OMPI_MCA_pml_ucx_tls="any", OMPI_MCA_pml_ucx_devices="any")
    check_every_request(box, OPENMPI_5, ranks, rounds)


def test_every_request_with_open_mpi_4s_romio(box):
    """Its nonblocking collective calls crash without typewatch too."""
    box.env.update(OMPI_MCA_io="romio321")
    skipped = tuple(f"MPI_File_i{verb}{at}_all" for verb in ("read", "write") for at in ("", "_at"))
    check_every_request(box, OPENMPI, 2, 2, skipped)


@in_each_fortran
def test_requests_in_fortran(box, mpi, binding):
    check_fortran_requests(box, mpi, binding, "-O2")


@pytest.mark.parametrize("mpi", [MPICH_4, MPICH_5, MVAPICH, OPENMPI], ids=lambda mpi: mpi.name)
def test_requests_in_cxx_bindings(box, mpi):
    check_cxx_requests(box, mpi)


@pytest.mark.parametrize("mpi", [MPICH_4, MPICH_5, OPENMPI_5, INTEL], ids=lambda mpi: mpi.name)
def test_requests_in_python(box, mpi):
    check_python_requests(box, mpi, python(mpi))
    check_python_probing(box, mpi, python(mpi))
