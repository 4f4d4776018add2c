// Uses a session and never MPI_Init, so there is no MPI_COMM_WORLD to ask for the rank.
#include <mpi.h>

int main(void)
{
    MPI_Session session;
    MPI_Datatype kept, passing;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Type_contiguous(2, MPI_INT, &passing);
    MPI_Type_dup(passing, &kept); // LEAK
    MPI_Type_free(&passing);
    return MPI_Session_finalize(&session);
}
