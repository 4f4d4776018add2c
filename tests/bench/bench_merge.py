"""A job on 1,000 nodes with 200 sites each: the full report, and the live view. The report also
runs over a tenth of the nodes, to show that it grows no faster than the job."""
import json
import subprocess
import sys

import documents
from gauges import in_sandbox, verdict
from harness import BUILD
from usage import CPU_NOISE, measure

NODES, RANKS_A_NODE, SITES, DEPTH, SAMPLES = 1000, 32, 200, 6, 300
REPORT_SECONDS, REPORT_MIB, LIVE_SECONDS = 5, 200, 1


def template(nodes):
    """A node with one leak. Each site has a call path that commits, and every other one frees."""
    sites = [documents.site(f"make_{n}", 5000 - n, 0 if n % 2 == 0 else 5000 - n, depth=DEPTH,
                            growth=1440.0 if n == 0 else 0.0) for n in range(SITES)]
    paths = [{"id": f"{call[9]}{site['id']}", "handle": "datatype", "call": call, "calls": 5000,
              "seconds": 0.001, "overflow": False, "truncated": False, "stack": site["stack"]}
             for call, step in (("MPI_Type_commit", 1), ("MPI_Type_free", 2))
             for site in sites[step - 1::step]]
    return documents.node(sites, ranks=range(RANKS_A_NODE), world_size=nodes * RANKS_A_NODE,
                          samples=SAMPLES, call_paths=paths)


def measure_nodes(box, nodes):
    """What the live view and the report use."""
    node = template(nodes)
    (box.dir / "node.json").write_text(json.dumps(node))
    subprocess.run([BUILD / "tests" / "tool_nodes", box.dir / "node.json", box.state,
                    str(nodes)], check=True)
    sizes = [next(box.state.glob(f"jobs/*/n1.{kind}")).stat().st_size / 1024
             for kind in ("json", "summary")]
    print(f"{nodes:,} nodes of {RANKS_A_NODE} ranks and {SITES} sites: "
          f"{sizes[0]:.0f} KiB a document, {sizes[1]:.1f} KiB a summary")
    usages = []
    for command in (["status", "--json"], ["report", "--format", "json"]):
        usages.append(measure(box, *command))
        job = json.loads((box.dir / "output").read_text())
        assert job["complete"] and job["counts"]["live"] == nodes * node["counts"]["live"]
        assert job["sites"][0]["counts"]["live"] == nodes * node["sites"][0]["counts"]["live"]
    return usages


def main():
    (_, tenth), (live, report) = (in_sandbox(measure_nodes, n) for n in (NODES // 10, NODES))
    met = []
    for name, used, seconds in (("live view", live, LIVE_SECONDS),
                                ("report", report, REPORT_SECONDS)):
        met += [verdict(f"{name}, {used.cpu_seconds:.2f} s of CPU", used.seconds, seconds, "s"),
                verdict(f"{name}: peak memory", used.mib, REPORT_MIB, "MiB")]
    met += [verdict("ten times the nodes: CPU", report.cpu_seconds / tenth.cpu_seconds,
                    10 * CPU_NOISE, "times"),
            verdict("ten times the nodes: peak memory", report.mib / tenth.mib, 10, "times")]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
