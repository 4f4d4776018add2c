"""What scripts rely on: the API against its description, metrics, check, diff and the recipes."""
import json
import re

import jsonschema
import pytest

from harness import MPICH, PROGRAMS, ROOT, TYPEWATCH, Sandbox, fetch, scrape, wait_for

NAME = 'a "b" \\ | c\u00e9'


@pytest.fixture(scope="module")
def node():
    """A daemon with a finished job, one that ran out of communicators, and a running one, which has
    some of everything."""
    box = Sandbox()
    try:
        box.serve()
        earlier = box.puppet(1, env={"TYPEWATCH_JOB": "earlier"}, flags=["--alert", "live > 1"])
        earlier.tell("leak 2")
        earlier.tell("churn 2")
        earlier.finish()
        box.watch(MPICH.launch(1, box.build("handles.c"), 0, "keep:communicator:3000"),
                  env={"TYPEWATCH_JOB": "exhausted"})
        program = box.build("many_sites.c", "-idirafter", ROOT / "shim")
        box.spawn([TYPEWATCH, "run", "--name", NAME, "--alert", "live > 100", "--alert",
                   "peak > 1 for 1h", "--", *MPICH.launch(1, program)],
                  env={"TYPEWATCH_JOB": "now"})
        box.wait_for_job(lambda job: job["site_count"] == 15 and job["regions"]
                         and [block["site_count"] for block in job["handles"].values()] == [1, 1]
                         and job["ranks"][0]["finding_count"] == 1
                         and job["alert_count"] == 1 and job["counts"]["live"] == 120, "now")
        yield box
    finally:
        box.close()


def closed(schema):
    """A copy under which a field that is not described is an error."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {**extra, **{key: closed(value) for key, value in schema.items()}}


def test_every_reply_matches_the_description(node):
    api, url = closed(node.api("openapi.json")), node.url()
    queries = {"full": "1", "since": "10m", "after": "3", "limit": "2", "offset": "1",
               "handle": "communicator", "quick": "1", "rank": "0", "q": "now", "name": "a",
               "scheduler_id": "7", "user": "u1", "level": "ok,note", "state": "running",
               "before": "2026-01-05", "sort": "name", "order": "asc", "running_first": "1"}
    filled = set()

    def check(route, status, response):
        got, headers, text = fetch(url + route.lstrip("/"))
        ((media, content),) = response["content"].items()
        assert (got, headers.get_content_type()) == (status, media), route
        reply = json.loads(text) if media == "application/json" else text
        jsonschema.Draft202012Validator(
            {**content["schema"], "components": api["components"]}).validate(reply)
        filled.update(key for key in reply if isinstance(reply, dict) and reply[key])

    error = api["components"]["responses"]["Error"]
    for path, item in api["paths"].items():
        names = {entry.get("name") or entry["$ref"].split("/")[-1]
                 for entry in item["get"].get("parameters", [])}
        for job in ("now", "earlier", "exhausted") if "job" in names else ("",):
            route = path.replace("{job}", job)
            check(route, 200, item["get"]["responses"]["200"])
            for name in names - {"job"}:
                check(f"{route}?{name}={queries[name]}", 200, item["get"]["responses"]["200"])
                check(f"{route}?{name}={'x' * 201}", 400, error)
        if "job" in names:
            check(path.replace("{job}", "absent"), 404, error)
    assert filled >= {"jobs", "sites", "ranks", "findings", "alerts", "regions", "series",
                      "events", "profile", "call_paths", "handles", "limits", "live"}
    kinds = re.findall(r'X\(\d+, \w+, "(\w+)"', (ROOT / "shim/common/kinds.h").read_text())
    assert api["components"]["schemas"]["Kind"]["enum"] == kinds


def test_metrics_are_clean_bounded_and_exact(node):
    series, text = scrape(node), fetch(f"{node.url()}metrics")[2]
    assert series['typewatch_datatypes_live{job_id="now"}'] == 120
    assert series['typewatch_datatypes_created_total{job_id="earlier"}'] == 4
    assert series['typewatch_datatypes_freed_total{job_id="earlier"}'] == 2
    assert series['typewatch_alert_firing{job_id="now",rule="live > 100"}'] == 1
    assert series['typewatch_alert_firing{job_id="earlier",rule="live > 1"}'] == 0
    assert [value for name, value in series.items()
            if name.startswith('typewatch_site_datatypes_live{job_id="now"')] == [
        *range(15, 5, -1), 1 + 2 + 3 + 4 + 5]
    assert 'job_name="a \\"b\\" \\\\ | c\u00e9"' in text
    documented = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in re.findall(r"# TYPE (\S+)", text) if name not in documented] == []


@pytest.mark.parametrize("rule, status, words, data", [
    ("live > 120", 0, "OK", "job_live=120;;~:120 jobs=1;;;0 live=120;;;0"),
    ("site live >= 15", 2, "15 live datatypes from descend (many_sites.c", "site_live=15;;@15:"),
    ("rank findings > 0", 2, "rank 0 has 1 finding", "rank_findings=1;;~:0"),
    ("site findings > 1", 0, "OK", "site_findings=1"),
    ("leak", 0, "OK", "job_growth="),
    ("live > 1 for 5m", 3, "UNKNOWN - rule", ""),
])
def test_check(node, rule, status, words, data):
    done = node.typewatch("check", rule)
    (line,) = done.stdout.splitlines()
    text, _, performance = line.partition("|")
    assert done.returncode == status and words in text and performance.strip().startswith(data)


def test_check_says_when_it_cannot_tell(box):
    assert box.typewatch("check", "leak").returncode == 3
    assert box.typewatch("check").returncode == 3
    box.serve()
    assert box.typewatch("check", "leak").returncode == 0
    box.spawn([TYPEWATCH, "run", "cat"])
    box.wait_for_job(lambda job: job["state"] == "running")
    done = box.typewatch("check", "leak")
    assert done.returncode == 3 and "no MPI process" in done.stdout


def test_check_takes_a_plugins_flags(node):
    for flag in ("-V", "--version"):
        done = node.typewatch("check", flag)
        assert (done.returncode, done.stdout) == (3, node.typewatch("--version").stdout)
    assert node.typewatch("check", "-h").returncode == 0
    for flags in (["-t", "60"], ["-t60"], ["--timeout=1m"]):
        assert node.typewatch("check", "leak", *flags).returncode == 0
    for value in ("0", "-1", "soon", ""):
        done = node.typewatch("check", "-t", value, "leak")
        assert done.returncode == 3 and f"UNKNOWN - --timeout '{value}': " in done.stdout
    done = node.typewatch("check", "leak", "-t")
    assert done.returncode == 3 and "a value must follow -t" in done.stderr


def test_since_and_after_give_only_what_is_new(box):
    job = box.puppet(1)
    job.tell("leak 7")
    seen = wait_for(lambda: (events := box.api("jobs/latest/events")["events"])[13:] and events)
    wait_for(lambda: box.api("jobs/latest/sites")["sites"]
             and not box.api("jobs/latest/sites?since=2s")["sites"], "the change to age")
    job.tell("churn 1")
    route = f"jobs/latest/events?after={seen[-1]['sequence']}"
    new = wait_for(lambda: (events := box.api(route)["events"])[2:] and events)
    assert [event["call"][9:] for event in new] == ["contiguous", "commit", "free"]
    (changed,) = wait_for(lambda: box.api("jobs/latest/sites?since=2s")["sites"])
    assert (changed["call"], changed["change"]["freed"]) == ("MPI_Type_contiguous", 1)


def test_diff_matches_sites_across_a_rebuild(box):
    edited = box.dir / "edited" / "puppet.c"
    edited.parent.mkdir()
    edited.write_text("\n" * 7 + (PROGRAMS / "puppet.c").read_text())
    for name, source, count in (("old", "puppet.c", 5), ("new", edited, 12), ("same", edited, 5)):
        done = box.typewatch("run", "--report", f"{name}.json", "--",
                             *MPICH.launch(1, box.build(source, name=f"app-{name}")),
                             input=f"leak {count}\nchurn {count}\n", env={"TYPEWATCH_JOB": name})
        assert done.returncode == 0, done.stderr
    worse, better, same = (box.typewatch("diff", *pair) for pair in (
        ("old.json", "new.json"), ("new", "old.json"), ("old", "same")))
    assert (worse.returncode, better.returncode, same.returncode) == (1, 0, 0)
    assert re.search(r"\+7  5 -> 12  MPI_Type_vector.*\n +leak_one \(puppet.c", worse.stdout)
    assert "-7  12 -> 5" in better.stdout and "->" not in same.stdout
    assert "contiguous" not in worse.stdout

    box.typewatch("run", "--report", "unseen.json", "true")
    for operand, words in (("unseen.json", "no MPI process"), ("absent.json", "absent.json")):
        done = box.typewatch("diff", "old", operand)
        assert done.returncode == 2 and words in done.stderr


# What each recipe must print for `node`.
RECIPES = {
    "What to fix": r"^warning: .* has 128 live handles.* 1 misuse",
    "How many are live": r'^{"datatype":120,"communicator":6,"group":2}$',
    "The lines that hold the most": r"^15\tdatatype\tdescend\t\S*many_sites.c:\d+\t\n14\t.*\n"
                                    r"13\t.*\n6\tcommunicator\tmake\t",
    "How near the limits are": r"^6 of 2046 communicators on rank 0$",
    "Running jobs": r"^now\tmisuse\t.* 128 live handles",
    "What changed lately": r"^15\tMPI_Type_contiguous\tdescend$(?s:.*)^2\tMPI_Comm_group\tmake$",
    "The ranks that hold the most communicators": r"^0\t\S+\t6$",
    "Firing alerts": r"^ALERT live > 100: 120 live datatypes",
    "New calls since the last look": r"^1\tMPI_Type_contiguous\tdescend$",
    "The curve as CSV": r'^"\d{4}-.*Z",6,\d+$',
    "Misuse": r"^1\tdatatype\tinvalid_free\tmain$",
    "One figure from the metrics": r'^typewatch_handles_live{job_id="now",handle="group"} 2$',
    "A stored job, without a daemon": r'^{"state":"finished","live":2}$',
}


def test_the_recipes_work(node):
    page = (ROOT / "docs" / "api.md").read_text()
    page = page[page.index("## Recipes"):]
    (_, preamble), *recipes = re.findall(r"^#+ ([^\n]+)\n.*?```sh\n(.*?)```", page, re.S | re.M)
    assert [title for title, _ in recipes] == list(RECIPES)
    for title, script in recipes:
        done = node.execute(["bash", "-euo", "pipefail", "-c", preamble + script],
                            env={"JOB": "earlier"})
        assert done.returncode == 0 and re.search(RECIPES[title], done.stdout, re.M), (title, done)
