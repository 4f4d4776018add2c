/* A job with some of everything that the dashboard shows.
 *
 *   menagerie SITES [LEAKING_RANK]
 *
 * It makes SITES sites, shared out among the ranks, then a finding, regions and awkward names, and
 * idles until a file named "stop" appears. Meanwhile the given rank leaks 100 types a second.
 * It ends by freeing a type twice, and dies of that. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "typewatch.h"

#define MARKUP "</script><img src=x onerror=alert(1)>"

static MPI_Datatype type;

static void descend(int path, int levels);

static void split_rows(int path, int levels)
{
    descend(path, levels);
}

static void split_columns(int path, int levels)
{
    descend(path, levels);
}

/* Each path takes its own way down, and so is a site with two live types. */
static void descend(int path, int levels)
{
    for (int i = 0; levels == 0 && i < 2; i++)
        MPI_Type_contiguous(2, MPI_INT, &type);
    if (levels > 0 && path % 2 == 0)
        split_rows(path / 2, levels - 1);
    else if (levels > 0)
        split_columns(path / 2, levels - 1);
}

/* Last by live count, and first by types created. */
static void needle(void)
{
    for (int i = 0; i < 77777; i++) {
        MPI_Type_dup(MPI_CHAR, &type);
        MPI_Type_free(&type);
    }
}

static void free_null(void)
{
    MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Type_free(&none); /* NULL */
}

static void free_twice(void)
{
    MPI_Type_contiguous(5, MPI_FLOAT, &type); /* MADE */
    MPI_Datatype copy = type;
    MPI_Type_free(&type); /* FREED */
    MPI_Type_free(&copy); /* AGAIN */
}

static void drip(void)
{
    MPI_Type_vector(8, 1, 8, MPI_DOUBLE, &type); /* DRIP */
    MPI_Type_commit(&type);
}

static void awkward(void);

int main(int argc, char **argv)
{
    int sites = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    int leaking_rank = argc > 2 ? (int)strtol(argv[2], NULL, 10) : -1;
    int rank, size, levels = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    while (1 << levels < sites)
        levels++;
    typewatch_begin("setup");
    for (int path = rank; path < sites; path += size)
        descend(path, levels);
    if (rank == 0) {
        typewatch_begin(MARKUP);
        awkward();
        typewatch_end(MARKUP);
        needle();
        free_null();
    }
    typewatch_end("setup");
    if (rank == 0)
        typewatch_end("never begun");

    while (access("stop", F_OK) != 0) {
        if (rank == leaking_rank)
            drip();
        nanosleep(&(struct timespec){0, rank == leaking_rank ? 10000000 : 200000000}, NULL);
    }
    if (rank != 0)
        pause();
    free_twice();
    return MPI_Abort(MPI_COMM_WORLD, 1);
}

#line 1 "<img src=x onerror=alert(2)>&amp;.c"
static void awkward(void)
{
    for (int i = 0; i < 3; i++) {
        MPI_Type_contiguous(7, MPI_INT, &type);
        MPI_Type_set_name(type, MARKUP);
        MPI_Type_commit(&type);
    }
}
