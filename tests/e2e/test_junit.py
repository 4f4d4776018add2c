"""`report --format junit`, as a real JUnit reader sees it."""
import json
import os

from junitparser import Error, Failure, JUnitXml, Skipped

from gating import HEAD, RELEASED, launch, place_of, suite


def read(box, *arguments, status=0):
    """The cases by their names, each with its one result or None."""
    with open(box.dir / "out.xml", "w") as out:
        done = box.typewatch("report", "--format", "junit", *arguments, stdout=out)
    assert done.returncode == status, done.stderr
    (cases,) = JUnitXml.fromfile(str(box.dir / "out.xml"))
    results = {case.name: (case.result or [None])[0] for case in cases}
    kinds = [type(result) for result in results.values()]
    assert (cases.tests, cases.failures, cases.errors, cases.skipped) == (
        len(results), kinds.count(Failure), kinds.count(Error), kinds.count(Skipped))
    return results


def failing(results):
    return {name for name, result in results.items() if isinstance(result, (Failure, Error))}


def test_a_case_for_each_launch(box):
    tests = {"leak": "leak 40", "hoard": "hoard 40", "misuse": "misuse 1", "death": "die 1",
             "short": "set_up 50", "kept": "split 1", "clean": ""}
    assert box.typewatch("run", "--", *suite(box, tests, ranks=1)).returncode == 0
    results = read(box)
    assert list(results) == list(tests)
    assert failing(results) == {"leak", "hoard", "misuse", "death"}
    for name, mark in (("leak", "STEP"), ("hoard", "HOARD"), ("misuse", "MISUSE")):
        assert place_of(mark) in results[name].message
        assert f"/{place_of(mark)}\n    main  /" in results[name].text
    assert isinstance(results["short"], Skipped) and "too short" in results["short"].message
    assert results["kept"] is results["clean"] is None

    results = read(box, "--fail-if", "communicator live > 0", status=3)
    assert [name for name, result in results.items() if result is not None] == ["kept"]
    assert place_of("SPLIT") in results["kept"].message
    # No launch breaks this by itself.
    assert failing(read(box, "--fail-if", "live > 60", status=3)) == {"the whole job"}

    written = box.typewatch("report", "--format", "baseline").stdout
    (box.dir / "kept").write_text(written)
    assert set(map(type, read(box, "--baseline", "kept").values())) == {type(None)}
    (box.dir / "kept").write_text(written.replace(" 50 ", " 49 "))
    results = read(box, "--baseline", "kept", status=3)
    assert failing(results) == {"short"} and "accepts 49" in results["short"].message
    assert place_of("COLUMN") in results["short"].text and "set_up" in results["short"].text


def test_names_stay_text_and_differ(box):
    name = os.fsdecode(b'<a href="x">&amp; ]]> \x01\x1b[1m\t\xff\xef\xbf\xbe \xc3\xa9')
    clean = '<a href="x">&amp; ]]> ??[1m??? \xe9'
    twice = ["sh", "-c", '"$@"; "$@"', "sh", *launch(box, "misuse 1", 1)]
    _, job = box.watch(twice, ["--name", name], env={"TYPEWATCH_TEST": name})
    assert list(read(box)) == [clean, f"{clean} (2)"]

    job["findings"][0]["stack"][0].update(function="operator<<&\0", file='/"\x02<\uffff>.c')
    (box.dir / "odd.json").write_text(json.dumps(job))
    assert 'operator<<&  /"?<?>.c:' in read(box, "odd.json")[clean].text


def test_a_job_that_cannot_be_judged_is_not_green(box):
    (box.dir / "none").write_text(HEAD)
    box.typewatch("run", "--", "true")
    for results in (read(box), read(box, "--baseline", "none", status=4)):
        assert isinstance(results["true"], Error) and "no MPI process" in results["true"].message

    _, job = box.watch(suite(box, {"good": "", "bad": "die 1"}, ranks=1))
    results = read(box, "--baseline", "none", status=7)
    assert failing(results) == {"bad", "the whole job"} and results["good"] is None

    job.update(exit_status=0, complete=False, incomplete_reasons=["Memory ran out."])
    (box.dir / "part.json").write_text(json.dumps(job))
    results = read(box, "part.json")
    assert isinstance(results["good"], Skipped)
    assert "Memory ran out." in results["the whole job"].text


def test_a_released_report_is_one_case(box):
    (result,) = read(box, RELEASED).values()
    assert isinstance(result, Failure) and "ocean.c:" in result.text
    assert list(read(box, RELEASED, "--fail-if", "live > 1k").values()) == [None]
