/* squeue.h: asks a Slurm older than 23.02, which sets no variable for it, when the job's time is
 * up. It never waits for the answer. One thread. */
#ifndef TW_CLI_RUN_SQUEUE_H
#define TW_CLI_RUN_SQUEUE_H

#include <stdbool.h>
#include <sys/types.h>

/* Zeroed, it has not asked yet. */
struct tw_squeue {
    bool has_asked;
    pid_t pid; /* 0 unless squeue runs */
    int output;
    double deadline;
    double time_limit; /* in seconds since 1970; 0 unless squeue has given one */
};

/* Call it now and then. The first call starts squeue, if this is a Slurm job; a later one reads its
 * answer, or ends it if it takes too long. */
void tw_squeue_poll(struct tw_squeue *query, char *const environment[]);

/* Ends squeue if it still runs. */
void tw_squeue_abandon(struct tw_squeue *query);

#endif
