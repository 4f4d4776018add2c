"""Tells the handles that mpi4py makes for itself from those that it makes for the program.

The first collective on Python objects makes keyvals, and the first reduction of them on each
communicator makes a private duplicate of it. No program can free those. They differ from the
program's own only by the place in mpi4py's stripped library that calls MPI, so when one is in
doubt, those places are learnt by making such handles on this rank alone."""
from __future__ import annotations

import functools
import sys
from typing import Any

from . import _shim

_KEYVAL_CLASSES = {"MPI_Comm_create_keyval": "Comm", "MPI_Win_create_keyval": "Win"}


def is_private(site: _shim.Site) -> bool:
    mpi = sys.modules.get("mpi4py.MPI")
    if not (mpi and site.compiled and "/mpi4py/MPI." in site.compiled[0][0]):
        return False
    if not mpi.Is_initialized() or mpi.Is_finalized():
        return False
    try:
        if site.call in _KEYVAL_CLASSES:
            public = _public_keyval_places(getattr(mpi, _KEYVAL_CLASSES[site.call]))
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
def _public_keyval_places(owner: Any) -> set[tuple[str, int]]:
    before = _shim.live()
    keyval = owner.Create_keyval()
    places = _places_since(before)
    owner.Free_keyval(keyval)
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
