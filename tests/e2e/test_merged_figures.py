"""A job's figures by rank and by node, and those of many nodes, as the API gives them."""
import json
import subprocess

import jsonschema
import pytest

import documents
from harness import BUILD, MPICH, ROOT, Sandbox, wait_for
from test_scripting import closed

SHIM = next(BUILD.glob("lib*/**/libtypewatch.so"))
SITES, MANY_NODES = 300, 17


def described(box, route, schema):
    reply = box.api(route)
    jsonschema.Draft202012Validator(
        {"$ref": f"#/components/schemas/{schema}",
         "components": closed(box.api("openapi.json"))["components"]}).validate(reply)
    return reply


@pytest.fixture
def nodes(box):
    """Two daemons under different host names, with one state directory."""
    other = Sandbox()
    library = box.dir / "host_name.so"
    subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/browser/host_name.c", "-o", library],
                   check=True)
    (box.dir / "often.ini").write_text("checkpoint_seconds = 1\n")
    for name, node in (("n1", box), ("n2", other)):
        node.env["TYPEWATCH_STATE_DIR"] = str(box.state)
        node.serve("--config", box.dir / "often.ini",
                   env={"LD_PRELOAD": library, "NODE_NAME": name})
    yield box, other
    other.close()


def launch(box, job, *daemons):
    """Four ranks of spread.c: two for each of the daemons."""
    first, second = (["-n", 2, "-env", "LD_PRELOAD", SHIM, "-env", "TYPEWATCH_JOB", job,
                      "-env", "TYPEWATCH_SOCKET", daemon.socket, box.dir / "spread"]
                     for daemon in daemons)
    return box.spawn([MPICH.launch(1)[0], *first, ":", *second])


def assert_rank_3_is_blamed(box, name, hosts):
    job = described(box, f"jobs/{name}", "Job")
    leak = next(site for site in job["handles"]["info"]["sites"] if site["growing"])
    assert (job["headline"]["site_id"], job["headline"]["rank_ranges"]) == (leak["id"], "3")
    assert [(top["rank"], top["host"]) for top in leak["top_ranks"]] == [(3, hosts[-1])]
    shared = job["sites"][0]
    assert [(top["rank"], top["live"]) for top in shared["top_ranks"]] == [
        (0, 7000), (3, 23), (2, 22), (1, 21)]

    assert [host["host"] for host in job["hosts"]] == hosts
    assert {host["verdict"] for host in job["hosts"]} == {"unfreed"}
    *steady, leaking = (host["handles"]["info"] for host in job["hosts"])
    assert leaking["verdict"] == "growing" and leaking["growth_per_minute"] > 0
    assert steady == [{"verdict": "unfreed", "growth_per_minute": 0}] * len(steady)

    page = described(box, f"jobs/{name}/sites?rank=2&limit=1000", "SitePage")
    assert [site["counts"]["live"] for site in page["sites"]] == [22] + [2] * (SITES - 1)
    assert page["sites"][0]["job_live"] == shared["counts"]["live"] == 7066
    for rank, growing in ((0, [False]), (3, [True])):
        page = described(box, f"jobs/{name}/sites?rank={rank}&handle=info", "SitePage")
        assert [site["growing"] for site in page["sites"]] == growing
    assert box.api(f"jobs/{name}/sites?rank=4") is None


def test_live_stored_and_merged_jobs_name_the_rank_and_node_that_leak(nodes):
    n1, n2 = nodes
    n1.build("spread.c")
    orders = ["0 datatype 0 7000 keep", "0 info 0 5 keep", "3 info 0 2 leak"]
    orders += [f"{rank} datatype 0 {20 + rank} keep" for rank in (1, 2, 3)]
    orders += [f"2 datatype {site} 2 keep" for site in range(1, SITES)]
    (n1.dir / "orders").write_text("\n".join(orders) + "\n")
    launchers = [launch(n1, "narrow", n1, n1), launch(n1, "wide", n1, n2)]
    jobs = {"narrow": ["n1"], "wide": ["n1", "n2"]}
    for name, hosts in jobs.items():
        n1.wait_for_job(lambda job: job["condition"] == "leaking", name)
        assert_rank_3_is_blamed(n1, name, hosts)

    (n1.dir / "stop").touch()
    assert [launcher.wait() for launcher in launchers] == [0, 0]
    n1.wait_for_job(lambda job: job["state"] == "finished", "narrow")
    n1.wait_for_job(lambda job: job["state"] == "finished", "wide")
    n1.typewatch("stop")
    n1.serve()
    for name, hosts in jobs.items():
        assert_rank_3_is_blamed(n1, name, hosts)


def store_many_nodes(box, state):
    """Each node has 5 sites of its own and 11 that all share, and its summary keeps 6."""
    for number in range(MANY_NODES):
        sites = [documents.site(f"own_{number}_{n}", 30) for n in range(5)]
        sites += [documents.site("large", 40)]
        sites += [documents.site(f"shared_{n}", 29) for n in range(10)]
        node = documents.node(sites, host=f"n{number}", ranks=[number], world_size=MANY_NODES,
                              state=state)
        summary = {**node, "sites": node["sites"][:6], "cut": {"sites": len(sites)}}
        documents.store(box.state, node).with_suffix(".summary").write_text(json.dumps(summary))


def test_many_nodes_are_partial_only_while_they_run_and_say_where(box):
    def marks(sites):
        return {(site["counts"]["live"], site.get("partial")) for site in sites}

    whole = {(40 * MANY_NODES, None), (29 * MANY_NODES, None), (30, None)}
    store_many_nodes(box, "running")
    box.serve()
    job = box.api("jobs/latest")
    assert job["partial"] and job["site_count"] == 5 * MANY_NODES + 1
    assert marks(job["sites"]) == {(40 * MANY_NODES, None), (30, True)}
    assert box.api("jobs/latest/sites?limit=5")["partial"]
    assert marks(box.api("jobs/latest/sites?limit=1000")["sites"]) == whole

    store_many_nodes(box, "finished")
    assert box.api("jobs/latest?quick=1")["partial"]
    assert json.loads(box.typewatch("status", "--json").stdout)["partial"]
    for route in ("jobs/latest", "jobs/latest?quick=1"):
        job = box.api(route)
        assert "partial" not in job and not job["notes"]
        assert (job["site_count"], marks(job["sites"])) == (5 * MANY_NODES + 11, whole)

    (box.state / "jobs" / job["id"] / "n0.json").unlink()
    wait_for(lambda: len(box.api("jobs/latest")["hosts"]) == MANY_NODES - 1, "the change")
