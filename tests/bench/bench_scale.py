"""What one node costs Prometheus and a shared file system. docs/operations.md multiplies these."""
import http.server
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from urllib.parse import quote

from bench_merge import template
from harness import BUILD, MPICH, ROOT, SHIM, TYPEWATCH, Sandbox, fetch, wait_for

SITES, TARGETS, STORED_NODES, CHECKPOINTS = 20, 1000, 100, 5
SCRAPE_SECONDS, SCRAPES = 5, 6
STRACE = ["strace", "-f", "-y", "-o", "calls"]


def series_in(metrics):
    return sum(not line.startswith("#") for line in metrics.splitlines())


def calls_on_state(box, since=0):
    """The traced system calls that name a file in the state directory."""
    lines = (box.dir / "calls").read_text()[since:].splitlines()
    return Counter(match[1] for line in lines if str(box.state) in line
                   and (match := re.match(r"\d+ +(\w+)\(", line)))


def print_calls(what, calls, times):
    each = ", ".join(f"{count / times:.1f} {name}" for name, count in calls.most_common()
                     if count / times >= 0.5)
    print(f"{what}: {calls.total() / times:.1f} system calls ({each})")


def measure_daemon(box):
    """Returns the metrics of a node with one job that has more sites than are exported."""
    (box.dir / "sites.c").write_text(
        "#include <mpi.h>\n#include <stdio.h>\nint main(void) { MPI_Datatype t; MPI_Init(0, 0);\n"
        + "MPI_Type_vector(4, 1, 4, MPI_INT, &t);\n" * SITES + "getchar(); MPI_Finalize(); }\n")
    (box.dir / "brisk.ini").write_text("checkpoint_seconds = 1\n")
    tracer = box.spawn([*STRACE, TYPEWATCH, "serve", "--config", "brisk.ini"])
    url = wait_for(box.url)
    idle = fetch(f"{url}metrics")[2]
    box.spawn(MPICH.launch(1, "env", f"LD_PRELOAD={SHIM}", box.build(box.dir / "sites.c")),
              env={"SLURM_JOB_ID": "1234567"})
    box.wait_for_job(lambda job: len(job["sites"]) == SITES)
    busy = fetch(f"{url}metrics")[2]
    for name, metrics in (("idle", idle), ("with one job", busy)):
        print(f"a scrape, {name}: {series_in(metrics)} series, {len(metrics):,} bytes")

    def checkpoints(since):
        return (box.dir / "calls").read_text()[since:].count('.summary")')
    wait_for(lambda: checkpoints(0) >= 2)
    since = len((box.dir / "calls").read_text())
    wait_for(lambda: checkpoints(since) >= CHECKPOINTS)
    print_calls("a checkpoint", calls_on_state(box, since), checkpoints(since))
    os.kill(box.daemon_pid(), signal.SIGINT)
    tracer.wait()
    return busy


def measure_store(box):
    (box.dir / "node.json").write_text(json.dumps(template()))
    subprocess.run([BUILD / "tests" / "tool_nodes", box.dir / "node.json", box.state,
                    str(STORED_NODES)], check=True)
    for kind in ("json", "summary"):
        print(f"HOST.{kind}: {next(box.state.glob(f'jobs/*/n1.{kind}')).stat().st_size:,} bytes")
    for command in ("status", "report"):
        assert box.execute([*STRACE, TYPEWATCH, command]).returncode == 0
        print_calls(f"{command}, for each node", calls_on_state(box), STORED_NODES)


def serve_copies(metrics):
    """A stand-in for many nodes, which all answer as the real one did."""
    class Node(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(metrics.encode())
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Node)
    server.socket.listen(TARGETS)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def measure_prometheus(box, metrics):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    nodes = f"127.0.0.1:{serve_copies(metrics)}"
    (box.dir / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": f"{SCRAPE_SECONDS}s",
                   "evaluation_interval": f"{SCRAPE_SECONDS}s"},
        "rule_files": [str(ROOT / "deploy/prometheus/*-rules.yml")],
        "scrape_configs": [{"job_name": "typewatch", "static_configs": [
            {"targets": [nodes], "labels": {"instance": f"n{n}:24897", "node": f"n{n}"}}
            for n in range(TARGETS)]}]}))
    server = box.spawn(["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
                        f"--web.listen-address={address}"], stderr=subprocess.DEVNULL)
    time.sleep(SCRAPE_SECONDS * (SCRAPES + 1))  # discovery takes one round
    total = fetch(f"http://{address}/api/v1/query?query="
                  + quote("job_id:typewatch_datatypes_live:sum"))[2]
    assert json.loads(total)["data"]["result"][0]["value"][1] == str(SITES * TARGETS), total
    own = fetch(f"http://{address}/metrics")[2]
    server.terminate()

    def figure(name):
        return sum(map(float, re.findall(rf"^{name}(?:{{.*}})? (\S+)$", own, re.M)))
    print(f"Prometheus with {TARGETS:,} such nodes: "
          f"{figure('prometheus_tsdb_head_series'):,.0f} series, "
          f"{figure('process_resident_memory_bytes') / 2**20:.0f} MiB, "
          f"{figure('process_cpu_seconds_total') / SCRAPES:.2f} s of CPU a round, "
          f"{figure('prometheus_rule_group_last_duration_seconds'):.2f} s for all rules")


if __name__ == "__main__":
    live, stored = Sandbox(), Sandbox()
    try:
        scraped = measure_daemon(live)
        measure_store(stored)
        measure_prometheus(stored, scraped)
    finally:
        live.close()
        stored.close()
