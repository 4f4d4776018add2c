/* Leaks one type from under two inlined calls. With an argument it first says "ready" and waits
 * for a line, so that a test can change its file while it runs. */
#include <mpi.h>
#include <stdio.h>

#define INLINED static inline __attribute__((always_inline))

INLINED void make_column(MPI_Datatype *column)
{
    MPI_Type_vector(64, 1, 32, MPI_DOUBLE, column); /* INNERMOST */
    MPI_Type_set_name(*column, "halo column");
}

INLINED void pack_halo(MPI_Datatype *column)
{
    make_column(column); /* MIDDLE */
}

__attribute__((noinline)) int exchange(void)
{
    MPI_Datatype column;
    pack_halo(&column); /* OUTER */
    return MPI_Type_commit(&column);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    int failed = exchange(); /* TOP */
    MPI_Finalize();
    return failed;
}
