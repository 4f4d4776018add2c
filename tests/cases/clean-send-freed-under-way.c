/* Each send's request is freed without a wait, which MPI allows. The longer messages are still
 * under way then; the barrier shows that they have arrived. */
#include <mpi.h>
#include <stddef.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
int main(void)
{
    static char message[1 << 18];
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int length = 1; length <= (int)sizeof message; length *= 4) {
        MPI_Request request;
        if (rank == 1) {
            MPI_Isend(message, length, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Request_free(&request);
        } else {
            MPI_Recv(message, length, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
