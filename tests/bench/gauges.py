"""What the daemon's benchmarks share: the load generator, and readings of a process."""
import http.client
import subprocess
import time
import urllib.parse
from pathlib import Path

from harness import Sandbox, compile_hollow_mpi

HERE = Path(__file__).resolve().parent


def build_load(box, name="load"):
    """tests/bench/NAME.c, unoptimised so that its stacks stay apart."""
    library = box.dir / "libmpi.so"
    compile_hollow_mpi(library)
    subprocess.run(["cc", "-g", HERE / f"{name}.c", library, "-o", box.dir / name], check=True)


def cpu_seconds(pid):
    """Of all of a process's threads, to the nanosecond."""
    return time.clock_gettime((~pid << 3) | 2)  # what clock_getcpuclockid() returns on Linux


def memory_mib(pid, field="VmRSS"):
    (line,) = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines()
               if line.startswith(field)]
    return int(line.split()[1]) / 1024


def milliseconds_to_get(url, routes, count, pause):
    """For each route, the sorted times of `count` requests, each on a new connection."""
    address, times = urllib.parse.urlsplit(url), {route: [] for route in routes}
    for _ in range(count):
        for route in routes:
            start = time.perf_counter()
            connection = http.client.HTTPConnection(address.hostname, address.port)
            connection.request("GET", route)
            reply = connection.getresponse()
            assert reply.read() and reply.status == 200
            times[route].append((time.perf_counter() - start) * 1000)
            connection.close()
            time.sleep(pause)
    return [sorted(times[route]) for route in routes]


def figures_of(done):
    """What a benchmark program printed on its line "created N NAME VALUE...", by name."""
    (words,) = [line.split() for line in done.stdout.splitlines() if line.startswith("created ")]
    return dict(zip(words[::2], map(float, words[1::2])))


def watched_figures(box, command):
    """The same from a run that typewatch has counted exactly."""
    done, job = box.watch(command)
    figures = figures_of(done)
    assert job["counts"]["created"] == figures["created"], done.stderr
    return figures


def verdict(name, value, most, unit):
    """Print one figure beside its target, and return whether it holds."""
    holds = value <= most
    print(f"{name:52} {value:9.2f} {unit:12} (at most {most:g})  {'ok' if holds else 'MISSED'}")
    return holds


def in_sandbox(measure, *arguments):
    box = Sandbox()
    try:
        return measure(box, *arguments)
    finally:
        box.close()
