/* cycle.c's loop from two threads at once, under MPI_THREAD_MULTIPLE. Watched and bare rounds
 * alternate, and both threads are always in the same kind of round. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "median.h"

enum {
    THREADS = 2,
    ROUNDS = 101,
    CYCLES = 4096,
    DEPTH = 10,
};

static struct api {
    int (*vector)(int, int, int, MPI_Datatype, MPI_Datatype *);
    int (*commit)(MPI_Datatype *);
    int (*release)(MPI_Datatype *);
} bare, watched = {MPI_Type_vector, MPI_Type_commit, MPI_Type_free};

static pthread_barrier_t barrier;

static __attribute__((noinline)) void descend(const struct api *api, int depth)
{
    if (depth > 0) {
        descend(api, depth - 1);
    } else {
        MPI_Datatype type;
        api->vector(16, 4, 32, MPI_DOUBLE, &type);
        api->commit(&type);
        api->release(&type);
    }
    __asm__ volatile("");
}

static double ns_per_cycle(const struct api *api)
{
    struct timespec start, end;
    pthread_barrier_wait(&barrier);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < CYCLES; i++)
        descend(api, DEPTH);
    pthread_barrier_wait(&barrier);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CYCLES / THREADS;
}

static void *measure(void *ratios)
{
    for (int round = 0; round < ROUNDS; round++) {
        double bare_ns = ns_per_cycle(&bare);
        ((double *)ratios)[round] = ns_per_cycle(&watched) / bare_ns;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static double ratios[THREADS][ROUNDS];
    pthread_t threads[THREADS];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    void *mpi = dlopen("libmpich.so.12", RTLD_NOW | RTLD_NOLOAD);
    if (!mpi || provided != MPI_THREAD_MULTIPLE) {
        fprintf(stderr, "cycle_threads: build this with mpicc.mpich\n");
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    bare = (struct api){dlsym(mpi, "PMPI_Type_vector"), dlsym(mpi, "PMPI_Type_commit"),
                        dlsym(mpi, "PMPI_Type_free")};
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, measure, ratios[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("created %d ratio %.3f\n", THREADS * ROUNDS * CYCLES, median(ratios[0], ROUNDS));
    return MPI_Finalize();
}
