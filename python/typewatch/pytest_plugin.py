"""Fails the test that leaks an MPI handle. pytest finds this plugin by its entry point.

The ranks never talk to each other here: each judges its own handles."""
from __future__ import annotations

from typing import Any, Callable, Generator, Iterable, Mapping, TypeVar

import pytest
from _pytest.runner import runtestprotocol

from . import _shim
from ._leaks import Check, LeakError, as_patterns, describe_gap

# A module is imported once, by whichever test comes first.
_IMPORTS = "<frozen importlib.*"

_Hook = TypeVar("_Hook")
_hookimpl: Callable[..., Callable[[_Hook], _Hook]] = pytest.hookimpl  # older pluggy has no types


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("typewatch", "leaks of MPI handles")
    for name, text in [("all", "check every test, not only those with the typewatch marker"),
                       ("require", "fail the run if the tests could not be checked in full")]:
        group.addoption(f"--typewatch-{name}", action="store_true", help=text)
        parser.addini(f"typewatch_{name}", text, type="bool", default=False)
    text = "accept handles whose stack has a matching function, file, file:line or library"
    group.addoption("--typewatch-ignore", action="append", default=[], metavar="GLOB", help=text)
    parser.addini("typewatch_ignore", text, type="linelist", default=[])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "typewatch(allow=0, ignore=(), check=True): "
                                       "fail the test if it leaks an MPI handle")
    config.pluginmanager.register(Checker(config), "typewatch-checker")
    config.pluginmanager.register(Summary(config), "typewatch-summary")


def _is_set(config: pytest.Config, name: str) -> bool:
    return bool(config.getoption(name) or config.getini(name))


class Checker:
    """Runs the checked tests, and leaves a note for Summary on each one's last report."""

    def __init__(self, config: pytest.Config) -> None:
        self.checks_all = _is_set(config, "typewatch_all")
        self.ignore = [_IMPORTS, *config.getini("typewatch_ignore"),
                       *config.getoption("typewatch_ignore")]
        self.check: Check | None = None
        self.has_raised = False  # the test's own function
        self.wide_depth = 0  # fixtures of a wider scope that are being set up or torn down
        self.before_wide: dict[int, int] = {}

    def is_wanted(self, item: pytest.Item) -> bool:
        marks = list(item.iter_markers("typewatch"))
        return bool(marks[0].kwargs.get("check", True)) if marks else self.checks_all

    def start(self, item: pytest.Item) -> Check:
        """The nearest marker's allowance counts, and the patterns of all."""
        allowances, patterns = [], list(self.ignore)

        def typewatch(*, allow: int | Mapping[str, int] | None = None, ignore: Iterable[str] = (),
                      check: bool = True) -> None:
            if allow is not None:
                allowances.append(allow)
            patterns.extend(as_patterns(ignore))

        for mark in item.iter_markers("typewatch"):
            typewatch(*mark.args, **mark.kwargs)
        return Check(allowances[0] if allowances else 0, patterns)

    @_hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            try:
                if item.get_closest_marker("typewatch"):
                    self.start(item)
            except (TypeError, ValueError) as error:
                raise pytest.UsageError(f"{item.nodeid}: wrong typewatch marker: {error}") from None

    def pytest_runtest_protocol(self, item: pytest.Item,
                                nextitem: pytest.Item | None) -> bool | None:
        """Holds the reports back: whether the test leaked is known only after its teardown."""
        if not self.is_wanted(item) or not _shim.state().is_usable:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        check = self.check = self.start(item)
        try:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        finally:
            self.check = None
        # A test that was cut short had no chance to free its handles.
        is_whole = len(reports) == 3 and not self.has_raised and reports[2].passed
        if is_whole and (error := check.finish()):
            reports[1] = _failure(item, reports[1], error)
        _leave_note(reports[-1], is_judged=is_whole)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @_hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item,
                                  call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        if call.when == "call":
            self.has_raised = call.excinfo is not None
        elif call.when == "teardown" and not self.check and self.is_wanted(item):
            _leave_note(outcome.get_result(), is_judged=False, is_passed_over=True)

    @_hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
        """Wider fixtures start and end inside some test, but their handles are not that test's."""
        if request.scope == "function":
            yield
            return
        # Finalizers run in reverse, so these two enclose the fixture's own.
        request.addfinalizer(self.leave_wide)
        self.enter_wide()
        yield
        self.leave_wide()
        request.addfinalizer(self.enter_wide)

    def enter_wide(self) -> None:
        self.wide_depth += 1
        if self.check and self.wide_depth == 1:
            self.before_wide = _shim.live()

    def leave_wide(self) -> None:
        self.wide_depth -= 1
        if self.check and self.wide_depth == 0:
            self.check.overlook(self.before_wide)


def _failure(item: pytest.Item, passed: pytest.TestReport, error: LeakError) -> pytest.TestReport:
    """Made as any failure is, so that xfail and other plugins apply to it."""
    def fail() -> None:
        raise error

    call = pytest.CallInfo.from_call(fail, "call")
    call.start, call.duration = getattr(passed, "start", call.start), passed.duration
    call.stop = call.start + call.duration
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    report.sections = passed.sections
    # The traceback would show only this file. The short summaries are made from `reprcrash`.
    if call.excinfo and (crash := getattr(report.longrepr, "reprcrash", None)):
        crash.path, crash.lineno = str(item.path), (item.location[1] or 0) + 1
        crash.message = str(error)
        report.longrepr = call.excinfo.getrepr(style="value")
        setattr(report.longrepr, "reprcrash", crash)
    # If -x stopped only the ranks that leak, the others would wait for them for ever.
    if report.failed and item.config.option.maxfail and _shim.state().ranks > 1:
        item.config.option.maxfail += 1
    return report


def _leave_note(report: pytest.TestReport, is_judged: bool, is_passed_over: bool = False) -> None:
    """In plain data, which pytest-xdist carries from its workers."""
    state = _shim.state()
    reason = state.why_not_counting
    if is_passed_over and state.is_usable:
        reason = "another plugin ran the tests"
    # A test that ends before MPI starts cannot have leaked.
    is_harmless = state.mode == "waiting" and not is_passed_over
    setattr(report, "typewatch", {
        "judged": is_judged, "reason": reason, "harmless": is_harmless,
        "short": state.plurals_of("short"),
        "unwatched": state.plurals_of("unwatched") if state.mode == "counting" else []})


class Summary:
    """Says what was checked, and what was not."""

    def __init__(self, config: pytest.Config) -> None:
        self.is_required = _is_set(config, "typewatch_require") and not config.option.collectonly
        self.notes: list[dict[str, Any]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "typewatch"):
            self.notes.append(report.typewatch)

    def gathered(self, field: str) -> list[str]:
        return list(dict.fromkeys(word for note in self.notes for word in note[field]))

    def gaps(self) -> list[str]:
        if not self.notes:
            return ["nothing was checked: no test with the typewatch marker ran, and "
                    "--typewatch-all found none"] if self.is_required else []
        reasons = [note["reason"] for note in self.notes]
        if all(reasons):
            return [f"nothing was checked: {reason}" for reason in dict.fromkeys(reasons)]
        reasons = [note["reason"] for note in self.notes if note["reason"] and not note["harmless"]]
        gaps = [f"{_tests(reasons.count(reason))} went unchecked: {reason}"
                for reason in dict.fromkeys(reasons)]
        return gaps + [describe_gap(short)] if (short := self.gathered("short")) else gaps

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.is_required and session.exitstatus == pytest.ExitCode.OK and self.gaps():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not all(note["reason"] for note in self.notes):
            line = f"checked {_tests(sum(note['judged'] for note in self.notes))} for leaks"
            if unwatched := self.gathered("unwatched"):
                line += f"; not watched: {', '.join(unwatched)}"
            terminalreporter.write_line(f"typewatch: {line}")
        gaps = self.gaps()
        for gap in gaps:
            terminalreporter.write_line(f"typewatch: {gap}", yellow=True, bold=True)
        if gaps and self.is_required:
            terminalreporter.write_line("typewatch: the run fails, since a check is required",
                                        red=True, bold=True)


def _tests(count: int) -> str:
    return "1 test" if count == 1 else f"{count:,} tests"
