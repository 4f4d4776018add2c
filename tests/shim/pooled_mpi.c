/* An MPI for ThreadSanitizer, which cannot see into a real one. Like MPICH, it hands a freed
 * handle to the very next constructor, on whichever thread. It is built without the sanitizer and
 * takes no mutex, so it lends the shim's accesses no order that they lack. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    HANDLES = 1 << 14,
    FIRST_HANDLE = 0x0d000000,
};

static atomic_bool taken[HANDLES];

int PMPI_Get_library_version(char *version, int *length)
{
    *length = sprintf(version, "MPICH, pooled");
    return 0;
}

int MPI_Type_contiguous(int count, int old_type, int *type)
{
    int index = 0;
    (void)old_type;
    while (taken[index] || atomic_exchange(&taken[index], true))
        index++;
    *type = FIRST_HANDLE + index;
    if (count < 0)
        taken[index] = false;
    return count < 0;
}

int MPI_Type_free(int *type)
{
    taken[*type - FIRST_HANDLE] = false;
    *type = 0x0c000000;
    return 0;
}

static int succeed(void)
{
    return 0;
}

#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")))
SUCCEEDS(PMPI_Type_get_envelope);
SUCCEEDS(MPI_Init);
SUCCEEDS(MPI_Type_commit);
SUCCEEDS(MPI_Type_set_name);
SUCCEEDS(MPI_Finalize);
