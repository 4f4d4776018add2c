"""Tells the handles that mpi4py makes for itself from those that it makes for the program.

The first collective on Python objects makes keyvals, and the first reduction of them on each
communicator makes private communicators. No program can free those. They differ from the
program's own only by the place in mpi4py's stripped library that calls MPI, so when one is in
doubt, those places are learnt by making such handles on this rank alone."""
from __future__ import annotations

import functools
import sys
from contextlib import ExitStack
from typing import Any

from . import _shim

# mpi4py makes these calls for itself only once, or only with other ranks. So for them it is the
# public method's place that is learnt.
_KEYVAL_CLASSES = {"MPI_Comm_create_keyval": "Comm", "MPI_Win_create_keyval": "Win"}
_LEARNT_IN_PUBLIC = {*_KEYVAL_CLASSES, "MPI_Comm_create"}


def is_private(site: _shim.Site) -> bool:
    mpi = sys.modules.get("mpi4py.MPI")
    if not (mpi and site.compiled and "/mpi4py/MPI." in site.compiled[0][0]):
        return False
    if not mpi.Is_initialized() or mpi.Is_finalized():
        return False
    try:
        if site.call in _LEARNT_IN_PUBLIC:
            public = _public_places(mpi, site.call)
            return bool(public) and site.compiled[0] not in public
        return site.call == "MPI_Comm_dup" and site.compiled[0] in _private_dup_places(mpi)
    except mpi.Exception:  # a leak may have used up the communicators
        return False


def _places_since(before: dict[int, int]) -> set[tuple[str, int]]:
    sites = map(_shim.site, _shim.gains(before))
    # Other threads make handles meanwhile.
    return {site.compiled[0] for site in sites
            if site.compiled and site.frames and site.frames[0].file == __file__}


@functools.lru_cache(maxsize=None)
def _public_places(mpi: Any, call: str) -> set[tuple[str, int]]:
    with ExitStack() as made:
        if call in _KEYVAL_CLASSES:
            owner, before = getattr(mpi, _KEYVAL_CLASSES[call]), _shim.live()
            made.callback(owner.Free_keyval, owner.Create_keyval())
        else:
            group = mpi.COMM_SELF.Get_group()
            made.callback(group.Free)
            before = _shim.live()
            made.callback(mpi.COMM_SELF.Create(group).Free)
        places = _places_since(before)
    return places


@functools.lru_cache(maxsize=None)
def _private_dup_places(mpi: Any) -> set[tuple[str, int]]:
    places = set()
    for reduction in ("reduce", "allreduce", "scan", "exscan"):
        comm = mpi.COMM_SELF.Split()  # unlike Dup, it runs none of the program's callbacks
        try:
            before = _shim.live()
            getattr(comm, reduction)(0)
            places |= _places_since(before)
        finally:
            comm.Free()
    return places
