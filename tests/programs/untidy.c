/* More trouble than a summary has room for: 16 sites that leak, and three invalid frees. */
#include <mpi.h>

static void leak(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(count, MPI_INT, &type);
    }
}

static void leak_by_four_paths(int count)
{
    leak(count);
    leak(count + 1);
    leak(count + 2);
    leak(count + 3);
}

static void free_predefined(void)
{
    MPI_Datatype type = MPI_INT;
    MPI_Type_free(&type);
}

/* Each depth of the recursion is another stack. */
static void descend(int depth)
{
    leak_by_four_paths(100 * depth);
    if (depth <= 3)
        free_predefined();
    if (depth > 1)
        descend(depth - 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    descend(4);
    return MPI_Finalize();
}
