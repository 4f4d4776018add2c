"""Makes datatypes from Python stacks that are easily mistaken for each other, and prints how many
came from each, as the interpreter itself sees them. It needs only ctypes, so that any Python from
3.6 on can run it: python_stacks.py MPICH_LIBRARY"""
import collections
import ctypes
import gc
import json
import sys
import threading
import weakref

MPI = ctypes.PyDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
WATCHED = ctypes.PyDLL(None)  # a PyDLL's calls keep the interpreter's lock, as mpi4py's do
INT, THREAD_MULTIPLE = 0x4c000405, 3
OFTEN = 150  # enough calls for a site to reach the fast path
LINE_TABLE = "co_linetable" if sys.version_info >= (3, 10) else "co_lnotab"
dup, made = WATCHED.MPI_Type_dup, []


def counted():
    """Note the caller's stack, and return the place for its handle."""
    frame, stack = sys._getframe(1), []
    while frame:
        stack.append((frame.f_code.co_name, str.__str__(frame.f_code.co_filename), frame.f_lineno))
        frame = frame.f_back
    made.append(json.dumps(stack))
    return ctypes.byref(ctypes.c_int())


def make():
    dup(INT, counted())


def lines_and_callers():
    for _ in range(OFTEN):
        dup(INT, counted())
        dup(INT, counted())
        make()
        make()
        sorted([1], key=lambda _: dup(INT, counted()))


def compiled_at(address, name, source):
    """A function whose code lies at this address, or anywhere for None."""
    elsewhere = []
    while len(elsewhere) < 10000:
        scope = {}
        exec(compile(source, name, "exec"), globals(), scope)
        function = scope.popitem()[1]
        if address in (None, id(function.__code__)):
            return function
        elsewhere.append(function)
    raise AssertionError("the address was not used again")


def freed_code():
    """Functions that take each other's place, and differ from the first in one thing each."""
    plain, address = "def f():\n dup(INT, counted())\n", None
    for name, source in [("a.py", plain), ("b.py", plain), ("a.py", "\n" + plain),
                         ("a.py", plain.replace(":", ":\n")), ("a.py", plain.replace("f(", "g("))]:
        function = compiled_at(address, name, source)
        # Texts that have never been hashed would alone tell this code from the last.
        hash(name), hash(getattr(function.__code__, LINE_TABLE))
        for _ in range(OFTEN):
            function()
        address, code = id(function.__code__), weakref.ref(function.__code__)
        del function
        gc.collect()
        assert code() is None, "watching keeps no code alive"


def generators():
    def inner():
        while True:
            yield dup(INT, counted())
            yield make()

    def outer():
        yield from inner()

    class Pause:
        def __await__(self):
            return outer()

    async def task():
        await Pause()

    for resumed in (inner(), outer(), task()):
        for _ in range(OFTEN):
            resumed.send(None)
            resumed.send(None)
            (lambda: resumed.send(None))()


def special_methods():
    class Owner:
        def __init__(self):
            dup(INT, counted())

        def __del__(self):
            dup(INT, counted())

    for _ in range(OFTEN):
        Owner()


def threads():
    def work(depth):
        if depth:
            return work(depth - 1)
        start.wait()
        for _ in range(10 * OFTEN):
            make()
            dup(INT, counted())

    sys.setswitchinterval(1e-5)
    start = threading.Barrier(4)
    for _ in range(2):
        workers = [threading.Thread(target=work, args=(n % 3,)) for n in range(start.parties)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()


def recursion():
    def descend(depth):
        return descend(depth - 1) if depth else make()

    for depth in 3 * [0, 1, 2, 3, 600]:
        descend(depth)


def traced():
    def tracer(*_):
        return tracer

    sys.settrace(tracer)
    lines_and_callers()
    sys.settrace(None)


def odd_file_names():
    class Name(str):
        def __hash__(self):
            hashed.append(self)
            return 1

    hashed = []
    for name in ["one.py", "two.py"] if sys.version_info >= (3, 8) else []:
        function = type(make)(make.__code__.replace(co_filename=Name(name)), globals())
        hashed.clear()
        for _ in range(OFTEN):
            function()
        assert not hashed, "watching runs none of the program's code"
        del function
        gc.collect()


def frames_are_read_once():
    """A name that changes behind the interpreter's back would show if it were read again."""
    code = compile("dup(INT, handle)", "".join(["first", ".py"]), "exec")
    text = id(code.co_filename) + sys.getsizeof(code.co_filename) - len("first.py\0")
    for spelling in (b"first", b"later", b"first"):
        ctypes.memmove(text, spelling, len(spelling))
        assert code.co_filename.encode().startswith(spelling)
        exec(code, {"dup": dup, "INT": INT, "handle": ctypes.byref(ctypes.c_int())})


WATCHED.MPI_Init_thread(None, None, THREAD_MULTIPLE, ctypes.byref(ctypes.c_int()))
for scene in (lines_and_callers, freed_code, generators, special_methods, threads, recursion,
              traced, odd_file_names, frames_are_read_once):
    scene()
WATCHED.MPI_Finalize()
print(json.dumps(collections.Counter(made)))
