"""A user without root watches jobs that span two nodes."""
import json
import re

import pytest

from cluster import (FULL_NODE, LEAK_LINE, MPIEXEC, MPIRUN, OPEN_MPI_HABITS, SHARE, SRUN, TASKS,
                     assert_exact, assert_open_mpi_habit_works, installed_rig, start_slurm)
from harness import marked_line, wait_for
from rig import ADDRESSES, COMPUTE_NODES

LAUNCHES = {
    "mpich": f"typewatch run {{flags}} -- {MPIEXEC} lopsided-mpich {{leaks}}",
    "openmpi": f"typewatch run {{flags}} -- {MPIRUN} /mnt/bin/lopsided-openmpi {{leaks}}",
    "inside-srun": f"{SRUN} typewatch run {{flags}} lopsided-mpich {{leaks}}",
    "around-srun": f"typewatch run {{flags}} -- {SRUN} lopsided-mpich {{leaks}}",
    "inside-mpich": f"{MPIEXEC} typewatch run {{flags}} lopsided-mpich {{leaks}}",
    "inside-openmpi": f"{MPIRUN} -x TYPEWATCH_STATE_DIR -x PATH typewatch run {{flags}} "
                      "lopsided-openmpi {leaks}",
    "salloc-mpich": "salloc -Q -N2 -n2 typewatch run {flags} -- mpiexec.mpich lopsided-mpich "
                    "{leaks}",
    "salloc-openmpi": "salloc -Q -N2 -n2 typewatch run {flags} -- mpiexec.openmpi "
                      "lopsided-openmpi {leaks}",
}
MAIN_LAUNCHES = ("mpich", "openmpi", "inside-srun")
WHERE = f"lopsided.c:{LEAK_LINE}"


def launch(name, flags="", leaks=500):
    return LAUNCHES[name].format(flags=f"--report report.json {flags}", leaks=leaks)


@pytest.fixture(scope="module")
def rig():
    with installed_rig() as running:
        start_slurm(running)
        yield running


@pytest.mark.parametrize("launcher", LAUNCHES)
def test_the_end_of_a_job_covers_all_nodes(ada, launcher):
    done = ada.execute(launch(launcher, "--fail-if 'live > 501'"))
    assert (done.returncode, done.stdout) == (3, "leaked 500\n"), done.stderr
    job = ada.report()
    assert_exact(job, 500)
    assert job["state"] == "finished"
    for said_once in ("watching", "full report", "FAILED"):
        assert done.stderr.count(said_once) == 1, done.stderr
    assert WHERE in done.stderr
    assert "502 live" in done.stderr and "rank 1" in done.stderr
    assert [path.name for path in (ada.dir / "state/jobs").iterdir()] == [job["id"]]
    assert_exact(ada.json(f"typewatch report {job['id']} --format json"), 500)


@pytest.mark.parametrize("launcher", MAIN_LAUNCHES)
def test_a_running_job_is_seen_whole_from_the_login_node_and_leaves_nothing(ada, launcher):
    ada.configure("idle_seconds = 2\ncheckpoint_seconds = 1\n")
    running = ada.hold(launch(launcher))
    job = ada.wait_for_live(502)
    assert (job["state"], job["rank_ranges"]) == ("running", "0-1")
    assert_exact(ada.json("typewatch report --format json"), 500)
    for command in ("status", "top", "report"):
        text = ada.output(f"typewatch {command}")
        assert WHERE in text and "502" in text
        assert re.search(r"n[12]\b.*\b\d+s (ago|old)", text), text
    assert ada.output("typewatch jobs").count(job["id"]) == 1
    for node in COMPUTE_NODES:
        assert ada.json('curl -sf "$(typewatch url)api/v1/status"', node)["ranks_running"] == 1
        assert_exact(ada.json('curl -sf "$(typewatch url)api/v1/jobs/latest"', node), 500)

    assert ada.release(running).returncode == 0
    wait_for(lambda: not any(ada.rig.pids(node) for node in ADDRESSES), "every process to end")


@pytest.mark.parametrize("launcher, rule, nodes", [
    ("mpich", "live > 100", 1), ("openmpi", "live > 0", 2), ("inside-srun", "live > 100", 1),
    ("inside-srun", "live > 0", 2)])
def test_an_alert_reaches_the_user_once(ada, launcher, rule, nodes):
    heard = ada.dir / "heard"
    running = ada.hold(launch(launcher, f"--alert '{rule}' --exec 'jq -c . >> {ada.cwd}/heard'"))
    wait_for(heard.exists, "the alert")

    def nodes_firing():
        return sum(len(ada.json('curl -sf "$(typewatch url)api/v1/alerts"', node)["alerts"]) > 0
                   for node in COMPUTE_NODES)
    wait_for(lambda: nodes_firing() >= nodes, "every node's alert")
    done = ada.release(running)
    assert done.stderr.count("ALERT") == 1, done.stderr
    alerts = [json.loads(line) for line in heard.read_text().splitlines()]
    assert [(alert["rule"], alert["state"]) for alert in alerts] == [
        (rule, "firing"), (rule, "resolved")]
    if nodes == 1:
        assert (alerts[0]["host"], alerts[0]["stack"][0]["line"]) == ("n2", LEAK_LINE)


def test_nodes_that_share_no_state_are_reported_missing_and_their_files_merge(ada):
    ada.env["TYPEWATCH_STATE_DIR"] = "/tmp/local-state"
    done = ada.execute(launch("inside-srun", "--fail-if 'live > 100'"))
    assert done.returncode == 4, done.stderr
    assert (ada.report()["missing_ranks"], ada.report()["complete"]) == ("1", False)
    assert re.search(r"ranks? 1\b", ada.output("typewatch status", "n1"))
    ada.output("for n in n1 n2; do ssh $n \"cat /tmp/local-state/jobs/*/$n.json\" > $n.json; done")
    assert_exact(ada.json("typewatch report n1.json n2.json --format json"), 500)


def pid_of(ada, node, command):
    (pid,) = [pid for pid, line in ada.rig.pids(node).items() if re.match(command, line)]
    return pid


@pytest.mark.parametrize("launcher", ["mpich", "inside-srun"])
def test_counts_survive_a_killed_rank_on_another_node(ada, launcher):
    ada.configure("checkpoint_seconds = 1\n")
    running = ada.hold(launch(launcher).replace("srun", "srun --wait=5"))
    ada.wait_for_live(502)
    ada.output(f"kill -KILL {pid_of(ada, 'n2', 'lopsided')}", "n2")
    assert ada.release(running).returncode != 0
    wait_for((ada.dir / "report.json").exists, "the report")
    assert (ada.report()["state"], ada.report()["counts"]["live"]) == ("died", 502)


@pytest.mark.parametrize("launcher", ["inside-srun", "around-srun", "salloc-mpich"])
def test_counts_are_stored_before_slurm_kills_the_daemons_with_their_step(ada, launcher):
    ada.env.update(STRICT_STEPS="1", TYPEWATCH_SOCKET=f"/tmp/socket-{launcher}")
    ada.output(launch(launcher))
    assert_exact(ada.report(), 500)
    assert ada.execute("typewatch url", "n2").returncode == 1
    ada.execute("typewatch stop")


def assert_nodes_become_idle(ada):
    wait_for(lambda: not ada.output("squeue -h"), "the job to leave the queue")
    wait_for(lambda: ada.output("sinfo -h -o '%T %D'") == "idle 2\n", "both nodes to be idle")


@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_a_full_node_is_counted_exactly_although_its_daemon_dies_with_the_step(ada, ending):
    ada.env.update(STRICT_STEPS=str(TASKS), TYPEWATCH_SOCKET=f"/tmp/socket-full-{ending}")
    ada.output(f"typewatch run --report report.json -- {FULL_NODE} task {ending}")
    job = ada.report()
    assert (job["counts"]["created"], job["counts"]["live"]) == (10 * TASKS, 7 * TASKS)
    assert (job["state"], job["rank_count"], job["incomplete_reasons"]) == ("finished", TASKS, [])
    assert job["sites"][0]["stack"][0]["line"] == marked_line("task.c", "LEAK")
    assert ada.execute("typewatch url", "n2").returncode == 1
    assert_nodes_become_idle(ada)
    ada.execute("typewatch stop")


def test_a_rank_that_exits_without_finalizing_has_its_counts_stored_first(ada):
    ada.env.update(STRICT_STEPS="1", TYPEWATCH_SOCKET="/tmp/socket-exit")
    ada.execute("typewatch run --report report.json -- sh -c 'srun -w n2 task quit; kill $$'")
    assert ada.report()["counts"]["live"] == 7
    ada.execute("typewatch stop")


def test_a_full_node_that_is_cancelled_is_left_idle(ada):
    ada.configure("checkpoint_seconds = 1\n")
    (ada.dir / "hold").touch()
    batch = ada.output(f"sbatch --parsable -w n2 --wrap 'typewatch run --report report.json -- "
                       f"{FULL_NODE} task return'").strip()

    def is_up():
        done = ada.execute("typewatch status --json")
        return done.returncode == 0 and json.loads(done.stdout)["counts"]["live"] == 7 * TASKS
    wait_for(is_up, "every task")
    ada.output(f"scancel {batch}")
    assert_nodes_become_idle(ada)
    assert (ada.report()["state"], ada.report()["counts"]["live"]) == ("died", 7 * TASKS)


def test_a_killed_daemon_on_another_node_is_replaced(ada):
    ada.configure("checkpoint_seconds = 1\n")
    running = ada.hold(launch("mpich"))
    job = ada.wait_for_live(502)
    (pid,) = [host["daemon_pid"] for host in job["hosts"] if host["host"] == "n2"]
    ada.output(f"kill -KILL {pid}", "n2")
    wait_for(lambda: ada.execute('curl -sf "$(typewatch url)api/v1/status" | jq .ranks_running',
                                 "n2").stdout == "1\n", "a new daemon")
    assert ada.release(running).returncode == 0
    assert_exact(ada.report(), 500)


@pytest.mark.parametrize("habit", OPEN_MPI_HABITS)
def test_open_mpi_keeps_the_users_own_settings(ada, habit):
    assert_open_mpi_habit_works(ada, MPIRUN, habit, "/mnt/bin/lopsided-openmpi")


def test_open_mpi_carries_a_state_directory_with_odd_characters(ada):
    ada.env["TYPEWATCH_STATE_DIR"] = f"{ada.cwd}/my $tate's; place"
    done = ada.execute(launch("openmpi"))
    assert done.returncode == 0, done.stderr
    assert_exact(ada.report(), 500)


def test_the_sbatch_example(ada):
    scheduler_id = ada.output(f"sbatch --parsable --export=ALL,SLURM_MPI_TYPE=pmi2 -o log "
                              f"{SHARE}/slurm/watched.sbatch lopsided-mpich 500").strip()
    wait_for(lambda: not ada.output(f"squeue -h -j {scheduler_id}"), "the batch job")
    log = (ada.dir / "log").read_text()
    assert "ExitCode=0:0" in ada.output(f"scontrol show job {scheduler_id}"), log
    assert WHERE in log and "ssh " in log
    assert_exact(json.loads((ada.dir / f"typewatch-{scheduler_id}.json").read_text()), 500)
    assert_exact(ada.json(f"typewatch report {scheduler_id} --format json"), 500)


def test_a_script_with_two_launches_is_one_job_with_one_alert(ada):
    done = ada.execute(f"typewatch run --report report.json --alert 'live > 100' -- sh -c '"
                       f"{SRUN} lopsided-mpich 300; srun -N2 true; {MPIEXEC} lopsided-mpich 200'")
    assert done.returncode == 0 and done.stderr.count("ALERT") == 1, done.stderr
    job = ada.report()
    assert (job["complete"], job["counts"]["live"], len(job["ranks"])) == (True, 504, 4)
    assert (job["sites"][0]["counts"]["live"], job["sites"][0]["rank_ranges"]) == (500, "1")


def test_a_daemon_on_the_login_node_shows_a_job_that_it_has_no_part_in(ada):
    ada.output(launch("inside-srun"))
    ada.output("typewatch serve --detach")
    assert_exact(ada.json('curl -sf "$(typewatch url)api/v1/jobs/latest"'), 500)
