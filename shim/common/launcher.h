/* launcher.h: what the MPI launcher and the scheduler say about this process. It only reads the
 * environment and /proc, and never speaks on the launcher's channel. */
#ifndef TW_COMMON_LAUNCHER_H
#define TW_COMMON_LAUNCHER_H

#include "shim/common/hash.h"

struct tw_launch {
    int rank;                 /* -1 unless a launcher started this process as a rank */
    int world_size;           /* -1 if unknown */
    char job_id[TW_ID_SIZE];  /* the same on every rank of one launch; "" if there is no telling */
    char scheduler_id[64];    /* "" outside a batch job */
    char scheduler_alias[64]; /* the id that the scheduler shows, if that is another; or "" */
    uint64_t time_limit;      /* when the scheduler ends it, in seconds since 1970; or 0 */
};

/* A batch script's own shell is no rank, although Slurm gives it SLURM_PROCID=0. Nor is what a
 * user starts in the shell of `srun --pty`. */
void tw_launch_detect(struct tw_launch *launch);

#endif
