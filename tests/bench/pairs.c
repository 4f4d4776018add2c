/* pairs OBTAIN RELEASE: a loop of those two routines on MPI_COMM_WORLD, 10 frames deep. As in
 * cycle.c, watched rounds alternate with rounds that go straight into the MPI library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "median.h"

enum {
    ROUNDS = 201,
    CYCLES = 2048,
    DEPTH = 10
};

typedef int obtain_f(MPI_Comm, void *);
typedef int release_f(void *);

struct pair {
    obtain_f *obtain;
    release_f *release;
};

static volatile int sink;

static __attribute__((noinline)) void descend(const struct pair *pair, int depth)
{
    void *handle;
    if (depth > 0) {
        descend(pair, depth - 1);
    } else {
        pair->obtain(MPI_COMM_WORLD, &handle);
        pair->release(&handle);
    }
    sink = depth;
}

static double ns_per_cycle(const struct pair *pair)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < CYCLES; i++)
        descend(pair, DEPTH);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CYCLES;
}

int main(int argc, char **argv)
{
    static double bare_ns[ROUNDS], added_ns[ROUNDS], ratio[ROUNDS];
    Dl_info library;
    MPI_Init(&argc, &argv);
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    void *mpi = dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    struct pair watched = {dlsym(RTLD_DEFAULT, argv[1]), dlsym(RTLD_DEFAULT, argv[2])};
    struct pair bare = {dlsym(mpi, argv[1]), dlsym(mpi, argv[2])};
    for (int round = 0; round < ROUNDS; round++) {
        bare_ns[round] = ns_per_cycle(&bare);
        added_ns[round] = ns_per_cycle(&watched) - bare_ns[round];
        ratio[round] = 1 + added_ns[round] / bare_ns[round];
    }
    printf("created %d bare_ns %.0f added_ns %.0f ratio %.3f\n", ROUNDS * CYCLES,
           median(bare_ns, ROUNDS), median(added_ns, ROUNDS), median(ratio, ROUNDS));
    return MPI_Finalize();
}
