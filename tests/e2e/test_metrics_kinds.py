"""/metrics for every kind of handle and limit, and what the first release's queries make of it."""
import json
import re
import struct
import time

import jsonschema
import pytest

import wire
from harness import MPICH, ROOT, TYPEWATCH, marked_line, scrape, wait_for

# Each kind in the order of its number, with the number of a call that creates one.
CONSTRUCTORS = {"datatype": 0, "communicator": 32, "window": 53, "file": 58, "group": 60,
                "info": 72, "op": 78, "errhandler": 80, "keyval": 87}
KIND_RECORD = 10


def select(series, name, key, **labels):
    """The values of a metric's series that have these labels, by their label `key`."""
    found = {}
    for text, value in series.items():
        own = dict(re.findall(r'(\w+)="([^"]*)"', text))
        if text.startswith(f"typewatch_{name}{{") and labels.items() <= own.items():
            found[own[key]] = value
    return found


def kind_record(kind, limit=0, gaps=0):
    return wire.record(KIND_RECORD, struct.pack("=4QIIQ", 0, 0, limit, 0, 0, gaps, 0),
                       handle=1 + list(CONSTRUCTORS).index(kind))


def fired_alerts(box, rules, series):
    """What these Prometheus rules fire after ten minutes of the same scrape, as promtool finds."""
    inputs = [{"series": name.replace("{", '{instance="n1",', 1), "values": f"{value:.0f}x10"}
              for name, value in series.items() if "job_id" in name]
    (box.dir / "test.yml").write_text(json.dumps({
        "rule_files": [str(rules / f"{name}-rules.yml") for name in ("recording", "alert")],
        "tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": [
            {"expr": "count by (alertname, job_id, handle) (ALERTS)", "eval_time": "10m"}]}]}))
    # The test expects none, so promtool lists those that there are.
    done = box.execute(["promtool", "test", "rules", "test.yml"])
    found = re.findall(r'{alertname="(\w+)",[^}]* job_id="(\w+)"} 1E', done.stdout + done.stderr)
    assert (done.returncode == 0) == (not found), done
    return sorted(found)


def assert_is_described(box, route, schema):
    jsonschema.validate(box.api(route), {"$ref": f"#/components/schemas/{schema}",
                                         "components": box.api("openapi.json")["components"]})


def test_nine_kinds_at_many_sites_give_the_stated_number_of_series(box):
    box.serve()
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("all", version=2))
        for number, (kind, call) in enumerate(CONSTRUCTORS.items()):
            limited = kind in ("datatype", "communicator", "file", "info", "op")
            rank.say(kind_record(kind, limit=100_000 * limited, gaps=kind == "keyval"))
            for live in range(1, 41):
                site = 40 * number + live - 1
                rank.say(wire.site(site, [('a "b"', "c.py", live)], call=call)
                         + wire.total(site, live + number, number))
        rank.say(wire.process())
        job = box.wait_for_job(
            lambda job: job["handles"].get("keyval", {}).get("counts", {}).get("live")
            and job["handles"]["keyval"]["site_count"] == 40)
        series = scrape(box)
    count = sum("job_id" in name and "resource" not in name for name in series)
    assert count == 27 + 9 * 25
    for_limits = sum('resource="communicators"' in name for name in series)
    assert for_limits == 4
    # Requests are a tenth kind. Each kind may have a limit, and memory; a critical one adds its
    # time left and its site.
    most = count + 25 + 11 * (for_limits + 2)
    assert f"at most {most} series" in " ".join((ROOT / "docs/api.md").read_text().split())
    assert select(series, "handles_live", "handle") == dict.fromkeys(CONSTRUCTORS, 820)
    for number, kind in enumerate(CONSTRUCTORS):
        assert select(series, "handles_freed_total", "handle")[kind] == 40 * number
        assert select(series, "handles_created_total", "handle")[kind] == 820 + 40 * number
        assert select(series, "handles_complete", "handle")[kind] == (kind != "keyval")
        assert list(select(series, "site_handles_live", "site_id", handle=kind).values()) == [
            40, 39, 38, 37, 36, 630]
        block = job["handles"].get(kind, {**job, "bytes": job["datatype_bytes"]})
        assert select(series, "handles_estimated_bytes", "handle")[kind] == block["bytes"]
        assert select(series, "site_handles_estimated_bytes", "site_id", handle=kind) == {
            **{site["id"]: site["bytes"] for site in block["sites"][:5]},
            "other": sum(site["bytes"] for site in block["sites"][5:])}
    assert sum(select(series, "handles_estimated_bytes", "handle").values()) == job["bytes"] > 0
    assert select(series, "job_complete", "job_id") == {"all": 1}
    assert select(series, "job_limit_used", "resource")["communicators"] == 3 * 820


@pytest.mark.parametrize("watched, shown", [
    (CONSTRUCTORS, {"datatype", "group"}), (["group", "info"], {"group"})])
def test_only_used_kinds_have_series_and_their_counters_never_fall(box, watched, shown):
    def report(freed, misuses):
        finding = struct.pack("=6IQ", 0, 0, 0, wire.NONE, wire.NONE, 0, misuses)
        rank.say(wire.total(0, 9, freed), wire.record(wire.FINDING, finding, ["already freed"]),
                 wire.process())
        box.wait_for_job(lambda job: (block := job["handles"].get("group")) and (
            block["counts"]["live"], block["finding_count"]) == (9 - freed, misuses))
        series = scrape(box)
        assert set(re.findall(r'handle="(\w+)"', "".join(series))) == shown
        assert select(series, "findings_total", "job_id") == {"groups": 0}
        return [select(series, f"handles_{name}", "handle")["group"]
                for name in ("live", "freed_total", "findings_total")]

    box.serve()
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("groups", version=2), *map(kind_record, watched),
                 wire.site(0, [("f", "f.py", 1)], call=CONSTRUCTORS["group"]))
        assert report(freed=4, misuses=1) == [5, 4, 1]
        assert report(freed=3, misuses=0) == [6, 4, 1]


def test_other_kinds_alert_by_the_shipped_rules_and_not_by_the_released_ones(box):
    def launch(job, *orders, flags=()):
        return box.spawn([TYPEWATCH, "run", *flags, "--", *MPICH.launch(1, program, 600, *orders)],
                         env={"TYPEWATCH_JOB": job})

    program = box.build("handles.c")
    box.serve()
    launch("dead", "keep:communicator:3000").communicate()
    # As many as are shown. They are older than the jobs that leak, so they would come first.
    quiet = [wire.Rank(box.socket).say(wire.hello(f"quiet{number}"), wire.process())
             for number in range(64)]
    box.wait_for_job(lambda job: job["rank_count"], "quiet63")
    launch("types", "leak:datatype:20")
    launch("others", "keep:datatype:3", "leak:communicator:2", "leak:group:20", "keep:info:7",
           flags=["--alert", "info live > 6"])
    wait_for(lambda: sum(alert["job_id"] != "dead" for alert in box.api("alerts")["alerts"]) == 4,
             "the alerts")
    series = {name: value for name, value in scrape(box).items() if "quiet" not in name}
    assert select(series, "job_info", "job_id").keys() == {"dead", "types", "others"}
    assert series["typewatch_jobs_omitted"] == len(quiet) + 3 - 64
    assert select(series, "handles_alert_firing", "rule", job_id="others") == {
        "leak": 0, "communicator leak": 1, "group leak": 1, "info leak": 0, "info live > 6": 1}
    assert select(series, "handles_growing", "handle", job_id="others") == {
        "datatype": 0, "communicator": 1, "group": 1, "info": 0}
    assert select(series, "job_limit_reached", "resource", job_id="dead")["communicators"] == 1
    assert select(series, "job_limit", "resource", job_id="dead")["communicators"] == 2046
    assert select(series, "job_seconds_left", "resource", job_id="dead") == {}
    assert f"make (handles.c:{marked_line('handles.c', 'MPI_Comm_dup')})" in select(
        series, "site_handles_live", "location", job_id="others", handle="communicator")

    assert select(series, "alert_firing", "rule", job_id="others") == {"leak": 0}
    assert sum(select(series, "site_datatypes_live", "site_id", job_id="others").values()) == 3
    for name in ("job_growing", "alerts_fired_total"):
        assert select(series, name, "job_id") == {"types": 1, "others": 0, "dead": 0}
    released = [("TypewatchJobLeaks", "types")]
    assert fired_alerts(box, ROOT / "tests/fixtures/prometheus-1", series) == released
    assert fired_alerts(box, ROOT / "deploy/prometheus", series) == [
        ("TypewatchHandleRuleFires", "others"), *released,
        *2 * [("TypewatchJobLeaksHandles", "others")], ("TypewatchJobRunsOut", "dead")]


def test_a_limit_that_is_not_known_has_no_series(box):
    box.serve()
    with wire.Rank(box.socket) as rank:
        rank.say(wire.hello("unknown", version=2), kind_record("communicator"),
                 wire.site(0, [("f", "f.py", 1)], call=CONSTRUCTORS["communicator"]),
                 wire.total(0, 9), wire.process())
        box.wait_for_job(lambda job: ("communicators", 9, None) in [
            (row["resource"], row["used"], row["limit"]) for row in job["limits"]])
        assert [name for name in scrape(box) if 'resource="communicators"' in name] == []


def test_a_job_that_will_die_pages_and_one_whose_time_limit_comes_first_does_not(box):
    def launch(job, order, **env):
        box.spawn([TYPEWATCH, "run", "--", *MPICH.launch(1, program, 600, order)],
                  env={"TYPEWATCH_JOB": job, **env})

    def all_are_judged():
        series = scrape(box)
        levels = select(series, "handles_alert_level", "job_id", rule="communicator leak")
        used = select(series, "job_limit_used", "job_id", resource="communicators")
        return levels == {"doomed": 2, "short": 1} and used["short"] > 2046 / 8 and series

    program = box.build("handles.c")
    box.serve()
    # It would run out after 102 s.
    launch("short", "leak:communicator:20", SLURM_JOB_ID=7,
           SLURM_JOB_END_TIME=int(time.time()) + 90)
    launch("doomed", "leak:communicator:30")
    series = wait_for(all_are_judged, "a warning and a critical alert")
    left, level, used = (select(series, f"job_{name}", "job_id", resource="communicators")
                         for name in ("seconds_left", "limit_level", "limit_used"))
    assert level == {"doomed": 2, "short": 1}
    assert select(series, "handles_alert_firing", "job_id", rule="communicator leak") == {
        "doomed": 1, "short": 1}
    # A busy machine slows a leak, so only the bound is certain.
    assert left["short"] > left["doomed"] > (2046 - used["doomed"]) / 30 / 2
    line = marked_line("handles.c", "MPI_Comm_dup")
    assert select(series, "job_limit_site_info", "location", resource="communicators",
                  job_id="doomed", call="MPI_Comm_dup") == {f"make (handles.c:{line})": 1}
    assert fired_alerts(box, ROOT / "deploy/prometheus", series) == [
        ("TypewatchJobLeaksHandles", "doomed"), ("TypewatchJobLeaksHandles", "short"),
        ("TypewatchJobRunsOut", "doomed")]

    rows = {job["id"]: job for job in box.api("jobs")["jobs"]}
    assert {name: (job["condition"], job["headline"]["level"]) for name, job in rows.items()} == {
        "doomed": ("running-out", "critical"), "short": ("leaking", "warning")}
    assert all(job["bytes"] > 0 and job["headline"]["seconds_left"] > 0 for job in rows.values())
    for route, schema in {"jobs": "JobPage", "jobs/doomed": "Job", "alerts": "Alerts"}.items():
        assert_is_described(box, route, schema)
    recipes = (ROOT / "docs/api.md").read_text().partition("## Recipes")[2]
    blocks = re.findall(r"```sh\n(.*?)```", recipes, re.S)
    (recipe,) = [block for block in blocks if "seconds_left" in block]
    done = box.execute(["bash", "-euo", "pipefail", "-c", blocks[0] + recipe])
    assert re.findall(r"^(\w+)\t(\w+)\tcommunicators\t\d+ min$", done.stdout, re.M) == [
        ("doomed", "critical"), ("short", "warning")], done
