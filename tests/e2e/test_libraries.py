"""Where a library calls the constructor, the user's own frame leads."""
import subprocess

import pytest

from cases import WATCH_ALL, lead, place
from harness import MPICH, marked_line
from kinds import findings
from request_checks import calm_requests
from scalapack import watch_scalapack


def hdf5_flags(linking):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "hdf5-mpich"], text=True)
    static = "-l:libhdf5_mpich.a -l:libsz.so.2 -l:libz.so.1 -l:libcrypto.so.3 -lcurl -lm"
    return (flags if linking == "shared" else flags.replace("-lhdf5", static, 1)).split()


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_hdf5(box, linking):
    done, job = box.watch(MPICH.launch(2, box.build("hdf5_write.c", *hdf5_flags(linking))),
                          WATCH_ALL)
    assert done.returncode == 0, done.stderr
    assert job["verdict"] == job["condition"] == "clean" and not findings(job)
    assert calm_requests(job)["counts"]["created"] == 0  # ROMIO's own are not the program's
    (opener,) = [site for site in job["handles"]["file"]["sites"] if site["counts"]["created"]]
    assert opener["via"] == ("libhdf5_mpich" if linking == "shared" else "H5Fcreate")
    assert not any(site["stack"][0]["user"] for site in job["sites"])
    assert all(("libhdf5" in site["stack"][0]["object"]) == (linking == "shared")
               for site in job["sites"])
    assert {lead(site)["function"] for site in job["sites"]} <= {"write_column", "main"}
    line = marked_line("hdf5_write.c", "WRITE")
    assert ("hdf5_write.c", line) in {place(lead(site)) for site in job["sites"]}


def test_scalapack(box):
    source = "blacs_broadcast.f90"
    _, job = box.watch(MPICH.launch(2, box.build(source, "-l:libscalapack-mpich.so.2.2")))
    assert job["counts"] == {"created": 2, "committed": 2, "freed": 2, "live": 0}
    assert all("libscalapack" in site["stack"][0]["object"] for site in job["sites"])
    assert {(lead(site)["function"], lead(site)["line"]) for site in job["sites"]} == {
        ("share_block", marked_line(source, mark)) for mark in ("SEND", "RECEIVE")}


def test_short_displays_lead_with_the_users_frame(box):
    library = box.dir / "libpetsc.so"
    box.build("../cases/unloaded-plugin-leak.c", "-DPLUGIN", "-shared", "-fPIC", name=library.name)
    (box.dir / "solver.c").write_text(
        "#include <mpi.h>\nint plugin_step(int);\n"
        "int main(void) { MPI_Init(0, 0); plugin_step(2); return MPI_Finalize(); }\n")
    done, job = box.watch(MPICH.launch(1, box.build(box.dir / "solver.c", library)))
    assert [frame["user"] for frame in job["sites"][0]["stack"]] == [False, True]
    for text in (done.stderr, box.typewatch("status").stdout):
        assert "  main (solver.c:3)" in text and "<- main" not in text


def test_a_library_between_the_users_frames_does_not_hide_the_caller(box):
    (box.dir / "rows.cpp").write_text("""#include <mpi.h>
        #include <vector>
        struct Row { MPI_Datatype type; Row() { MPI_Type_contiguous(2, MPI_INT, &type); } };
        int main() { MPI_Init(0, 0); std::vector<Row> rows(3); MPI_Finalize(); }""")
    done, _ = box.watch(MPICH.launch(1, box.build(box.dir / "rows.cpp", "-O0")))
    assert "Row::Row (rows.cpp:3) <- ... <- main (rows.cpp:4)" in done.stderr


def test_xdllt_passes_its_own_checks_and_is_counted_exactly(box):
    job = watch_scalapack(box, "xdllt", WATCH_ALL)
    assert calm_requests(job)["counts"]["created"] > 0
    assert (job["counts"]["created"], job["counts"]["live"], job["peak"]) == (182_994, 0, 1)
    assert sum(site["counts"]["created"] for site in job["sites"]) == 182_994
