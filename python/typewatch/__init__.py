"""Count this process's MPI handles, and check a block for leaks, under `typewatch run`.

    with typewatch.check():
        step()
"""
from ._leaks import Frame, Leak, LeakError, UncheckedWarning, check
from ._stopwatch import count, region

__all__ = ["Frame", "Leak", "LeakError", "UncheckedWarning", "check", "count", "region"]
