/* messages LOOP [DEPTH [THREADS]]: "exchange" is Irecv, Isend and Waitall to oneself, so many
 * frames below its loop; "poll" is MPI_Test on a receive that is not met; "ping-pong" sends between
 * two ranks in turn. As in cycle.c, watched rounds alternate with rounds that go straight into MPI.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "median.h"

enum {
    ROUNDS = 201,
    CYCLES = 4096,
    MOST_THREADS = 8,
};

struct routines {
    int (*irecv)(void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    int (*isend)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    int (*waitall)(int, MPI_Request *, MPI_Status *);
    int (*test)(MPI_Request *, int *, MPI_Status *);
};

static struct routines watched, bare;
static void (*loop)(const struct routines *mpi, int tag);
static int rank, frames, thread_count = 1;
static pthread_barrier_t start_line;
static double bare_ns[ROUNDS], watched_ns[ROUNDS], ratio[ROUNDS];
static _Thread_local volatile int sink;

static __attribute__((noinline)) void exchange_at(const struct routines *mpi, int tag, int depth)
{
    int in, out = 0;
    MPI_Request requests[2];
    if (depth > 0) {
        exchange_at(mpi, tag, depth - 1);
    } else {
        mpi->irecv(&in, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[0]);
        mpi->isend(&out, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[1]);
        mpi->waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    sink = depth;
}

static void exchange(const struct routines *mpi, int tag)
{
    for (int i = 0; i < CYCLES; i++)
        exchange_at(mpi, tag, frames);
}

static void poll_in_vain(const struct routines *mpi, int tag)
{
    int in, is_done;
    MPI_Request request;
    mpi->irecv(&in, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &request);
    for (int i = 0; i < CYCLES; i++)
        mpi->test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    mpi->waitall(1, &request, MPI_STATUSES_IGNORE);
}

/* A cycle is one way. */
static void ping_pong(const struct routines *mpi, int tag)
{
    for (int i = 0, ball = 0; i < CYCLES; i++) {
        MPI_Request request;
        if (i % 2 == rank)
            mpi->isend(&ball, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &request);
        else
            mpi->irecv(&ball, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &request);
        mpi->waitall(1, &request, MPI_STATUSES_IGNORE);
    }
}

static double ns_per_cycle(const struct routines *mpi, int tag)
{
    struct timespec start, end;
    pthread_barrier_wait(&start_line);
    clock_gettime(CLOCK_MONOTONIC, &start);
    loop(mpi, tag);
    pthread_barrier_wait(&start_line);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CYCLES;
}

static void *run_rounds(void *number)
{
    int tag = *(int *)number;
    for (int round = 0; round < ROUNDS; round++) {
        double without = ns_per_cycle(&bare, tag), with = ns_per_cycle(&watched, tag);
        if (tag == 0) {
            bare_ns[round] = without;
            watched_ns[round] = with;
            ratio[round] = with / without;
        }
    }
    return NULL;
}

static struct routines routines_of(void *library)
{
    return (struct routines){dlsym(library, "MPI_Irecv"), dlsym(library, "MPI_Isend"),
                             dlsym(library, "MPI_Waitall"), dlsym(library, "MPI_Test")};
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    int numbers[MOST_THREADS] = {0}, level;
    Dl_info library;
    frames = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    thread_count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
    MPI_Init_thread(&argc, &argv, thread_count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    watched = routines_of(RTLD_DEFAULT);
    bare = routines_of(dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD));
    loop = strcmp(argv[1], "exchange") == 0 ? exchange
           : strcmp(argv[1], "poll") == 0   ? poll_in_vain
                                            : ping_pong;
    pthread_barrier_init(&start_line, NULL, thread_count);
    for (int i = 1; i < thread_count; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, run_rounds, &numbers[i]);
    }
    run_rounds(&numbers[0]);
    for (int i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    if (rank == 0)
        printf("created %d bare_ns %.1f watched_ns %.1f ratio %.3f\n",
               ROUNDS * thread_count * (loop == poll_in_vain ? 1 : 2 * CYCLES),
               median(bare_ns, ROUNDS), median(watched_ns, ROUNDS), median(ratio, ROUNDS));
    return MPI_Finalize();
}
