"""One shim gives the same counts and lines on every MPI."""
import pytest

from cases import CASES, check_case
from conda import MPICH_4, MPICH_5, OPENMPI_5, STANDARD_ABI, python
from harness import OPENMPI

VERSIONS = {MPICH_4: "MPICH Version: 4.", MPICH_5: "MPICH Version: 5.",
            STANDARD_ABI: "MPICH Version: 5.", OPENMPI_5: "Open MPI v5."}


def can_run(mpi, case, level):
    if case.source.suffix == ".py" and level != "-O0":
        return False
    if mpi is STANDARD_ABI:
        return case.source.suffix in (".c", ".cpp")
    if mpi is OPENMPI_5:
        return str(case) != "large-count-helper-leak"
    return mpi is not OPENMPI or (level == "-O0" and not case.needs_mpi_4)


@pytest.mark.parametrize("mpi, case, level", [
    pytest.param(mpi, case, level, id=f"{mpi.name} {case} {level}")
    for mpi in [*VERSIONS, OPENMPI] for case in CASES for level in ("-O0", "-O2")
    if can_run(mpi, case, level)])
def test_case(box, mpi, case, level):
    interpreter = "/usr/bin/python3" if mpi is OPENMPI else python(mpi)
    _, job = check_case(box, case, mpi, [level], interpreter)
    assert " ".join(job["mpi"].split()).startswith(VERSIONS.get(mpi, "Open MPI v4."))


@pytest.mark.parametrize("mpi, abi", [
    (MPICH_4, "MPICH"), (MPICH_5, "MPICH"), (STANDARD_ABI, "standard"), (OPENMPI_5, "Open MPI")],
    ids=lambda value: getattr(value, "name", ""))
def test_doctor_names_the_mpi_and_sites_name_its_types(box, mpi, abi):
    program = box.build("nested.c", mpi=mpi)
    done = box.typewatch("doctor", program)
    assert done.returncode == 0 and VERSIONS[mpi] in done.stdout and f"({abi} ABI)" in done.stdout
    (site,) = box.watch(mpi.launch(1, program))[1]["sites"]
    assert site["example"] == "MPI_Type_vector(64, 1, 32, MPI_DOUBLE)"
    assert site["type_name"] == "halo column"
