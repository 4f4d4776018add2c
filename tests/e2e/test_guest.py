"""The rules that the shim keeps in other people's processes: stacks, errno, memory and locks."""
import resource

import pytest

from cases import functions, leaking
from harness import (MPICH, OPENMPI, PATIENCE, ROOT, SHIM, TYPEWATCH, build_on_hollow_mpi,
                     marked_line)
from users import needs_root

EACH_MPI = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)
EACH_LEVEL = pytest.mark.parametrize("level", ["-O0", "-O2"])
MOST_EXTRA_STACK = 2048
MOST_EXTRA_LOCKED_KIB = 4096


def line(mark):
    return marked_line("coroutines.c", mark)


def play(box, scene, level, mpi=MPICH, flags=()):
    """The job of a scene that printed what it prints bare, and in which every leak was counted."""
    command = mpi.launch(1, box.build("coroutines.c", level, mpi=mpi), scene)
    bare = box.execute(command)
    done, job = box.watch(command, flags)
    assert (done.returncode, done.stdout) == (0, bare.stdout), done.stderr
    assert job["counts"]["live"] == int(done.stdout.split()[-1]) >= 200
    assert {site["stack"][0]["line"] for site in leaking(job)} == {line("/* LEAK")}
    assert job["complete"]
    return job


@EACH_MPI
@EACH_LEVEL
def test_a_stack_that_ends_in_rubbish_is_cut_short_and_shortens_no_other(box, mpi, level):
    job = play(box, "dummies", level, mpi)
    assert sum(site["counts"]["live"] for site in job["sites"]
               if "try_dummies" in functions(site["stack"])[:4]) >= 200


@EACH_LEVEL
def test_stacks_that_come_and_go_are_one_site(box, level):
    (site,) = play(box, "tasks", level)["sites"]
    assert site["stack"][1]["line"] == line("IN TASK")


@EACH_MPI
@EACH_LEVEL
def test_a_call_that_was_jumped_out_of_hides_no_second_try(box, mpi, level):
    job = play(box, "retry", level, mpi)
    assert {finding["kind"] for finding in job["findings"]} == {"failed_call"}
    assert job["finding_count"] == 200


@EACH_LEVEL
def test_a_signal_handler_on_a_stack_of_its_own_keeps_its_callers(box, level):
    (site,) = play(box, "signals", level)["sites"]
    assert line("RAISED") in [frame["line"] for frame in site["stack"]]


@pytest.mark.parametrize("flags", [[], ["--trace", "traces"]], ids=["counted", "traced"])
def test_an_array_is_read_no_further_than_mpi_reads_it(box, flags):
    assert play(box, "count", "-O2", flags=flags)["finding_count"] == 1


@EACH_MPI
@pytest.mark.parametrize("flags", [["--watch", "all"], ["--trace", "traces"]],
                         ids=["with requests", "traced"])
def test_every_call_needs_little_stack_and_keeps_errno_and_dlerror(box, mpi, flags):
    def rows(done):
        assert done.returncode == 0, done.stderr
        return {name: tuple(map(int, rest)) for name, *rest in map(str.split,
                                                                   done.stdout.splitlines())}

    # Lazy binding takes kilobytes, and would hide ours behind the bare call's.
    command = mpi.launch(1, "env", "LD_BIND_NOW=1", box.build("footprint.c", "-O2", "-w", mpi=mpi))
    bare = rows(box.execute(command))
    done, job = box.watch(command, flags)
    assert job["site_count"] > 4096 and job["notes"] == [] and len(bare) == 20
    if "all" in flags:
        assert job["handles"]["request"]["counts"]["freed"] == 100002
        extra = {name: rows(done)[name][0] - bare[name][0] for name in bare}
        assert extra["wait_for_all"] <= extra["wait_for_two"] + 64  # frames are aligned
    for name, (stack, keeps_errno, keeps_dlerror) in rows(done).items():
        assert stack <= bare[name][0] + MOST_EXTRA_STACK, name
        if name not in ("init", "finalize"):  # MPI's own errno there depends on timing
            assert (keeps_errno, keeps_dlerror) == bare[name][1:], name


def test_a_program_that_is_clean_under_valgrind_stays_clean(box):
    done, job = box.watch(["valgrind", "--error-exitcode=9", "--leak-check=full",
                           "--errors-for-leak-kinds=all", "--show-leak-kinds=all",
                           build_on_hollow_mpi(box.dir, "tidy.c")])
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert (job["counts"]["created"], job["verdict"], job["complete"]) == (200, "clean", True)


def test_a_program_that_is_clean_under_thread_sanitizer_stays_clean(box):
    done, job = box.watch([build_on_hollow_mpi(box.dir, "tidy.c", "-fsanitize=thread")])
    assert (done.returncode, job["counts"]["created"]) == (0, 200), done.stderr


@needs_root
@pytest.mark.parametrize("when", [[], ["after MPI_Init"]], ids=["before", "after"])
def test_a_program_that_locks_its_memory_locks_little_more(box, when):
    command = [build_on_hollow_mpi(box.dir, "locked.c"), *when]
    bare = box.execute(command)
    # The rank starts the daemon too, which is the most that it ever does.
    watched = box.execute(command, env={"LD_PRELOAD": SHIM, "TYPEWATCH_SPAWN": TYPEWATCH})
    assert (bare.returncode, watched.returncode) == (0, 0)
    assert 0 < int(watched.stdout.split()[0]) - int(bare.stdout.split()[0]) < MOST_EXTRA_LOCKED_KIB
    assert box.api("jobs/latest")["counts"]["live"] == 1


def test_a_trace_that_waits_for_its_disk_holds_up_no_other_thread(box):
    program = box.build("slow_disk.c", "-rdynamic", f"-I{ROOT}/shim")
    done, job = box.watch([program], ["--trace", "traces"])
    assert done.returncode == 0 and int(done.stdout) > 5
    assert (job["counts"]["live"], job["site_count"]) == (1024, 1024)


def test_a_journal_that_cannot_be_shared_grows_all_the_same(box):
    box.serve()
    done = box.execute(
        [box.build("slow_disk.c", f"-I{ROOT}/shim")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        env={"LD_PRELOAD": SHIM, "UCX_TLS": "self", "MPIR_CVAR_NOLOCAL": "1"})
    assert done.returncode == 0, done.stderr
    job = box.wait_for_job(lambda job: job["state"] == "finished")
    assert (job["site_count"], job["notes"], job["complete"]) == (1024, [], True)


def test_a_large_journal_outlives_its_descriptor_and_its_rank(box):
    box.serve()
    rank = box.spawn([build_on_hollow_mpi(box.dir, "closer.c")], env={"LD_PRELOAD": SHIM})
    box.wait_for_job(lambda job: job["site_count"] == 4096)
    rank.communicate("\n", PATIENCE)
    job = box.wait_for_job(lambda job: job["state"] == "died")
    assert (job["counts"]["live"], job["site_count"], job["notes"]) == (8192, 4096, [])
    assert job["complete"]
