/* tracked_job.h: a job in the daemon's memory, from its first rank or `run` until some minutes
 * after its end. All under the node's lock. */
#ifndef TW_NODE_TRACKED_JOB_H
#define TW_NODE_TRACKED_JOB_H

#include "alerts/judge.h"
#include "document/document.h"
#include "ingest/places.h"
#include "model/identity.h"
#include "node/account.h"
#include "node/leavers.h"
#include "node/signaller.h"
#include "node/time_limit.h"

/* This node may have stored a job under the same id before: in an earlier launch, or before a
 * restart. The job goes on from that document, so the checkpointer reads it before ranks join. */
enum tw_tracked_stage {
    TW_TRACKED_UNREAD,
    TW_TRACKED_READING,
    TW_TRACKED_READ,
    TW_TRACKED_READY,
};

/* A `run` that keeps its job from ending between launches. */
struct tw_holder {
    pid_t pid;       /* 0 if it is in another namespace */
    int64_t own_pid; /* as it sees itself */
    double heard;
};

/* The most that /metrics has given for each of a kind's counters. */
struct tw_exported {
    int64_t created, committed, freed, findings;
};

struct tw_tracked_job {
    struct tw_node *node;
    struct tw_account *account;
    struct tw_job *job;
    struct tw_judge *judge;
    struct tw_places *places;
    enum tw_naming naming;
    uint64_t info_hash; /* of the last TYPEWATCH_JOB_INFO, which every rank repeats */

    enum tw_tracked_stage stage;
    double opened;
    json_object *earlier; /* from the checkpointer, for the loop */

    struct tw_list holders; /* struct tw_holder */
    struct tw_leavers leavers;
    struct tw_signalling signalling;
    struct tw_time_limit time_limit;
    size_t connection_count;
    size_t pins;      /* threads that will come back to it after releasing the lock */
    bool wants_drain; /* `run` waits to hear that all that was sent has been read */

    struct tw_exported exported[TW_KIND_COUNT];
    size_t other_parts; /* of other daemons, when the state directory last answered */

    struct tw_part part; /* only the checkpointer changes it */
    double save_at;
    double save_interval;
    bool has_news; /* that cannot wait for the next checkpoint */
    bool saving, was_stored;
    struct tw_error store_error; /* of the last attempt, or "" */
};

struct tw_tracked_job *tw_tracked_find(struct tw_node *node, const struct tw_account *account,
                                       const char *id);

/* `is_new` promises that nothing is stored under this id. NULL past the user's limit. */
struct tw_tracked_job *tw_tracked_obtain(struct tw_node *node, struct tw_account *account,
                                         const char *id, bool is_new, struct tw_error *error);

void tw_tracked_destroy(void *item);

/* Takes the name, rules and ignores of a TYPEWATCH_JOB_INFO. */
void tw_tracked_take_info(struct tw_tracked_job *tracked, const char *info);

/* Returns whether it has just become ready, with the earlier document taken up. */
bool tw_tracked_prepare(struct tw_tracked_job *tracked, double now);

int tw_tracked_hold(struct tw_tracked_job *tracked, pid_t pid, int64_t own_pid, double now);
void tw_tracked_release(struct tw_tracked_job *tracked, pid_t pid, int64_t own_pid);

/* Asks the checkpointer for a checkpoint, at most `seconds` from now. */
void tw_tracked_save_within(struct tw_tracked_job *tracked, double seconds);

void tw_tracked_tick(struct tw_tracked_job *tracked, double now);

/* Ends the job if nothing keeps it running. */
void tw_tracked_settle(struct tw_tracked_job *tracked, double now);

/* Drops the jobs that ended long ago, or beyond the number that memory keeps. */
void tw_tracked_forget_ended(struct tw_node *node, double now);

/* Calls that ranks counted and did not send one by one. */
int64_t tw_tracked_unsent_events(const struct tw_tracked_job *tracked);

/* For long reads. The first releases the lock and returns a snapshot of the job, or NULL without
 * memory. The second must follow, and takes the lock again. */
struct tw_job *tw_tracked_snapshot_and_unlock(struct tw_tracked_job *tracked);
void tw_tracked_relock(struct tw_tracked_job *tracked, struct tw_job *snapshot);

/* The job as it is now. Releases the lock meanwhile, except for TW_EXTENT_HEAD. */
json_object *tw_tracked_document(struct tw_tracked_job *tracked, enum tw_extent extent);

#endif
