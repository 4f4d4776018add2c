"""A job is found by the id that its scheduler shows, with a daemon and without."""
import json

import pytest

from harness import SHIM, build_on_hollow_mpi, fetch


def task(array, index, own):
    return dict(SLURM_JOB_ID=own, SLURM_ARRAY_JOB_ID=array, SLURM_ARRAY_TASK_ID=index)


# Oldest first.
JOBS = {
    "task 1": task(7, 1, 8), "task 10": task(7, 10, 7), "task 2": task(7, 2, 9),
    "only task": task(20, 1, 21), "step 1": dict(SLURM_JOB_ID=70), "step 2": dict(SLURM_JOB_ID=70),
    "pbs": dict(PBS_JOBID="4711.pbs01.example.org"), "pbs longer": dict(PBS_JOBID="47110.pbs01"),
    "pbs task": dict(PBS_JOBID="4712[3].pbs01"),
    "server a": dict(PBS_JOBID="5000.a"), "server b": dict(PBS_JOBID="5000.b"),
    "lsf 1": dict(LSB_JOBID=600, LSB_JOBINDEX=1), "lsf 2": dict(LSB_JOBID=600, LSB_JOBINDEX=2),
    "lsf plain": dict(LSB_JOBID=601, LSB_JOBINDEX=0),
    "flux script": dict(FLUX_ENCLOSING_ID="ƒXyZ"),
    "flux run": dict(FLUX_JOB_ID="ƒ2Q", FLUX_ENCLOSING_ID="fWv"),
}
FOUND = {
    "7_1": "task 1", "8": "task 1", "7_10": "task 10", "20": "only task", "70+0": "step 2",
    "4711": "pbs", "4711.pbs01": "pbs", "4711.pbs01.example.org": "pbs", "4711.pbs0*": "pbs",
    "4712": "pbs task", "4712[3]": "pbs task", "4712[].pbs01": "pbs task", "5000.b": "server b",
    "600[1]": "lsf 1", "601": "lsf plain", "ƒXyZ": "flux script", "fXyZ": "flux script",
    "ƒ2Q": "flux run", "ƒWv": "flux run",
}
AMBIGUOUS = {"7": ["7_1", "7_2", "7_10"], "5000": ["5000.a", "5000.b"], "600": ["600[1]", "600[2]"]}


def job_id(name):
    return "job-" + name.replace(" ", "-")


@pytest.mark.parametrize("form", ["run", "preload"])
def test_ids(box, form):
    program = build_on_hollow_mpi(box.dir, "task.c")
    box.serve()
    for name, variables in JOBS.items():
        env = {**variables, "TYPEWATCH_JOB": job_id(name)}
        if form == "run":
            assert box.typewatch("run", program, "return", env=env).returncode == 0
        else:
            box.execute([program, "return"], env={**env, "LD_PRELOAD": SHIM})
            box.wait_for_job(lambda job: job["state"] == "finished", job_id(name))
    # Scripts may rely on these: the variable that a batch job has of itself finds it.
    assert box.api("jobs/7")["id"] == job_id("task 10")
    assert box.api("jobs/7_1")["scheduler_id"] == "8"
    status, _, text = fetch(f"{box.url()}api/v1/jobs/5000")
    assert status in (400, 409) and "5000.a" in text and "5000.b" in text
    check_commands(box)
    box.typewatch("stop")
    check_commands(box)


def check_commands(box):
    def status(name, **options):
        return json.loads(box.typewatch("status", "--json", name, **options).stdout)["id"]
    assert {name: status(name) for name in FOUND} == {n: job_id(job) for n, job in FOUND.items()}
    for name in ("471", "7_", "7_3", "4711.pbs02", "601[0]", "*"):
        assert "no job" in box.typewatch("status", name).stderr, name
    for name, shown in AMBIGUOUS.items():
        for command in ("status", "report", "top"):
            done = box.typewatch(command, name)
            assert (done.returncode, done.stdout) == (1, "")
            assert all(f"(batch job {one})" in done.stderr for one in shown), done.stderr
    own = box.typewatch("status", "7", env=JOBS["task 10"])
    assert (own.returncode, own.stderr) == (0, "") and "(batch job 7_10)" in own.stdout
    steps = box.typewatch("status", "70")
    assert steps.returncode == 0 and job_id("step 2") in steps.stdout
    assert "'70' fits 2 jobs" in steps.stderr and job_id("step 1") in steps.stderr
    listed = box.typewatch("jobs", "--json", "--scheduler-id", "7", "--sort", "scheduler_id")
    assert [job["scheduler_alias"] for job in json.loads(listed.stdout)["jobs"]] == AMBIGUOUS["7"]
