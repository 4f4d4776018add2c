/* Makes a type by one of 2^depth call paths: each bit of `path` picks one of two call sites. */
#include <mpi.h>

static volatile int path_taken;

static __attribute__((noinline)) void make_by_path(int depth, unsigned path)
{
    if (depth == 0) {
        MPI_Type_contiguous(2, MPI_INT, &(MPI_Datatype){0});
        path_taken = 0;
    } else if (path & 1) {
        make_by_path(depth - 1, path >> 1);
        path_taken = 1;
    } else {
        make_by_path(depth - 1, path >> 1);
        path_taken = 2;
    }
}
