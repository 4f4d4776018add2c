"""Choosing the kinds of handle, and rules, alerts and exit statuses for each."""
import json
import select
import socket
import subprocess
import threading
from socketserver import BaseRequestHandler, ThreadingUnixStreamServer
from types import SimpleNamespace

import pytest

from cluster import MPIRUN, Session, installed_rig
from harness import MPICH, OPENMPI, PATIENCE, PROGRAMS, TYPEWATCH, Sandbox, wait_for

KINDS = ["datatype", "communicator", "window", "file", "group", "info", "op", "errhandler",
         "keyval"]


def handles(box, *orders, seconds=0, ranks=1, mpi=MPICH):
    return mpi.launch(ranks, box.build("handles.c", mpi=mpi), seconds, *orders)


@pytest.mark.parametrize("mpi, flags, variable, watched", [
    (MPICH, [], "", KINDS),
    (OPENMPI, [], "Infos  group", ["group", "info"]),
    (MPICH, ["--watch", "info,datatype"], "nonsense", ["datatype", "info"])])
def test_the_flag_or_else_the_variable_chooses_the_kinds(box, mpi, flags, variable, watched):
    command = handles(box, "keep:datatype:1", "keep:info:2", "keep:op:3", mpi=mpi)
    _, job = box.watch(command, flags, env={"TYPEWATCH_WATCH": variable})
    assert job["watched"] == watched
    assert job["counts"]["live"] == ("datatype" in watched)
    assert job["handles"]["info"]["counts"]["live"] == 2
    assert ("op" in job["handles"]) == ("op" in watched)


def test_the_choice_passes_a_launcher_that_holds_the_environment_back(box):
    launcher, *rest = handles(box, "keep:info:2")
    _, job = box.watch([launcher, "-genvnone", *rest], ["--watch", "info"])
    assert job["watched"] == ["info"]


def test_the_choice_and_the_rules_reach_other_nodes():
    with installed_rig(mpis=()) as rig:
        subprocess.run([*OPENMPI.cc, "-g", PROGRAMS / "handles.c", "-o",
                        rig.path("/mnt/bin/handles")], check=True)
        ada = Session(rig)
        done = ada.execute("typewatch run --report report.json --watch 'info, op' "
                           f"--alert 'any live > 1' -- {MPIRUN} /mnt/bin/handles 0 "
                           "keep:info:2:0 keep:op:2:1 keep:group:2")
        job = ada.report()
        ada.close()
    assert job["watched"] == ["info", "op"], done.stderr
    assert sorted((alert["handle"], alert["host"]) for alert in job["alerts"]) == [
        ("info", "n1"), ("op", "n2")]
    assert len(lines_with(done.stderr, "ALERT")) == 2


@pytest.mark.parametrize("flags, variable, words", [
    (["--watch", "info,comm,op"], None, ["--watch: 'comm' is not a kind", ", ".join(KINDS)]),
    (["--watch", ""], None, ["--watch: the list is empty", ", ".join(KINDS)]),
    ([], "session", ["TYPEWATCH_WATCH: 'session' is not a kind", ", ".join(KINDS)]),
    (["--watch", "info", "--fail-if", "leak"], None, ["'leak' is about datatypes", "(info)"]),
    (["--watch", "info", "--trace", "traces"], None, ["add datatype to --watch"]),
    (["--alert", "rank op live > 1"], "info", ["about ops", "add op to TYPEWATCH_WATCH"])])
def test_a_wrong_choice_is_refused_before_the_job(box, flags, variable, words):
    done = box.typewatch("run", *flags, "touch", "started", env={"TYPEWATCH_WATCH": variable})
    assert done.returncode == 2 and not (box.dir / "started").exists()
    assert all(word in done.stderr for word in words), done.stderr


def rules(flag, *texts):
    return [word for text in texts for word in (flag, text)]


def start(box, name, flags, command):
    job = box.spawn([TYPEWATCH, "run", "--report", f"{name}.json", *flags, "--", *command],
                    env={"TYPEWATCH_JOB": name})
    wait_for(box.url, "the daemon")
    return job


def report(box, name):
    return json.loads((box.dir / f"{name}.json").read_text())


def lines_with(text, word):
    return [line.removeprefix("typewatch: ") for line in text.splitlines() if word in line]


RELEASED_RULES = ["leak", "live > 0", "alerts > 0", "findings > 0", "growth > 0", "peak > 0",
                  "rank live > 0", "rank alerts > 0", "rank findings > 0", "rank growth > 0",
                  "site live > 0", "site alerts > 0", "site findings > 0", "site growth > 0"]
LEAKING = ["communicator", "group", "info"]


def grows_on_both_ranks(job):
    return [rank["growing"] for kind in LEAKING
            for rank in job["handles"].get(kind, {}).get("ranks", [])] == [True] * 2 * len(LEAKING)


@pytest.fixture(scope="module")
def leaks():
    """Two jobs at once, since the leak rule takes a while. Through a library, each leaks and
    misuses only other kinds than datatypes. One has the released rules, and one those for kinds."""
    box = Sandbox()
    try:
        # The name tells typewatch that this is not the user's own code.
        library = box.build("handles.c", "-g0", "-shared", "-fPIC", "-Dmain=simulate",
                            name="libpetsc.so")
        (box.dir / "user.c").write_text(
            "int simulate(int, char **);\nint main(int n, char **a) { return simulate(n, a); }\n")
        program = box.build(box.dir / "user.c", library)
        box.watch(MPICH.launch(1, program, 0, "churn:datatype:20"), env={"TYPEWATCH_JOB": "tidy"})
        command = MPICH.launch(2, program, 600, "twice:keyval:1",
                               *(f"leak:{kind}:5" for kind in LEAKING))
        echo = "echo $TYPEWATCH_ALERT_STATE $TYPEWATCH_ALERT_HANDLE $TYPEWATCH_ALERT_VIA >> heard"
        jobs = {"released": start(box, "released", [*rules("--fail-if", *RELEASED_RULES),
                                                    *rules("--alert", *RELEASED_RULES)], command),
                "kinds": start(box, "kinds", [
                    "--exec", echo, *rules("--alert", "any leak", "group leak off"),
                    *rules("--fail-if", "any leak", "keyval findings > 1", "op leak")], command)}
        for name in jobs:
            box.wait_for_job(grows_on_both_ranks, name)
        checks = {rule: box.typewatch("check", rule)
                  for rule in [*RELEASED_RULES, "any leak", "info alerts > 0", "op leak"]}
        (box.dir / "stop").touch()
        said = {name: job.communicate(timeout=PATIENCE)[1] for name, job in jobs.items()}
        yield SimpleNamespace(box=box, jobs=jobs, checks=checks, said=said)
    finally:
        box.close()


def test_released_fields_mean_datatypes(leaks):
    job = report(leaks.box, "released")
    assert sorted(alert["handle"] for alert in job["alerts"]) == LEAKING
    assert job["handles"]["keyval"]["finding_count"] == 2
    assert (job["verdict"], job["complete"], job["findings"]) == ("clean", True, [])
    assert (job["sites"], job["finding_count"], job["alert_count"]) == ([], 0, 0)
    for row in [job, *job["ranks"]]:
        assert {*row["counts"].values(), row["peak"], row["growth_per_minute"]} == {0}
    assert [rank["growing"] for rank in job["ranks"]] == [False, False]


def test_released_rules_and_exit_statuses_mean_datatypes(leaks):
    assert leaks.jobs["released"].returncode == 0, leaks.said["released"]
    assert {leaks.checks[rule].returncode for rule in RELEASED_RULES} == {0}
    assert "communicators, groups and infos are leaking" in leaks.checks["leak"].stdout
    assert leaks.checks["leak"].stdout.endswith(" jobs=2;;;0 live=0;;;0\n")
    done = leaks.box.typewatch("diff", "tidy", "released")
    assert done.returncode == 0 and "gained live communicators, groups and infos" in done.stdout


def test_rules_that_name_a_kind_or_any_see_the_leak(leaks):
    assert leaks.jobs["kinds"].returncode == 3
    leak, misuse = lines_with(leaks.said["kinds"], "FAILED")
    for words in (leak, leaks.checks["any leak"].stdout):
        assert "more live communicators a minute from main (user.c:2) via libpetsc" in words
        assert "it also holds for groups and infos" in words
    assert "2 findings about keyvals" in misuse
    assert [leaks.checks[rule].returncode
            for rule in ("any leak", "info alerts > 0", "op leak")] == [2, 2, 0]


def test_a_receiver_hears_once_of_each_kind_that_is_not_silenced(leaks):
    assert sorted((leaks.box.dir / "heard").read_text().splitlines()) == [
        f"{state} {kind} libpetsc" for state in ("firing", "resolved")
        for kind in ("communicator", "info")]
    (line,) = lines_with(leaks.said["kinds"], "ALERT communicator leak")
    assert "live communicators a minute from main (user.c:2) via libpetsc" in line


@pytest.mark.parametrize("handle, status, words", [
    ("any", 1, "3 sites gained live handles"), ("Infos", 1, "1 site gained live infos"),
    ("op", 0, "0 sites gained live ops"), ("comm", 2, "'comm' is not a kind of handle")])
def test_diff_compares_the_kind_that_it_is_given(leaks, handle, status, words):
    done = leaks.box.typewatch("diff", "tidy", "kinds", "--handle", handle)
    assert done.returncode == status and words in done.stdout + done.stderr


def test_many_kinds_share_two_lines_and_survive_a_restart(box):
    kinds = ["communicator", "group", "info", "op"]
    (box.dir / "t.ini").write_text("[run]\nalert = any rank live > 2\nfail_if = any alerts > 1\n")
    box.env["TYPEWATCH_CONFIG"] = str(box.dir / "t.ini")
    job = start(box, "many", [], handles(box, *(f"keep:{kind}:3" for kind in kinds), seconds=600))
    before = box.wait_for_job(
        lambda job: [alert["state"] for alert in job["alerts"]] == ["firing"] * 4, "many")
    box.typewatch("stop")
    wait_for(box.url, "another daemon")
    box.wait_for_job(lambda job: job["ranks"] and job["ranks"][0]["state"] == "running", "many")
    (box.dir / "stop").touch()
    said = job.communicate(timeout=PATIENCE)[1]
    assert job.returncode == 0, said
    assert [(alert["handle"], alert["started"]) for alert in report(box, "many")["alerts"]] == [
        (alert["handle"], alert["started"]) for alert in before["alerts"]]
    fired = "\n".join(lines_with(said, "ALERT"))
    assert [fired.count(f"{kind}s") for kind in kinds] == [1] * 4
    worst, others = lines_with(said, "RESOLVED")
    assert "3 live communicators, most from make (handles.c:" in worst
    assert others == "RESOLVED also for groups, infos and ops"


def test_ignores_cover_the_sites_and_findings_of_every_kind(box):
    kept = [f"keep:{kind}:2" for kind in KINDS if kind != "window"]  # MPICH would abort at the end
    gate = rules("--fail-if", "any live > 0", "rank any live > 0", "site any live > 0",
                 "any findings > 0", "rank any findings > 0", "site any findings > 0")
    command = handles(box, *kept, "twice:keyval:1")
    done, _ = box.watch(command, gate)
    assert (done.returncode, len(lines_with(done.stderr, "FAILED"))) == (3, 6)
    done, job = box.watch(command, [*gate, "--alert", "any live > 1",
                                    *rules("--ignore", "keep", "twice")])
    assert (done.returncode, job["alerts"]) == (0, []), done.stderr
    assert {block["ignored_live"] for block in [job, *job["handles"].values()]} == {2}
    assert [finding["ignored"] for finding in job["handles"]["keyval"]["findings"]] == [True]


def test_a_kind_that_was_not_watched_is_never_taken_for_zero(box):
    box.watch(handles(box, "keep:info:1", "keep:op:1"), env={"TYPEWATCH_JOB": "all"})
    job = start(box, "some", ["--fail-if", "op live > 0"],
                ["env", "TYPEWATCH_WATCH=info", *handles(box, "keep:info:1", seconds=600)])
    box.wait_for_job(lambda job: [host["live"].get("info") for host in job["hosts"]] == [1], "some")
    for rule, plural in [("leak", "datatypes"), ("op live < 1", "ops")]:
        done = box.typewatch("check", rule)
        assert done.returncode == 3 and f"{plural} were not watched" in done.stdout
    assert box.typewatch("check", "any live < 1").returncode == 0
    (box.dir / "stop").touch()
    assert "cannot be judged: ops were not watched" in job.communicate(timeout=PATIENCE)[1]
    assert job.returncode == 4
    for flags, plural in [([], "datatypes"), (["--handle", "op"], "ops")]:
        done = box.typewatch("diff", "all", "some", *flags)
        assert done.returncode == 2 and f"some did not watch {plural}" in done.stderr
    done = box.typewatch("diff", "some", "all", "--handle", "any")
    assert done.returncode == 0 and "keyvals are not compared" in done.stdout


class OlderDaemon(BaseRequestHandler):
    """Passes requests on to a real daemon, and takes `wire_version` out of its status."""

    def handle(self):
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.connect(self.server.daemon)
            while True:
                source = select.select([self.request, daemon], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                (self.request if source is daemon else daemon).sendall(
                    data.replace(b'"wire_version"', b'"xxxx_xxxxxxx"'))


def test_an_older_daemon_is_named_first_and_passes_no_gate(box):
    box.serve()
    older = box.dir / "older"
    older.symlink_to(box.socket)
    with ThreadingUnixStreamServer(f"{older}.api", OlderDaemon) as server:
        server.daemon = f"{box.socket}.api"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        done, job = box.watch(["sh", "-c", 'echo started >&2; exec "$@"', "sh", *handles(box)],
                              ["--quiet", "--fail-if", "leak"], env={"TYPEWATCH_SOCKET": older})
        server.shutdown()
    warning, started = done.stderr.splitlines()[:2]
    assert "older typewatch" in warning and "'typewatch stop'" in warning and started == "started"
    assert (done.returncode, job["complete"]) == (4, False)
