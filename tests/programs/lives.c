/* lives SHAPE STEPS MICROSECONDS [RANK]: one site's live count takes a shape over so many steps,
 * on every rank or on that one. A shape that ends in "?" waits for a file "stop" half-way. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST = 100000,
    HUGE_BLOCKS = 200000
};

static MPI_Datatype types[MOST];
static int live, lengths[HUGE_BLOCKS], places[HUGE_BLOCKS];
static const char *shape;

static int is(const char *name)
{
    return strncmp(shape, name, strlen(name)) == 0;
}

static void make(void)
{
    int blocks = is("huge") ? HUGE_BLOCKS : 2;
    MPI_Type_indexed(blocks, lengths, places, MPI_INT, &types[live]); /* MAKE */
    MPI_Type_commit(&types[live++]);
}

static void free_down_to(int count)
{
    while (live > count)
        MPI_Type_free(&types[--live]);
}

static int free_all(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    free_down_to(0);
    return MPI_SUCCESS;
}

static int count_after(int step, int steps)
{
    if (is("burst"))
        return steps;
    if (is("quiet"))
        return step < steps * 2 / 5 ? step : steps * 2 / 5;
    if (is("cache"))
        return step < steps / 2 ? step : steps / 2;
    if (is("sawtooth"))
        return step % (steps * 2 / 11);
    return is("tidy") || is("comms") ? 0 : step;
}

#define FOUR_WAYS(way, call)                                                                       \
    ((way) == 0 ? call(1) : (way) == 1 ? call(2) : (way) == 2 ? call(3) : call(4))
#define LEAK(count) MPI_Type_contiguous(count, MPI_INT, &types[0])

static void take_step(int step, int steps)
{
    MPI_Comm comm;
    if (is("unrolled")) {
        FOUR_WAYS(step % 4, LEAK);
        return;
    }
    int count = count_after(step, steps);
    free_down_to(is("cache") && count == live ? count - 1 : count);
    while (live < count + is("tidy"))
        make();
    free_down_to(count);
    if (is("comms"))
        MPI_Comm_dup(MPI_COMM_SELF, &comm); /* DUP */
}

int main(int argc, char **argv)
{
    int rank, key, steps = (int)strtol(argv[2], NULL, 10);
    shape = argv[1];
    for (int i = 0; i < HUGE_BLOCKS; i++) {
        lengths[i] = 1 + i % 3;
        places[i] = 5 * i;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 1; step <= steps; step++) {
        if (argc < 5 || rank == strtol(argv[4], NULL, 10))
            take_step(step, steps);
        if (strtol(argv[3], NULL, 10) > 0)
            usleep((useconds_t)strtol(argv[3], NULL, 10));
        while (strchr(shape, '?') && step == steps / 2 && access("stop", F_OK) != 0)
            usleep(1000);
    }
    if (is("hoard"))
        free_down_to(0);
    if (is("killed"))
        raise(SIGKILL);
    if (is("finalizer")) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_all, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        MPI_Comm_free_keyval(&key);
    }
    MPI_Finalize();
    return 0;
}
