/* load RANKS SITES MILLISECONDS: forks ranks that free and make datatypes at every site, over and
 * over with that pause. At the end of input each leaves one live at every site.
 * Link it with hollow_mpi.c, and preload the shim. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Type_contiguous(int count, int old_type, int *type);
int MPI_Type_commit(int *type);
int MPI_Type_free(int *type);
int MPI_Finalize(void);

enum {
    MPI_INT = 0x4c000405,
    MOST_HELD = 2,
    ROUNDS_A_LEVEL = 10,
    PATH_BITS = 8,
    MOST_SITES = 1 << PATH_BITS,
};

/* Each value of `path` gives another stack. */
static void make(unsigned path, int levels, int *type)
{
    if (levels == 0)
        MPI_Type_contiguous(2, MPI_INT, type);
    else if (path & 1)
        make(path >> 1, levels - 1, type); // NOLINT(bugprone-branch-clone)
    else
        make(path >> 1, levels - 1, type);
}

static void set_number(const char *variable, long number)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", number);
    setenv(variable, text, 1);
}

/* Frees a site's newest type, then makes or frees until it holds `wanted`. */
static void change(unsigned site, int wanted)
{
    static int types[MOST_SITES][MOST_HELD], held[MOST_SITES];
    while (held[site] > 0 && MPI_Type_free(&types[site][--held[site]]) == 0 && held[site] >= wanted)
        continue;
    while (held[site] < wanted) {
        make(site, PATH_BITS, &types[site][held[site]]);
        MPI_Type_commit(&types[site][held[site]++]);
    }
}

/* Live counts rise and fall over seconds, so that the daemon must follow each for a leak. */
static void be_rank(long sites, int pause_ms)
{
    MPI_Init(NULL, NULL);
    for (int round = 0, is_last = 0, is_over = 0; !is_over; round++) {
        for (long site = 0; site < sites; site++)
            change(site, is_last ? 1 : 1 + round / ROUNDS_A_LEVEL % MOST_HELD);
        is_over = is_last;
        is_last = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, pause_ms) != 0;
    }
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    int gate[2];
    if (argc != 4 || pipe(gate) != 0)
        return 2;
    long ranks = strtol(argv[1], NULL, 10), sites = strtol(argv[2], NULL, 10);
    int pause_ms = (int)strtol(argv[3], NULL, 10);
    set_number("PMI_SIZE", ranks);
    for (long rank = 0; rank < ranks && sites <= MOST_SITES; rank++) {
        if (fork() == 0) {
            set_number("PMI_RANK", rank);
            /* Start once all are forked, and spread out over one pause. */
            close(gate[1]);
            if (read(gate[0], &(char){0}, 1) == 0 && pause_ms > 0)
                poll(NULL, 0, (int)(pause_ms * rank / ranks));
            be_rank(sites, pause_ms);
            return 0;
        }
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
