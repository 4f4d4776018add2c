// With MPI_ERRORS_RETURN the program survives a refused constructor and two refused frees.
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Datatype never, predefined = MPI_INT, none = MPI_DATATYPE_NULL;
    int refused = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    refused += MPI_Type_contiguous(-1, MPI_INT, &never) != MPI_SUCCESS; // FAILED
    refused += MPI_Type_free(&predefined) != MPI_SUCCESS;               // PREDEFINED
    refused += MPI_Type_free(&none) != MPI_SUCCESS;                     // NOTHING
    MPI_Finalize();
    return refused != 3;
}
