"""The counts and regions that typewatch.h gives to C."""
from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator, Literal

from . import _shim


def count(what: Literal["live", "created", "freed"] = "live",
          kind: str = "datatype") -> int | None:
    """This process's handles of one kind so far, or None if they are not being counted."""
    if what not in ("live", "created", "freed"):
        raise ValueError(f"{what!r} is no count: use live, created or freed")
    state = _shim.state()
    state.verify_kind(kind)
    if state.mode == "waiting":
        return 0 if _shim.will_watch(kind) else None
    # An older shim knows only the form that names no kind.
    answer = _shim.perform(_shim.COUNT, what if kind == "datatype" else f"{kind} {what}")
    return answer if answer >= 0 else None


@contextmanager
def region(name: str) -> Iterator[None]:
    """A region of the job's report, inside the one that this thread has open."""
    # Until MPI is loaded nothing begins, and an end would be reported as unmatched.
    is_recorded = _shim.perform(_shim.COUNT, "created") >= 0
    if is_recorded:
        _shim.perform(_shim.BEGIN, name)
    try:
        yield
    finally:
        if is_recorded:
            _shim.perform(_shim.END, name)
