"""The Python module and its pytest plugin, installed with pip and run on real mpi4py."""
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from harness import OPENMPI, ROOT, SHIM, TYPEWATCH

PREAMBLE = "import pytest, typewatch\nfrom mpi4py import MPI\nWORLD = MPI.COMM_WORLD\n"
# A process without a launcher then needs no daemon of Open MPI's, and looks for no network.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1",
         "OMPI_MCA_btl": "self,vader"}
ONE_LEAK = """
    @pytest.mark.typewatch
    def test_leaks():
        MPI.INT.Dup()
"""
# For each kind: the MPI call, how to make a handle, and how to free it.
KINDS = {
    "datatype": ("MPI_Type_vector", "MPI.INT.Create_vector(2, 1, 3)", "made.Free()"),
    "communicator": ("MPI_Comm_dup", "WORLD.Dup()", "made.Free()"),
    "window": ("MPI_Win_allocate", "MPI.Win.Allocate(8, comm=WORLD)", "made.Free()"),
    "file": ("MPI_File_open", "MPI.File.Open(WORLD, 'out', MPI.MODE_CREATE | MPI.MODE_RDWR)",
             "made.Close()"),
    "group": ("MPI_Comm_group", "WORLD.group", "made.Free()"),
    "info": ("MPI_Info_create", "MPI.Info.Create()", "made.Free()"),
    "op": ("MPI_Op_create", "MPI.Op.Create(max)", "made.Free()"),
    "errhandler": ("MPI_Comm_create_errhandler", "create_errhandler()", "made.Free()"),
    "keyval": ("MPI_Comm_create_keyval", "MPI.Comm.Create_keyval()", "MPI.Comm.Free_keyval(made)"),
}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    # pip builds in the source tree, so it gets a copy.
    source = shutil.copytree(ROOT / "python", folder / "source",
                             ignore=shutil.ignore_patterns("build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "--without-pip",
                    folder / "venv"], check=True)
    interpreter = folder / "venv/bin/python"
    subprocess.run([interpreter, "-m", "pip", "install", "--quiet", "--no-index", "--no-cache-dir",
                    "--no-build-isolation", source], check=True)
    return interpreter


@dataclass
class Session:
    status: int
    output: str
    outcomes: dict  # by test: "passed", "failure", "error" or "skipped"
    messages: dict

    @property
    def summary(self):
        return re.findall(r"^typewatch: (.*)", self.output, re.M)

    def assert_only_leaks_fail(self):
        """Tests whose names have "leaks" fail, and the others pass."""
        assert self.outcomes, self.output
        assert self.outcomes == {name: "failure" if "leaks" in name else "passed"
                                 for name in self.outcomes}, self.output


class Project:
    def __init__(self, box, python):
        self.box, self.python = box, python
        box.env.update(ALONE)

    def write(self, source, name="test_it.py", preamble=PREAMBLE):
        (self.box.dir / name).parent.mkdir(exist_ok=True)
        (self.box.dir / name).write_text(preamble + textwrap.dedent(source))

    def line(self, text, name="test_it.py"):
        lines = (self.box.dir / name).read_text().splitlines()
        (number,) = [n for n, line in enumerate(lines, 1) if text in line]
        return f"{name}:{number}"

    def execute(self, *arguments, watch=(), **options):
        """`watch` holds the flags of `run`, or is None to go without."""
        run = [] if watch is None else [TYPEWATCH, "run", "--quiet", *watch, "--"]
        return self.box.execute([*run, self.python, *arguments], **options)

    def pytest(self, *arguments, **options):
        report = self.box.dir / "junit.xml"
        report.unlink(missing_ok=True)
        done = self.execute("-m", "pytest", "--strict-markers", f"--junitxml={report}", *arguments,
                            **options)
        return read_session(done, report)


def read_session(done, report):
    session = Session(done.returncode, done.stdout + done.stderr, {}, {})
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        name, result = case.get("name"), next(iter(case), None)
        assert name not in session.outcomes, "a test has one outcome"
        session.outcomes[name] = "passed" if result is None else result.tag
        session.messages[name] = None if result is None else result.text
    return session


@pytest.fixture
def project(box, python):
    return Project(box, python)


def test_the_package_is_typed_and_has_the_programs_version(project):
    done = project.execute("-c", """if True:
        import importlib.metadata, importlib.resources, sys, typewatch
        assert importlib.resources.files(typewatch).joinpath("py.typed").is_file()
        assert not {"pytest", "mpi4py"} & set(sys.modules)
        print(importlib.metadata.version("typewatch"))""", watch=None)
    assert done.stdout.split() == project.box.typewatch("--version").stdout.split()[1:2], done


def test_a_dropped_request_fails_its_test_where_requests_are_watched(project):
    project.write("""
        SELF, word, dropped = MPI.COMM_SELF, bytearray(1), []

        @pytest.fixture(scope="module")
        def posted():
            return [SELF.Irecv(word, tag=1)]

        def test_leaks_a_receive():
            dropped.append(SELF.Irecv(word, tag=9))

        def test_leaks_a_small_send():
            dropped.append(SELF.Isend(b"x", MPI.PROC_NULL))

        def test_waits_for_a_copy_of_another():
            MPI.Request.Waitall([SELF.Isend(b"y", MPI.PROC_NULL)])

        def test_posts_the_next_receive(posted):
            SELF.Send(word, 0, tag=1)
            posted.pop().Wait()
            posted.append(SELF.Irecv(word, tag=1))

        def test_leaks_one_of_two():
            both = [SELF.Isend(b"a", MPI.PROC_NULL),
                    SELF.Isend(b"b", MPI.PROC_NULL)]
            MPI.Request.Waitall(both[:1])
    """)
    session = project.pytest("--typewatch-all", watch=["--watch", "all"])
    session.assert_only_leaks_fail()
    assert session.summary == ["checked 5 tests for leaks"]
    assert project.line("tag=9") in session.messages["test_leaks_a_receive"]
    assert session.messages["test_leaks_one_of_two"].startswith(
        "leaked 1 request from an unknown line")
    session = project.pytest("--typewatch-all")
    assert (session.status, session.summary) == (
        0, ["checked 5 tests for leaks; not watched: requests"])

    count = "import typewatch; print(typewatch.count(kind='request'))"
    counts = f"{count}; from mpi4py import MPI; {count}"
    assert project.execute("-c", counts).stdout.split() == ["None", "None"]
    assert project.execute("-c", counts, watch=["--watch", "all"]).stdout.split() == ["0", "0"]

    alone = {"LD_PRELOAD": shutil.copy(SHIM, project.box.dir)}
    session = project.pytest("--typewatch-all", "--typewatch-require", watch=["--watch", "all"],
                             env=alone)
    assert session.status == 1 and "leaks of requests may have been missed" in session.output


def test_a_leak_of_each_kind_fails_its_test_and_names_the_line(project):
    project.write("""
        import ctypes
        handler = ctypes.CFUNCTYPE(None)(lambda: None)

        def create_errhandler():  # mpi4py 3 has no call for it
            made = MPI.Errhandler()
            address = ctypes.c_void_p(MPI._addressof(made))
            ctypes.PyDLL(None).MPI_Comm_create_errhandler(handler, address)
            return made
    """ + "".join(f"""
        def test_frees_{kind}():
            made = {make}
            {free}

        def test_leaks_{kind}():
            made = {make}  # {kind}!
    """ for kind, (_, make, free) in KINDS.items()))
    session = project.pytest("--typewatch-all", "--typewatch-require")
    session.assert_only_leaks_fail()
    for kind, (call, _, _) in KINDS.items():
        message = session.messages[f"test_leaks_{kind}"]
        assert message.startswith(f"leaked 1 {kind} from {call} in ")
        assert f"test_leaks_{kind} ({project.line(f'# {kind}!')})" in message
    assert (session.status, session.summary) == (
        1, ["checked 18 tests for leaks; not watched: requests"])
    assert list(KINDS) == project.box.api("jobs/latest")["watched"]


def test_the_failure_names_helpers_and_spares_libraries(project):
    project.write("def make():\n    return WORLD.Split()\n", "site-packages/solver.py")
    project.write("""
        import sys, threading
        sys.path.append("site-packages")
        import solver
        older = MPI.INT.Dup()

        def halo():
            return MPI.INT.Create_contiguous(2)

        @pytest.mark.typewatch
        def test_leaks_in_a_helper():
            print("its own output")
            for _ in range(3):
                halo()  # caller
            halo().Free()

        @pytest.mark.typewatch
        def test_leaks_in_a_library():
            solver.make()

        @pytest.mark.typewatch
        def test_leaks_and_frees_an_older_one():
            before = typewatch.count()
            older.Free()
            MPI.DOUBLE.Dup()
            assert typewatch.count() == before

        def work():
            WORLD.Dup()

        @pytest.mark.typewatch
        def test_leaks_on_a_thread():
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()

        def test_unmarked():
            halo()
    """)
    session = project.pytest()
    session.assert_only_leaks_fail()
    assert session.messages["test_leaks_in_a_helper"].splitlines() == [
        f"leaked 3 datatypes from MPI_Type_contiguous in halo ({project.line('contiguous')})",
        "    return MPI.INT.Create_contiguous(2)",
        f"  called from test_leaks_in_a_helper ({project.line('# caller')})"]
    assert session.messages["test_leaks_in_a_library"].splitlines() == [
        "leaked 1 communicator from MPI_Comm_split in test_leaks_in_a_library "
        f"({project.line('solver.make')})",
        "    solver.make()", "  via make (site-packages/solver.py:5)"]
    assert project.line("DOUBLE") in session.messages["test_leaks_and_frees_an_older_one"]
    assert f"work ({project.line('WORLD.Dup')})" in session.messages["test_leaks_on_a_thread"]
    assert "its own output" in session.output
    assert session.summary == ["checked 4 tests for leaks; not watched: requests"]


def test_what_is_not_a_tests_own_leak(project):
    project.write("KEPT = MPI.INT.Dup()", "late.py")
    project.write("""
        import gc, unittest
        from mpi4py.util import pkl5
        gc.disable()
        EVERYONE = WORLD.group

        class Owner:
            def __init__(self):
                self.type, self.cycle = MPI.INT.Dup(), self

            def __del__(self):
                self.type.Free()

        @pytest.fixture(scope="session")
        def forever():
            return WORLD.Dup()

        @pytest.fixture(scope="module", params=[1, 2])
        def shared(forever):
            comm = forever.Dup()
            yield comm
            comm.Free()
            MPI.Info.Create()

        @pytest.fixture
        def tidy():
            made = [MPI.INT.Dup()]
            yield made
            for datatype in made:
                datatype.Free()

        @pytest.fixture
        def untidy():
            return MPI.Info.Create()  # untidy

        @pytest.fixture
        def owner():
            return Owner()

        def test_leaks_beside_mpi4pys_own():
            WORLD.allreduce(1)
            WORLD.Clone()
            WORLD.Create(EVERYONE)
            MPI.Comm.Create_keyval(lambda *_: None, lambda *_: None)

        def test_mpi4pys_own(shared):
            shared.scan(1)
            shared.bcast(1)
            MPI.Win.Allocate(8, comm=shared).Free()

        def test_mpi4pys_own_for_large_messages(forever):
            pkl5.Intracomm(forever).bcast(1)

        def test_a_wide_fixture_that_is_asked_for_late(request):
            request.getfixturevalue("forever")

        def test_freed_in_teardown(tidy):
            tidy.append(MPI.INT.Dup())

        def test_leaks_in_its_fixture(untidy):
            pass

        def test_garbage(owner):
            Owner()

        def test_import():
            import late

        class TestOldStyle(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.comm = WORLD.Dup()

            def setUp(self):
                self.addCleanup(MPI.INT.Dup().Free)

            def test_clean(self):
                pass

            def test_leaks(self):
                self.comm.Dup()

        def test_leaks_as_the_wide_fixtures_end(shared):
            shared.Dup()
    """)
    session = project.pytest("--typewatch-all")
    session.assert_only_leaks_fail()
    leaked = {name: sorted(re.findall(r"^leaked (\d+ \w+)", message, re.M))
              for name, message in session.messages.items() if message}
    assert leaked == {
        "test_leaks_beside_mpi4pys_own": ["1 communicator", "1 communicator", "1 keyval"],
        "test_leaks_in_its_fixture": ["1 info"], "test_leaks": ["1 communicator"],
        "test_leaks_as_the_wide_fixtures_end[1]": ["1 communicator"],
        "test_leaks_as_the_wide_fixtures_end[2]": ["1 communicator"]}
    assert "allreduce" not in session.messages["test_leaks_beside_mpi4pys_own"]
    assert project.line("# untidy") in session.messages["test_leaks_in_its_fixture"]


def test_other_outcomes_stay_as_they_are(project):
    project.write("""
        @pytest.fixture
        def broken():
            MPI.INT.Dup()
            raise OSError("in setup")

        @pytest.fixture
        def breaks():
            yield MPI.INT.Dup()
            raise OSError("in teardown")

        def test_fails():
            MPI.INT.Dup()
            assert 1 == 2

        def test_setup(broken):
            pass

        def test_teardown(breaks):
            pass

        def test_skips():
            MPI.INT.Dup()
            pytest.skip()

        @pytest.mark.xfail(raises=typewatch.LeakError, strict=True)
        def test_known():
            MPI.INT.Dup()

        def test_next():
            pass
    """)
    session = project.pytest("--typewatch-all")
    assert session.outcomes == {
        "test_fails": "failure", "test_setup": "error", "test_teardown": "error",
        "test_skips": "skipped", "test_known": "skipped", "test_next": "passed"}
    assert "assert 1 == 2" in session.output and "leaked" not in session.output
    assert session.summary == ["checked 2 tests for leaks; not watched: requests"]


def test_allowances(project):
    project.write("[pytest]\ntypewatch_all = true\ntypewatch_ignore = by_ini", "pytest.ini", "")
    project.write("def make():\n    MPI.INT.Dup()\n", "vendor/old.py")
    project.write("""
        from vendor import old
        mark = pytest.mark.typewatch

        def by_ini(): MPI.INT.Dup()
        def by_flag(): MPI.INT.Dup()
        def two(): MPI.INT.Dup(), MPI.Info.Create()

        def test_ignored_everywhere(): by_ini(), by_flag()
        @mark(allow=2)
        def test_count(): two()
        @mark(allow=1)
        def test_leaks_over_the_count(): two()
        @mark(allow={"datatype": 1, "info": 1})
        def test_kinds(): two()
        @mark(allow={"datatype": 2})
        def test_leaks_another_kind(): two()
        @mark(ignore="vendor/*.py")
        def test_file(): old.make()
        @mark(ignore=["old.py:5"])
        def test_line(): old.make()
        @mark(ignore=["MPI.*.so"])
        def test_library(): old.make()
        @mark(ignore=["ld.py", "old.py:4", "runner.py", "pytest_*"])
        def test_leaks_past_other_patterns(): old.make()
        @mark(check=False)
        def test_left_out(): two()

        @mark(allow=2, ignore="make")
        class TestNested:
            @mark(ignore="other")
            def test_inherits(self): old.make(), two()
            @mark(allow=0)
            def test_leaks_by_the_nearest(self): two()
    """)
    session = project.pytest("--typewatch-ignore=by_fl*")
    session.assert_only_leaks_fail()
    assert "datatype" not in session.messages["test_leaks_another_kind"]
    assert session.summary == ["checked 11 tests for leaks; not watched: requests"]


@pytest.mark.parametrize("arguments, complaint", [
    ("alow=1", "alow"), ("allow=-1", "takes a count"), ("allow={'comm': 1}", "use datatype, comm"),
    ("ignore=[3]", "takes patterns")])
def test_a_wrong_marker_is_refused_before_any_test(project, arguments, complaint):
    project.write(f"@pytest.mark.typewatch({arguments})\ndef test_it(): pass",
                  preamble="import pytest\n")
    session = project.pytest(watch=None, env={"LD_PRELOAD": SHIM})
    assert (session.status, session.outcomes) == (4, {})
    assert re.search(f"test_it.py::test_it: wrong typewatch marker: .*{complaint}", session.output)


def test_one_rank_leaks_and_both_reach_the_end_despite_x(project):
    project.write("""
        def test_first():
            WORLD.allreduce(1)
            if WORLD.rank == 1:
                MPI.INT.Dup()

        @pytest.fixture(scope="module")
        def bridge():
            return MPI.COMM_SELF.Create_intercomm(0, WORLD, 1 - WORLD.rank)

        def test_second(bridge):
            assert (WORLD.allreduce(1), bridge.allreduce(1)) == (2, 1)
    """)
    command = f"{project.python} -m pytest -x --typewatch-all --junitxml=$OMPI_COMM_WORLD_RANK.xml"
    done, _ = project.box.watch(OPENMPI.launch(2, "sh", "-c", command))
    first, second = (read_session(done, project.box.dir / f"{rank}.xml") for rank in (0, 1))
    assert first.outcomes == {"test_first": "passed", "test_second": "passed"}
    assert second.outcomes == {"test_first": "failure", "test_second": "passed"}
    assert second.messages["test_first"].startswith("rank 1 leaked 1 datatype from MPI_Type_dup")
    assert done.returncode == 1


def test_x_stops_a_single_process(project):
    project.write(ONE_LEAK + "\n    def test_next(): pass")
    session = project.pytest("-x", "--tb=line")
    assert session.outcomes == {"test_leaks": "failure"}
    assert re.search(r"^/\S+/test_it.py:\d+: leaked 1 datatype", session.output, re.M)


def test_mpi_may_start_and_end_inside_tests(project):
    project.write("""
        def test_before():
            assert typewatch.count(kind="window") == 0
            with typewatch.region("early"):
                import mpi4py
                mpi4py.rc.initialize = False
                from mpi4py import MPI

        def test_leaks_as_it_starts():
            from mpi4py import MPI
            MPI.Init()
            MPI.COMM_WORLD.allreduce(1)
            MPI.INT.Dup()

        def test_ends():
            from mpi4py import MPI
            MPI.Finalize()

        def test_after():
            pass
    """, preamble="import typewatch\n")
    session = project.pytest("--typewatch-all", "--typewatch-require")
    session.assert_only_leaks_fail()
    assert session.messages["test_leaks_as_it_starts"].count("leaked") == 1
    assert session.summary == ["checked 4 tests for leaks; not watched: requests"]
    assert project.box.api("jobs/latest")["regions"] == []


def test_kinds_that_are_not_watched_are_named(project):
    project.write("""
        def test_unseen():
            MPI.INT.Dup()
            assert (typewatch.count(), typewatch.count(kind="info")) == (None, 0)

        def test_leaks():
            MPI.Info.Create()
    """)
    session = project.pytest("--typewatch-all", watch=["--watch", "info,communicator"])
    session.assert_only_leaks_fail()
    (line,) = session.summary
    assert line.startswith("checked 2 tests for leaks; not watched: datatypes, windows, ")
    assert "infos" not in line


def test_incomplete_counts_fail_a_required_check(project):
    plugin = project.box.build("plugin.c", "-shared", "-fPIC", mpi=OPENMPI)
    project.write(f"""
        import ctypes, os

        def test_it():
            with pytest.warns(typewatch.UncheckedWarning, match="incomplete"), typewatch.check():
                ctypes.CDLL("{plugin}", os.RTLD_DEEPBIND).leak()
    """)
    session = project.pytest("--typewatch-all", "--typewatch-require")
    assert (session.status, session.outcomes) == (1, {"test_it": "passed"})
    assert re.match("leaks of datatypes.* may have been missed", session.summary[1])


def test_without_typewatch_the_tests_run_and_nothing_was_checked(project):
    project.write(ONE_LEAK)
    session = project.pytest(watch=None)
    assert (session.status, session.outcomes) == (0, {"test_leaks": "passed"})
    assert session.summary == [
        "nothing was checked: this process does not run under `typewatch run`"]
    session = project.pytest("-o", "typewatch_require=true", env={"TYPEWATCH_DISABLE": "1"})
    assert (session.status, session.outcomes) == (1, {"test_leaks": "passed"})
    assert re.match("nothing was checked: .*TYPEWATCH_DISABLE", session.summary[0])


@pytest.mark.parametrize("flags, conftest, reason", [
    ([], "", "no test with the typewatch marker ran"),
    (["--typewatch-all"], "", "no MPI call"),
    (["--typewatch-all"], """
        import pytest
        from _pytest import runner
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(item, nextitem):
            return runner.pytest_runtest_protocol(item, nextitem)
    """, "another plugin")], ids=["unmarked", "no-mpi", "other-plugin"])
def test_a_required_check_that_saw_nothing_fails(project, flags, conftest, reason):
    project.write("def test_it(): pass", preamble="")
    project.write(conftest, "conftest.py", "")
    session = project.pytest("--typewatch-require", *flags, watch=None, env={"LD_PRELOAD": SHIM})
    assert (session.status, session.outcomes) == (1, {"test_it": "passed"})
    assert re.match(f"nothing was checked: .*{reason}", session.summary[0])


def test_a_suite_that_asks_for_nothing_hears_nothing(project):
    project.write("def test_it(): pass", preamble="")
    session = project.pytest(watch=None)
    assert (session.status, session.outcomes, session.summary) == (0, {"test_it": "passed"}, [])


def test_the_module_by_itself(project):
    project.write("""
        with typewatch.region("step"), pytest.raises(typewatch.LeakError) as caught:
            with typewatch.check():
                with typewatch.check(allow=2100):
                    for index in range(2100):  # more sites than the shim remembers
                        eval(compile("MPI.INT.Dup()", f"made-{index}", "eval"))
                for _ in range(2):
                    WORLD.Dup()
                WORLD.Split().Free()
        worst = caught.value.leaks[0]
        print(worst.kind, worst.count, worst.call, worst.frame.line, len(caught.value.leaks))
        print(str(caught.value).splitlines()[-1])
        print(*(typewatch.count(what, "communicator") for what in ("live", "created", "freed")))
        with pytest.raises(KeyError), typewatch.check():
            {}[MPI.INT.Dup().size]
        for wrong in ({"what": "alive"}, {"kind": "comm"}):
            pytest.raises(ValueError, typewatch.count, **wrong)
    """, "it.py")
    done = project.execute("-W", "error::UserWarning", "it.py")
    first, rest, counts = done.stdout.splitlines()
    assert first == f"communicator 2 MPI_Comm_dup {project.line('WORLD.Dup', 'it.py')[6:]} 2101"
    assert (done.returncode, rest) == (0, "and more in 2,091 other places"), done.stderr
    live, created, freed = map(int, counts.split())
    assert live == created - freed == 2
    (region,) = project.box.api("jobs/latest")["regions"]
    assert (region["path"], region["net_live"]) == (["step"], 2100)


def test_a_busy_thread_hides_no_leak(project):
    project.write("""
        import threading
        done = threading.Event()

        def churn():
            while not done.is_set():
                with typewatch.check(ignore=["*"]):
                    MPI.COMM_SELF.Dup().Free()

        thread = threading.Thread(target=churn, daemon=True)
        thread.start()
        found = 0
        for _ in range(20):
            try:
                with typewatch.check(ignore=["churn"]):
                    leaked = MPI.INT.Dup()
            except typewatch.LeakError as error:
                found += [leak.count for leak in error.leaks] == [1]
            with typewatch.check(ignore=["churn"]):
                leaked.Free()
        done.set()
        thread.join()
        print(found)
    """, "it.py")
    done = project.execute("it.py")
    assert (done.returncode, done.stdout) == (0, "20\n"), done.stderr


def test_the_module_says_when_it_cannot_check(project):
    project.write("""
        with typewatch.region("step"), typewatch.check():
            print(typewatch.count(), typewatch.count(kind="info"))
    """, "it.py", "import typewatch\n")
    done = project.execute("it.py", watch=None)
    assert (done.returncode, done.stdout) == (0, "None None\n")
    assert "it.py:3: UncheckedWarning: nothing was checked: this process does not" in done.stderr

    # The released shim's only entry point, which knew three words.
    project.write("""
        #include <string.h>
        long long typewatch_stopwatch_v1(int operation, const char *text, size_t length)
        {
            return operation == 3 && !strchr(text, ' ') ? 7 : -1;
        }
    """, "old.c", "")
    subprocess.run(["cc", "-shared", "-fPIC", "old.c", "-o", "old.so"], cwd=project.box.dir,
                   check=True)
    done = project.execute("it.py", watch=None, env={"LD_PRELOAD": project.box.dir / "old.so"})
    assert (done.returncode, done.stdout) == (0, "7 None\n")
    assert "nothing was checked: the preloaded libtypewatch.so is older" in done.stderr


def test_the_manuals_example(project):
    page = (ROOT / "docs/python.md").read_text()
    project.write(re.search(r"```python\n(# test_halo.py.*?)```", page, re.S)[1], "test_halo.py",
                  preamble="")
    command, *shown = re.search(r"```console\n(.*?)```", page, re.S)[1].splitlines()
    done = project.execute(*command.partition(" python ")[2].split())
    printed = iter(done.stdout.splitlines())
    assert all(line in printed for line in shown if line != "..."), done.stdout
