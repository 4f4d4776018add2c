/* Leaves N live types at the site that is N calls deep, for N up to 15, frees a null handle, and
 * times a region. It keeps 6 communicators and 2 groups. Then it waits for the end of its input. */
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

static void make(void)
{
    MPI_Comm communicator;
    MPI_Group group;
    for (int i = 0; i < 6; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &communicator);
    for (int i = 0; i < 2; i++)
        MPI_Comm_group(MPI_COMM_WORLD, &group);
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
    make();
    MPI_Type_free(&none);
    while (getchar() != EOF)
        continue;
    return MPI_Finalize();
}
