"""`run --signal` on two nodes, under every launcher and in every form. Rank 1 leaks, on n2."""
import time

import pytest

from cluster import MPIEXEC, MPIRUN, SRUN, installed_rig, start_slurm
from signalling import assert_each_rank_got_one

RUN = "typewatch run --report report.json --signal USR1@10m"
LAUNCHERS = {
    "mpich": (MPIEXEC, "saver-mpich 80"),
    "openmpi": (f"{MPIRUN} -x TYPEWATCH_STATE_DIR -x PATH", "/mnt/bin/saver-openmpi 600"),
    "srun": (SRUN, "saver-mpich 80"),
}
FORMS = {
    "around": "{run} -- {launcher} {program}",
    "inside": "{launcher} {run} {program}",
    "script-and-shells": """{run} -- sh -c '{launcher} sh -c "{program} && true" && true'""",
}


@pytest.fixture(scope="module")
def rig():
    with installed_rig(program="saver") as running:
        start_slurm(running)
        yield running


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", LAUNCHERS)
def test_each_rank_gets_one_signal(ada, name, form):
    launcher, program = LAUNCHERS[name]
    done = ada.execute(FORMS[form].format(run=RUN, launcher=launcher, program=program))
    assert_each_rank_got_one(done, ada.report())


def test_nodes_that_turn_critical_together_give_one_alert_and_one_signal(ada):
    """Each node has a launch of its own, whose leak is a warning until the time limit passes."""
    ada.env["SLURM_JOB_END_TIME"] = str(int(time.time()) + 20)
    launch = "mpiexec.mpich -n 1 -hosts n{} saver-mpich 40"
    done = ada.execute(f"{RUN} -- sh -c '{launch.format(1)} & {launch.format(2)}; wait'")
    assert (done.stderr.count("ALERT"), done.stderr.count("(critical)")) == (2, 1), done.stderr
    assert (done.stdout.count('"signals": 1'), done.stderr.count("SIGUSR1")) == (2, 1)
    assert [row["rank_count"] for row in ada.report()["signals"]] == [2]
