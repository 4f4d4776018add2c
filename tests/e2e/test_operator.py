"""A shared daemon on each node, the task prolog, Prometheus, Alertmanager and Grafana's queries."""
import json
import re
import subprocess
import time
from types import SimpleNamespace

import pytest

from cluster import LEAK_LINE, MPIEXEC, SRUN, Session, assert_exact, installed_rig
from harness import MPICH, PROGRAMS, ROOT, marked_line, wait_for
from operated import (SHARED_SOCKET, TARGETS, Monitoring, shared_daemon_pid, start_nodes,
                      start_shared_daemon)
from rig import COMPUTE_NODES

DASHBOARD = json.loads((ROOT / "deploy/grafana/typewatch.json").read_text())
SHARED = f"TYPEWATCH_SOCKET={SHARED_SOCKET} typewatch"
RUN = "typewatch run --report report.json"


@pytest.fixture(scope="module")
def rig():
    with installed_rig(mpis=[MPICH]) as running:
        subprocess.run([*MPICH.cc, "-g", PROGRAMS / "handles.c", "-o",
                        running.path("/mnt/bin/handles")], check=True)
        start_nodes(running)
        yield running


@pytest.fixture(scope="module")
def monitoring(rig):
    return Monitoring(rig)


def start_leaking(session, script):
    (session.dir / "leak").touch()
    return SimpleNamespace(session=session, process=session.hold(script))


def stop_leaking(job):
    """Returns how many datatypes the program says that it leaked."""
    (job.session.dir / "leak").unlink()
    return int(job.process.stdout.readline().removeprefix("leaked "))


@pytest.fixture(scope="module")
def leaks(rig, monitoring):
    """Four jobs at once, since the leak rule takes a while. Each has had its alert delivered.

    ada's three share daemons of her own, which Prometheus finds too. bob's is the prolog's.
    Only the job that leaks communicators would die of it, after three minutes.
    """
    first, second, third = Session(rig), Session(rig), Session(rig)
    first.configure(f"listen = 0.0.0.0:0\ntoken_file = /mnt/etc/token\nannounce = {TARGETS}\n")
    second.env = third.env = first.env
    jobs = {
        "mpiexec": start_leaking(first, f"TYPEWATCH_JOB=mpiexec {RUN} {MPIEXEC} lopsided-mpich"),
        "srun": start_leaking(second, f"TYPEWATCH_JOB=srun {SRUN} {RUN} lopsided-mpich"),
        "prolog": start_leaking(Session(rig, "bob"), f"{SRUN} lopsided-mpich"),
        "handles": start_leaking(
            third, f"TYPEWATCH_JOB=handles {RUN} {MPIEXEC} handles 600 leak:communicator:12"),
    }
    try:
        wait_for(lambda: len(set(monitoring.messages())) >= len(jobs), "the alerts")
        # Prometheus evaluates its groups of rules at different moments.
        wait_for(lambda: len(monitoring.values("job_id_handle:typewatch_handles_alert_firing:sum"
                                               " > 0")) == len(jobs), "the recorded alerts")
        wait_for(lambda: monitoring.pages() and monitoring.values(
            "job_id_resource:typewatch_job_limit_level:max == 2"), "the page")
        yield SimpleNamespace(jobs=jobs, firing_at=time.time())
    finally:
        for job in jobs.values():
            (job.session.dir / "stop").touch()
            job.session.close()


def assert_monitoring_agrees(monitoring, leaked, **labels):
    selector = ", ".join(f'{name}="{value}"' for name, value in labels.items())
    wait_for(lambda: monitoring.values(f"job_id:typewatch_datatypes_live:sum{{{selector}}}")
             == [2 + leaked], "Prometheus's sum")
    (alert,) = monitoring.ask("query", query=f'ALERTS{{alertstate="firing", {selector}}}')["result"]
    labels = alert["metric"]
    (message,) = monitoring.messages(f"Job {labels['job_id']} of {labels['user']} ")
    assert message.startswith("TypewatchJobLeaks\n") and f"lopsided.c:{LEAK_LINE}" in message
    return labels


def test_of_four_leaks_only_the_fatal_one_pages_and_once_for_its_two_nodes(leaks, monitoring):
    wait_for(lambda: len(monitoring.values("typewatch_job_limit_level == 2")) == 2, "both nodes")
    (page,) = monitoring.pages()
    assert (page["labels"]["alertname"], page["status"]) == ("TypewatchJobRunsOut", "firing")
    assert page["annotations"]["summary"] == "Job handles of ada runs out of communicators"
    line = marked_line("handles.c", "MPI_Comm_dup")
    assert re.fullmatch(
        r"handles on n[12] uses \d+% of the limit, and has about [\dms ]+ left\. The line to fix "
        rf"is make \(handles\.c:{line}\), which makes communicators with MPI_Comm_dup\.",
        page["annotations"]["description"])


def test_communicators_that_leak_on_two_nodes_are_one_alert_of_their_own(leaks, monitoring):
    job = leaks.jobs["handles"]
    (job.session.dir / "stop").touch()
    assert job.session.release(job.process).returncode == 0
    live = job.session.report()["handles"]["communicator"]["counts"]["live"]
    wait_for(lambda: monitoring.values(
        'job_id_handle:typewatch_handles_live:sum{job_id="handles", handle="communicator"}')
        == [live], "Prometheus's sum")
    messages = monitoring.messages("Job handles ")
    assert {message.partition(". ")[0] for message in messages} == {
        "TypewatchJobLeaksHandles\nJob handles of ada leaks MPI communicators"}
    line = marked_line("handles.c", "MPI_Comm_dup")
    assert f"MPI_Comm_dup at make (handles.c:{line})" in messages[0]


@pytest.mark.parametrize("launcher", ["mpiexec", "srun"])
def test_the_report_prometheus_and_alertmanager_agree_on_a_leak(leaks, monitoring, launcher):
    job = leaks.jobs[launcher]
    leaked = stop_leaking(job)
    assert_monitoring_agrees(monitoring, leaked, job_id=launcher, user="ada")
    done = job.session.release(job.process)
    assert done.returncode == 0 and done.stderr.count("ALERT leak") == 1, done.stderr
    assert f"lopsided.c:{LEAK_LINE}" in done.stderr and "rank 1" in done.stderr
    assert_exact(job.session.report(), leaked)


def test_the_prolog_has_a_plain_job_watched_and_only_its_owner_sees_it(rig, leaks, monitoring):
    job = leaks.jobs["prolog"]
    leaked = stop_leaking(job)
    labels = assert_monitoring_agrees(monitoring, leaked, user="bob")
    done = job.session.release(job.process)
    assert done.returncode == 0 and "typewatch" not in done.stderr, done.stderr
    for node in COMPUTE_NODES:
        job.session.output(
            f"{SHARED} report {labels['scheduler_id']} --format json > {node}.json", node)
        assert labels["job_id"] not in rig.output(node, f"{SHARED} jobs", user="ada")
    assert_exact(job.session.json("typewatch report n1.json n2.json --format json"), leaked)


def expand(query, user=".*", handle=".*"):
    """Grafana's part."""
    for name, value in {"$user": user, "$job_id": ".*", "$handle": handle,
                        "$__rate_interval": "1m"}.items():
        query = query.replace(name, value)
    return query


@pytest.mark.parametrize("panel", DASHBOARD["panels"], ids=lambda panel: panel["title"])
def test_every_dashboard_query_finds_data(leaks, monitoring, panel):
    figures = {"Running jobs": 4, "Leaking jobs": 4, "Critical jobs": 1, "Misuses": 0,
               "Daemons down": 0, "Jobs with incomplete counts": 0, "Jobs that reached a limit": 0,
               "Jobs with a kind not counted exactly": 0}
    for target in panel["targets"]:
        query = expand(target["expr"]).removesuffix(" or vector(0)")
        values = monitoring.values(query, time=leaks.firing_at)
        if panel["title"] in figures:
            assert values == [figures[panel["title"]]]
        else:
            # These jobs free nothing after their start.
            assert values and (max(values) > 0 or "freed" in query), query
        if "$user" in target["expr"]:
            assert not any(monitoring.values(expand(target["expr"], "nobody"),
                                             time=leaks.firing_at))
        if "$handle" in target["expr"]:
            assert monitoring.values(expand(target["expr"], handle="communicator")
                                     .removesuffix(" or vector(0)"), time=leaks.firing_at)
            assert not any(monitoring.values(expand(target["expr"], handle="window"),
                                             time=leaks.firing_at))


def test_the_dashboards_variables_offer_users_their_jobs_and_kinds(leaks, monitoring):
    offered = {}
    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        offered[variable["name"]] = monitoring.ask(f"label/{label}/values",
                                                   **{"match[]": expand(series, "ada")})
    assert offered == {"user": ["ada", "bob"], "job_id": ["handles", "mpiexec", "srun"],
                       "handle": ["communicator", "datatype"]}


def test_the_rules_use_only_metrics_that_exist(leaks, monitoring):
    rules = [rule for group in monitoring.ask("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    used = {name for rule in rules for name in re.findall(r"[\w:]*typewatch_[\w:]+", rule["query"])}
    assert len(used) > 10 and used <= set(monitoring.ask("label/__name__/values"))


def test_a_stopped_shared_daemon_fails_no_job_and_is_no_target(rig):
    bob = Session(rig, "bob")
    targets = set(rig.path(TARGETS).iterdir())
    rig.output("n2", f"kill {shared_daemon_pid(rig, 'n2')}", user="typewatch")
    wait_for(lambda: not rig.pids("n2", "typewatch"), "the daemon to end")
    (withdrawn,) = targets - set(rig.path(TARGETS).iterdir())
    assert withdrawn.name.startswith("n2")
    done = bob.execute(f"{SRUN} lopsided-mpich 5")
    assert (done.returncode, done.stdout) == (0, "leaked 5\n") and "typewatch" not in done.stderr
    assert not rig.pids("n2", "bob")

    running = bob.hold(f"{SRUN} lopsided-mpich 77")
    assert running.stdout.readline() == "leaked 77\n"
    start_shared_daemon(rig, "n2")
    wait_for(lambda: bob.execute(f"{SHARED} status --json | jq .counts.live", "n2").stdout
             == "78\n", "the restarted daemon to have the job")
    assert bob.release(running).returncode == 0


def test_the_prolog_leaves_alone_what_is_not_mpi_and_who_opts_out(rig):
    bob = Session(rig, "bob")
    before = bob.output(f"{SHARED} jobs | wc -l", "n1")
    done = bob.execute("srun -N2 sh -c 'echo $TYPEWATCH_PROLOG; exit 7'")
    assert (done.returncode, done.stdout) == (7, "1\n1\n")
    assert bob.output(f"TYPEWATCH_DISABLE=1 {SRUN} lopsided-mpich 5") == "leaked 5\n"
    assert bob.output(f"{SHARED} jobs | wc -l", "n1") == before


@pytest.mark.parametrize("launch", [f"{RUN} {SRUN}", f"salloc -Q -N2 -n2 {RUN} mpiexec.mpich"])
def test_run_keeps_its_own_daemons_under_the_prolog(rig, launch):
    ada = Session(rig)
    ada.output(f"{launch} lopsided-mpich 500")
    ada.close()
    assert_exact(ada.report(), 500)
