"""One leaking job gives the same line, rate and ranks in every view."""
import json
import re

import pytest

from harness import MPICH, TYPEWATCH, marked_line

SOURCE = "two_callers.c"
LINE = f"write_diagnostics ({SOURCE}:{marked_line(SOURCE, 'LEAK')})"


def rate_in(text):
    return int(re.search(r"([\d,]+) (more live )?datatypes a minute", text)[1].replace(",", ""))


def test_every_view_names_the_caller_that_does_not_free(box):
    hook = f"echo $TYPEWATCH_ALERT_FUNCTION $TYPEWATCH_ALERT_LEVEL >> {box.dir}/hook"
    run = box.spawn([TYPEWATCH, "run", "--report", "job.json", "--fail-if", "leak", "--exec", hook,
                     "--", *MPICH.launch(2, box.build(SOURCE))])
    assert "watching" in run.stderr.readline()
    alert = run.stderr.readline()
    assert f"a minute from {LINE}" in alert and "; rank 1 of " in alert

    live = box.api("jobs/latest")
    assert live["cut"]["sites"] > 100, "the caller that frees must be among the sites that are cut"
    assert all(site["counts"]["freed"] == 0 for site in live["sites"])
    for headline in live["headline"], box.api("jobs")["jobs"][0]["headline"]:
        assert f" a minute in {LINE} on rank 1; at that rate it would run out " in headline["text"]
    assert f"leak in {LINE}, rank 1" in box.typewatch("status").stdout

    (box.dir / "stop").touch()
    summary = run.communicate()[1]
    job = json.loads((box.dir / "job.json").read_text())
    headline, text = job["headline"], job["headline"]["text"]
    assert (headline["level"], headline["handle"], headline["rank_ranges"]) == \
        ("warning", "datatype", "1")
    assert (headline["frame"]["function"], job["verdict"]) == ("write_diagnostics", "growing")
    assert text.endswith(f" a minute in {LINE} on rank 1")
    assert rate_in(text) == round(headline["growth_per_minute"])
    assert rate_in(alert) == pytest.approx(rate_in(text), rel=0.25)
    assert f"typewatch: {text}\n" in summary and f"rank 1, +{rate_in(text):,}/min" in summary
    assert f"FAILED 'leak': {rate_in(text):,} more live datatypes a minute from {LINE}" in summary
    assert (box.dir / "hook").read_text() == "write_diagnostics warning\n" * 2
    for _ in "from the daemon", "from its files":
        for view in "status", "top", "report":
            assert box.typewatch(view).stdout.startswith(f"{text}\n")
        assert json.loads(box.typewatch("jobs", "--json").stdout)["jobs"][0]["headline"] == headline
        box.typewatch("stop")
