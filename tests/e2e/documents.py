"""Job documents as daemons store them, for jobs larger or odder than a test could run."""
import json
import time


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def counts(created, freed=0):
    return {"created": created, "committed": created, "freed": freed, "live": created - freed}


def frame(function, file="/home/u1/ocean/src/halo.f90", line=9):
    return {"function": function, "file": file, "line": line, "object": "/home/u1/ocean/bin/ocean",
            "offset": hex(4096 + 16 * line), "user": True}


def site(function, created, freed=0, growth=0.0, depth=2, **fields):
    live = created - freed
    callers = [frame(f"caller_{n}", "/home/u1/ocean/src/main.f90", 87 + n) for n in range(1, depth)]
    return {"id": function.encode().hex(), "handle": "datatype", "call": "MPI_Type_vector",
            "calls": created, "seconds": created * 2e-7, "overflow": False, "truncated": False,
            "example": "MPI_Type_vector(64, 1, 64, MPI_DOUBLE)", "type_name": None,
            "counts": counts(created, freed), "peak": live, "growth_per_minute": growth,
            "growing": growth > 0, "ignored": False,
            "trend": [live * n // 23 if growth else live for n in range(24)],
            "stack": [frame(function), *callers], **fields}


def finding(function, count):
    return {"kind": "invalid_free", "handle": "datatype", "call": "MPI_Type_free", "count": count,
            "detail": "already freed", "stack": [frame(function, line=40)],
            "created_stack": [frame("make_column")], "freed_stack": [frame("tidy", line=31)]}


def node(sites=(), findings=(), host="n1", ranks=range(2), world_size=2, state="finished",
         seconds=600, samples=60, ended=None, **fields):
    """One node's document. Its first rank has made all of the types."""
    end = time.time() if ended is None else ended
    ranges = f"{ranks[0]}-{ranks[-1]}" if len(ranks) > 1 else str(ranks[0])
    created, freed = (sum(s["counts"][key] for s in sites) for key in ("created", "freed"))
    growth = sum(s["growth_per_minute"] for s in sites)
    totals, live = counts(created, freed), created - freed
    alerts = [{"id": f"a{n}", "rule": "leak", "state": "firing", "host": host, "site_id": s["id"],
               "started": stamp(end - seconds / 2), "rank_ranges": ranges, "stack": s["stack"]}
              for n, s in enumerate(sites) if s["growing"]]
    return {
        "schema": 1, "id": "7f3a9c01d2e4", "name": "ocean", "user": "u1", "command": ["./ocean"],
        "scheduler_id": None, "state": state, "exit_status": None, "complete": True,
        "verdict": "growing" if growth else "unfreed" if live else "clean",
        "incomplete_reasons": [], "notes": [], "started": stamp(end - seconds),
        "updated": stamp(end), "ended": None if state == "running" else stamp(end),
        "counts": totals, "peak": live, "ignored_live": 0, "growth_per_minute": growth,
        "rss_bytes": 52000000 * len(ranks), "calls": {"MPI_Type_vector": created},
        "rank_seconds": seconds * len(ranks), "rank_count": len(ranks), "site_count": len(sites),
        "finding_count": sum(f["count"] for f in findings), "alert_count": len(alerts),
        "world_size": world_size, "rank_ranges": ranges, "cut": {}, "alerts": alerts,
        "hosts": [{"host": host, "state": state, "updated": stamp(end), "counts": totals,
                   "rank_ranges": ranges}],
        "ranks": [{"rank": n, "host": host, "pid": 4000 + n, "state": state,
                   "counts": totals if n == ranks[0] else counts(0), "rss_bytes": 52000000,
                   "peak": live if n == ranks[0] else 0} for n in ranks],
        "sites": [{**s, "rank_ranges": str(ranks[0])} for s in sites],
        "findings": [{**f, "rank_ranges": ranges} for f in findings],
        "series": [{"time": stamp(end - seconds + seconds * n / samples),
                    "counts": counts(created * n // samples, freed * n // samples),
                    "low": live * (n - 1) // samples, "high": live * n // samples,
                    "rss_bytes": 52000000 * len(ranks)} for n in range(1, samples + 1)],
        "regions": [], "call_paths": [], **fields}


def store(state_dir, document):
    """Put a document where its node would have, and return the path."""
    path = state_dir / "jobs" / document["id"] / f"{document['hosts'][0]['host']}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path
