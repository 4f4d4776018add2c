/* Leaves N live types at the site that is N calls deep, for N up to 15, frees a null handle, and
 * times a region. Then it waits for the end of its input. */
#include <mpi.h>
#include <stdio.h>
#include <typewatch.h>

static void descend(int depth)
{
    MPI_Datatype type;
    for (int i = 0; i < depth; i++)
        MPI_Type_contiguous(2, MPI_INT, &type);
    if (depth < 15)
        descend(depth + 1);
}

int main(int argc, char **argv)
{
    MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    typewatch_begin("set-up");
    descend(1);
    typewatch_end("set-up");
    MPI_Type_free(&none);
    while (getchar() != EOF)
        continue;
    return MPI_Finalize();
}
