"""One launch is one job and two are two, whatever the launcher and its settings."""
import json
import os
import re

import pytest

from cluster import (DROPPED_SENDS, MPIEXEC, MPIRUN, SHARE, SRUN, assert_exact,
                     install_dropped_sends, installed_rig, start_slurm)
from harness import MPICH, OPENMPI, wait_for
from request_checks import calm_requests


@pytest.fixture(scope="module")
def rig():
    with installed_rig() as running:
        install_dropped_sends(running, MPICH, OPENMPI)
        start_slurm(running)
        yield running


def stored(ada, *fields):
    """The given fields of each job, oldest first."""
    jobs = reversed(ada.json("typewatch jobs --json")["jobs"])
    return [tuple({**job, **job["counts"]}[field] for field in fields) for job in jobs]


@pytest.mark.parametrize("launch", [
    f"{MPIEXEC} -pmi-port sh -c '{{0}} && true'",
    "srun --mpi=pmi2 -w n1 {0} : -w n2 {0}"], ids=["pmi-port", "heterogeneous"])
def test_each_launch_is_one_job(ada, launch):
    for leaks in (50, 0):
        ada.output(launch.format(f"typewatch run lopsided-mpich {leaks}"))
    assert stored(ada, "rank_ranges", "live", "complete") == [("0-1", 52, True), ("0-1", 2, True)]


def test_each_heterogeneous_step_of_an_ordinary_job_is_one_job(ada):
    """Slurm 22.05's pmi2 cannot start a real MPI in such a step."""
    step = "srun --mpi=pmi2 -N1 -n1 {0} : -N1 -n1 {0}".format("typewatch run task return")
    ada.output(f"salloc -Q -N2 -n2 sh -c '{step}; {step}'")
    assert stored(ada, "rank_ranges", "live") == [("0-1", 14)] * 2


def test_a_requeued_job_starts_anew(ada):
    batch = ada.output("sbatch --parsable -N2 -n2 --wrap "
                       "'srun --mpi=pmix typewatch run task return; touch ran; sleep 100'").strip()
    wait_for((ada.dir / "ran").exists, "the first attempt")
    (ada.dir / "ran").unlink()
    ada.output(f"scontrol requeue {batch}")
    wait_for(lambda: ada.output(f"squeue -h -j {batch} -o %T") == "PENDING\n", "the requeue")
    # Slurm would hold it back for two minutes, and refuses it in the second of its requeue.
    ada.rig.output("login", f"scontrol update job={batch} StartTime=now+2", user="root")
    wait_for((ada.dir / "ran").exists, "the second attempt")
    ada.output(f"scancel {batch}")
    assert stored(ada, "scheduler_id", "rank_count", "live") == [(batch, 2, 14)] * 2


def type_in_shell(ada, flags, *commands):
    """Returns what the terminal showed. It is one line, since mpiexec would read the next. The
    input stays open: at its end `script` types Ctrl-D, which fails a Hydra that is just ending."""
    reading, writing = os.pipe()
    with open(reading) as keyboard, open(writing, "w") as keys:
        print(*commands, "exit", sep="; ", file=keys, flush=True)
        return ada.rig.execute(
            "login", f"cd {ada.cwd}; script -qc 'srun {flags} --pty bash --norc' /dev/null",
            input=None, stdin=keyboard, env=ada.env).stdout


@pytest.mark.parametrize("mpi", ["pmi2", "pmix"])
def test_each_run_in_an_interactive_shell_is_its_own_job(ada, mpi):
    (ada.dir / "job.sh").write_text(f"{MPIEXEC} -launcher ssh lopsided-mpich $1")
    gate = "typewatch run --fail-if 'live > 100' -- sh job.sh {}; echo status=$?"
    other = {"pmi2": "pmix", "pmix": "pmi2"}[mpi]
    step = f"srun --overlap --mpi={other} typewatch run task return"
    shown = type_in_shell(ada, f"--mpi={mpi} -N2 -n2", gate.format(500), gate.format(0), step, step)
    assert re.findall(r"status=(\d+)", shown) == ["3", "0"], shown
    assert stored(ada, "rank_ranges", "live") == [("0-1", live) for live in (502, 2, 14, 14)]
    assert shown.count("watching on") == 4


def test_ranks_that_srun_gives_a_terminal_are_one_job(ada):
    ada.output(f"script -qc '{SRUN} --pty typewatch run --report report.json lopsided-mpich 50' "
               "/dev/null")
    assert_exact(ada.report(), 50)
    assert ada.report()["launch_count"] == 1


@pytest.mark.parametrize("variable, launcher", [
    ("SLURM_EXPORT_ENV=NONE", SRUN), ("SRUN_EXPORT_ENV=NONE", SRUN), ("", f"{SRUN} --export=NONE"),
    ("HYDRA_ENV=none", MPIEXEC), ("HYDRA_ENV=none", MPIRUN), ("", f"{MPIEXEC} -genvnone"),
    ("", f"{MPIEXEC} -genv LD_PRELOAD libm.so.6"), ("", f"{MPIRUN} -x LD_PRELOAD=libm.so.6")])
def test_a_launcher_that_holds_the_environment_back_is_still_watched(ada, variable, launcher):
    program = "/mnt/bin/lopsided-" + ("openmpi" if "openmpi" in launcher else "mpich")
    done = ada.execute(
        f"{variable} typewatch run --watch all --report report.json -- {launcher} {program} 500")
    assert done.returncode == 0 and "HYDRA_ENV" not in done.stderr, done.stderr
    assert_exact(ada.report(), 500)
    calm_requests(ada.report())


@pytest.mark.parametrize("launch", [
    f"{{run}} --watch all -- {MPIEXEC} sends-mpich",
    f"{{run}} --watch request -- {MPIRUN} /mnt/bin/sends-openmpi",
    f"TYPEWATCH_WATCH=all {SRUN} {{run}} sends-mpich",
    f"{{run}} -- env TYPEWATCH_WATCH=all {SRUN} --task-prolog={SHARE}/slurm/task-prolog "
    "sends-mpich"],
    ids=["mpich", "openmpi", "inside srun", "asked for after the shim was preloaded"])
def test_requests_are_counted_on_both_nodes(ada, launch):
    ada.output(launch.format(run="typewatch run --report report.json"))
    DROPPED_SENDS.assert_counted(ada.report())


def test_a_setting_that_cannot_be_overcome_is_named(ada):
    done = ada.execute(
        f"HYDRA_ENV=none typewatch run -- sh -c '{MPIEXEC} /mnt/bin/lopsided-mpich; true'")
    assert "no MPI process was seen" in done.stderr and "HYDRA_ENV keeps" in done.stderr


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_the_programs_arguments_are_its_own(ada, mpi):
    words = "--envlist a -x LD_PRELOAD=b -genv LD_PRELOAD c -ilp64"
    assert ada.output(f"typewatch run -- mpiexec.{mpi} -n 1 /bin/echo {words}") == f"{words}\n"


@pytest.mark.parametrize("launch", ["typewatch run -- srun task return",
                                    "srun typewatch run task return"])
def test_an_array_task_is_found_as_squeue_shows_it(ada, launch):
    array = ada.output(f"sbatch --parsable --wait --array=1-2 -o %a.log --wrap '{launch}; "
                       "typewatch status --json $SLURM_JOB_ID > $SLURM_ARRAY_TASK_ID.json'").strip()
    for task in (1, 2):
        own = json.loads((ada.dir / f"{task}.json").read_text())
        assert own["scheduler_alias"] == f"{array}_{task}"
        assert ada.json(f"typewatch status --json {array}_{task}")["id"] == own["id"]
    done = ada.execute(f"typewatch status {array}")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{array}_1" in done.stderr and f"{array}_2" in done.stderr
