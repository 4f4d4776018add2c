/* lopsided N: every rank keeps one type and frees 100; the last rank also leaks N.
 * Files in the working directory steer it from any node: it goes on leaking while "leak" exists,
 * then says how many it leaked, and waits while "hold" exists. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void leak_one(void)
{
    MPI_Datatype column;
    MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &column); /* LEAK */
    MPI_Type_commit(&column);
}

static void make_the_usual(void)
{
    MPI_Datatype type;
    for (int i = 0; i < 100; i++) {
        MPI_Type_contiguous(3, MPI_INT, &type); /* CHURN */
        MPI_Type_free(&type);
    }
    MPI_Type_dup(MPI_INT, &type); /* KEEP */
}

static int pause_if_exists(const char *file)
{
    return access(file, F_OK) == 0 && nanosleep(&(struct timespec){0, 10000000}, NULL) == 0;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    make_the_usual();
    if (rank == size - 1) {
        long leaked = 0, at_once = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
        for (; leaked < at_once || pause_if_exists("leak"); leaked++)
            leak_one();
        printf("leaked %ld\n", leaked);
        fflush(stdout);
    }
    while (pause_if_exists("hold"))
        continue;
    return MPI_Finalize();
}
