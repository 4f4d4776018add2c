"""typewatch.h in C and C++, watched and not. The Fortran module runs in its worked example."""
import subprocess

import pytest

from harness import BUILD, MPICH, PROGRAMS, TYPEWATCH

STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{BUILD / 'include'}", "-ldl")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("stopwatch") / "stopwatch"
    subprocess.run([*MPICH.cc, PROGRAMS / "stopwatch.c", "-pthread", *STRICT, "-o", path],
                   check=True)
    return path


def regions(job):
    """By path: entries, created, freed, net live and unmatched ends."""
    fields = ("entries", "created", "freed", "net_live", "unmatched_ends")
    return {"/".join(region["path"]): tuple(region[field] for field in fields)
            for region in job["regions"]}


def test_regions_nest_and_add_up_over_ranks(box, program):
    done, job = box.watch(MPICH.launch(2, program, "nest"))
    assert done.stdout == "22 18 4 -1\n" * 2
    assert regions(job) == {"start": (2, 0, 0, 0, 0), "step": (6, 42, 36, 6, 0),
                            "step/io": (6, 30, 24, 6, 0), "io": (2, 0, 0, 0, 0)}
    seconds = {"/".join(region["path"]): region["seconds"] for region in job["regions"]}
    assert 0 < seconds["step/io"] < seconds["step"] < job["rank_seconds"]
    rows = [line.split() for line in box.typewatch("report").stdout.splitlines()]
    assert any("step" in row and "42" in row and "36" in row for row in rows)


def test_without_typewatch_every_count_is_minus_one(box, program):
    assert box.execute([program, "nest"]).stdout == "-1 -1 -1 -1\n"
    done, _ = box.watch([program, "nest"], env={"TYPEWATCH_DISABLE": "1"})
    assert done.stdout == "-1 -1 -1 -1\n"


@pytest.mark.parametrize("flags", [("-x", "c++"), ("-fno-pie", "-no-pie", "-O2")], ids=str)
def test_other_ways_to_build(box, flags):
    compiler = MPICH.cxx if "c++" in flags else MPICH.cc
    subprocess.run([*compiler, *flags, PROGRAMS / "stopwatch.c", "-pthread", *STRICT, "-o", "app"],
                   cwd=box.dir, check=True)
    assert box.watch(["./app", "nest"])[0].stdout == "22 18 4 -1\n"


def test_misuse_is_reported_and_harms_nothing(box, program):
    done, job = box.watch([program, "misuse"])
    assert (done.returncode, done.stdout) == (0, "7 1 6 -1\n")
    assert regions(job) == {
        "start": (1, 0, 0, 0, 0), "never begun": (0, 0, 0, 0, 1), "outer": (1, 2, 1, 1, 0),
        "outer/typo": (0, 0, 0, 0, 1), "outer/left open": (1, 2, 1, 1, 0),
        "\x1b[2J?<b>": (1, 1, 0, 1, 0)}
    report = box.typewatch("report").stdout
    assert "unmatched" in report and "\x1b" not in report


def test_limits_are_reported_and_spare_the_counts(box, program):
    done, job = box.watch([program, "exceed"])
    found = regions(job)
    assert done.stdout == "1101 1100 1 -1\n"
    assert len(found) == 1024 and not any(counts[4] for counts in found.values())
    assert found["/".join(["deep"] * 32)] == (1, 1, 0, 1, 0)
    assert found["0".ljust(255)] == (1, 1, 1, 0, 0)
    assert "region" in " ".join(job["notes"] + job["incomplete_reasons"])


def test_threads_in_one_region_count_each_type_once(box, program):
    found = regions(box.watch([program, "share"])[1])
    assert found["parallel"] == (1, 4000, 3996, 4, 0)
    assert found["worker"] == (4, 4000, 3996, 4, 0)


def test_an_open_region_shows_its_counts(box, program):
    box.serve()
    run = box.spawn([TYPEWATCH, "run", program, "linger"])
    box.wait_for_job(lambda job: regions(job).get("long") == (1, 7, 2, 5, 0))
    assert run.communicate("")[0] == "7 2 5 -1\n"


def test_a_count_may_name_any_watched_kind(box):
    (box.dir / "kinds.c").write_text("""
        #include <mpi.h>
        #include <stdio.h>
        #include <typewatch.h>
        int main(int argc, char **argv)
        {
            MPI_Comm comm;
            MPI_Init(&argc, &argv);
            for (int i = 0; i < 3; i++)
                MPI_Comm_dup(MPI_COMM_SELF, &comm);
            MPI_Comm_free(&comm);
            for (int i = 1; i < argc; i++)
                printf("%lld ", typewatch_count(argv[i]));
            return MPI_Finalize();
        }
    """)
    answers = {"communicator live": 2, "communicators created": 3, "communicator freed": 1,
               "live": 0, "datatype live": 0, "communicator": -1, "communicator ": -1, " live": -1,
               "comm live": -1, "communicator live ": -1}
    command = [box.build(box.dir / "kinds.c", *STRICT), *answers]
    assert box.watch(command)[0].stdout.split() == [str(count) for count in answers.values()]
    done, _ = box.watch(command, flags=["--watch", "communicator"])
    assert done.stdout.split()[:5] == ["2", "3", "1", "-1", "-1"]
