"""Stored jobs, judged and compared with sites ignored afterwards."""
import json
import re

import pytest

from harness import MPICH, ROOT, Sandbox, marked_line

RELEASED = ROOT / "tests/fixtures/schema-1/jobs/476268772984/n1.json"


def place(function, mark):
    return f"{function} (habits.c:{marked_line('habits.c', f'/* {mark} */')})"


def suite(box, **tests):
    """A command with a launch of two ranks for each test."""
    launch = " ".join(MPICH.launch(2, box.dir / "habits"))
    return ["sh", "-ec", "; ".join(f"TYPEWATCH_TEST={name} {launch} {habits}"
                                   for name, habits in tests.items())]


@pytest.fixture(scope="module")
def jobs():
    box = Sandbox()
    program = box.build("habits.c")
    for name, command in (("tidy", MPICH.launch(1, program, "keep")),
                          ("wide", MPICH.launch(2, program, "keep")),
                          ("leaky", MPICH.launch(1, program, "keep", "leak", "leak_infos"))):
        done = box.typewatch("run", "--", *command, env={"TYPEWATCH_JOB": name})
        assert done.returncode == 0, done.stderr
    yield box
    box.close()


def test_a_failed_leak_rule_names_a_hoard_and_its_test(jobs):
    done, _ = jobs.watch(suite(jobs, first="keep", second="keep hoard"), ["--fail-if", "leak"])
    (line,) = [line for line in done.stderr.splitlines() if "FAILED 'leak'" in line]
    assert done.returncode == 3 and place("hoard", "HOARD") in line
    assert line.endswith(", in 'second'; it held 60 on one rank, and freed them only at exit")


def verdicts(job):
    """What the job, its ranks and its launches say, without rates and times."""
    blocks = {"datatype": job, **job["handles"]}
    tests = {launch["id"]: launch["name"] for launch in job["launches"]}
    return {
        "condition": job["condition"],
        "blocks": {kind: [block[key] for key in ("verdict", "ignored_live", "misuse_count")]
                   for kind, block in blocks.items()},
        "ranks": {(kind, tests[rank["launch_id"]], rank["rank"]): rank["growing"]
                  for kind, block in blocks.items() for rank in block["ranks"]},
        "launches": {(launch["name"], site["id"]): (site["ignored"], site["growing"])
                     for launch in job["launches"] for site in launch["sites"]}}


@pytest.fixture(scope="module")
def untidy(jobs):
    command = suite(jobs, first="keep leak misuse", second="hoard leak leak_infos")
    assert jobs.typewatch("run", "--report=untidy.json", "--", *command).returncode == 0
    return command


@pytest.mark.parametrize("ignores, failed", [
    ("leak misuse", {"leak", "any leak", "live > 0", "rank live > 1", "site peak > 50"}),
    ("hoard keep", {"leak", "any leak", "live > 0", "rank live > 1", "site peak > 50",
                    "findings > 0"}),
    ("leak hoard keep", {"any leak", "findings > 0"}),
    ("main", set())])
def test_ignoring_afterwards_gives_the_same_verdicts(jobs, untidy, ignores, failed):
    rules = ["leak", "any leak", "live > 0", "rank live > 1", "site peak > 50", "findings > 0"]
    flags = [*(f"--ignore={glob}" for glob in ignores.split()),
             *(f"--fail-if={rule}" for rule in rules)]
    during, job = jobs.watch(untidy, flags)
    after = jobs.typewatch("report", "untidy.json", "--format=json", *flags)
    assert verdicts(json.loads(after.stdout)) == verdicts(job)
    for done in (during, after):
        assert set(re.findall("FAILED '(.*?)'", done.stderr)) == failed, done.stderr
        assert done.returncode == (3 if failed else 0)


def test_a_report_of_the_released_version_is_judged_as_far_as_it_can_be(jobs):
    def status(report, *flags):
        return jobs.typewatch("report", report, *flags).returncode
    rules = ["--fail-if=leak", "--fail-if=alerts > 0", "--fail-if=rank live > 0"]
    assert [status(RELEASED, rule) for rule in rules] == [3, 3, 3]
    assert status(RELEASED, *rules, "--ignore=ocean.c:22") == 0
    # That version did not notice a leak in a short job.
    job = json.loads(RELEASED.read_text())
    job.update(verdict="unfreed", alerts=[], alert_count=0)
    for row in job["sites"] + job["ranks"]:
        row["growing"] = False
    (jobs.dir / "short.json").write_text(json.dumps(job))
    done = jobs.typewatch("report", "short.json", "--fail-if=leak")
    assert done.returncode == 0 and "'leak' passed, but an older typewatch" in done.stderr
    done = jobs.typewatch("report", "short.json", "--fail-if=leak", "--ignore=ocean.c:22")
    assert (done.returncode, done.stderr) == (0, "")


def test_diff_leaves_out_what_is_ignored(jobs):
    assert jobs.typewatch("diff", "tidy", "leaky").returncode == 1
    done = jobs.typewatch("diff", "tidy", "leaky", "--ignore", "leak")
    assert (done.returncode, done.stderr) == (0, "")
    assert "0 -> 60  MPI_Type_contiguous" in done.stdout and "(ignored)" in done.stdout
    assert jobs.typewatch("diff", "tidy", "leaky", "--ignore=leak", "--handle=any").returncode == 1
    assert jobs.typewatch("diff", "tidy", "leaky", "--ignore=leak*", "--handle=any").returncode == 0


def test_diff_warns_of_a_pattern_that_matched_nothing(jobs):
    done = jobs.typewatch("diff", "tidy", "leaky", "--ignore", "laek", "--ignore", "keep")
    (warning,) = done.stderr.splitlines()
    assert done.returncode == 1 and "'laek'" in warning
    done = jobs.typewatch("diff", "tidy", "leaky", "--ignore", "")
    assert (done.returncode, done.stdout) == (2, "") and "--ignore" in done.stderr


def test_diff_warns_of_different_numbers_of_ranks(jobs):
    done = jobs.typewatch("diff", "tidy", "wide", "--json")
    assert done.returncode == 1 and "the first job had 1 rank and the second 2" in done.stderr
    assert json.loads(done.stdout)["rank_counts_differ"]


def test_diff_as_json(jobs):
    done = jobs.typewatch("diff", "tidy", "leaky", "--json")
    found = json.loads(done.stdout)
    (site,) = found.pop("sites")
    assert done.returncode == 1 and found == {
        "schema": 1, "rank_counts_differ": False, "compared": ["datatype"], "watched_by_one": [],
        "others_gained": ["info"], "gained": 1, "lost": 0,
        "before": {"id": "tidy", "name": "habits", "rank_count": 1, "live": 1, "complete": True},
        "after": {"id": "leaky", "name": "habits", "rank_count": 1, "live": 61, "complete": True}}
    assert (site["before"], site["after"], site["change"], site["ignored"]) == (0, 60, 60, False)
    assert site["frame"]["line"] == marked_line("habits.c", "/* LEAK */")


def test_diff_ignores_in_a_report_of_the_released_version(jobs):
    assert jobs.typewatch("diff", "tidy", RELEASED).returncode == 1
    assert jobs.typewatch("diff", "tidy", RELEASED, "--ignore", "make_column").returncode == 0
