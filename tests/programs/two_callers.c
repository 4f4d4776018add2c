/* One helper has a caller that frees its types and one that does not, which only rank 1 calls
 * again. Every rank also keeps types from many other sites. It runs until the file "stop" exists.
 */
#include <mpi.h>
#include <unistd.h>

#include "paths.h"

static MPI_Datatype make_column(void)
{
    MPI_Datatype column;
    MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    return column;
}

static void exchange_halo(void)
{
    MPI_Datatype column = make_column();
    MPI_Type_free(&column);
}

static void write_diagnostics(void)
{
    make_column(); /* LEAK */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (unsigned path = 0; path < 20 * 128; path++)
        make_by_path(7, path % 128);
    for (int step = 0; access("stop", F_OK) != 0; step++) {
        exchange_halo();
        if (rank == 1 || step == 0)
            write_diagnostics();
        usleep(10000);
    }
    return MPI_Finalize();
}
