/* Somebody else's library, which leaks a type at every call. */
#include <mpi.h>

void halo_exchange(void)
{
    MPI_Datatype column;
    MPI_Type_vector(8, 1, 8, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
}
