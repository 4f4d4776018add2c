"""Checks of the library for requests, which hold on any MPI."""
import re
import subprocess
from collections import Counter

from cases import WATCH_ALL, lead, leaking, place
from harness import PROGRAMS, ROOT, SHIM, marked_line
from kinds import BINDINGS, assert_is_exact_and_blameless

REQUESTS = SHIM.with_name("libtypewatch-requests.so")
UNPLACED = "MPI_Request"  # the call of the site without a stack
NONE_MADE = {"complete": True, "findings": [], "counts": {"created": 0, "live": 0}}
# These take a request, but neither make nor free one.
ONLY_LOOK = re.compile(r"MPI_Cancel|MPI_Request_get_status_\w+")
IDUPS = {"MPI_Comm_idup": 3, "MPI_Comm_idup_with_info": 4}  # which the shim itself wraps
PYTHON_PROBE = """\
import ctypes, sys
from mpi4py import MPI
scopes = ctypes.CDLL(None), ctypes.CDLL(MPI.__file__)
print([name for name in sys.argv[1:] if any(hasattr(scope, name) for scope in scopes)])
self, data = MPI.COMM_SELF, bytearray(8)
for make in (lambda: self.Barrier_init(), lambda: self.Psend_init(data, 1, 0),
             lambda: self.Isendrecv_replace(data, 0), lambda: MPI.Iflush_buffer()):
    try:
        print(type(make()))
    except (AttributeError, NotImplementedError, MPI.Exception) as error:
        print(type(error))
"""


def preprocessed(compiler, text):
    """Open MPI's wrapper adds its flags only for what looks like a file."""
    return subprocess.check_output([*compiler, "-E", "-P", "-xc", "/dev/stdin"], input=text,
                                   text=True)


def expanded(table):
    return preprocessed(["cc", f"-I{ROOT}"], f"""#include "shim/common/request_calls.h"
        #define MAKER(number, name, arity) name arity
        #define USE(name) name
        {table}""").split()


def makers():
    """The arity of each call that makes a request."""
    words = expanded("TW_REQUEST_CALLS(MAKER)")
    return {**dict(zip(words[::2], map(int, words[1::2]))), **IDUPS}


def wrapped_names():
    return [*makers(), *expanded("TW_REQUEST_USES(USE, USE)")]


def declared(mpi):
    """The parameters of each routine in this MPI's headers that is given a request's address."""
    text = preprocessed([*mpi.compiler("any.c"), "-w"],
                        "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n")
    return {name: parameters.split(",")
            for name, parameters in re.findall(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)", text)
            if re.search(r"MPIO?_Request\s*(\*|\w+\[)", parameters)
            and not ONLY_LOOK.fullmatch(name)}


def check_header(mpi):
    routines, table = declared(mpi), makers()
    assert {"MPI_Irecv", "MPI_Waitall", "MPI_File_iread"} <= routines.keys()
    assert not routines.keys() - wrapped_names()
    for name in routines.keys() & table.keys():
        assert len(routines[name]) == table[name] and "_Request" in routines[name][-1], name


def calm_requests(job):
    """The block of requests, which all ranks have watched and found nothing wrong with."""
    assert "request" in job["watched"] and job["complete"]
    block = job["handles"].get("request", NONE_MADE)
    assert block["complete"] and not block["findings"], block["incomplete_reasons"]
    assert not [alert for alert in job["alerts"] if alert["handle"] == "request"]
    assert job["headline"].get("handle") != "request", job["headline"]
    return block


def check_every_request(box, mpi, ranks, rounds, skipped=(), flags=()):
    """Every maker that the headers declare is called, but for those that need a GPU."""
    # A tail call leaves no frame, and on Arm a send can be one.
    program = box.build("every_request.c", "-O2", "-fno-optimize-sibling-calls", *flags, mpi=mpi)
    done, job = box.watch(mpi.launch(ranks, program, rounds, *skipped), WATCH_ALL,
                          env={"MPIR_CVAR_CH4_RESERVE_VCIS": 1})  # for a stream
    assert done.returncode == 0, done.stderr
    printed = Counter(re.findall(r"^(MPIX?_\w+) \d+$", done.stdout, re.M) * ranks)
    lines = {*re.findall(r"^(MPIX?_\w+) (\d+)$", done.stdout, re.M)}
    block, made = calm_requests(job), Counter()
    for site in block["sites"]:
        made[site["call"]] += site["counts"]["created"]
        file, line = place(site["stack"][0])
        # Where a macro is used over two lines, clang's __LINE__ is the second.
        assert file == "every_request.c" and lines & {(site["call"], str(line + n)) for n in (0, 1)}
    assert made == printed
    assert (block["counts"]["created"], block["counts"]["live"]) == (printed.total(), 0)
    assert job["condition"] == "clean"
    assert_is_exact_and_blameless(job)
    unused = (declared(mpi).keys() & makers().keys()) - made.keys()
    assert not [name for name in unused if not name.startswith(skipped) and "_enqueue" not in name]


def check_dropped_requests(box, mpi, source, command, created):
    """On one rank, each of 40 steps drops a receive and a small send, and ends all the rest."""
    done, job = box.watch(mpi.launch(1, *command), WATCH_ALL)
    assert done.returncode == 0, done.stderr
    block, live = job["handles"]["request"], Counter()
    assert block["complete"] and not block["findings"], block["incomplete_reasons"]
    assert (block["counts"]["created"], block["counts"]["live"]) == (40 * created, 80)
    assert all(site["stack"][0]["user"] for site in block["sites"] if site["call"] != UNPLACED)
    send, receive = ((source, marked_line(source, mark)) for mark in ("SMALL", "UNMATCHED"))
    for site in leaking(block):
        live[send if site["call"] == UNPLACED else place(lead(site))] += site["counts"]["live"]
    assert live == {send: 40, receive: 40}


def check_fortran_requests(box, mpi, binding, *flags):
    program = box.build("every_request.F90", BINDINGS[binding], "-w", *flags, mpi=mpi)
    check_dropped_requests(box, mpi, "every_request.F90", [program], 24)


def check_cxx_requests(box, mpi, *flags):
    program = box.build("every_request.cpp", *flags, mpi=mpi)
    check_dropped_requests(box, mpi, "every_request.cpp", [program], 13)


def check_python_requests(box, mpi, python):
    command = [python, PROGRAMS / "every_request.py"]
    check_dropped_requests(box, mpi, "every_request.py", command, 18)


def check_python_probing(box, mpi, python):
    """mpi4py tests for the newer routines as weak symbols."""
    command = mpi.launch(1, python, "-c", PYTHON_PROBE, *wrapped_names())
    done, _ = box.watch(command, WATCH_ALL)
    bare = box.execute(command)
    assert "'MPI_Irecv'" in done.stdout and done.stdout.count("<class") == 4, done.stderr
    assert (done.returncode, done.stdout) == (bare.returncode, bare.stdout)
