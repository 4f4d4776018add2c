"""The shim among its neighbours: other tools, sanitizers, launchers, and unfamiliar MPIs."""
import re
import subprocess

import pytest

from harness import MPICH, OPENMPI, PROGRAMS, SHIM, Sandbox, marked_line

EACH_MPI = pytest.mark.parametrize("mpi", [MPICH, OPENMPI], ids=lambda mpi: mpi.name)


def assert_everyday(done, job, extra=0):
    assert done.returncode == 0, done.stderr
    assert job["counts"] == dict(created=401 + extra, committed=201, freed=301 + extra, live=100)
    assert job["sites"][0]["stack"][0]["line"] == marked_line("everyday.c", "ROW")
    assert (job["state"], job["findings"]) == ("finished", [])


def cc(box, source, output, *flags):
    subprocess.run(["cc", "-g", PROGRAMS / source, *flags, "-o", box.dir / output], check=True)
    return box.dir / output


@EACH_MPI
@pytest.mark.parametrize("first", ["tool", "shim"])
def test_a_second_tool_sees_every_call_and_none_counts_twice(box, mpi, first):
    program = box.build("everyday.c", mpi=mpi)
    tool = box.build("second_tool.c", "-O2", "-shared", "-fPIC", mpi=mpi, name="tool.so")
    order = f"{tool} {SHIM}" if first == "tool" else f"{SHIM} {tool}"
    done, job = box.watch(mpi.launch(1, "env", f"LD_PRELOAD={order}", program))
    assert done.stdout == "the tool saw 400 made, 201 committed, 301 freed\n"
    assert_everyday(done, job, extra=1)
    assert (job["calls"]["MPI_Type_commit"], job["calls"]["MPI_Type_free"]) == (201, 302)


def test_a_program_built_with_address_sanitizer(box):
    program = box.build("everyday.c", "-fsanitize=address")
    assert_everyday(*box.watch(MPICH.launch(1, program), env={"ASAN_OPTIONS": "detect_leaks=0"}))


@EACH_MPI
def test_an_mpi_that_is_opened_late_and_privately(box, mpi):
    plugin = box.build("everyday.c", "-shared", "-fPIC", mpi=mpi, name="plugin.so")
    assert_everyday(*box.watch(mpi.launch(1, cc(box, "late_loader.c", "loader", "-ldl"), plugin)))


def test_the_types_of_open_mpis_io_plugin_are_not_the_programs(box):
    program = box.build("everyday.c", mpi=OPENMPI)
    assert_everyday(*box.watch(OPENMPI.launch(1, program), env={"OMPI_MCA_io": "romio321"}))


def test_an_unknown_mpi_is_only_forwarded_to_and_run_says_so(box):
    library = cc(box, "foreign_mpi.c", "libforeign.so", "-DLIBRARY", "-shared", "-fPIC")
    done, job = box.watch([cc(box, "foreign_mpi.c", "foreign", library)])
    assert (done.returncode, done.stdout) == (0, "7x 42 kept\n")
    assert (job["verdict"], job["counts"]["created"]) == ("unseen", 0)
    assert job["incomplete_reasons"][0] in " ".join(done.stderr.split())


def test_large_count_names_work_on_an_mpi_that_lacks_them(box):
    done, job = box.watch(OPENMPI.launch(1, box.build("large_counts.c", mpi=OPENMPI)))
    assert (done.returncode, done.stdout) == (0, "same\n" * 4 + "9\n1\n1001 1\n"), done.stderr
    assert (job["counts"]["created"], job["counts"]["live"]) == (1010, 1)
    assert job["sites"][0]["call"] == "MPI_Type_get_contents_c"


@EACH_MPI
def test_every_constructor_counts_once_under_its_own_name(box, mpi):
    done, job = box.watch(mpi.launch(1, box.build("trace_constructors.c", mpi=mpi)))
    assert (done.returncode, job["counts"]["live"], job["findings"]) == (0, 0, [])
    examples = {site["example"] for site in job["sites"]}
    assert examples >= {
        "MPI_Type_hvector(2, 1, 24, MPI_LONG)",
        "MPI_Type_hindexed(3, {1, 2, 3}, {-64, 8, 200}, MPI_BYTE)",
        "MPI_Type_create_resized(<derived>, -8, 5000000000)",
        "MPI_Type_create_subarray(2, {6, 8}, {2, 3}, {1, 4}, MPI_ORDER_FORTRAN, MPI_INT)"}
    for name in ("hvector", "hindexed", "struct", "create_hvector", "create_hindexed"):
        assert job["calls"][f"MPI_Type_{name}"] == 1


@pytest.fixture(scope="module")
def mistakes():
    home = Sandbox()
    yield {mpi: home.build("mistakes.c", mpi=mpi, name=mpi.name) for mpi in (MPICH, OPENMPI)}
    home.close()


@pytest.mark.parametrize("mpi, handling", [(MPICH, []), (MPICH, ["return"]), (OPENMPI, ["return"])],
                         ids=["mpich-aborts", "mpich-returns", "openmpi-returns"])
@pytest.mark.parametrize("mistake, kind, mark", [
    ("count", "failed_call", "INDEXED"), ("length", "failed_call", "INDEXED"),
    ("old-type", "failed_call", "INDEXED"), ("subarray", "failed_call", "SUB */"),
    ("commit", "failed_call", "COMMIT"), ("predefined", "invalid_free", "FREE"),
    ("null", "invalid_free", "FREE"), ("f90", "invalid_free", "FREE")])
def test_a_mistake_is_found_once_even_if_mpi_aborts(box, mistakes, mpi, handling, mistake, kind,
                                                    mark):
    _, job = box.watch(mpi.launch(1, mistakes[mpi], mistake, *handling))
    assert [(found["kind"], found["count"], found["stack"][0]["line"])
            for found in job["findings"]] == [(kind, 1, marked_line("mistakes.c", mark))]
    assert job["counts"]["freed"] >= 2 * 999


def test_a_crash_on_a_freed_type_shows_where_it_was_made_and_freed(box, mistakes):
    scribble = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}
    done, job = box.watch(OPENMPI.launch(1, mistakes[OPENMPI], "stale"), env=scribble)
    (found,) = job["findings"]
    assert (done.returncode != 0, found["kind"]) == (True, "failed_call")
    assert [found[part][0]["line"] for part in ("stack", "created_stack", "freed_stack")] == [
        marked_line("mistakes.c", mark) for mark in ("STALE", "MADE", "GONE")]


def test_a_view_that_python_drops_is_traced_although_mpi4py_lets_go_of_the_interpreter(box):
    done, job = box.watch(OPENMPI.launch(1, "/usr/bin/python3", PROGRAMS / "dropped_view.py"))
    assert (done.returncode, job["counts"]["live"]) == (0, 1), done.stderr
    assert job["sites"][0]["stack"][0]["line"] == marked_line("dropped_view.py", "DROPPED")


@EACH_MPI
def test_without_run_each_launch_is_a_job_of_its_own(box, mpi):
    box.serve()
    program = box.build("puppet.c", mpi=mpi)
    for command in (mpi.launch(2, program), mpi.launch(2, program), [program]):
        assert box.execute(command, input="leak 1\n", env={"LD_PRELOAD": SHIM}).returncode == 0
    jobs = [box.wait_for_job(lambda job: job["state"] == "finished", listed["id"])
            for listed in box.api("jobs")["jobs"]]
    assert sorted([rank["rank"] for rank in job["ranks"]] for job in jobs) == [[0], [0, 1], [0, 1]]
    assert all(re.fullmatch("[0-9a-f]{12}", job["id"]) for job in jobs)


def test_a_disabled_shim_and_a_process_without_mpi_do_nothing(box):
    box.serve()
    threads = ["sh", "-c", "ls /proc/$$/task | wc -l; grep -c memfd /proc/$$/maps"]
    assert box.execute(threads, env={"LD_PRELOAD": SHIM}).stdout == "1\n0\n"
    done = box.execute([box.build("everyday.c")], env={"LD_PRELOAD": SHIM, "TYPEWATCH_DISABLE": 1})
    assert (done.returncode, box.api("jobs")["jobs"]) == (0, [])


def test_the_shim_needs_only_the_c_runtime_and_shadows_nothing_else():
    def words(*command):
        return subprocess.run([*command, SHIM], capture_output=True, text=True, check=True).stdout

    needed = re.findall(r"NEEDED\s+(\S+)", words("objdump", "-p"))
    assert needed and all(re.match(r"lib(c|dl|pthread)\.so|ld-linux", name) for name in needed)
    exported = words("nm", "-D", "--defined-only", "--format=just-symbols").split()
    others = [name for name in exported if not re.match("P?MPIX?_|typewatch_|TYPEWATCH_", name)]
    assert others == ["dlclose"]
    assert "MPI_Session_init" not in exported
