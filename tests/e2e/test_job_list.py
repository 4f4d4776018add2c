"""Filtering and sorting over all stored jobs, through the API and `typewatch jobs`."""
import json
import re
import time

import pytest

from documents import node, site, stamp, store
from harness import TYPEWATCH, Sandbox, fetch, wait_for

ENDED = 150


def fill(box):
    """job1 is the newest. The oldest two run on another node, and have never met this daemon."""
    now = time.time()
    for n in range(1, ENDED + 1):
        sites = [site("kept", 3)] if n % 50 == 0 else []
        store(box.state, node(sites, id=f"job{n}", name=f"{'Site' if n % 2 else 'site'}{n}",
                              user=f"u{n % 11}", scheduler_id=str(n * 7) if n < 20 else None,
                              seconds=60, ended=now - 3600 * n))
    for name, days, growth in (("calm", 20, 0), ("leaky", 30, 50)):
        store(box.state, node([site("halo", 900, growth=growth)], id=name, name=name, host="far",
                              state="running", seconds=86400 * days))


@pytest.fixture(scope="module")
def served():
    box = Sandbox()
    fill(box)
    box.serve()
    yield box
    box.close()


def ids(page):
    return " ".join(job["id"].removeprefix("job") for job in page["jobs"])


def listed(box, *flags):
    done = box.typewatch("jobs", *flags)
    assert done.returncode == 0, done.stderr
    return " ".join(re.findall(r"^(?:job)?(\S+) +\d{4}-", done.stdout, re.M))


@pytest.mark.parametrize("query, expected, total", [
    ("", "1 2 3 4", ENDED + 2),
    ("name=&level=&sort=", "1 2 3 4", ENDED + 2),
    ("running_first=1", "leaky calm 1 2", ENDED + 2),
    ("running_first=1&offset=1", "calm 1 2 3", ENDED + 2),
    ("running_first=1&sort=name&order=desc", "leaky calm 150 149", ENDED + 2),
    ("state=running", "calm leaky", 2),
    ("state=died,lost", "", 0),
    ("level=note,warning", "50 100 150 leaky", 4),
    ("name=SITE14", "14 140 141 142", 11),
    ("name=site&sort=name&offset=7", "8 9 10 11", ENDED),
    ("scheduler_id=7", "1", 1),
    ("user=u1&state=finished&order=asc", "144 133 122 111", 14),
    ("q=u10+site1", "10 109 120 131", 5),
    ("q=job15+unfreed", "150", 1),
    ("since=3.5h", "1 2 3", 3),
    ("before=25d", "leaky", 1),
    ("since=2000-01-01&before=2001-01-01T00:00:00Z", "", 0),
    ("sort=level", "leaky 50 100 150", ENDED + 2),
    ("sort=scheduler_id", "1 2 3 4", ENDED + 2),
    ("sort=scheduler_id&order=desc&offset=17", "2 1 20 21", ENDED + 2),
    ("sort=user&order=desc", "10 21 32 43", ENDED + 2),
    ("sort=state&order=desc", "calm leaky 1 2", ENDED + 2),
])
def test_a_query_covers_every_stored_job(served, query, expected, total):
    page = served.api(f"jobs?limit=4&{query}")
    assert (ids(page), page["total"]) == (expected, total)


def test_since_includes_the_second_that_before_leaves_out(served):
    started = served.api("jobs/job2")["started"]
    assert ids(served.api(f"jobs?since={started}")) == "1 2"
    assert ids(served.api(f"jobs?before={started}&limit=1")) == "3"
    assert served.api(f"jobs?since={stamp(time.time())}")["total"] == 0


@pytest.mark.parametrize("name, value, flag, advice", [
    ("level", "ok,bad", "--level", "one of ok, note, warning, critical, not 'bad'"),
    ("state", "done", "--state", "one of running, finished, died, lost"),
    ("sort", "size", "--sort", "one of started, level, name, scheduler_id, user, state"),
    ("order", "up", "--order", "one of asc, desc"),
    ("since", "5", "--since", "a time ago like 2h"),
    ("q", "x" * 201, "--search", "at most 200 bytes"),
])
def test_a_wrong_value_is_refused_with_the_choices(served, name, value, flag, advice):
    status, _, text = fetch(f"{served.url()}api/v1/jobs?{name}={value}")
    assert status == 400 and re.match(f"{name} must .*{advice}", json.loads(text)["error"])
    done = served.typewatch("jobs", flag, value)
    assert done.returncode == 2 and re.search(f"{flag} must .*{advice}", done.stderr)


def test_the_command_gives_the_same_with_and_without_a_daemon(served, box):
    box.env["TYPEWATCH_STATE_DIR"] = served.state
    for where in (served, box):
        assert listed(where, "--limit", 4) == "leaky calm 1 2"
        assert "and 151 more, 1 of them running" in where.typewatch("jobs", "--limit", 1).stdout
        assert listed(where, "--name", "site1", "--user", "u10", "--sort", "name",
                      "--order", "desc") == "142 131 120 109 10"
        assert listed(where, "--scheduler-id", 14) == listed(where, "--search", "site2 14") == "2"
        assert where.typewatch("jobs", "--name", "a&b=%").stdout == "No job matches.\n"
        assert ids(json.loads(where.typewatch("jobs", "--json", "--limit", 2).stdout)) == "1 2"


def test_a_new_process_reads_only_what_has_changed_and_trusts_no_stale_catalog(box):
    def read_jobs():
        done = box.execute(["strace", "-f", "-e", "trace=openat", TYPEWATCH, "jobs", "--name",
                            "site77"], env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert "job77" in done.stdout, done.stderr
        return set(re.findall(r'/jobs/(\w+)/\w+\.json"', done.stderr))

    fill(box)
    newest = max(path.stat().st_ctime for path in box.state.glob("jobs/*/*"))
    wait_for(lambda: time.time() > newest + 3, "the files' times to be trusted")
    assert len(read_jobs()) == ENDED + 2
    assert read_jobs() == {"job77", "calm", "leaky"}

    renamed = box.state / "jobs/job140/n1.json"
    renamed.write_text(renamed.read_text().replace("site140", "other40"))
    (box.state / "jobs/job141/n1.json").write_text("{")
    assert listed(box, "--name", "other") == "140"
    assert re.search(r"job job141 cannot be read: .*n1.json is damaged",
                     box.typewatch("jobs").stdout)
    catalog = box.state / "index/catalog"
    catalog.write_bytes(b'[]\n\xff\0\n{"id": 3}\n' + catalog.read_bytes()[:5000])
    assert listed(box, "--level", "note") == "50 100 150"
