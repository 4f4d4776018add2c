"""conda-forge's launchers and Apptainer, on the two-node rig."""
import pytest

from cluster import (LEAK_LINE, OPEN_MPI_HABITS, SRUN, assert_exact, assert_open_mpi_habit_works,
                     installed_rig, start_slurm)
from conda import INTEL, MVAPICH, OPENMPI_5, PREFIXES, tool
from harness import MPICH

# An image with the program and its libraries, and nothing of typewatch.
MAKE_IMAGE = """mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp,.singularity.d/env}
    touch image/etc/{passwd,group,hosts,resolv.conf,localtime}
    cp /bin/sh /mnt/bin/lopsided-mpich image/bin
    cp --parents $(ldd image/bin/* | grep -o '/lib[^ ]*' | sort -u) image"""


@pytest.fixture(scope="module")
def rig():
    with installed_rig(lend=PREFIXES, mpis=[MPICH, OPENMPI_5, INTEL, MVAPICH]) as running:
        start_slurm(running)
        yield running


@pytest.mark.parametrize("habit", OPEN_MPI_HABITS)
def test_open_mpi_5_reaches_both_nodes_and_keeps_the_users_settings(ada, habit):
    mpirun = f"{tool('openmpi5', 'mpiexec')} --host n1,n2 --mca mpi_yield_when_idle 1"
    assert_open_mpi_habit_works(ada, mpirun, habit, "/mnt/bin/lopsided-openmpi5")


@pytest.mark.parametrize("form", ["{run} -- {mpiexec} {program}", "{mpiexec} {run} {program}"],
                         ids=["around", "inside"])
@pytest.mark.parametrize("start", [
    "{} -hosts n1,n2 -ppn 1", "salloc -Q -N2 -n2 {} -ppn 1", "{} -hosts n2 -genvnone"],
    ids=["ssh", "slurm", "genvnone"])
@pytest.mark.parametrize("mpi", [INTEL, MVAPICH], ids=lambda mpi: mpi.name)
def test_each_launch_is_one_job(ada, mpi, start, form):
    ada.env.update(FI_PROVIDER="tcp", FI_PROVIDER_PATH=str(PREFIXES / mpi.name / "lib"))
    kept = " ".join(f"-genv {name} {value}" for name, value in ada.env.items())
    mpiexec = f"{start.format(mpi.launcher[0])} -n 2 {kept}"
    for leaks in (500, 0):
        ada.output(form.format(run=f"/mnt/prefix/bin/typewatch run --report {leaks}.json",
                               mpiexec=mpiexec, program=f"/mnt/bin/lopsided-{mpi.name} {leaks}"))
    assert ada.json("cat 500.json")["sites"][0]["stack"][0]["line"] == LEAK_LINE
    assert [(job["rank_ranges"], job["counts"]["live"])
            for job in ada.json("typewatch jobs --json")["jobs"]] == [("0-1", 2), ("0-1", 502)]


@pytest.mark.parametrize("bind", ["/mnt/prefix", "/mnt/prefix/lib/libtypewatch.so"])
def test_apptainer(ada, bind):
    ada.output(MAKE_IMAGE)
    ada.output(f"{SRUN} typewatch run --report report.json {tool('apptainer', 'apptainer')} exec "
               f"--bind {bind} image /bin/lopsided-mpich 500")
    assert_exact(ada.report(), 500)
