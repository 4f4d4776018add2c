"""What watching adds to a Slurm step that fills a node, however the step ends. Needs root."""
import statistics
import sys
import time

from cluster import FULL_NODE, TASKS, Session, installed_rig, start_slurm
from gauges import verdict
from harness import PATIENCE, wait_for

MOST_SECONDS = 1
AROUND = "typewatch run --quiet --"


def session_for(rig):
    """Its node has no daemon yet, and Slurm kills the one that the ranks start."""
    ada = Session(rig)
    ada.env.update(STRICT_STEPS=str(TASKS), TYPEWATCH_SOCKET=f"/tmp/socket-{ada.dir.name}")
    wait_for(lambda: ada.output("sinfo -h -o '%T %D'") == "idle 2\n", "idle nodes")
    return ada


def to_its_end(ada, command):
    start = time.perf_counter()
    ada.output(command)
    return time.perf_counter() - start


def start_held(ada, command):
    running = ada.hold(command)
    wait_for(lambda: sum("bin/task" in line for line in ada.rig.pids("n2").values()) >= TASKS)
    time.sleep(2)
    return running


def cancelled(ada, command):
    """From scancel until the command has ended."""
    running = start_held(ada, command)
    start = time.perf_counter()
    ada.output("scancel --me")
    running.communicate(timeout=PATIENCE)
    return time.perf_counter() - start


def out_of_time(ada, command):
    """From Slurm's word that the time is up until the command has ended."""
    running = start_held(ada, command.replace("srun", "srun -t 1"))
    ada.rig.output("login", "scontrol update JobId=$(squeue -h -o %i) EndTime=now", user="root")
    next(line for line in running.stderr if "TIME LIMIT" in line)
    start = time.perf_counter()
    running.communicate(timeout=PATIENCE)
    return time.perf_counter() - start


def added(rig, name, ending, program, pairs, watched_form=f"{AROUND} {FULL_NODE}"):
    def seconds(form):
        ada = session_for(rig)
        try:
            return ending(ada, f"{form} {program}")
        finally:
            ada.execute("typewatch stop")
            ada.close()

    times = [(seconds(FULL_NODE), seconds(watched_form)) for _ in range(pairs)]
    print(f"{name}: bare {statistics.median(bare for bare, _ in times):.2f} s")
    return verdict(f"{name}: added", statistics.median(watched - bare for bare, watched in times),
                   MOST_SECONDS, "s")


def measure():
    with installed_rig(mpis=()) as rig:
        start_slurm(rig)
        return [added(rig, "no MPI, to its end", to_its_end, "true", 5),
                added(rig, "to its end", to_its_end, "task return", 5),
                added(rig, "cancelled", cancelled, "/mnt/bin/task return", 5),
                added(rig, "at its time limit", out_of_time, "/mnt/bin/task return", 1),
                added(rig, "a run in each task, to its end", to_its_end, "task return", 5,
                      f"{FULL_NODE} {AROUND}")]


if __name__ == "__main__":
    sys.exit(0 if all(measure()) else 1)
