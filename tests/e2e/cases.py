"""The programs of tests/cases, and what each must be reported as on any MPI.

A comment marks each line that a report must name: LEAK, its CALLER, and the lines of findings.
"""
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, marked_line

WATCH_ALL = ("--watch", "all")


@dataclass(frozen=True)
class Case:
    file: str
    ranks: int
    created: int  # None where a binding may add types of its own
    live: int
    functions: tuple = ()  # how the leak's stack starts
    findings: tuple = ()  # (kind, mark)
    may_abort: bool = False
    needs_mpi_4: bool = False
    is_complete: bool = True
    is_of_requests: bool = False  # its counts are of requests, not of datatypes

    def __str__(self):
        return self.source.stem

    @property
    def source(self):
        return ROOT / "tests" / "cases" / self.file

    def line(self, mark):
        return marked_line(self.source, mark)

    def assert_counted(self, job):
        """The totals, and the stack of the leak."""
        block = job["handles"]["request"] if self.is_of_requests else job
        assert block["complete"] == self.is_complete, block["incomplete_reasons"]
        assert block["counts"]["live"] == self.live
        assert self.created in (None, block["counts"]["created"])
        live = Counter()
        for site in leaking(block):
            stack = site["stack"]
            live[place(stack[0])] += site["counts"]["live"]
            assert stack[0]["user"]
            # Newer Pythons put the class before a method.
            names = [name.rpartition(".")[2] for name in functions(stack[:len(self.functions)])]
            assert names == list(self.functions)
            if "CALLER" in self.source.read_text():
                assert place(stack[1]) == (self.file, self.line("CALLER"))
        assert live == ({(self.file, self.line("LEAK")): self.live} if self.live else {})


CASES = [
    Case("clean-attribute-callbacks-free-types.c", 2, 44, 0),
    Case("clean-collective-file-io.c", 2, 10, 0),
    Case("clean-sawtooth-cache.c", 2, 1280, 0),
    Case("deep-bound-plugin-makes-types.c", 1, 21, 0, is_complete=False),
    Case("file-get-view-leak.c", 2, 8, 6, ("view_start", "main")),
    Case("fork-and-system-leak.c", 1, 2, 2, ("main",)),
    Case("get-contents-handles-leak.c", 1, 14, 12, ("member_bytes", "main")),
    Case("large-count-helper-leak.c", 1, 16, 8, ("huge_blocks", "main"), needs_mpi_4=True),
    Case("per-step-exchange-leak.c", 2, 40, 40, ("exchange_counts", "main")),
    Case("returned-errors.c", 1, 0, 0, findings=(
        ("failed_call", "FAILED"), ("invalid_free", "PREDEFINED"), ("invalid_free", "NOTHING"))),
    Case("session-leak.c", 2, 4, 2, ("main",), needs_mpi_4=True),
    Case("stale-copy-double-free.c", 1, 1, 0, findings=(("invalid_free", "MISUSE"),),
         may_abort=True),
    Case("threads-leak.c", 1, 2000, 20, ("work",)),
    Case("two-paths-one-helper.c", 2, 200, 100, ("make_column", "diagnostics_bytes", "main")),
    Case("unloaded-plugin-leak.c", 2, 6, 6, ("plugin_step", "main")),
    Case("static-destructor-free-after-finalize.cpp", 1, 1, 1, ("RecordLayout::build", "main"),
         findings=(("call_after_finalize", "MISUSE"),), may_abort=True),
    Case("steady-template-statics-never-freed.cpp", 2, 6, 6),
    Case("f08-teardown-misses-one-type.f90", 2, None, 12, ("set_up", "partial_teardown")),
    Case("mpifh-external-procedure-leak.f90", 2, 28, 14, ("exchange_rows", "rows")),
    Case("usempi-resized-intermediate-leak.f90", 2, 100, 50,
         ("build_sample", "resized_intermediate")),
    Case("python-dropped-object-leak.py", 2, 62, 60, ("__init__", "<module>")),
    Case("python-thread-and-helper-leak.py", 1, 6, 5, ("make_row", "work")),
]
REQUEST_CASES = [
    Case("clean-send-freed-under-way.c", 2, 10, 0, is_of_requests=True),
    Case("small-send-never-waited.c", 2, 90, 30, ("announce", "main"), is_of_requests=True),
    Case("python-persistent-request-leak.py", 2, 36, 16, ("__init__", "<module>"),
         is_of_requests=True),
]


def in_languages(*suffixes):
    return [case for case in CASES if case.source.suffix in suffixes]


def named(stem):
    (case,) = [case for case in CASES + REQUEST_CASES if str(case) == stem]
    return case


def place(frame):
    return Path(frame["file"] or "").name, frame["line"]


def functions(stack):
    return [frame["function"] for frame in stack]


def leaking(job):
    return [site for site in job["sites"] if site["counts"]["live"]]


def lead(site):
    return next(frame for frame in site["stack"] if frame["user"])


def watch_case(box, case, mpi, flags=(), python=None):
    if case.source.suffix == ".py":
        command = [python, case.source]
    else:
        command = [box.build(case.source, *flags, mpi=mpi)]
        if "#ifdef PLUGIN" in case.source.read_text():
            box.build(case.source, *flags, "-DPLUGIN", "-shared", "-fPIC", mpi=mpi,
                      name=f"{case}.so")
    return box.watch(mpi.launch(case.ranks, *command), WATCH_ALL if case.is_of_requests else ())


def check_case(box, case, mpi, flags=(), python=None):
    done, job = watch_case(box, case, mpi, flags, python)
    assert done.returncode == 0 or case.may_abort, done.stderr
    assert job["complete"] == case.is_complete, job["incomplete_reasons"]
    assert all(block["complete"] for block in job["handles"].values())
    assert not any(block["findings"] for block in job["handles"].values())
    assert job["rank_count"] == case.ranks
    case.assert_counted(job)

    found = {(finding["kind"], place(finding["stack"][0])) for finding in job["findings"]}
    assert found == {(kind, (case.file, case.line(mark))) for kind, mark in case.findings}
    return done, job
