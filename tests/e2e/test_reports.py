"""`jobs`, `status` and `report` on stored jobs and files, with no daemon."""
import json
import re
import shutil
import time

import pytest

from documents import finding, node, site, store
from harness import ROOT

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def output(box, *arguments, **options):
    done = box.typewatch(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def refusal(box, *arguments, status=1):
    done = box.typewatch(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    return done.stderr


def two_nodes(**fields):
    return [node([site("setup", 10)], host="n1", ranks=range(2), world_size=4, **fields),
            node([site("halo", 900, growth=90.0), site("setup", 10)], host="n2",
                 ranks=range(2, 4), world_size=4, **fields)]


def test_before_any_job_it_says_how_to_start_one(box):
    assert "typewatch run" in output(box, "jobs")
    assert json.loads(output(box, "jobs", "--json"))["jobs"] == []
    for command in ("status", "report", "top"):
        assert "typewatch run" in refusal(box, command)
    assert not box.state.exists()


def test_jobs_come_newest_first_and_are_found_by_any_of_their_names(box):
    for age, id, batch in ((3, "abc111", "4242"), (2, "abc222", None), (1, "zzz", None)):
        store(box.state, node(id=id, scheduler_id=batch, ended=time.time() - 1000 * age))
    assert [line.split()[0] for line in output(box, "jobs").splitlines()] == [
        "JOB", "zzz", "abc222", "abc111"]
    assert "and 2 older" in output(box, "jobs", "--limit", "1")
    for name, id in (("latest", "zzz"), ("4242", "abc111"), ("abc2", "abc222")):
        assert json.loads(output(box, "status", name, "--json"))["id"] == id
    assert "give more of the id" in refusal(box, "status", "abc")
    assert "'typewatch jobs' lists them" in refusal(box, "report", "nonesuch")


@pytest.mark.parametrize("arguments, words", [
    (["jobs", "--limit", "0"], "from 1 to"), (["jobs", "--limit", "ten"], "not 'ten'"),
    (["report", "--format", "pdf"], "use text, json"), (["report", "--weight", "time"], "folded"),
    (["status", "a", "b"], "unexpected argument b")])
def test_a_wrong_flag_gets_one_line(box, arguments, words):
    assert words in refusal(box, *arguments, status=2)


def test_a_login_node_sees_all_nodes_their_age_and_who_is_missing(box):
    for n, age in ((0, 0), (1, 70), (2, 900)):
        store(box.state, node([site("halo", 100)], host=f"n{n}", ranks=range(2 * n, 2 * n + 2),
                              world_size=8, state="running", ended=time.time() - age))
    text = output(box, "status")
    assert "ocean has 300 live datatypes" in text and "6 ranks on 3 nodes" in text
    assert "No counts have come from ranks 6-7" in text
    assert re.search(r"n1 +running +steady +100 datatypes +1m\d\ds ago +2-3", text)
    assert re.search(r"n2 +lost +unfreed +100 datatypes +15m\d\ds ago +4-5", text)


def test_the_one_node_that_leaks_another_kind_leads_those_that_hold_more(box):
    for n in range(12):
        where = dict(host=f"n{n}", ranks=[n], world_size=12, misuse_count=0)
        document = node([site("cache", 50000)], **where, handles={})
        document["hosts"][0]["live"] = {"datatype": 50000}
        if n == 11:
            split = site("split", 40, growth=4.0, handle="communicator", example=None,
                         call="MPI_Comm_split")
            document["handles"]["communicator"] = node([split], **where)
            document["handles"]["communicator"]["ranks"][0]["growing"] = True
            document["hosts"][0]["live"]["communicator"] = 40
        store(box.state, document)
    text = output(box, "status")
    assert re.search(r"Live handles\n +40 communicators   MPI_Comm_split   rank 11, \+4/min", text)
    assert re.search(r"RANKS\n  n11 +finished +40 communicators .*\n  n0 .* 50,000 datatypes", text)
    assert re.search(r" 10 +n10 .* 50,000 datatypes .*\n +11 +n11 .* 40 communicators ",
                     output(box, "report"))
    assert re.search(r"leaking +40 communicators +ocean", output(box, "jobs"))
    folded = output(box, "report", "--format", "folded")
    assert folded == "caller_1;cache;MPI_Type_vector 600000\n"


def test_copied_files_merge_as_the_state_directory_does(box):
    paths = [store(box.state, document) for document in two_nodes()]
    merged = output(box, "report", *reversed(paths), "--format", "json")
    job = json.loads(merged)
    assert job == json.loads(output(box, "report", "--format", "json"))
    assert job["complete"] and job["counts"]["live"] == 920
    assert [(s["counts"]["live"], s["rank_ranges"]) for s in job["sites"]] == [
        (900, "2"), (20, "0,2")]
    assert json.loads(output(box, "report", "/dev/stdin", "--format", "json", input=merged)) == job
    assert "No counts have come from ranks 2-3" in output(box, "report", paths[0])


def test_files_that_would_count_twice_or_mix_jobs_are_refused(box):
    first, second = (store(box.state, node(id=id)) for id in ("one", "two"))
    assert "leave one out" in refusal(box, "report", first, first)
    assert "typewatch diff" in refusal(box, "report", first, second)


def test_a_directory_stands_for_the_nodes_files_in_it(box):
    directory = [store(box.dir / "copy", document) for document in two_nodes()][0].parent
    assert "920 live" in output(box, "report", directory)
    assert "holds no report" in refusal(box, "report", box.dir / "copy")


def test_a_job_wins_over_a_program_of_its_name(box):
    store(box.state, node(id="ocean"))
    (box.dir / "ocean").write_bytes(b"\x7fELF")
    assert "ocean finished" in output(box, "report", "ocean")
    assert "not a typewatch report" in refusal(box, "report", "./ocean")


WHOLE = json.dumps(node([site("halo", 5)]))


@pytest.mark.parametrize("text, words", [
    ("", "is empty"), (WHOLE[:len(WHOLE) // 2], "ends early"), (WHOLE + WHOLE, "is damaged"),
    ("ocean finished", "which is JSON"), ('{"name": "a package"}', "not a typewatch report"),
    (WHOLE.replace('"schema": 1', '"schema": 2'), "a newer release"),
    (WHOLE.replace('"live": 5', '"live": "5"'), "is missing or malformed"),
    (WHOLE.replace('"schema": 1', '"schema": "one"'), '"schema" is missing or malformed'),
    (WHOLE.replace('Z"', '+05:30"'), '"started" is missing or malformed'),
    ('{"a":' * 5000, "is damaged")], ids=range(10))
def test_a_damaged_report_gets_one_line_with_its_name(box, text, words):
    (box.dir / "bad.json").write_text(text)
    message = refusal(box, "report", "bad.json")
    assert "bad.json" in message and words in message


def test_a_missing_file_is_named(box):
    assert "gone.json: No such file" in refusal(box, "report", "gone.json")


def test_a_report_that_an_editor_has_saved_still_opens(box):
    text = "\ufeff" + json.dumps(json.loads(WHOLE), indent=2).replace("\n", "\r\n") + "\r\n"
    (box.dir / "saved.json").write_text(text)
    assert "5 live" in output(box, "report", "saved.json")


def test_one_damaged_node_makes_the_job_incomplete_and_one_damaged_job_hides_no_other(box):
    paths = [store(box.state, document) for document in two_nodes()]
    paths[0].write_text("{")
    assert re.search(r"incomplete: .*n1.json is damaged", output(box, "report"))
    store(box.state, node(id="sound", ended=time.time() - 9000))
    paths[1].write_text("{")
    listing = output(box, "jobs")
    assert "sound" in listing and "job 7f3a9c01d2e4 cannot be read" in listing
    assert "is damaged" in refusal(box, "report", "7f3a9c")


def test_control_characters_never_reach_the_terminal(box):
    name = "a\x1b[2J\x9b\r\x07z"
    store(box.state, node([site(name, 5, growth=1.0, example=name, type_name=name)],
                          [finding(name, 1)], name=name, user=name, command=[name], mpi=name,
                          scheduler_id=name, calls={name: 1}, notes=[name], host=name,
                          regions=[{"name": name, "path": [name]}]))
    for command in (["jobs"], ["jobs", "--json"], ["status"], ["status", "--json"], ["report"]):
        done = box.spawn(["typewatch", *command], text=False, errors=None).communicate()
        assert b"[2J" in done[0] and not CONTROL.search(done[0].decode()), command
    assert not CONTROL.search(refusal(box, "status", f"no {name}"))


def test_a_full_disk_is_an_error(box):
    store(box.state, node())
    with open("/dev/full", "w") as full:
        done = box.typewatch("report", stdout=full)
    assert done.returncode == 1 and "cannot write" in done.stderr


def test_what_release_0_1_stored_still_opens(box):
    """The fixture is a real job's state directory. Never rewrite it: a new schema gets its own."""
    shutil.copytree(ROOT / "tests" / "fixtures" / "schema-1", box.state)
    assert re.search(r"476268772984 .* finished +leaking +900 datatypes +ocean",
                     output(box, "jobs"))
    for command in ("status", "report"):
        text = output(box, command)
        assert "leaking 1,194 datatypes a minute in main (ocean.c:22) on ranks 0-1" in text
        assert "900 live datatypes, +1,194/min (1,800 created, 900 freed)" in text
        assert "invalid free: the datatype is predefined" in text
        assert re.search(r" 900 +1,800 +900 +900 +0.031 +step", text)
    job = json.loads(output(box, "report", "--format", "json"))
    assert job["complete"] and job["alerts"][0]["rule"] == "leak"
    assert job["series"][-1]["counts"] == job["counts"]
    for form in ("html", "profile", "folded"):
        assert "make_column" in output(box, "report", "--format", form)
