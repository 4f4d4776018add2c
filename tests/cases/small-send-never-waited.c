/* A rank tells its neighbour of each sweep, and forgets that message's request. The message is so
 * small that MPI may give it the same request as the boundary's, which is waited for. */
#include <mpi.h>
#include <stddef.h>

static void announce(int neighbour)
{
    static const char beat = 1;
    MPI_Request forgotten;
    MPI_Isend(&beat, 1, MPI_CHAR, neighbour, 1, MPI_COMM_WORLD, &forgotten); /* LEAK */
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int sweep = 0, ghost; sweep < 15; sweep++) {
        char beat;
        MPI_Request boundary[2];
        MPI_Status statuses[2];
        MPI_Isend(&sweep, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, &boundary[0]);
        announce(!rank);
        MPI_Irecv(&ghost, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, &boundary[1]);
        MPI_Recv(&beat, 1, MPI_CHAR, !rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(2, boundary, statuses);
    }
    return MPI_Finalize();
}
