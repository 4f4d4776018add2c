/* Just enough of MPICH's interface for the shim to count, so that thousands of ranks fit on a small
 * machine. It only hands out handles. */
#include <stdio.h>

int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "MPICH, hollow");
    return 0;
}

int PMPI_Type_get_envelope(int type, int *integers, int *addresses, int *types, int *combiner)
{
    (void)type;
    *integers = *addresses = *types = *combiner = 0;
    return 0;
}

int MPI_Type_contiguous(int count, int old_type, int *type)
{
    static unsigned made;
    (void)count, (void)old_type;
    *type = (int)(0x8c000010U + made++ % 0x1000000);
    return 0;
}

int MPI_Type_free(int *type)
{
    *type = 0x0c000000;
    return 0;
}

static int succeed(void)
{
    return 0;
}

#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")))
SUCCEEDS(PMPI_Init);
SUCCEEDS(MPI_Init);
SUCCEEDS(MPI_Type_commit);
SUCCEEDS(MPI_Finalize);
