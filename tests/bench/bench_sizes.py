"""The estimate of what live handles hold, as a multiple of the resident memory that they took.

Each case of tests/programs/shapes.c holds over 10 MiB. conda-forge's MPIs are measured too if
tests/full/environments has installed them. Arguments choose MPIs by name."""
import sys

from gauges import HERE, figures_of, in_sandbox
from harness import MPICH, OPENMPI

sys.path.append(str(HERE.parent / "full"))
from conda import MPICH_5, OPENMPI_5, PREFIXES  # noqa: E402

FACTOR = 3
LISTS = ["indexed", "hindexed", "block", "hblock", "struct", "even", "even_block", "face", "runs",
         "adjacent", "adjacent_block", "packed"]
WRAPPERS = ["dup", "resized", "vector:3", "struct:8", "subarray:2", "dup/contents"]
FAMILIES = {
    "small types": [f"30000*{shape}" for shape in [
        "contiguous:4", "vector:16", "vector:16/raw", "dup", "subarray:8", "darray:8", "cyclic:100",
        "struct:4", "indexed:30", "vector:4/resized/contiguous:2", "struct:4//resized",
        "vector:4/keep/resized/keep/dup", "vector:4/dup/contents",
        "vector:4" + "/keep/dup" * 5, "vector:4" + "/dup" * 12]],
    "lists of blocks": ["5000*indexed:100", "600*indexed:1000", "6*indexed:100000",
                        *(f"150*{shape}:20000" for shape in LISTS)],
    "lists, never committed": [f"150*{shape}:20000/raw" for shape in
                               ["indexed", "struct", "even_block"]],
    "large-count lists": [f"100*{shape}_c:10000" for shape in ["indexed", "block", "struct"]],
    "a large inner type, freed": [f"100*indexed:5000/{outer}" for outer in
                                  [*WRAPPERS, "resized/contiguous:2/dup"]],
    "a large inner type, kept": ["100*indexed:5000/keep/resized/keep/contiguous:2/keep/dup"],
    "a large inner type, shared": [f"SHARERS*indexed:1000//{outer}" for outer in WRAPPERS[:-1]],
    "lists of small types": ["300*vector:4//indexed:2000", "300*struct:4//indexed:2000",
                             "300*contiguous:3//block:3000", "200*subarray:4//struct:2000",
                             "300*contiguous:3//block:3000/raw", "60*fields:500"],
    "windows with buffers": ["20*allocate:1000000", "20*allocate_shared:1000000"],
    "other kinds": ["2000*communicator", "1500*window", "900*file", "250000*group", "100000*info:1",
                    "32000*hints", "500000*op", "500000*errhandler", "120000*keyval"],
    "requests": ["100000*request"],
}
COLLECTIVE = ("communicator", "window", "file", "allocate")


def ratio(box, mpi, program, case):
    # Open MPI copies a shared type for each outer one, so there a few hundred hold enough.
    case = case.replace("SHARERS", "300" if "openmpi" in mpi.name else "30000")
    ranks = 2 if any(word in case for word in COLLECTIVE) else 1
    command = mpi.launch(ranks, program, case, *(["abort"] if "mpich" in mpi.name else []))
    _, job = box.watch(command, ["--alert", "leak off", "--watch", "all"])
    # The shim's own memory is no part of what the handles hold.
    resident = figures_of(box.execute(command))["resident"]
    share = job["bytes"] / ranks / resident
    print(f"  {case:60} {resident / 2**20:7.1f} MiB {share:6.2f} times")
    return share


def measure(box, mpi):
    box.env["OMPI_MCA_mpi_yield_when_idle"] = "1"  # or two ranks crawl on a busy machine
    program, met = box.build("shapes.c", "-O1", mpi=mpi), []
    for family, cases in FAMILIES.items():
        if "large-count" in family and "openmpi" in mpi.name:
            continue
        ratios = [ratio(box, mpi, program, case) for case in cases]
        met.append(1 / FACTOR <= min(ratios) and max(ratios) <= FACTOR)
        print(f"{mpi.name + ': ' + family:52} {min(ratios):4.2f} to {max(ratios):4.2f} times "
              f"(within a factor of {FACTOR})  {'ok' if met[-1] else 'MISSED'}")
    return all(met)


if __name__ == "__main__":
    mpis = [MPICH, OPENMPI]
    mpis += [mpi for mpi in (MPICH_5, OPENMPI_5) if (PREFIXES / mpi.name).exists()]
    results = [in_sandbox(measure, mpi) for mpi in mpis if mpi.name in (sys.argv[1:] or [mpi.name])]
    sys.exit(0 if all(results) else 1)
