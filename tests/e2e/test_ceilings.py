"""Which limits of MPI a job is given: from the table, or from TYPEWATCH_LIMITS."""
import subprocess

import pytest

from harness import MPICH, OPENMPI, ROOT, mpich_headers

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
    ("MVAPICH Version: 4.0", None)], ids=["wide", "no", "disabled", "derived"])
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
