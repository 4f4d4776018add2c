/* requests_in_use SECONDS ORDER...: uses and drops requests, for SECONDS or until a file "stop"
 * exists. Each rank talks only to itself. An order is VERB:NUMBER.
 *
 *   halo        exchanges NUMBER messages in each step
 *   pipeline    posts NUMBER receives in each step, and drains them all after every 20 steps
 *   pile        posts NUMBER receives in each step, and drains them all at the end
 *   prepost     posts NUMBER receives at the start, and leaves them
 *   persistent  makes NUMBER pairs at the start, starts them in each step, and never frees them
 *   idup        keeps NUMBER communicators, made with a request each
 *   receives    drops NUMBER receives in each step
 *   sends       drops NUMBER sends in each step, which are complete at once
 *   copies      waits for a copy of such a send in each step (NUMBER is not used) */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_A_SECOND = 20,
    MOST = 100000,
    NEVER = 999, /* a tag that nobody sends */
};

#define SELF MPI_COMM_SELF

struct pipe {
    int tag, count;
    MPI_Request requests[MOST];
};

static int word;

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static void post(struct pipe *pipe, long number)
{
    while (number-- > 0 && pipe->count < MOST)
        MPI_Irecv(&word, 0, MPI_INT, 0, pipe->tag, SELF, &pipe->requests[pipe->count++]);
}

static void drain(struct pipe *pipe)
{
    for (int i = 0; i < pipe->count; i++) {
        MPI_Send(&word, 0, MPI_INT, 0, pipe->tag, SELF);
        MPI_Wait(&pipe->requests[i], MPI_STATUS_IGNORE);
    }
    pipe->count = 0;
}

static void persist(long number, long step)
{
    static MPI_Request pairs[MOST];
    for (long i = 0; step == 0 && i < number; i++) {
        MPI_Recv_init(&word, 0, MPI_INT, 0, 4, SELF, &pairs[2 * i]);
        MPI_Send_init(&word, 0, MPI_INT, 0, 4, SELF, &pairs[2 * i + 1]);
    }
    MPI_Startall(2 * (int)number, pairs);
    for (long i = 0; i < 2 * number; i++)
        MPI_Wait(&pairs[i], MPI_STATUS_IGNORE);
}

static void duplicate(void)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_idup(SELF, &copy, &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

static void prepost(void)
{
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, 0, NEVER, MPI_COMM_WORLD, &request);
}

static void drop_receive(void)
{
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, 0, NEVER, MPI_COMM_WORLD, &request); /* the dropped receive */
}

static void drop_send(void)
{
    MPI_Request request;
    MPI_Isend(&word, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, &request); /* the dropped send */
}

static void wait_for_copy(void)
{
    static MPI_Request request, copy;
    MPI_Isend(&word, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, &request);
    copy = request;
    MPI_Wait(&copy, MPI_STATUS_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static struct pipe halo = {.tag = 1}, pipeline = {.tag = 2}, pile = {.tag = 3};

static void obey(const char *order, long step)
{
    char verb[16];
    long number;
    // NOLINTNEXTLINE(cert-err34-c)
    if (sscanf(order, "%15[a-z]:%ld", verb, &number) < 2)
        exit(2);
    if (strcmp(verb, "halo") == 0) {
        drain(&halo);
        post(&halo, number);
    }
    if (strcmp(verb, "pipeline") == 0) {
        post(&pipeline, number);
        if (step % STEPS_A_SECOND == STEPS_A_SECOND - 1)
            drain(&pipeline);
    }
    if (strcmp(verb, "pile") == 0)
        post(&pile, number);
    if (strcmp(verb, "persistent") == 0)
        persist(number, step);
    if (strcmp(verb, "copies") == 0)
        wait_for_copy();
    for (long i = 0; step == 0 && strcmp(verb, "idup") == 0 && i < number; i++)
        duplicate();
    for (long i = 0; step == 0 && strcmp(verb, "prepost") == 0 && i < number; i++)
        prepost();
    for (long i = 0; strcmp(verb, "receives") == 0 && i < number; i++)
        drop_receive();
    for (long i = 0; strcmp(verb, "sends") == 0 && i < number; i++)
        drop_send();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long steps = (long)(strtod(argv[1], NULL) * STEPS_A_SECOND);
    for (long step = 0; step == 0 || (step < steps && access("stop", F_OK) != 0); step++) {
        for (int i = 2; i < argc; i++)
            obey(argv[i], step);
        usleep(1000000 / STEPS_A_SECOND);
    }
    drain(&halo);
    drain(&pipeline);
    drain(&pile);
    MPI_Finalize();
    return 0;
}
