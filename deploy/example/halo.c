/* Heat spreading over a plate that is cut into strips of columns, one for each rank.
 *
 *   halo [STEPS [fixed]]
 *
 * Two callers use make_column. The halo exchange frees its datatype. The diagnostics forget to,
 * unless "fixed" is given. Steps are slowed to 50 a second, to leave time to watch. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    ROWS = 64,
    COLUMNS = 32, /* and a halo column on either side */
    STEPS_PER_OUTPUT = 2,
    DEFAULT_STEPS = 3000,
};

struct strip {
    double heat[ROWS][COLUMNS + 2];
    int left, right; /* the neighbours' ranks */
};

static MPI_Datatype make_column(void)
{
    MPI_Datatype column;
    MPI_Type_vector(ROWS, 1, COLUMNS + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    return column;
}

static void exchange_halos(struct strip *strip)
{
    double *top = strip->heat[0];
    MPI_Datatype column = make_column();
    MPI_Sendrecv(&top[1], 1, column, strip->left, 0, &top[COLUMNS + 1], 1, column, strip->right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&top[COLUMNS], 1, column, strip->right, 1, &top[0], 1, column, strip->left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&column);
}

static void diffuse(struct strip *strip)
{
    struct strip old = *strip;
    for (int row = 1; row < ROWS - 1; row++) {
        for (int column = 1; column <= COLUMNS; column++) {
            double vertical = old.heat[row - 1][column] + old.heat[row + 1][column];
            double horizontal = old.heat[row][column - 1] + old.heat[row][column + 1];
            strip->heat[row][column] = (vertical + horizontal) / 4;
        }
    }
}

/* Gathers each strip's middle column on rank 0. */
static void write_diagnostics(const struct strip *strip, double *profiles, bool fixed)
{
    MPI_Datatype column = make_column();
    MPI_Gather(&strip->heat[0][COLUMNS / 2], 1, column, profiles, ROWS, MPI_DOUBLE, 0,
               MPI_COMM_WORLD);
    if (fixed)
        MPI_Type_free(&column);
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_STEPS;
    bool fixed = argc > 2 && strcmp(argv[2], "fixed") == 0;
    if (steps <= 0 || argc > 2 + fixed) {
        fputs("usage: halo [STEPS [fixed]], with STEPS above 0\n", stderr);
        return 2;
    }

    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    struct strip strip = {.left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                          .right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL};
    for (int row = 0; rank == 0 && row < ROWS; row++)
        strip.heat[row][0] = 100; /* the hot edge */
    double *profiles = calloc((size_t)size * ROWS, sizeof *profiles);
    if (!profiles)
        return MPI_Abort(MPI_COMM_WORLD, 1);

    for (long step = 1; step <= steps; step++) {
        exchange_halos(&strip);
        diffuse(&strip);
        if (step % STEPS_PER_OUTPUT == 0)
            write_diagnostics(&strip, profiles, fixed);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    if (rank == 0)
        printf("halo: %.3f degrees mid-strip after %ld steps\n", profiles[ROWS / 2], steps);
    free(profiles);
    return MPI_Finalize();
}
