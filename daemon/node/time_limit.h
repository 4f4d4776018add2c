/* time_limit.h: when the scheduler will end a job. Most often each rank reads that from its
 * environment. Where `run` has had to ask the scheduler, its daemon tells the other nodes by a
 * marker in the job's directory. All under the node's lock. */
#ifndef TW_NODE_TIME_LIMIT_H
#define TW_NODE_TIME_LIMIT_H

#include <stdbool.h>

#include "shim/common/paths.h"

struct tw_tracked_job;

struct tw_time_limit {
    char scheduler_id[TW_JOB_ID_MAX + 1]; /* of the last rank or `run` to come */
    bool is_from_run, is_shared;
};

/* A job's id may be used again in another allocation, where the old limit does not hold. */
void tw_time_limit_note_scheduler(struct tw_tracked_job *tracked, const char *scheduler_id);

/* In seconds since 1970; 0 if `run` has not been told. */
void tw_time_limit_take_from_run(struct tw_tracked_job *tracked, double time_limit);

/* For the checkpointer: writes or reads the marker, and releases the lock meanwhile. */
void tw_time_limit_exchange(struct tw_tracked_job *tracked);

#endif
