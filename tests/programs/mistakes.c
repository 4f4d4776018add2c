/* Makes the mistake that its first argument names. With a second, MPI returns errors. The good
 * calls that come first take the same path, so the mistake meets a well-known site. */
#include <mpi.h>
#include <string.h>

static const char *mistake;

static int is(const char *name, int round)
{
    return round == 999 && strcmp(mistake, name) == 0;
}

static void one_round(int round)
{
    MPI_Datatype type, none = MPI_DATATYPE_NULL, old = is("old-type", round) ? none : MPI_INT;
    int count = is("count", round) ? -1 : 2, length = is("length", round) ? -1 : 1;
    int start = is("subarray", round) ? -1 : 0;
    if (MPI_Type_indexed(count, (int[]){1, length}, (int[]){0, 4}, old, &type)) /* INDEXED */
        return;
    MPI_Type_commit(is("commit", round) ? &none : &type); /* COMMIT */
    MPI_Type_free(&type);
    if (MPI_Type_create_subarray(1, (int[]){4}, &count, &start, MPI_ORDER_C, old, &type)) /* SUB */
        return;
    MPI_Datatype victim = type;
    if (is("predefined", round))
        victim = MPI_DOUBLE_INT;
    if (is("null", round))
        victim = none;
    if (is("f90", round))
        MPI_Type_create_f90_integer(4, &victim);
    MPI_Type_free(&victim); /* FREE */
}

int main(int argc, char **argv)
{
    mistake = argv[1];
    MPI_Init(NULL, NULL);
    if (argc > 2) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    }
    for (int round = 0; round < 1000; round++)
        one_round(round);
    if (is("stale", 999)) {
        MPI_Datatype type, copy;
        MPI_Type_contiguous(2, MPI_INT, &type); /* MADE */
        copy = type;
        MPI_Type_free(&type);      /* GONE */
        MPI_Type_dup(copy, &type); /* STALE */
    }
    return MPI_Finalize();
}
