"""The line is right however the program was built, and whatever happens to its file."""
import json
import os
import subprocess

import pytest

from cases import functions, leaking, named, place
from harness import MPICH, PROGRAMS, TYPEWATCH, marked_line

NESTED = [(function, "nested.c", marked_line("nested.c", mark)) for function, mark in [
    ("make_column", "INNERMOST"), ("pack_halo", "MIDDLE"), ("exchange", "OUTER"), ("main", "TOP")]]


def frames(job):
    (site,) = job["sites"]
    return [(frame["function"], *place(frame)) for frame in site["stack"]]


def split_off_debug_data(program, debug_file):
    debug_file.parent.mkdir(exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", program, debug_file], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program],
                   check=True)


def build_with_other_lines(box, *flags):
    """The same code at the same addresses, a hundred lines further down."""
    (box.dir / "moved").mkdir()
    source = box.dir / "moved" / "nested.c"
    source.write_text("\n" * 100 + (PROGRAMS / "nested.c").read_text())
    return box.build(source, *flags, name="moved/nested")


@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-O2 -no-pie -fno-pie", "-O2 -gdwarf-4", "-O2 -gz", "-O2 -gsplit-dwarf",
    "-O2 -flto", "-O2 -g1", "-O2 -Wl,--build-id=none", "-O2 -ffunction-sections -Wl,--gc-sections",
    "-cc=clang -O0", "-cc=clang -O2", "-cc=clang -O2 -no-pie -fno-pie",
    "-cc=clang -O2 -gline-tables-only"])
def test_inlined_frames(box, flags):
    _, job = box.watch(MPICH.launch(1, box.build("nested.c", *flags.split())))
    assert frames(job) == NESTED
    assert job["notes"] == []


@pytest.mark.parametrize("debug_file, flags", [
    ("nested.debug", []), (".debug/nested.debug", ["-Wl,--build-id=none"])])
def test_a_separate_debug_file(box, debug_file, flags):
    program = box.build("nested.c", "-O2", *flags)
    split_off_debug_data(program, box.dir / debug_file)
    assert frames(box.watch(MPICH.launch(1, program))[1]) == NESTED


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "checksum"])
def test_another_builds_debug_file_is_not_believed(box, flags):
    program = box.build("nested.c", *flags)
    split_off_debug_data(program, box.dir / "nested.debug")
    subprocess.run(["objcopy", "--only-keep-debug", build_with_other_lines(box, *flags),
                    box.dir / "nested.debug"], check=True)
    assert frames(box.watch(MPICH.launch(1, program))[1]) == [(None, "", None)] * 2


@pytest.mark.parametrize("flag, names", [("-g0", ["exchange", "main"]), ("-s", [None, None])])
def test_without_debug_data_frames_have_offsets_and_one_hint(box, flag, names):
    program = box.build("nested.c", flag)
    done, job = box.watch(MPICH.launch(2, program))
    (site,) = job["sites"]
    assert functions(site["stack"]) == names
    for frame in site["stack"]:
        assert (frame["file"], frame["line"], frame["object"]) == (None, None, str(program))
    assert f"nested+{site['stack'][0]['offset']}" in done.stderr
    assert done.stderr.count(" -g") == 1


def test_an_offset_leads_addr2line_to_the_call(box):
    program = box.build("nested.c")
    subprocess.run(["strip", program, "-o", box.dir / "stripped"], check=True)
    _, job = box.watch(MPICH.launch(1, box.dir / "stripped"))
    call = int(job["sites"][0]["stack"][0]["offset"], 16) - 1
    said = subprocess.check_output(["addr2line", "-e", program, hex(call)], text=True)
    assert said.split()[0].endswith(f"nested.c:{NESTED[0][2]}")


@pytest.mark.parametrize("flags, names", [
    ([], ["main"]), (["-fno-optimize-sibling-calls"], ["make_pair", "main"])])
def test_a_tail_call_is_booked_to_the_caller(box, flags, names):
    (box.dir / "tail.c").write_text("""#include <mpi.h>
        MPI_Datatype pair;
        __attribute__((noinline)) int make_pair() { return MPI_Type_contiguous(2, MPI_INT, &pair); }
        int main() { MPI_Init(0, 0); make_pair(); MPI_Finalize(); }""")
    _, job = box.watch(MPICH.launch(1, box.build(box.dir / "tail.c", "-O2", *flags)))
    assert [functions(site["stack"]) for site in job["sites"]] == [names]


def watch_while(box, program, change):
    """Call change() once the program runs, and before it makes its type."""
    report = box.dir / "report.json"
    job = box.spawn([TYPEWATCH, "run", "--report", report, "--", *MPICH.launch(1, program, "wait")])
    assert job.stdout.readline() == "ready\n"
    change()
    job.communicate("\n")
    return json.loads(report.read_text())


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "no build id"])
def test_a_program_rebuilt_during_the_job_keeps_its_lines(box, flags):
    program, rebuilt = box.build("nested.c", *flags), build_with_other_lines(box, *flags)
    assert frames(watch_while(box, program, lambda: rebuilt.replace(program))) == NESTED
    _, next_job = box.watch(MPICH.launch(1, program))
    assert frames(next_job) == [(name, file, line + 100) for name, file, line in NESTED]


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build id", "no build id"])
def test_a_library_rebuilt_during_the_job_gives_no_wrong_line(box, flags):
    flags = ["-shared", "-fPIC", *flags]
    library, rebuilt = box.build("nested.c", *flags), build_with_other_lines(box, *flags)
    program = box.dir / "program"  # its main is the library's
    subprocess.run([*MPICH.cc, library, "-o", program], check=True)
    found = frames(watch_while(box, program, lambda: rebuilt.replace(library)))
    assert found == NESTED or {frame[1:] for frame in found} == {("", None)}


def test_plugins_that_take_turns_at_one_address_keep_their_own_lines(box):
    case = named("unloaded-plugin-leak")
    (box.dir / "second.c").write_text("\n" * 100 + case.source.read_text())
    plugins = [box.build(source, "-DPLUGIN", "-shared", "-fPIC", name=name)
               for source, name in [(case.source, "first.so"), (box.dir / "second.c", "second.so")]]
    done, job = box.watch(MPICH.launch(1, box.build("plugin_host.c"), *plugins, *plugins))
    assert done.returncode == 0, done.stderr
    assert {place(site["stack"][0]): site["counts"]["live"] for site in leaking(job)} == {
        (case.file, case.line("LEAK")): 2, ("second.c", case.line("LEAK") + 100): 2}


def test_debug_data_that_never_comes_holds_up_no_count_and_no_other_job(box):
    stuck, sound = box.build("nested.c", "-gsplit-dwarf", name="stuck"), box.build("nested.c")
    (split,) = box.dir.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)  # opening it waits for good, as on a hung mount
    box.serve()
    report = box.dir / "stuck.json"
    waiting = box.spawn([TYPEWATCH, "run", "--report", report, "--", *MPICH.launch(1, stuck)])
    box.wait_for_job(lambda job: job["counts"]["live"] == 1)
    assert frames(box.watch(MPICH.launch(1, sound))[1]) == NESTED

    waiting.communicate()
    (site,) = json.loads(report.read_text())["sites"]
    assert waiting.returncode == 0
    assert (site["stack"][0]["object"], site["stack"][0]["line"]) == (str(stuck), None)
    assert f"{stuck} timed out" in box.daemon_log()
