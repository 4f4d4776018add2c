"""What real jobs leave behind: the closing summary, and their stored reports."""
import json
import re
import time

import suites
from documents import node, store
from harness import MPICH, OPENMPI, marked_line, wait_for

LEAK = f"leak_one (puppet.c:{marked_line('puppet.c', 'LEAK')})"
SIZE = r"[\d.]+ [KM]?i?B"


def closing(done):
    """The lines of `run`'s summary, which begins at its last line that starts with its name."""
    return done.stderr[done.stderr.rindex("typewatch: "):].splitlines()


def test_a_clean_job_gets_one_line(box):
    done, _ = box.watch(MPICH.launch(2, box.build("puppet.c", "-g0")), input="churn 1500\n")
    (line,) = closing(done)
    assert re.fullmatch(r"typewatch: puppet finished after .* with no live handles "
                        r"\(3,000 created and freed on 2 ranks\)", line)


def test_a_leak_is_told_alike_while_it_runs_as_it_dies_and_with_no_daemon(box):
    job = box.puppet()
    job.tell("leak 700")
    live = wait_for(lambda: re.search("1,400 datatypes, about .*B   MPI_Type_vector",
                                      text := box.typewatch("status").stdout) and text)
    assert LEAK in live and "running for" in live
    assert re.search(rf" 2 +running .* 1,400 datatypes +{SIZE} +puppet",
                     box.typewatch("jobs").stdout)

    lines = closing(job.finish("abort")[0])
    assert re.match("typewatch: puppet died after .* with 1,400 live datatypes", lines[0])
    assert re.match(rf"  1,400 datatypes, about {SIZE}   MPI_Type_vector\(64, 1, 64, MPI_DOUBLE\)"
                    "   ranks 0-1", lines[1])
    assert lines[2].strip().startswith(f"{LEAK} <- obey")

    command = lines[-1].partition("full report: ")[2].split()
    through_daemon = box.execute([*command, "--format", "json"]).stdout
    box.typewatch("stop")
    assert not box.url()
    assert json.loads(box.execute([*command, "--format", "json"]).stdout)["sites"] == json.loads(
        through_daemon)["sites"]
    assert f"puppet.c:{marked_line('puppet.c', 'LEAK')}\n" in box.execute(command).stdout


def test_many_troubles_fit_15_lines_with_one_hint_at_debug_data(box):
    done, job = box.watch(MPICH.launch(2, box.build("untidy.c", "-g0")))
    lines = closing(done)
    assert job["site_count"] > 15 >= len(lines)
    assert done.stderr.count("compile with -g") == 1
    assert "MISUSE invalid free" in done.stderr and "free_predefined (untidy+0x" in done.stderr
    shown = re.findall(r"^ +(?:and )?([\d,]+) ", "\n".join(lines), re.MULTILINE)
    assert sum(int(n.replace(",", "")) for n in shown) == (
        job["counts"]["live"] + job["finding_count"])


def test_a_librarys_leak_is_led_by_the_users_own_frame(box):
    library = box.build("halo_library.c", "-g0", "-shared", "-fPIC", name="libhalo.so.1")
    (box.dir / "own").mkdir()
    done, _ = box.watch(MPICH.launch(1, box.build("halo_user.c", library, name="own/app")))
    lines = closing(done)
    place = f"step (halo_user.c:{marked_line('halo_user.c', 'LEAD')}) via libhalo"
    assert place in lines[0] and "via" not in lines[1] and lines[2].strip().startswith(place)


def test_every_kind_is_told_in_one_short_answer(box):
    kept = ("datatype", "window", "file", "group", "info", "op", "errhandler", "keyval")
    done, job = box.watch(OPENMPI.launch(2, box.build("handles.c", mpi=OPENMPI), "0",
                                         "keep:communicator:700:1", *(f"keep:{k}:1" for k in kept)))
    lines = closing(done)
    assert "with 700 live communicators" in lines[0] and len(lines) == 5
    assert re.fullmatch(f"  700 communicators, about {SIZE}   MPI_Comm_dup   rank 1, none freed",
                        lines[1])
    assert lines[3] == ("  and 2 files, 2 windows, 2 ops and 10 other handles that were made "
                        "once and kept")
    assert re.search(f" 700 communicators +{SIZE}  handles", box.typewatch("jobs").stdout)
    assert re.search(r"limit +702 of [\d,]+ communicators on rank 1, counting windows and files",
                     box.typewatch("status").stdout)
    report = box.typewatch("report").stdout
    assert all(re.search(f"\n  2 {kind}s, about {SIZE}   MPI_", report) for kind in kept)
    assert re.search(r"^ +0 .* finished +1 file .*\n +1 .* finished +700 communicators ", report,
                     re.MULTILINE)
    assert job["counts"]["live"] == 2


def test_a_hoard_is_shown_with_its_line_though_nothing_is_live(box):
    done, job = box.watch(MPICH.launch(2, box.build("suite.c"), "hoard"))
    assert job["handles"]["communicator"]["counts"]["live"] == 0
    for text in (done.stderr, box.typewatch("status").stdout, box.typewatch("report").stdout):
        assert re.search(r"  0 communicators   MPI_Comm_dup   ranks 0-1, \S+/min, held up to 200 "
                         r"on one rank, freed only at exit\n +split_level .*suite.c:", text)
        assert "all freed" not in text and "launch" not in text.lower() and "limit" not in text
    assert re.search("leaking +0 communicators", box.typewatch("jobs").stdout)


def test_a_parallel_ctest_suite_has_each_trouble_named_by_its_tests(box):
    done, _ = box.watch(suites.ctest(box))
    assert done.returncode == 0 and len(closing(done)) <= 15
    status, report = box.typewatch("status").stdout, box.typewatch("report").stdout
    odd = suites.ODD_NAME.replace("\x1b", "?")
    for text in (done.stderr, status):
        blamed = dict(re.findall(r"^ +(\S+ \(\S+\)) <- main \S+   (.*)$", text, re.MULTILINE))
        assert blamed.pop(suites.place("make_halo", "HALO")) in (
            f"leaked in 'halo_3d' and '{odd}'", f"leaked in '{odd}' and 'halo_3d'")
        assert blamed == {suites.place("split_level", "LEVEL"): "hoarded in 'multigrid'",
                          suites.place("read_hints", "HINTS"): "left by 'hints'",
                          suites.place("free_predefined", "MISUSE"): "in 'clean_up'"}
    for text in (done.stderr, status, report):
        assert "7 in all, 2 leaked, 1 hoarded, 1 with misuse, 1 too short to tell\n" in text
        assert "MPI_Info_create   ranks 0-1, none freed, too short to tell if it leaks\n" in text
        assert "\x1b" not in text and "'set_up'" not in text

    table = re.search(r"\nLaunches, the worst first\n.*?\n(.*?)\n\n", report, re.DOTALL)[1]
    rows = [re.split("  +", line.strip()) for line in table.splitlines()]
    rows = [(verdict, left, name) for verdict, _, _, left, name in rows]
    assert {*rows[:2]} == {("leaked", "400 datatypes", name) for name in ("halo_3d", odd)}
    assert rows[2:] == [("hoarded", "-", "multigrid"), ("misuse", "4 datatypes", "clean_up"),
                        ("too short", "16 infos", "hints"), ("unfreed", "4 datatypes", "set_up"),
                        ("clean", "-", "tidy")]
    assert re.search(r"hoarded in 'multigrid'\n +split_level ", report)
    assert re.search(r"^  hints +0 .* 8 infos .*\n  hints +1 ", report, re.MULTILINE)


def test_a_job_without_mpi_is_explained(box):
    done, _ = box.watch(["true"])
    for text in (done.stderr, box.typewatch("status").stdout, box.typewatch("report").stdout):
        assert "no MPI process was seen" in text and "typewatch doctor" in text
        assert "no live" not in text


def test_an_unknown_mpi_is_explained(box):
    (box.dir / "mpi.c").write_text("int MPI_Init(void) { return 0; }\n"
                                   "int MPI_Finalize(void) { return 0; }\n")
    (box.dir / "app.c").write_text("int MPI_Init(void *, void *), MPI_Finalize(void);\n"
                                   "int main(void) { return MPI_Init(0, 0) + MPI_Finalize(); }\n")
    for build in (["-shared", "-fPIC", "mpi.c", "-o", "libodd.so"],
                  ["app.c", box.dir / "libodd.so", "-o", "app"]):
        assert box.execute(["cc", *build]).returncode == 0
    done, _ = box.watch(["./app"])
    for text in (done.stderr, box.typewatch("status").stdout):
        assert "could not be watched" in text and "typewatch does not know" in text
        assert "LD_PRELOAD" not in text


def test_a_daemon_prunes_to_the_limits_that_are_set(box):
    now = time.time()
    for days in (1, 2, 3, 40):
        store(box.state, node(id=f"day{days}", ended=now - 86400 * days))
    store(box.state, node(id="running", state="running", seconds=86400 * 50))

    def stored():
        return {path.name for path in (box.state / "jobs").iterdir()}
    for n, (setting, kept) in enumerate((("keep_days = 30", {"day1", "day2", "day3", "job0"}),
                                         ("keep_jobs = 3", {"day1", "job0", "job1"}))):
        (box.dir / "limits.ini").write_text(setting + "\n")
        daemon = box.serve("--config", "limits.ini")
        box.watch(["true"], env={"TYPEWATCH_JOB": f"job{n}"})
        wait_for(lambda: stored() == kept | {"running"}, f"pruning to {setting}")
        box.typewatch("stop")
        daemon.wait()
