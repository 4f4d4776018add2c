/* Heat spreading over a plate that is cut into strips of columns, one for each rank.
 *
 *   halo [STEPS [fixed]]
 *
 * Each step splits off a communicator and forgets to free it. The set-up's datatypes and group are
 * never freed either, which does no harm. With "fixed", everything is freed.
 *
 * Steps are slowed to 40 a second, so the 2,046 communicators that MPICH has for a rank last for
 * 51 s of the default run's 75. On SIGUSR1, each rank saves halo-RANK.state and the job ends. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    ROWS = 64,
    COLUMNS = 32, /* and a halo column on either side */
    STEPS_PER_SECOND = 40,
    DEFAULT_STEPS = 3000,
    WARM_DEGREES = 1,
};

struct strip {
    double heat[ROWS][COLUMNS + 2];
    int rank, size;
    int left, right; /* the neighbours' ranks */
    MPI_Group everyone;
    MPI_Datatype column, row;
};

static volatile sig_atomic_t is_signalled;

/* A handler may not call MPI or write a file, so it leaves both to the main loop. */
static void on_signal(int number)
{
    (void)number;
    is_signalled = 1;
}

static void set_up(struct strip *strip)
{
    MPI_Comm_group(MPI_COMM_WORLD, &strip->everyone);
    MPI_Group_rank(strip->everyone, &strip->rank);
    MPI_Group_size(strip->everyone, &strip->size);
    strip->left = strip->rank > 0 ? strip->rank - 1 : MPI_PROC_NULL;
    strip->right = strip->rank < strip->size - 1 ? strip->rank + 1 : MPI_PROC_NULL;
    MPI_Type_vector(ROWS, 1, COLUMNS + 2, MPI_DOUBLE, &strip->column);
    MPI_Type_commit(&strip->column);
    MPI_Type_contiguous(COLUMNS, MPI_DOUBLE, &strip->row);
    MPI_Type_commit(&strip->row);
    for (int row = 0; strip->rank == 0 && row < ROWS; row++)
        strip->heat[row][0] = 100; /* the hot edge */
}

static void tear_down(struct strip *strip)
{
    MPI_Type_free(&strip->row);
    MPI_Type_free(&strip->column);
    MPI_Group_free(&strip->everyone);
}

static void exchange_halos(struct strip *strip)
{
    double *top = strip->heat[0];
    MPI_Sendrecv(&top[1], 1, strip->column, strip->left, 0, &top[COLUMNS + 1], 1, strip->column,
                 strip->right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&top[COLUMNS], 1, strip->column, strip->right, 1, &top[0], 1, strip->column,
                 strip->left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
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

/* Gathers the middle row on rank 0, and returns the mean of the strips that are as warm or as cold
 * as this one. The heat spreads, so which those are changes from one step to the next. */
static double write_diagnostics(const struct strip *strip, double *profile, bool fixed)
{
    const double *middle = &strip->heat[ROWS / 2][1];
    MPI_Gather(middle, 1, strip->row, profile, 1, strip->row, 0, MPI_COMM_WORLD);

    MPI_Comm zone;
    MPI_Comm_split(MPI_COMM_WORLD, middle[0] > WARM_DEGREES, strip->rank, &zone);
    int strips;
    double sum;
    MPI_Comm_size(zone, &strips);
    MPI_Allreduce(&middle[COLUMNS / 2], &sum, 1, MPI_DOUBLE, MPI_SUM, zone);
    if (fixed)
        MPI_Comm_free(&zone);
    return sum / strips;
}

/* The signal reaches each rank at another moment, but all must stop after the same step. */
static bool must_stop(void)
{
    int own = is_signalled, any;
    MPI_Allreduce(&own, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

static void save_state(const struct strip *strip, long step)
{
    char name[32];
    snprintf(name, sizeof name, "halo-%d.state", strip->rank);
    FILE *file = fopen(name, "wb");
    if (!file || !fwrite(&step, sizeof step, 1, file) ||
        !fwrite(strip->heat, sizeof strip->heat, 1, file) || fclose(file) != 0) {
        perror(name);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (strip->rank == 0)
        printf("halo: got SIGUSR1, and saved the state of step %ld\n", step);
}

/* Returns when the next step began. Time that was lost is not made up, to keep the pace even. */
static double wait_for_next_step(double began)
{
    double now = MPI_Wtime(), due = began + 1.0 / STEPS_PER_SECOND;
    if (now >= due)
        return now;
    nanosleep(&(struct timespec){.tv_nsec = (long)((due - now) * 1e9)}, NULL);
    return due;
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_STEPS;
    bool fixed = argc > 2 && strcmp(argv[2], "fixed") == 0;
    if (steps <= 0 || argc > 2 + fixed) {
        fputs("usage: halo [STEPS [fixed]], with STEPS above 0\n", stderr);
        return 2;
    }

    MPI_Init(&argc, &argv);
    /* After MPI_Init, in which MPICH installs a handler of its own. */
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    struct strip strip = {0};
    set_up(&strip);
    double warm_mean = 0, *profile = calloc((size_t)strip.size * COLUMNS, sizeof *profile);
    if (!profile)
        return MPI_Abort(MPI_COMM_WORLD, 1);

    double began = MPI_Wtime();
    long step = 0;
    for (; step < steps && !must_stop(); step++) {
        exchange_halos(&strip);
        diffuse(&strip);
        warm_mean = write_diagnostics(&strip, profile, fixed);
        began = wait_for_next_step(began);
    }
    if (step < steps)
        save_state(&strip, step);
    else if (strip.rank == 0)
        printf("halo: %.1f degrees at the edge and %.1f in the warm zone after %ld steps\n",
               profile[0], warm_mean, steps);
    free(profile);
    if (fixed)
        tear_down(&strip);
    return MPI_Finalize();
}
