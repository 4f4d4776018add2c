"""`report` on files of 20,000 sites, of ten times as many, and just under and over its limit of
1 GiB. Its address space is capped at three times the file, and a little for its libraries. Each
site has 19 frames of its own. It needs 3.2 GiB of memory, and 1.5 GiB in /tmp."""
import json
import sys

import documents
from gauges import in_sandbox, verdict
from usage import CPU_NOISE, measure

LIMIT, USUAL_SITES, FRAMES = 1 << 30, 20_000, 19
TIMES_THE_FILE, LIBRARIES_MIB, REFUSAL_SECONDS = 3, 100, 1
FIRST = 1_000_000  # so that all rows are as long


def compact(value):
    return json.dumps(value, separators=(",", ":"))


ROW = compact(documents.site("make_NUMBER", 2, depth=FRAMES, id="NUMBER", rank_ranges="0"))
ROW = ROW.replace('"offset":"0x', '"offset":"0xNUMBER')


def write_job(path, sites):
    job = documents.node([documents.site("all", 2 * sites)], site_count=sites)
    head, tail = compact({**job, "sites": "SITES"}).split('"SITES"')
    with open(path, "w") as file:
        file.write(head)
        for number in range(sites):
            file.write(("," if number else "[") + ROW.replace("NUMBER", str(FIRST + number)))
        file.write("]" + tail)


def pad(path, size):
    with open(path, "a") as file:
        file.write(" " * (size - path.stat().st_size))
    assert path.stat().st_size == size


def read(box, path, sites, met):
    mib = path.stat().st_size / 2**20
    used = measure(box, "report", path, most_mib=TIMES_THE_FILE * mib + LIBRARIES_MIB)
    assert used.status == 0, used.errors
    with open(box.dir / "output") as output:
        assert sum(line.split()[:1] == ["caller_1"] for line in output) == sites
    met.append(verdict(f"{sites:,} sites, {mib:,.0f} MiB, {used.cpu_seconds:.1f} s of CPU: memory",
                       used.mib / mib, TIMES_THE_FILE, "times"))
    return used


def main(box):
    path, met, usages = box.dir / "job.json", [], []
    for sites in (USUAL_SITES, 10 * USUAL_SITES):
        write_job(path, sites)
        usages.append(read(box, path, sites, met))
    usual, large = usages
    met += [verdict("ten times the sites: CPU", large.cpu_seconds / usual.cpu_seconds,
                    10 * CPU_NOISE, "times"),
            verdict("ten times the sites: memory", large.mib / usual.mib, 10, "times")]

    sites = (LIMIT - 2**16) // len(ROW.replace("NUMBER", str(FIRST)) + ",")
    write_job(path, sites)
    pad(path, LIMIT)
    read(box, path, sites, met)
    starved = measure(box, "report", path, most_mib=LIMIT / 2**21)
    assert (starved.status, starved.errors) == (
        1, f"typewatch: cannot read {path}: Cannot allocate memory\n"), starved
    pad(path, LIMIT + 1)
    refused = measure(box, "report", path, most_mib=LIBRARIES_MIB)
    assert refused.status == 1 and f"{path} is larger than the limit" in refused.errors, refused
    met.append(verdict("a byte over the limit: refused in", refused.seconds, REFUSAL_SECONDS, "s"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(in_sandbox(main))
