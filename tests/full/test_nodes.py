"""Open MPI 5's launcher and Apptainer, on the two-node rig."""
import pytest

from cluster import (OPEN_MPI_HABITS, SRUN, assert_exact, assert_open_mpi_habit_works,
                     installed_rig, start_slurm)
from conda import OPENMPI_5, PREFIXES, tool
from harness import MPICH

# An image with the program and its libraries, and nothing of typewatch.
MAKE_IMAGE = """mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp,.singularity.d/env}
    touch image/etc/{passwd,group,hosts,resolv.conf,localtime}
    cp /bin/sh /mnt/bin/lopsided-mpich image/bin
    cp --parents $(ldd image/bin/* | grep -o '/lib[^ ]*' | sort -u) image"""


@pytest.fixture(scope="module")
def rig():
    with installed_rig(lend=PREFIXES, mpis=[MPICH, OPENMPI_5]) as running:
        start_slurm(running)
        yield running


@pytest.mark.parametrize("habit", OPEN_MPI_HABITS)
def test_open_mpi_5_reaches_both_nodes_and_keeps_the_users_settings(ada, habit):
    mpirun = f"{tool('openmpi5', 'mpiexec')} --host n1,n2 --mca mpi_yield_when_idle 1"
    assert_open_mpi_habit_works(ada, mpirun, habit, "/mnt/bin/lopsided-openmpi5")


@pytest.mark.parametrize("bind", ["/mnt/prefix", "/mnt/prefix/lib/libtypewatch.so"])
def test_apptainer(ada, bind):
    ada.output(MAKE_IMAGE)
    ada.output(f"{SRUN} typewatch run --report report.json {tool('apptainer', 'apptainer')} exec "
               f"--bind {bind} image /bin/lopsided-mpich 500")
    assert_exact(ada.report(), 500)
