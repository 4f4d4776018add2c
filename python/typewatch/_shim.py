"""The calls into the preloaded libtypewatch.so. shim/stopwatch/ defines them."""
from __future__ import annotations

import ctypes
import functools
import os
from typing import Any, NamedTuple

BEGIN, END, COUNT = 1, 2, 3
_ASK_STATE, _ASK_LIVE, _ASK_SITE, _ASK_UNWATCHED = 1, 2, 3, 4

_NOT_COUNTING = {
    "absent": "this process does not run under `typewatch run`",
    "old": "the preloaded libtypewatch.so is older than this module",
    "off": "typewatch is switched off in this process, as by TYPEWATCH_DISABLE",
    "unknown": "typewatch does not know this MPI library",
    "waiting": "typewatch has seen no MPI call in this process",
}


class Frame(NamedTuple):
    """A line of Python."""

    function: str
    file: str
    line: int


class Site(NamedTuple):
    """A call with its stack, innermost first."""

    kind: str
    call: str
    compiled: tuple[tuple[str, int], ...]  # an object's path, and an offset in it
    frames: tuple[Frame, ...]


class State(NamedTuple):
    mode: str  # "counting", or a key of _NOT_COUNTING
    rank: int
    ranks: int
    plurals: dict[str, str]  # of all kinds that the shim knows
    counts: dict[str, str]  # for each of those: "exact", "short" or "unwatched"

    @property
    def is_usable(self) -> bool:
        """Whether a handle that was made now would be counted."""
        return self.mode in ("counting", "waiting")

    @property
    def why_not_counting(self) -> str | None:
        return _NOT_COUNTING.get(self.mode)

    def plurals_of(self, counts: str) -> list[str]:
        return [self.plurals[kind] for kind in self.counts if self.counts[kind] == counts]

    def verify_kind(self, kind: str) -> None:
        if self.plurals and kind not in self.plurals:
            raise ValueError(f"{kind!r} is no kind of handle: use {', '.join(self.plurals)}")


def _find(name: str, result: Any, *arguments: Any) -> Any:
    # PyDLL keeps the interpreter's lock, which is cheaper than dropping it for so short a call.
    function = getattr(ctypes.PyDLL(None), name, None) if os.name == "posix" else None
    if function is not None:
        function.restype, function.argtypes = result, arguments
    return function


_stopwatch = _find("typewatch_stopwatch_v1", ctypes.c_longlong,
                   ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t)
_inspect = _find("typewatch_inspect_v1", ctypes.c_size_t,
                 ctypes.c_int, ctypes.c_uint32, ctypes.c_char_p, ctypes.c_size_t)


def perform(operation: int, text: str) -> int:
    data = text.encode(errors="replace")
    return int(_stopwatch(operation, data, len(data))) if _stopwatch else -1


def _ask(question: int, site_id: int = 0) -> bytes:
    room = 16384
    while _inspect:
        buffer = ctypes.create_string_buffer(room)
        length = _inspect(question, site_id, buffer, room)
        if length <= room:
            return ctypes.string_at(buffer, length)
        room = 2 * length
    return b""


def _ask_text(question: int, site_id: int = 0) -> list[str]:
    return os.fsdecode(_ask(question, site_id)).split("\0")[:-1]


def state() -> State:
    if not _inspect:
        return State("old" if _stopwatch else "absent", -1, -1, {}, {})
    mode, rank, ranks, *kinds = _ask_text(_ASK_STATE)
    return State(mode, int(rank), int(ranks), dict(zip(kinds[::3], kinds[1::3])),
                 dict(zip(kinds[::3], kinds[2::3])))


def will_watch(kind: str) -> bool:
    """Before MPI has started, the state cannot tell."""
    return kind not in _ask_text(_ASK_UNWATCHED)


def live() -> dict[int, int]:
    """How many handles each site holds, by its id. Sites that hold none are left out."""
    numbers = memoryview(_ask(_ASK_LIVE)).cast("Q")
    return dict(zip(numbers[::2], numbers[1::2]))


def gains(before: dict[int, int]) -> dict[int, int]:
    """The sites that hold more than in an earlier answer of live(), and how many more."""
    return {site_id: held - before.get(site_id, 0) for site_id, held in live().items()
            if held > before.get(site_id, 0)}


@functools.lru_cache(maxsize=1024)
def site(site_id: int) -> Site:
    kind, call, *fields = _ask_text(_ASK_SITE, site_id)
    rows = list(zip(fields[::3], fields[1::3], map(int, fields[2::3])))
    return Site(kind, call, tuple(row[1:] for row in rows if not row[0]),
                tuple(Frame(*row) for row in rows if row[0]))
