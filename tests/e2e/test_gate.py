"""`run` and `report` judge a job alike."""
import json

from gating import HEAD, RELEASED, failed, launch, place_of, suite


def test_report_judges_a_stored_job_as_run_did(box):
    rules = ["--fail-if", "leak", "--fail-if", "communicator live > 2", "--fail-if", "peak > 30"]
    tests = {"clean": "", "leaky": "leak 40", "splits": "split 2", "fewer": "split 1"}
    done = box.typewatch("run", *rules, "--", *suite(box, tests))
    leak, live, peak = failed(done)
    assert done.returncode == 3
    assert "leaky" in leak and place_of("STEP") in leak
    assert "in launch 'splits': " in live and place_of("SPLIT") in live
    assert "in launch 'leaky': " in peak

    again = box.typewatch("report", *rules)
    assert (again.returncode, failed(again)) == (3, failed(done))
    plain = box.typewatch("report")
    assert (plain.returncode, plain.stdout, plain.stderr) == (0, again.stdout, "")
    passed = box.typewatch("report", *rules, "--ignore", "step", "--ignore", "split")
    assert (passed.returncode, passed.stderr) == (0, "")


def test_each_launch_that_breaks_a_rule_is_named_with_its_own_line(box):
    done = box.typewatch("run", "--fail-if", "leak", "--",
                         *suite(box, {"leaks": "leak 40", "hoards": "hoard 40"}, ranks=1))
    assert done.returncode == 3 and len(failed(done)) == 1
    assert (f"'leaks': 40 datatypes leaked on rank 0 by MPI_Type_dup in step ({place_of('STEP')})"
            in done.stderr)
    assert "'hoards': datatypes hoarded until the exit" in done.stderr


def test_a_job_that_is_too_short_passes_and_says_so(box):
    done = box.typewatch("run", "--quiet", "--fail-if", "leak", "--", *launch(box, "set_up 50", 1))
    for said in (done, box.typewatch("report", "--fail-if", "any leak")):
        assert said.returncode == 0
        assert "passed, but the job was too short to tell" in said.stderr
        assert place_of("COLUMN") in said.stderr
    for flags in (["--fail-if", "group leak"], ["--fail-if", "live > 1k"],
                  ["--fail-if", "leak", "--ignore", "set_up"]):
        assert box.typewatch("report", *flags).stderr == ""


def test_what_cannot_be_judged_keeps_its_status_and_gives_no_baseline(box):
    (box.dir / "none").write_text(HEAD)

    def assert_refused(status, cause, *job):
        for flags in (["--baseline", "none"], ["--fail-if", "live > 0"], ["--format", "baseline"]):
            done = box.typewatch("report", *job, *flags)
            assert done.returncode == status and cause in done.stderr and not failed(done)
        assert done.stdout == ""
        assert box.typewatch("report", *job).returncode == 0

    done = box.typewatch("run", "--baseline", "none", "--", *launch(box, "set_up 1 die 1", 1))
    assert done.returncode == 7 and not failed(done)
    assert_refused(7, "command failed with exit status 7")

    assert box.typewatch("run", "--baseline", "none", "--", "true").returncode == 4
    assert_refused(4, "no MPI process was seen")

    puppet = box.puppet(1)
    box.wait_for_job(lambda job: job["state"] == "running" and job["rank_count"])
    assert_refused(4, "still running")
    _, job = puppet.finish()
    (box.dir / "part.json").write_text(json.dumps(
        {**job, "complete": False, "incomplete_reasons": ["Memory ran out."]}))
    assert_refused(4, "the counts are incomplete", "part.json")


def test_a_released_report_is_judged_as_far_as_its_data_goes(box):
    for flags, status in ((["live > 0"], 3), (["live > 1k"], 0), (["communicator live > 0"], 4),
                          (["bytes > 1G"], 4), (["live > 0", "--ignore", "make_column"], 0)):
        assert box.typewatch("report", RELEASED, "--fail-if", *flags).returncode == status, flags


def test_a_typed_pattern_that_matched_nothing_gets_a_warning(box):
    (box.dir / "shared.ini").write_text("ignore = libhdf5*\n")
    env = {"TYPEWATCH_CONFIG": "shared.ini"}
    flags = ["--ignore", "set_up", "--ignore", "setup"]
    for done in (box.typewatch("run", "--quiet", *flags, "--", *launch(box, "set_up 1"), env=env),
                 box.typewatch("report", *flags, env=env)):
        (warning,) = [line for line in done.stderr.splitlines() if "matched no" in line]
        assert done.returncode == 0 and "'setup'" in warning
    assert "matched no" not in box.typewatch("run", *flags, "--", "true").stderr


def test_report_refuses_a_wrong_rule_or_pattern(box):
    for flags in (["--fail-if", "live >"], ["--fail-if", "live > 1 for 1m"], ["--ignore", ""]):
        done = box.typewatch("report", RELEASED, *flags)
        assert (done.returncode, done.stdout) == (2, "") and flags[0] in done.stderr
