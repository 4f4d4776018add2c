/* spread RANKS SITES: forks ranks that share out the sites and keep two datatypes from each. One
 * rank then leaks, until the end of input. Link it with hollow_mpi.c, and preload the shim. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Type_contiguous(int count, int old_type, int *type);
int MPI_Finalize(void);

enum {
    MPI_INT = 0x4c000405,
    LEAK_PAUSE_MS = 40,
};

static int type;

/* Each value of `path` gives another stack, as deep as `sites` has bits. */
static void split(long path, long sites)
{
    if (sites == 0)
        MPI_Type_contiguous(2, MPI_INT, &type);
    else if (path % 2)
        split(path / 2, sites / 2); // NOLINT(bugprone-branch-clone)
    else
        split(path / 2, sites / 2);
}

static void leak(void)
{
    MPI_Type_contiguous(3, MPI_INT, &type);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long ranks = strtol(argv[1], NULL, 10), sites = strtol(argv[2], NULL, 10), rank = 0;
    while (rank < ranks && fork() != 0)
        rank++;
    if (rank == ranks) {
        while (wait(NULL) > 0)
            continue;
        return 0;
    }

    char label[24];
    snprintf(label, sizeof label, "%ld", rank);
    setenv("PMI_RANK", label, 1);
    setenv("PMI_SIZE", argv[1], 1);
    MPI_Init(NULL, NULL);
    for (long turn = rank; turn < 2 * (sites - 1); turn += ranks)
        split(turn % (sites - 1), sites);
    int pause = rank == ranks / 3 ? LEAK_PAUSE_MS : -1;
    while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, pause) == 0)
        leak();
    return MPI_Finalize();
}
