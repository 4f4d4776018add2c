"""Which limits of MPI a job is given: from the table, or from TYPEWATCH_LIMITS."""
import subprocess

import pytest

from harness import MPICH, OPENMPI, ROOT, SHIM, mpich_headers

POOL = 8192 * 1024


def limits(job):
    return {row["resource"]: row["limit"] for row in job["limits"] if row["resource"] != "memory"}


def limits_with(box, mpi, *orders, **options):
    program = box.build("shapes.c", "-O1", mpi=mpi)
    return limits(box.watch(mpi.launch(1, program, *orders), **options)[1])


def test_the_variable_overrides_the_table_for_the_kinds_that_it_names(box):
    setting = {"TYPEWATCH_LIMITS": "Communicator = 4094, ops=none windows=50"}
    assert limits_with(box, MPICH, "1*window", "free:1", "1*op", "1*keyval", env=setting) == {
        "communicators": 4094, "windows": 50, "keyvals": POOL}


def test_none_leaves_the_limit_unknown(box):
    setting = {"TYPEWATCH_LIMITS": "communicators=none,files=none"}
    assert limits_with(box, MPICH, "1*file", env=setting) == {"communicators": None}


@pytest.mark.parametrize("layer, limit", [("ob1", 65532), ("ucx", 2**20 - 4), ("cm", None)])
def test_open_mpis_limit_is_that_of_its_layer(box, layer, limit):
    """The settings let UCX and libfabric run without a fast network."""
    settings = dict(pml=layer, pml_ucx_tls="any", pml_ucx_devices="any", mtl="ofi",
                    mtl_ofi_provider_include="tcp")
    env = {f"OMPI_MCA_{name}": value for name, value in settings.items()}
    env.update(UCX_TLS="self,sm", FI_TCP_IFACE="lo")
    assert limits_with(box, OPENMPI, "1*communicator", env=env) == {"communicators": limit}


@pytest.mark.parametrize("version, limit", [
    ("MPICH Version: 4.3.2\\nMPICH configure: --enable-extended-context-bits -O2", 32766),
    ("MPICH Version: 4.3.2\\nMPICH configure: --enable-extended-context-bits=no", 2046),
    ("MPICH Version: 4.3.2\\n--enable-extended-context-bits --disable-extended-context-bits", 2046),
    ("MVAPICH Version: 4.0", 2046), ("MVAPICH2 Version: 2.3.7", None)],
    ids=["wide", "no", "disabled", "mvapich", "derived"])
def test_mpichs_limit_follows_its_version_text(box, version, limit):
    source = (ROOT / "tests/bench/hollow_mpi.c").read_text().replace("MPICH, hollow", version)
    (box.dir / "mpi.c").write_text(
        source + "int MPI_Comm_dup(int old, int *made) { *made = old + 0x40000009; return 0; }")
    (box.dir / "main.c").write_text("""#include <mpi.h>
        int main(void) {
            MPI_Comm made;
            return MPI_Init(0, 0) || MPI_Comm_dup(MPI_COMM_WORLD, &made) || MPI_Finalize();
        }""")
    for words in (["-shared", "-fPIC", "mpi.c", "-o", "libhollow.so"],
                  [*mpich_headers(), "main.c", box.dir / "libhollow.so"]):
        subprocess.run(["cc", *words], cwd=box.dir, check=True)
    assert limits(box.watch(["./a.out"])[1]) == {"communicators": limit}


def test_references_take_nothing_from_mpichs_pool(box):
    assert limits_with(box, MPICH, "70000*group", "70000*errhandler") == {"groups": POOL,
                                                                          "errhandlers": POOL}
    assert limits_with(box, MPICH, "70000*reference", "70000*group") == {}


def test_a_pool_is_withdrawn_once_references_prevail(box):
    box.serve()
    run = box.spawn(["typewatch", "run", "--", *MPICH.launch(
        1, box.build("shapes.c", "-O1"), "1*vector:2", "wait", "2000*vector:2/dup//contents")])
    box.wait_for_job(lambda job: limits(job) == {"datatypes": POOL})
    run.communicate("\n")
    assert limits(box.wait_for_job(lambda job: job["state"] == "finished")) == {}


def test_run_refuses_a_wrong_list_before_the_job_starts(box):
    setting = {"TYPEWATCH_LIMITS": "communicators=32,766"}
    done = box.typewatch("run", "touch", "started", env=setting)
    assert done.returncode != 0 and not (box.dir / "started").exists()
    assert "TYPEWATCH_LIMITS: 'communicators=32,766' needs a whole number" in done.stderr


def test_run_passes_the_list_through_a_launcher_that_holds_variables_back(box):
    program = box.build("shapes.c", "-O1")
    command = [*MPICH.launcher, "-genvnone", "-n", 1, program, "1*communicator"]
    _, job = box.watch(command, env={"TYPEWATCH_LIMITS": "ops = 5, communicators = 99"})
    assert limits(job) == {"communicators": 99}


def test_without_run_a_wrong_list_is_ignored_with_a_note(box):
    box.serve()
    done = box.execute(MPICH.launch(1, "env", f"LD_PRELOAD={SHIM}", "TYPEWATCH_LIMITS=comms=9",
                                    box.build("shapes.c", "-O1"), "1*communicator"))
    job = box.wait_for_job(lambda job: job["state"] == "finished")
    assert (done.returncode, job["complete"], limits(job)) == (0, True, {"communicators": 2046})
    assert [note.split()[0] for note in job["notes"]] == ["TYPEWATCH_LIMITS"]
