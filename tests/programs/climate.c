/* A model for four ranks or more, of which the last leaks. It runs until a file "stop" exists.
 *
 * Communicators  Every rank keeps 20 from one line, at which the last goes on leaking. Rank 0 keeps
 *                1,500 more from another.
 * Datatypes      The same, but a second line leaks faster, on every rank. 300 more sites hold from
 *                2 to 13 on each rank, and change places when the number in a file "turn" changes.
 * Groups         Rank 0 frees a null one in old_library(), and again in tidy_up() once "turn" is 9.
 * Infos          Every rank keeps 3. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    STEPS_A_SECOND = 20,
    LEVELS = 12
};

struct pile {
    MPI_Datatype types[LEVELS + 1];
    int count;
};

#define SITE(n)                                                                                    \
    static void site##n(int turn)                                                                  \
    {                                                                                              \
        static struct pile pile;                                                                   \
        int wanted = 2 + ((n) + 5 * turn) % LEVELS;                                                \
        while (pile.count < wanted)                                                                \
            MPI_Type_contiguous(2, MPI_INT, &pile.types[pile.count++]);                            \
        while (pile.count > wanted)                                                                \
            MPI_Type_free(&pile.types[--pile.count]);                                              \
    }
#define NAME(n) site##n,
// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
    TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define ALL(X) TEN(X, ) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) \
    TEN(X, 8) TEN(X, 9) HUNDRED(X, 1) HUNDRED(X, 2)
ALL(SITE)
static void (*const sites[])(int) = {ALL(NAME)};
// clang-format on

static void read_forcing(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &(MPI_Comm){0}); /* FORCING */
}

static void open_outputs(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &(MPI_Comm){0});
}

static void make_halo(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Type_contiguous(3, MPI_INT, &(MPI_Datatype){0}); /* HALO */
}

static void log_step(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Type_contiguous(4, MPI_INT, &(MPI_Datatype){0});
}

static void free_null(void)
{
    MPI_Group_free(&(MPI_Group){MPI_GROUP_NULL});
}

static void old_library(void)
{
    free_null();
}

static void tidy_up(void)
{
    free_null();
}

static int read_turn(void)
{
    FILE *file = fopen("turn", "r");
    int digit = file ? fgetc(file) : EOF;
    if (file)
        fclose(file);
    return digit == EOF ? 0 : digit - '0';
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++)
        MPI_Info_create(&(MPI_Info){0});
    if (rank == 0) {
        open_outputs(1500);
        old_library();
    }
    bool is_tidy = rank != 0;
    for (long step = 0; step == 0 || access("stop", F_OK) != 0; step++) {
        int turn = read_turn(), due = step == 0 ? 20 : rank == size - 1 && step % 5 == 0;
        read_forcing(due);
        make_halo(due);
        log_step(1);
        for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
            sites[i](turn);
        if (turn == 9 && !is_tidy) {
            tidy_up();
            is_tidy = true;
        }
        usleep(1000000 / STEPS_A_SECOND);
    }
    return MPI_Finalize();
}
