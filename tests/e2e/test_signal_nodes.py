"""`run --signal` and Slurm's time limit, on two nodes. tests/full has the other launchers."""
import json

import pytest

from cluster import MPIEXEC, MPIRUN, SRUN, Session, installed_rig, start_slurm
from harness import wait_for
from signalling import (assert_each_rank_got_one, assert_is_only_a_warning, count_sent,
                        has_outlasted_a_burst, playing, signals_by_rank)

RUN = "typewatch run --report report.json --signal USR1@10m"


def srun_reaches_a_node_where_nothing_leaks(ada):
    done = ada.execute(f"{RUN} -- {SRUN} saver-mpich 60")
    assert_each_rank_got_one(done, ada.report())


def open_mpi_reaches_both_nodes(ada):
    done = ada.execute(f"{RUN} -- {MPIRUN} /mnt/bin/saver-openmpi 600")
    assert_each_rank_got_one(done, ada.report())


def without_a_shared_directory_run_names_the_ranks_that_it_missed(ada):
    ada.env["TYPEWATCH_STATE_DIR"] = "/tmp/local-state"
    running = ada.spawn(f"{RUN} -- {MPIEXEC} saver-mpich 60", "n2")
    assert json.loads(running.stdout.readline())["rank"] == 1
    (ada.dir / "stop").touch()
    done = ada.finish(running)
    assert signals_by_rank(done.stdout)[0] == (0, 0)
    assert "warning: SIGUSR1 reached rank 1, but not rank 0: about" in done.stderr
    assert done.stderr.count("SIGUSR1") == 1


def the_time_limit_that_squeue_gives_reaches_the_node_that_leaks(ada):
    ada.configure("checkpoint_seconds = 1\n")
    ada.env["SQUEUE_STATES"] = "PENDING"
    running = ada.spawn(f"{SRUN} --time=1 {RUN} saver-mpich 20")

    def probe():
        done = ada.execute("typewatch status --json")
        job = done.returncode == 0 and json.loads(done.stdout)
        return job and has_outlasted_a_burst(job) and job
    job = wait_for(probe, "the leak")
    end = ada.output(f"TZ=UTC squeue -t all -h -j {job['scheduler_id']} -o %eZ").strip()
    (ada.dir / "stop").touch()
    done = ada.finish(running)
    assert job["time_limit"] == end
    assert_is_only_a_warning(job)
    assert (signals_by_rank(done.stdout), count_sent(done.stderr)) == ([(0, 0), (1, 0)], 0)


@pytest.fixture(scope="module")
def scenes(request):
    with installed_rig(program="saver") as rig:
        start_slurm(rig)
        with playing(request, lambda: Session(rig)) as futures:
            yield futures


@pytest.mark.parametrize("scene", [
    srun_reaches_a_node_where_nothing_leaks, open_mpi_reaches_both_nodes,
    without_a_shared_directory_run_names_the_ranks_that_it_missed,
    the_time_limit_that_squeue_gives_reaches_the_node_that_leaks])
def test_scene(scenes, scene):
    scenes[scene].result()
