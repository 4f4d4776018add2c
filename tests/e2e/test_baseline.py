"""A baseline accepts what a job left, survives changes that do not matter, and fails on more."""
import json
import shutil

from gating import HEAD, RELEASED, entries_of, failed, launch, place_of, record, suite
from harness import MPICH, OPENMPI, PROGRAMS, ROOT, build_on_hollow_mpi

USUAL = "set_up 2 split 1 two 1 branches 1"
ENTRIES = ["communicator 1 MPI_Comm_dup split <- main",
           "datatype 2 MPI_Type_contiguous two_lines <- main",
           "datatype 2 MPI_Type_vector make_column <- set_up <- main",
           "info 1 MPI_Info_create branches <- main"]


def gate(box, command, *flags, **options):
    return box.typewatch("run", "--baseline", "kept", *flags, "--", *command, **options)


def test_it_survives_moved_lines_another_path_other_ranks_and_another_mpi(box):
    assert record(box, launch(box, USUAL)) == ENTRIES
    moved = box.dir / "elsewhere" / "renamed.c"
    moved.parent.mkdir()
    moved.write_text((PROGRAMS / "gated.c").read_text().replace("\n{\n", "\n{\n\n\n"))
    for mpi, ranks in ((MPICH, 1), (MPICH, 3), (OPENMPI, 2)):
        program = box.build(moved, mpi=mpi, name=f"elsewhere/{mpi.name}")
        done = gate(box, mpi.launch(ranks, program, *USUAL.split()))
        assert done.returncode == 0, done.stderr
        assert "nothing is new" in done.stderr and "stale" not in done.stderr
        assert box.typewatch("report", "--format", "baseline").stdout == (
            box.dir / "kept").read_text()


def test_inlining_changes_nothing_and_a_dropped_frame_is_explained(box):
    record(box, launch(box, USUAL))
    assert gate(box, MPICH.launch(1, box.build("gated.c", "-O2", name="fast"),
                                  *USUAL.split())).returncode == 0
    bare = MPICH.launch(1, box.build("gated.c", "-O2", "-g0", name="bare"), *USUAL.split())
    done = gate(box, bare)
    assert done.returncode == 3 and "kept:8 differs only by frames" in done.stderr
    text = (box.dir / "kept").read_text()
    (box.dir / "kept").write_text(text.replace("make_column <-", "... <-"))
    assert box.typewatch("report", "--baseline", "kept").returncode == 0


def test_only_what_is_new_fails_with_its_test_line_and_stack(box):
    record(box, launch(box, USUAL))
    done = gate(box, suite(box, {"same": "set_up 2 split 1", "more": "set_up 3",
                                 "other": "exchange 1 split 1 branches 1"}))
    assert done.returncode == 3
    new, more = failed(done)
    assert "launch 'other': 1 datatype left on one rank at a new site" in new
    assert f"({place_of('COLUMN')}) <- exchange ({place_of('EXCHANGE')}) <- main" in new
    assert "launch 'more': 3 datatypes left on one rank, where kept:8 accepts 2" in more
    assert "MPI_Comm_dup" not in done.stderr and "MPI_Info_create" not in done.stderr
    assert f"kept:7 is stale, as nothing matched it: {ENTRIES[1]}" in done.stderr

    remedies = [line.partition("would accept it: ")[2] for line in done.stderr.splitlines()]
    with open(box.dir / "kept", "a") as kept:
        kept.write("\n".join(remedies))
    again = box.typewatch("report", "--baseline", "kept")
    assert again.returncode == 0 and "stale" in again.stderr


def test_what_it_accepts_fails_no_rule_and_stays_in_the_report(box):
    shutil.copy(ROOT / "tests/fixtures/format-1.baseline", box.dir / "kept")
    rules = ["--fail-if", "any leak", "--fail-if", "any live > 0", "--fail-if", "any findings > 0"]
    tests = {"usual": f"{USUAL} peers 1", "leak": "leak 40", "hoard": "hoard 40 misuse 1"}
    done = gate(box, suite(box, tests), *rules, "--report", "job.json")
    assert done.returncode == 0, done.stderr
    for word in ("leaking", "MISUSE", "stale", "too short", "FAILED"):
        assert word not in done.stderr
    assert len(failed(box.typewatch("report", "job.json", *rules))) == 3
    assert {"datatype 2 MPI_Type_contiguous for_each_peer <- main",
            "datatype hoard MPI_Type_dup remember <- main",
            "datatype 40 MPI_Type_dup step <- main  # grows as the job runs",
            "datatype misuse MPI_Type_free misuse <- main", *ENTRIES} == set(entries_of(
                box.typewatch("report", "job.json", "--format", "baseline").stdout))

    (box.dir / "none").write_text(HEAD)
    said = "\n".join(failed(box.typewatch("report", "job.json", "--baseline", "none")))
    assert "launch 'hoard': a new hoard of datatypes" in said and place_of("HOARD") in said
    assert "launch 'hoard': new misuse: invalid free" in said and place_of("MISUSE") in said


def test_copies_of_one_line_add_up(box):
    (box.dir / "twice.c").write_text("""#include <mpi.h>
        int main(void) { MPI_Datatype a; MPI_Init(0, 0);
            MPI_Type_dup(MPI_INT, &a); MPI_Type_dup(MPI_INT, &a);
            MPI_Finalize(); }""")
    assert record(box, MPICH.launch(2, box.build(box.dir / "twice.c"))) == [
        "datatype 2 MPI_Type_dup main"]


def test_cxx_fortran_and_python_are_named_by_their_functions(box):
    script = ROOT / "tests/cases/python-thread-and-helper-leak.py"
    launches = [MPICH.launch(1, box.build("names.cpp", "-O2")),
                MPICH.launch(1, box.build("procedures.f90", "-O2")),
                OPENMPI.launch(1, "/usr/bin/python3", script)]
    assert {"datatype 1 MPI_Type_contiguous grid::Halo::exchange <- main",
            "datatype 1 MPI_Type_contiguous main::{lambda} <- main",
            "datatype 1 MPI_Type_vector init_grid <- ocean",
            "datatype 5 MPI_Type_contiguous make_row <- work"} <= set(
                record(box, ["sh", "-c", "; ".join(map(" ".join, launches))]))
    assert box.typewatch("report", "--baseline", "kept").returncode == 0


def test_a_wrong_file_is_refused_before_the_job_starts(box):
    (box.dir / "wrong").write_bytes(b"\xef\xbb\xbf" + HEAD.encode() + b"\r\ndatatype many\r\n")
    (box.dir / "newer").write_text("typewatch-baseline 2\n")
    for name, cause in (("wrong", "wrong:3: expected a whole number"), ("newer", "newer:1: "),
                        ("missing", "cannot read missing"), ("", "--baseline")):
        for done in (box.typewatch("run", "--baseline", name, "--", "touch", "started"),
                     box.typewatch("report", "--baseline", name, RELEASED)):
            assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    assert not (box.dir / "started").exists()


def test_the_configuration_file_names_a_baseline_for_run_alone(box):
    (box.dir / "ci").mkdir()
    (box.dir / "ci/none").write_text(HEAD + "window 1 ... ...\n")
    (box.dir / "ci/typewatch.ini").write_text("baseline = none\n")
    env = {"TYPEWATCH_CONFIG": "ci/typewatch.ini"}
    done = box.typewatch("run", "--watch", "communicator", "--", *launch(box, "split 1"), env=env)
    assert done.returncode == 3 and place_of("SPLIT") in failed(done)[0]
    assert "entries for windows were not checked" in done.stderr and "stale" not in done.stderr
    assert box.typewatch("report", env=env).returncode == 0


def test_ignored_sites_are_left_out(box):
    assert record(box, launch(box, USUAL), "--ignore", "split") == ENTRIES[1:]
    done = box.typewatch("report", "--format", "baseline", "--ignore", "two_*")
    assert entries_of(done.stdout) == ENTRIES[2:]


def test_a_released_report_gives_a_baseline_and_meets_it(box):
    written = box.typewatch("report", RELEASED, "--format", "baseline").stdout
    assert entries_of(written) == [
        "datatype misuse MPI_Type_free step <- main",
        "datatype 40 MPI_Type_vector make_column <- step <- main  # an upper bound"]
    assert "were not watched" in written
    for count, status in ((40, 0), (5, 3)):
        (box.dir / "kept").write_text(written.replace(" 40 ", f" {count} "))
        assert box.typewatch("report", RELEASED, "--baseline", "kept").returncode == status


def test_hundreds_of_sites_and_launches(box):
    sites, launches = 300, 200
    (box.dir / "wide.c").write_text("\n".join([
        "#include <mpi.h>\nstatic MPI_Datatype t;",
        *(f"void f{n}(void) {{ MPI_Type_contiguous(2, MPI_INT, &t); }}" for n in range(sites)),
        "int main(int count, char **words) { MPI_Init(0, 0); f0(); if (count > 1) {",
        *(f"f{n}();" for n in range(sites)), "} return MPI_Finalize(); }"]))
    build_on_hollow_mpi(box.dir, box.dir / "wide.c")
    script = f"for n in $(seq {launches}); do TYPEWATCH_TEST=t$n ./wide; done; ./wide all"
    entries = record(box, ["sh", "-c", script], "--report", "job.json")
    assert json.loads((box.dir / "job.json").read_text())["launch_count"] == launches + 1
    assert len(entries) == sites and entries[0] == "datatype 2 MPI_Type_contiguous f0 <- main"
    assert box.typewatch("report", "--baseline", "kept").returncode == 0

    (box.dir / "less").write_text(HEAD + "\n".join(entries[:-1]))
    (line,) = failed(box.typewatch("report", "--baseline", "less"))
    assert "launch 'wide all'" in line and " f99 (wide.c:102) " in line

    (box.dir / "other").write_text(HEAD + "\n".join(entries).replace("main", "start"))
    done = box.typewatch("report", "--baseline", "other")
    assert f"launches 't1', 't2', 't3' and {launches - 2} more" in failed(done)[0]
    assert f"in {sites - 20} more places" in done.stderr and len(done.stderr.splitlines()) < 80
    junit = box.typewatch("report", "--baseline", "other", "--format", "junit").stdout
    assert junit.count("<failure") == launches + 1
