"""The rig with software on it: typewatch, a test program, Slurm, Prometheus and Alertmanager."""
import contextlib
import itertools
import json
import shlex
import subprocess

import pytest

from cases import named
from harness import (BUILD, MPICH, OPENMPI, PATIENCE, PROGRAMS, build_on_hollow_mpi, marked_line,
                     wait_for)
from rig import ADDRESSES, COMPUTE_NODES, Rig, why_impossible

SHARE = "/mnt/prefix/share/typewatch"
LEAK_LINE = marked_line("lopsided.c", "/* LEAK */")
DROPPED_SENDS = named("small-send-never-waited")
MPIEXEC = "mpiexec.mpich -hosts n1,n2 -n 2"
MPIRUN = "mpiexec.openmpi --host n1,n2 --mca mpi_yield_when_idle 1"
SRUN = "srun --mpi=pmi2 -N2 -n2"
# A full node. Two cores cannot run so many ranks of a real MPI, which all poll.
TASKS = 128
FULL_NODE = f"srun -N1 -w n2 -O -n{TASKS}"
# Where Slurm tracks processes by cgroup, as the rig cannot, it kills whatever a step leaves behind
# once the node's last task has ended. STRICT_STEPS says how many tasks the node has.
END_STEP = """#!/bin/sh
[ -n "$STRICT_STEPS" ] || exit 0
ended=/tmp/ended-$SLURM_JOB_ID-$SLURM_STEP_ID
echo >> "$ended"
[ "$(wc -l < "$ended")" != "$STRICT_STEPS" ] || kill -KILL "$(cat "$TYPEWATCH_SOCKET.lock")"
"""


@contextlib.contextmanager
def installed_rig(lend="", mpis=(MPICH, OPENMPI), program="lopsided"):
    """typewatch is in /mnt/prefix, and PROGRAM.c in /mnt/bin as PROGRAM-MPI. /mnt/bin/task is
    task.c, on the hollow MPI."""
    if reason := why_impossible():
        pytest.skip(f"not run: {reason}")
    with Rig(lend) as rig:
        subprocess.run(["cmake", "--install", BUILD, "--prefix", rig.path("/mnt/prefix")],
                       check=True, stdout=subprocess.DEVNULL)
        for mpi in mpis:
            subprocess.run([*mpi.cc, "-g", PROGRAMS / f"{program}.c", "-o",
                            rig.path(f"/mnt/bin/{program}-{mpi.name}")], check=True)
        build_on_hollow_mpi(rig.path("/mnt/bin"), "task.c")
        yield rig


def install_dropped_sends(rig, *mpis):
    """The case DROPPED_SENDS, as /mnt/bin/sends-MPI."""
    for mpi in mpis:
        subprocess.run([*mpi.cc, "-g", DROPPED_SENDS.source, "-o",
                        rig.path(f"/mnt/bin/sends-{mpi.name}")], check=True)


def start_slurm(rig, *settings):
    rig.write("/mnt/etc/end-step", END_STEP, mode=0o755)
    rig.write("/mnt/etc/slurm/slurm.conf", "\n".join([
        "ClusterName=rig", "SlurmctldHost=login", "SlurmUser=root", "StateSaveLocation=/run/state",
        "SlurmdSpoolDir=/run/spool", "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none",
        "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU",
        "SlurmdParameters=config_overrides", "ReturnToService=2",
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1",
        "NodeName=n[1-2] CPUs=2", "TaskEpilog=/mnt/etc/end-step",
        "PartitionName=all Nodes=ALL Default=YES State=UP", *settings, ""]))
    rig.write("/mnt/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")  # nodes see no cgroups
    rig.output("login", "mungekey --create --keyfile=munge.key", user="root")
    for node in ADDRESSES:
        rig.output(node, """mount --bind slurm /etc/slurm && mkdir /run/munge /run/state &&
            munged --force --key-file=/mnt/etc/munge.key --seed-file=/run/munge/seed \
                --log-file=/run/munge/log""", user="root")
        rig.service(node, "slurmctld -D" if node == "login" else "slurmd -D")
    wait_for(lambda: rig.execute("login", "sinfo -h -o '%T %D'").stdout == "idle 2\n", "Slurm")


class Session:
    """A user's shell with a working directory and a state directory of its own."""
    numbers = itertools.count()

    def __init__(self, rig, user="ada"):
        self.rig, self.user = rig, user
        self.cwd = f"/mnt/home/{user}/{next(self.numbers)}"
        self.env = {"TYPEWATCH_STATE_DIR": f"{self.cwd}/state"}
        self.dir = rig.path(self.cwd)
        rig.output("login", f"mkdir {self.cwd}", user=user)

    def _call(self, method, script, node):
        return method(node, f"cd {self.cwd}; {script}", user=self.user, env=self.env)

    def spawn(self, script, node="login"):
        return self._call(self.rig.spawn, script, node)

    def execute(self, script, node="login"):
        return self._call(self.rig.execute, script, node)

    def output(self, script, node="login"):
        return self._call(self.rig.output, script, node)

    def json(self, script, node="login"):
        return json.loads(self.output(script, node))

    def configure(self, text):
        (self.dir / "typewatch.ini").write_text(text)
        self.env["TYPEWATCH_CONFIG"] = f"{self.cwd}/typewatch.ini"

    def hold(self, script):
        """Start a job of lopsided that lasts until release()."""
        (self.dir / "hold").touch()
        return self.spawn(script)

    def release(self, job):
        (self.dir / "hold").unlink()
        return self.finish(job)

    def finish(self, job):
        out, err = job.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(job.args, job.returncode, out, err)

    def report(self):
        """What `--report report.json` wrote."""
        return json.loads((self.dir / "report.json").read_text())

    def wait_for_live(self, live, node="login"):
        def probe():
            done = self.execute("typewatch status --json", node)
            job = done.returncode == 0 and json.loads(done.stdout)
            return job and job["counts"]["live"] == live and len(job["sites"]) == 3 and job
        return wait_for(probe, f"{live} live datatypes")

    def close(self):
        for name in ("leak", "hold"):
            (self.dir / name).unlink(missing_ok=True)
        for node in ADDRESSES:
            self.execute("env -u TYPEWATCH_SOCKET typewatch stop", node)


def assert_exact(job, leaked):
    """The document of `lopsided LEAKED` with a rank on each node."""
    assert job["counts"] == {"created": 202 + leaked, "committed": leaked, "freed": 200,
                             "live": 2 + leaked}
    assert (job["complete"], job["incomplete_reasons"]) == (True, [])
    assert (job["rank_ranges"], job["missing_ranks"]) == ("0-1", "")
    assert {rank["rank"]: (rank["host"], rank["counts"]["live"]) for rank in job["ranks"]} == {
        0: ("n1", 1), 1: ("n2", 1 + leaked)}
    assert [(site["stack"][0]["line"], site["counts"]["live"], site["rank_ranges"])
            for site in job["sites"]] == [(LEAK_LINE, leaked, "1"),
                                          (marked_line("lopsided.c", "/* KEEP */"), 2, "0-1"),
                                          (marked_line("lopsided.c", "/* CHURN */"), 0, "0-1")]
    assert job["sites"][0]["stack"][0]["file"].endswith("lopsided.c")


# Each is what a user adds to Open MPI's launcher, to get MINE=1 to the ranks or to start daemons.
OPEN_MPI_HABITS = {
    "-x": "{mpirun} -x MINE",
    "--mca": "{mpirun} --mca mca_base_env_list MINE",
    "variable": "OMPI_MCA_mca_base_env_list=MINE {mpirun}",
    "--tune": "echo '-x MINE' > tune; {mpirun} --tune tune",
}


def assert_open_mpi_habit_works(session, mpirun, habit, program):
    """The launcher is inside a script, where `run` cannot see its flags."""
    script = OPEN_MPI_HABITS[habit].format(mpirun=mpirun)
    script += f""" sh -c 'echo "mine=$MINE"; exec {program} 50'"""
    done = session.execute(
        f"MINE=1 typewatch run --name \"it's \\$mine\" --report report.json "
        f"--alert 'live > 10' -- sh -c {shlex.quote(script)}")
    assert (done.returncode, done.stdout.count("mine=1")) == (0, 2), done.stderr
    assert_exact(session.report(), 50)
    for node in COMPUTE_NODES:
        (stored,) = session.dir.glob(f"**/jobs/*/{node}.json")
        assert json.loads(stored.read_text())["name"] == "it's $mine"


@pytest.fixture
def ada(rig):
    """A user's session on the test file's `rig`."""
    session = Session(rig)
    yield session
    session.close()
