"""conda-forge's launchers and Apptainer, on the two-node rig."""
import pytest

from cluster import (DROPPED_SENDS, LEAK_LINE, OPEN_MPI_HABITS, SRUN, assert_exact,
                     assert_open_mpi_habit_works, install_dropped_sends, installed_rig, start_slurm)
from conda import INTEL, MVAPICH, OPENMPI_5, PREFIXES, tool
from harness import MPICH
from request_checks import calm_requests

# An image with the program and its libraries, and nothing of typewatch.
MAKE_IMAGE = """mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp,.singularity.d/env}
    touch image/etc/{passwd,group,hosts,resolv.conf,localtime}
    cp /bin/sh /mnt/bin/{lopsided,sends}-mpich image/bin
    cp --parents $(ldd image/bin/* | grep -o '/lib[^ ]*' | sort -u) image"""


@pytest.fixture(scope="module")
def rig():
    with installed_rig(lend=PREFIXES, mpis=[MPICH, OPENMPI_5, INTEL, MVAPICH]) as running:
        install_dropped_sends(running, MPICH, OPENMPI_5)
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
    for leaks, kinds in ((500, "default"), (0, "all")):
        run = f"/mnt/prefix/bin/typewatch run --watch {kinds} --report {leaks}.json"
        ada.output(form.format(run=run, mpiexec=mpiexec,
                               program=f"/mnt/bin/lopsided-{mpi.name} {leaks}"))
    calm_requests(ada.json("cat 0.json"))
    assert ada.json("cat 500.json")["sites"][0]["stack"][0]["line"] == LEAK_LINE
    assert [(job["rank_ranges"], job["counts"]["live"])
            for job in ada.json("typewatch jobs --json")["jobs"]] == [("0-1", 2), ("0-1", 502)]


@pytest.mark.parametrize("bind", ["/mnt/prefix", "/mnt/prefix/lib/libtypewatch.so"])
def test_apptainer(ada, bind):
    ada.output(MAKE_IMAGE)
    ada.output(f"{SRUN} typewatch run --report report.json {tool('apptainer', 'apptainer')} exec "
               f"--bind {bind} image /bin/lopsided-mpich 500")
    assert_exact(ada.report(), 500)


@pytest.mark.parametrize("bind", [
    "/mnt/prefix", "/mnt/prefix/lib/libtypewatch.so,/mnt/prefix/lib/libtypewatch-requests.so"])
def test_requests_in_apptainer(ada, bind):
    ada.output(MAKE_IMAGE)
    ada.output(f"{SRUN} typewatch run --watch all --report report.json "
               f"{tool('apptainer', 'apptainer')} exec --bind {bind} image /bin/sends-mpich")
    DROPPED_SENDS.assert_counted(ada.report())


def test_requests_reach_both_nodes_with_open_mpi_5(ada):
    ada.output(f"typewatch run --watch all --report report.json -- {tool('openmpi5', 'mpiexec')} "
               "--host n1,n2 --mca mpi_yield_when_idle 1 -x LD_PRELOAD= /mnt/bin/sends-openmpi5")
    DROPPED_SENDS.assert_counted(ada.report())
