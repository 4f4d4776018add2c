"""A job on 1,000 nodes with 200 sites each: the full report, and the live view."""
import json
import os
import subprocess
import sys
import time

import documents
from gauges import in_sandbox
from harness import BUILD, TYPEWATCH

NODES, RANKS_A_NODE, SITES, DEPTH, SAMPLES = 1000, 32, 200, 6, 300
REPORT_SECONDS, REPORT_MIB, LIVE_SECONDS = 15, 200, 1


def template():
    """A node with one leak. Each site has a call path that commits, and every other one frees."""
    sites = [documents.site(f"make_{n}", 5000 - n, 0 if n % 2 == 0 else 5000 - n, depth=DEPTH,
                            growth=1440.0 if n == 0 else 0.0) for n in range(SITES)]
    paths = [{"id": f"{call[9]}{site['id']}", "handle": "datatype", "call": call, "calls": 5000,
              "seconds": 0.001, "overflow": False, "truncated": False, "stack": site["stack"]}
             for call, step in (("MPI_Type_commit", 1), ("MPI_Type_free", 2))
             for site in sites[step - 1::step]]
    return documents.node(sites, ranks=range(RANKS_A_NODE), world_size=NODES * RANKS_A_NODE,
                          samples=SAMPLES, call_paths=paths)


def measure(box, *arguments):
    """The seconds and peak MiB of one command, and the document that it printed."""
    with open(box.dir / "output", "w+") as output:
        start = time.monotonic()
        process = subprocess.Popen([TYPEWATCH, *arguments], env=box.env, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        assert status == 0
        output.seek(0)
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.load(output)


def main(box):
    node = template()
    (box.dir / "node.json").write_text(json.dumps(node))
    subprocess.run([BUILD / "tests" / "tool_nodes", box.dir / "node.json", box.state,
                    str(NODES)], check=True)
    sizes = [next(box.state.glob(f"jobs/*/n1.{kind}")).stat().st_size / 1024
             for kind in ("json", "summary")]
    print(f"{NODES:,} nodes of {RANKS_A_NODE} ranks and {SITES} sites: "
          f"{sizes[0]:.0f} KiB a document, {sizes[1]:.1f} KiB a summary")
    met = True
    for name, command, most_seconds in (("live view", ["status", "--json"], LIVE_SECONDS),
                                        ("report", ["report", "--format", "json"], REPORT_SECONDS)):
        seconds, cpu, mib, job = measure(box, *command)
        assert job["complete"] and job["counts"]["live"] == NODES * node["counts"]["live"]
        assert job["sites"][0]["counts"]["live"] == NODES * node["sites"][0]["counts"]["live"]
        holds = seconds < most_seconds and mib < REPORT_MIB
        print(f"{name:10} {seconds:6.2f} s (target {most_seconds}), {cpu:.2f} s of CPU, "
              f"{mib:.0f} MiB (target {REPORT_MIB})  {'ok' if holds else 'MISSED'}")
        met &= holds
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(in_sandbox(main))
