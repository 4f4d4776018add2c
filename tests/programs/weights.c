/* weights: keeps handles whose counts and sizes disagree, until a file "stop" exists. Every rank
 * keeps 20 small datatypes at each of 128 sites, and many references to a group. Rank 1 also keeps
 * a dozen large datatypes and one huge one, and rank 0 keeps 500 more small ones. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

static void keep_small(int count)
{
    MPI_Datatype type;
    for (int i = 0; i < count; i++)
        MPI_Type_contiguous(2, MPI_INT, &type);
}

static void branch(int depth)
{
    if (depth == 0) {
        keep_small(20);
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
}

static void keep_indexed(int count, int blocks)
{
    int *lengths = calloc(blocks, sizeof *lengths), *places = calloc(blocks, sizeof *places);
    for (int i = 0; lengths && places && i < blocks; i++) {
        lengths[i] = 1 + i % 3;
        places[i] = 5 * i;
    }
    for (int i = 0; lengths && places && i < count; i++) {
        MPI_Datatype type;
        MPI_Type_indexed(blocks, lengths, places, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
    }
    free(lengths);
    free(places);
}

static void keep_dozen(void)
{
    keep_indexed(12, 200000);
}

static void keep_huge(void)
{
    keep_indexed(1, 1000000);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Group group;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    branch(7);
    for (int i = 0; i < 50000; i++)
        MPI_Comm_group(MPI_COMM_WORLD, &group);
    if (rank == 0) {
        keep_small(500);
    } else {
        keep_dozen();
        keep_huge();
    }
    while (access("stop", F_OK) != 0)
        usleep(50000);
    MPI_Finalize();
    return 0;
}
