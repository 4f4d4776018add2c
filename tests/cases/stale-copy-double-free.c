/* A handle is copied into a table, freed through the original variable, then freed again
 * through the copy. No type is created in between, so the handle value is not reused. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Datatype column, table[1];
    MPI_Init(&argc, &argv);
    MPI_Type_vector(4, 1, 4, MPI_INT, &column); /* MADE */
    MPI_Type_commit(&column);
    table[0] = column;
    MPI_Type_free(&column); /* FIRST */
    if (table[0] != MPI_DATATYPE_NULL)
        MPI_Type_free(&table[0]); /* MISUSE */
    MPI_Finalize();
    return 0;
}
