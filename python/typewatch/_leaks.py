"""Finds the handles that a stretch of the program made and did not free."""
from __future__ import annotations

import gc
import itertools
import linecache
import re
import warnings
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Sequence

from . import _mpi4py, _shim
from ._shim import Frame as Frame

_MOST_SHOWN = 10
_UNKNOWN_LINE = "MPI_Request"  # the call of the site that stands for any line
_NOT_THE_USERS = re.compile(r"^<frozen |/(site|dist)-packages/|/lib(64)?/python3")
_TEST_RUNNER = re.compile(r"/(_pytest|pluggy)/")


@dataclass(frozen=True)
class Leak:
    """The handles that one call path left."""

    kind: str
    count: int
    call: str
    stack: tuple[Frame, ...]  # innermost first, and without pytest's own frames
    objects: tuple[str, ...]  # the compiled code between Python and MPI

    @property
    def frame(self) -> Frame | None:
        """The innermost line of the user's own code, or else of any Python."""
        return next(iter(_own_frames(self) or self.stack), None)


class LeakError(AssertionError):
    """A checked block left more handles than it was allowed."""

    def __init__(self, message: str, leaks: Sequence[Leak] = ()) -> None:
        super().__init__(message)
        self.leaks = list(leaks)


class UncheckedWarning(UserWarning):
    """A block could not be checked, or only in part."""


class Check:
    """Begins when it is made. It compares each site by itself, so that freeing an older handle
    does not hide a new one, unless they are requests."""

    def __init__(self, allow: int | Mapping[str, int] = 0, ignore: Iterable[str] = ()) -> None:
        for limit in allow.values() if isinstance(allow, Mapping) else [allow]:
            if not isinstance(limit, int) or limit < 0:
                raise ValueError(f"allow takes a count, or a count for each kind, not {allow!r}")
        for kind in allow if isinstance(allow, Mapping) else ():
            _shim.state().verify_kind(kind)
        self.allow, self.ignore = allow, as_patterns(ignore)
        self._expected = _shim.live()

    def overlook(self, before: dict[int, int]) -> None:
        """Leaves out all that was made and freed since an earlier answer of live()."""
        now = _shim.live()
        for site_id in now.keys() | before.keys():
            change = now.get(site_id, 0) - before.get(site_id, 0)
            self._expected[site_id] = self._expected.get(site_id, 0) + change

    def finish(self) -> LeakError | None:
        leaks = self._find()
        # A finalizer may free them, and may release further garbage. Collecting is too slow to do
        # for every block.
        while leaks:
            gc.collect()
            earlier, leaks = leaks, self._find()
            if sum(leak.count for leak in leaks) >= sum(leak.count for leak in earlier):
                return LeakError(_describe(leaks), leaks)
        return None

    def _new_requests(self) -> int:
        """One that takes the place of an older one is in flight. So is one that only moves to the
        site without a line."""
        now = _shim.live()
        changes = {site_id: now.get(site_id, 0) - self._expected.get(site_id, 0)
                   for site_id in now.keys() | self._expected.keys()}
        return max(0, sum(change for site_id, change in changes.items()
                          if change and _shim.site(site_id).kind == "request"))

    def _find(self) -> list[Leak]:
        leaks = []
        gains = [(_shim.site(site_id), count)
                 for site_id, count in _shim.gains(self._expected).items()]
        requests = self._new_requests() if any(site.kind == "request" for site, _ in gains) else 0
        for site, count in gains:
            if site.kind == "request" and not (count := min(count, requests)):
                continue
            stack = itertools.takewhile(lambda f: not _TEST_RUNNER.search(f.file), site.frames)
            leak = Leak(site.kind, count, site.call, tuple(stack),
                        tuple(dict.fromkeys(path for path, _ in site.compiled if path)))
            if not _is_ignored(leak, self.ignore) and not _mpi4py.is_private(site):
                leaks.append(leak)
        return sorted(_beyond(self.allow, leaks), key=lambda leak: -leak.count)


@contextmanager
def check(*, allow: int | Mapping[str, int] = 0, ignore: Iterable[str] = ()) -> Iterator[None]:
    """Raises LeakError if the block leaves handles of any watched kind, on any thread.

    `allow` accepts so many handles, in all or for each kind. `ignore` accepts those whose stack
    matches a pattern. Where it cannot tell, it warns with UncheckedWarning."""
    __tracebackhide__ = True  # pytest then shows the user's block
    block = Check(allow, ignore)
    yield
    error = block.finish()
    if error:
        raise error
    state = _shim.state()
    if state.why_not_counting:
        warnings.warn(f"nothing was checked: {state.why_not_counting}", UncheckedWarning, 3)
    elif state.plurals_of("short"):
        warnings.warn(describe_gap(state.plurals_of("short")), UncheckedWarning, 3)


def as_patterns(ignore: Iterable[str]) -> list[str]:
    patterns = [ignore] if isinstance(ignore, str) else list(ignore)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise ValueError(f"ignore takes patterns, not {ignore!r}")
    return patterns


def describe_gap(plurals: Iterable[str]) -> str:
    return (f"leaks of {', '.join(plurals)} may have been missed: their counts are incomplete, "
            "and `typewatch report` says why")


def _beyond(allow: int | Mapping[str, int], leaks: list[Leak]) -> list[Leak]:
    """Which handle is the one too many cannot be told, so it gives all that share its allowance."""
    totals: Counter[str] = Counter()
    for leak in leaks:
        totals[leak.kind] += leak.count
    if isinstance(allow, Mapping):
        return [leak for leak in leaks if totals[leak.kind] > allow.get(leak.kind, 0)]
    return leaks if sum(totals.values()) > allow else []


def _is_ignored(leak: Leak, patterns: list[str]) -> bool:
    """As `run --ignore` matches: a path whole, or its end after any slash."""
    def matches(pattern: str) -> bool:
        paths = [*leak.objects, *(frame.file for frame in leak.stack)]
        if ":" in pattern:
            paths += [f"{frame.file}:{frame.line}" for frame in leak.stack]
        return (any(fnmatchcase(frame.function, pattern) for frame in leak.stack)
                or any(fnmatchcase(f"/{path}", f"*/{pattern}") for path in paths))
    return any(map(matches, patterns))


def _own_frames(leak: Leak) -> list[Frame]:
    return [frame for frame in leak.stack if not _NOT_THE_USERS.search(frame.file)]


def _place(frame: Frame) -> str:
    file = frame.file
    with suppress(OSError, ValueError):  # the directory is gone, or the file is outside it
        file = str(Path(file).relative_to(Path.cwd()))
    return f"{frame.function} ({file}:{frame.line})"


def _describe(leaks: list[Leak]) -> str:
    state = _shim.state()
    leaked = f"rank {state.rank} leaked" if state.ranks > 1 else "leaked"
    lines = []
    for leak in leaks[:_MOST_SHOWN]:
        noun = leak.kind if leak.count == 1 else state.plurals[leak.kind]
        what, frame = f"{leaked} {leak.count:,} {noun} from {leak.call}", leak.frame
        if frame:
            lines.append(f"{what} in {_place(frame)}")
            if source := linecache.getline(frame.file, frame.line).strip():
                lines.append(f"    {source}")
            if frame != leak.stack[0]:
                lines.append(f"  via {_place(leak.stack[0])}")
            lines += [f"  called from {_place(caller)}" for caller in _own_frames(leak)[1:]]
        elif leak.call == _UNKNOWN_LINE:
            lines.append(f"{leaked} {leak.count:,} {noun} from an unknown line "
                         "(requests that complete at once share one handle)")
        elif leak.objects:
            lines.append(f"{what} in {leak.objects[0]}, with no line of Python")
        else:
            lines.append(f"{what}, with no stack: the limit on sites was reached")
    if len(leaks) > _MOST_SHOWN:
        lines.append(f"and more in {len(leaks) - _MOST_SHOWN:,} other places")
    return "\n".join(lines)
