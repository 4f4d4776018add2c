/* Does what the lines on rank 0's stdin say, on every rank, and answers each with "ok":
 *   leak N    make and keep N types        churn N   make and free N types
 *   free N    free the N newest kept ones  abort     MPI_Abort with status 7
 *   kill      SIGKILL                      quit      finalize, as the end of input does */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_KEPT = 1 << 20
};
static MPI_Datatype kept[MOST_KEPT];
static long kept_count;

static void leak_one(void)
{
    MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &kept[kept_count]); /* LEAK */
    MPI_Type_commit(&kept[kept_count++]);
}

static void churn_one(void)
{
    MPI_Datatype brief;
    MPI_Type_contiguous(3, MPI_INT, &brief); /* CHURN */
    MPI_Type_commit(&brief);
    MPI_Type_free(&brief);
}

/* MPI's own waits spin, which would starve the rest of the test on a small machine. */
static void nap_until_done(MPI_Request request)
{
    int done = 0;
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        nanosleep(&(struct timespec){0, 2000000}, NULL);
}

static void obey(const char *line)
{
    long count = strtol(line + strcspn(line, " "), NULL, 10);
    if (strncmp(line, "abort", 5) == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strncmp(line, "kill", 4) == 0)
        raise(SIGKILL);
    for (long i = 0; i < count; i++) {
        if (strncmp(line, "leak", 4) == 0 && kept_count < MOST_KEPT)
            leak_one();
        else if (strncmp(line, "churn", 5) == 0)
            churn_one();
        else if (strncmp(line, "free", 4) == 0 && kept_count > 0)
            MPI_Type_free(&kept[--kept_count]);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (;;) {
        char line[64] = "quit";
        if (rank == 0 && !fgets(line, sizeof line, stdin))
            snprintf(line, sizeof line, "quit");
        MPI_Ibcast(line, sizeof line, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
        nap_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (strncmp(line, "quit", 4) == 0)
            break;
        obey(line);
        MPI_Iallreduce(MPI_IN_PLACE, line, 1, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &request);
        nap_until_done(request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (rank == 0) {
            puts("ok");
            fflush(stdout);
        }
    }
    return MPI_Finalize();
}
