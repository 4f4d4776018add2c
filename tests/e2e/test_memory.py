"""Memory: its limit, its forecast, and the rules about it."""
from harness import MPICH, PATIENCE, TYPEWATCH

MIB = 1 << 20


def start(box, how, *flags):
    return box.spawn([TYPEWATCH, "run", *flags, "--",
                      *MPICH.launch(1, box.build("fill_memory.c"), how)])


def stop(box, run):
    (box.dir / "stop").touch()
    return run.communicate(timeout=PATIENCE)[1]


def test_resident_memory_is_followed_without_mpi_calls(box):
    box.serve()
    run = start(box, "malloc")
    first = box.wait_for_job(lambda job: job["rss_bytes"])["rss_bytes"]
    box.wait_for_job(lambda job: job["rss_bytes"] > first + 20 * MIB)
    (box.dir / "release").touch()
    box.wait_for_job(lambda job: job["rss_bytes"] < first + 10 * MIB)
    stop(box, run)
    assert run.returncode == 0
