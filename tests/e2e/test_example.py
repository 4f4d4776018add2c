"""The README's example: it is warned in time, saves its state and ends cleanly."""
import os
import re
import signal
import struct

from harness import MPICH, PATIENCE, ROOT, marked_line

SOURCE = ROOT / "deploy/example/halo.c"
LEAK = f"write_diagnostics (halo.c:{marked_line(SOURCE, 'MPI_Comm_split(')})"


def test_it_is_called_critical_and_stops_at_its_signal(box):
    box.serve()
    run = box.spawn([ROOT / "deploy/example/run"])
    headline = box.wait_for_job(lambda job: job["condition"] == "running-out")["headline"]
    assert re.match(rf"halo will run out of communicators in about .*: {re.escape(LEAK)} leaks",
                    headline["text"])
    out, err = run.communicate(timeout=3 * PATIENCE)
    assert run.returncode == 0, err
    assert "typewatch: sent SIGUSR1: about " in err and "typewatch: halo finished after" in err

    step = int(re.search(r"saved the state of step (\d+)", out)[1])
    job = box.api("jobs/latest")
    assert job["handles"]["communicator"]["counts"]["live"] == 2 * step
    assert re.search(r"signal +SIGUSR1 reached 2 ranks at .* of communicators left",
                     box.typewatch("status").stdout)


def test_its_ranks_save_the_same_step_though_only_one_is_signalled(box):
    box.serve()
    run = box.spawn(["typewatch", "run", "--", *MPICH.launch(2, box.build(SOURCE))])
    job = box.wait_for_job(lambda job: job["rank_count"] == 2 and "communicator" in job["handles"])
    os.kill(job["ranks"][1]["pid"], signal.SIGUSR1)
    out, err = run.communicate(timeout=PATIENCE)
    assert run.returncode == 0, err
    first, second = (struct.unpack_from("l", (box.dir / f"halo-{rank}.state").read_bytes())[0]
                     for rank in (0, 1))
    assert first == second and f"saved the state of step {first}\n" in out


def test_the_readme_names_its_line():
    assert set(re.findall(r"write_diagnostics \(.*?\)", (ROOT / "README.md").read_text())) == {LEAK}
