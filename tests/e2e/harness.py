"""Drives the built typewatch as a user would, in a sandbox of the test's own."""
import contextlib
import functools
import hashlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("TYPEWATCH_BUILD", ROOT / "build")).resolve()
TYPEWATCH = BUILD / "bin" / "typewatch"
SHIM = next(BUILD.glob("lib*/**/libtypewatch.so"), BUILD / "lib" / "libtypewatch.so")
PATIENCE = int(os.environ.get("PATIENCE", 90))  # seconds; only a failing test waits this long


@dataclass(frozen=True)
class Mpi:
    name: str
    cc: tuple
    cxx: tuple
    fc: tuple
    launcher: tuple

    def launch(self, ranks, *command):
        return [*self.launcher, "-n", str(ranks), *map(str, command)]

    def compiler(self, source):
        return {".c": self.cc, ".cpp": self.cxx}.get(Path(source).suffix, self.fc)


MPICH = Mpi("mpich", ("mpicc.mpich",), ("mpicxx.mpich",), ("mpif90.mpich",), ("mpiexec.mpich",))
OPENMPI = Mpi("openmpi", ("mpicc.openmpi",), ("mpicxx.openmpi",), ("mpif90.openmpi",),
              ("mpiexec.openmpi", "--oversubscribe", "--allow-run-as-root"))


def wait_for(probe, what="the condition", patience=PATIENCE):
    """Return probe()'s first truthy value."""
    deadline = time.monotonic() + patience
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return value


def marked_line(source, mark):
    """The number of the one line in a test program that carries this comment."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if mark in line]
    return number


def assert_not_overcounted(job, count, true):
    """The count is exact; or the job says that it is incomplete, and the count is short."""
    assert job["counts"][count] == true or (job["counts"][count] < true and not job["complete"])


@functools.cache
def sources_changed():
    inputs = [*PROGRAMS.iterdir(), *(ROOT / "tests/cases").iterdir(),
              *(ROOT / "tests/bench").glob("*.[ch]"), *(ROOT / "shim").glob("typewatch.*")]
    return max(path.stat().st_mtime_ns for path in inputs)


def compile_program(command, output, folder):
    """A command that needs and leaves nothing in `folder` is run once for all tests."""
    words = [str(word) for word in command]
    key = repr((words, sources_changed(), os.stat(shutil.which(words[0])).st_mtime_ns))
    kept = BUILD / "test-programs" / hashlib.sha256(key.encode()).hexdigest()[:24]
    if kept.exists():
        shutil.copy(kept, output)
        return
    before = {*folder.rglob("*"), output}
    subprocess.run([*words, "-o", output], cwd=folder, check=True)
    if str(folder) not in key and {*folder.rglob("*")} <= before:
        kept.parent.mkdir(exist_ok=True)
        os.rename(shutil.copy(output, f"{kept}.{threading.get_native_id()}"), kept)


def compile_hollow_mpi(path):
    compile_program(["cc", "-shared", "-fPIC", ROOT / "tests/bench/hollow_mpi.c"], path,
                    path.parent)


def mpich_headers():
    return subprocess.check_output(["pkg-config", "--cflags", "mpich"], text=True).split()


def build_on_hollow_mpi(folder, source, *flags):
    """With an MPI that only hands out handles: it has no threads, mappings or leaks of its own."""
    program = folder / Path(source).stem
    compile_hollow_mpi(folder / "libhollow.so")
    subprocess.run(["cc", "-g", *mpich_headers(), PROGRAMS / source, f"-L{folder}", "-lhollow",
                    "-Wl,-rpath,$ORIGIN", "-pthread", *flags, "-o", program], check=True)
    return program


def fetch(url, headers=None, method="GET"):
    """Return the status, headers and text of a reply, whatever the status."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(url, headers=headers or {}, method=method)
    try:
        reply = opener.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.headers, reply.read().decode()


def scrape(box):
    """The daemon's series by name, once promtool has passed them and none comes twice."""
    text = fetch(f"{box.url()}metrics")[2]
    linted = box.execute(["promtool", "check", "metrics"], input=text)
    assert linted.returncode == 0, linted.stderr
    rows = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    series = {name: float(value) for name, value in rows}
    assert len(series) == len(rows)
    return series


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def kill_and_wait(pids):
    """A launcher ends the other ranks once one is gone, and may be quicker than this."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, pids)), "them all to die")


class Sandbox:
    """A socket, a port, a state directory and a working directory that no other test shares."""

    def __init__(self):
        # pytest's own temporary paths are too long for a socket.
        self.dir = Path(tempfile.mkdtemp(prefix="tw-", dir="/tmp"))
        self.socket = self.dir / "socket"
        self.state = self.dir / "state"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("TYPEWATCH_")}
        self.env.update(
            PATH=f"{TYPEWATCH.parent}:{os.environ['PATH']}", TYPEWATCH_SOCKET=str(self.socket),
            TYPEWATCH_STATE_DIR=str(self.state), TYPEWATCH_LISTEN="127.0.0.1:0",
            XDG_CONFIG_HOME=str(self.dir / "config"))
        # A daemon's complaint would otherwise go to a log that nobody reads.
        for sanitizer in ("ASAN", "UBSAN", "TSAN"):
            self.env[f"{sanitizer}_OPTIONS"] = f"log_path={self.dir}/sanitizer"
        self.processes = []

    def build(self, source, *flags, mpi=MPICH, name=None):
        """Compile a file of tests/programs, or any absolute path, into the sandbox."""
        output = self.dir / (name or Path(source).stem)
        compile_program([*mpi.compiler(source), "-g", PROGRAMS / source, "-pthread", *flags],
                        output, self.dir)
        return output

    def spawn(self, command, env=None, **options):
        """Start any command, with text pipes unless told otherwise. A None in env unsets."""
        merged = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        defaults = dict(cwd=self.dir, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True)
        process = subprocess.Popen([str(word) for word in command], env=merged,
                                   **{**defaults, **options})
        self.processes.append(process)
        return process

    def execute(self, command, input="", patience=PATIENCE, **options):
        process = self.spawn(command, **options)
        out, err = process.communicate(input, timeout=patience)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def typewatch(self, *arguments, **options):
        return self.execute([TYPEWATCH, *arguments], **options)

    def watch(self, command, flags=(), **options):
        """Run a command to its end under `run`; return how it ended and its job document."""
        report = self.dir / f"report-{len(self.processes)}.json"
        done = self.typewatch("run", "--report", report, *flags, "--", *command, **options)
        assert report.exists(), done.stderr
        return done, json.loads(report.read_text())

    def puppet(self, ranks=2, flags=(), **options):
        """Start tests/programs/puppet.c under `run`, and wait until it listens."""
        program = self.dir / "puppet"
        if not program.exists():
            self.build("puppet.c")
        report = self.dir / f"report-{len(self.processes)}.json"
        command = [TYPEWATCH, "run", "--report", report, *flags, "--"]
        return Puppet(self.spawn([*command, *MPICH.launch(ranks, program)], **options), report)

    def serve(self, *flags, **options):
        """Start a daemon that logs to daemon.log, and wait until it answers."""
        with open(self.dir / "daemon.log", "a") as log:
            daemon = self.spawn([TYPEWATCH, "serve", *flags], stdout=log, stderr=log, **options)
        wait_for(lambda: daemon.poll() is not None or self.url(), "the daemon")
        assert daemon.poll() is None, self.daemon_log()
        return daemon

    def daemon_log(self):
        return (self.dir / "daemon.log").read_text()

    def url(self):
        """The daemon's address with its closing slash, or "" if none answers."""
        return self.typewatch("url").stdout.strip()

    def api(self, route):
        """GET /api/v1/ROUTE; None if there is no such job yet."""
        status, _, text = fetch(f"{self.url()}api/v1/{route}")
        assert status in (200, 404), text
        return json.loads(text) if status == 200 else None

    def wait_for_job(self, condition, job="latest"):
        def probe():
            document = self.api(f"jobs/{job}")
            return document and condition(document) and document
        return wait_for(probe, f"job {job}")

    def daemon_pid(self):
        """From the lock file, where the daemon writes it; None if no daemon holds the lock."""
        lock = Path(f"{self.socket}.lock")
        text = lock.read_text().strip() if lock.exists() else ""
        return int(text) if text and is_alive(text) else None

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                if pipe and not pipe.closed:
                    os.set_blocking(pipe.fileno(), False)
                    try:
                        pipe.close()
                    except OSError:
                        pass  # unsent input for a process that is gone
        if pid := self.daemon_pid():
            os.kill(pid, signal.SIGKILL)
            wait_for(lambda: not is_alive(pid), "the daemon to end")
        complaints = [path.read_text() for path in self.dir.glob("sanitizer.*")]
        shutil.rmtree(self.dir, ignore_errors=True)
        assert not complaints, complaints[0]


class Puppet:
    def __init__(self, process, report):
        self.process, self.report = process, report
        self.tell("leak 0")

    def tell(self, line):
        """Return once every rank has done it."""
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "ok\n", self.process.stderr.read()

    def finish(self, line="quit"):
        """Return how `run` ended, and its job document."""
        out, err = self.process.communicate(line + "\n", timeout=PATIENCE)
        done = subprocess.CompletedProcess(self.process.args, self.process.returncode, out, err)
        assert self.report.exists(), err
        return done, json.loads(self.report.read_text())
