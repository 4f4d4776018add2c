/* watch.h: a job in the daemon's memory, from its first rank or `run` until some minutes after its
 * end. All under the node's lock. */
#ifndef TW_NODE_WATCH_H
#define TW_NODE_WATCH_H

#include "alerts/judge.h"
#include "ingest/places.h"
#include "node/account.h"
#include "node/identity.h"
#include "node/leavers.h"
#include "report/document.h"

/* A job's id may have been here before, so it starts from what this node stored under it. */
enum tw_watch_stage {
    TW_WATCH_UNREAD,
    TW_WATCH_READING,
    TW_WATCH_READ,
    TW_WATCH_READY,
};

/* A `run` that keeps its job from ending between launches. */
struct tw_holder {
    pid_t pid;       /* 0 if it is in another namespace */
    int64_t own_pid; /* as it sees itself */
    double heard;
};

struct tw_watch {
    struct tw_node *node;
    struct tw_account *account;
    struct tw_job *job;
    struct tw_judge *judge;
    struct tw_places *places;
    enum tw_naming naming;
    uint64_t info_hash; /* of the last TYPEWATCH_JOB_INFO, which every rank repeats */

    enum tw_watch_stage stage;
    double opened;
    json_object *earlier; /* from the keeper, for the loop */

    struct tw_list holders; /* struct tw_holder */
    struct tw_leavers leavers;
    size_t link_count;
    size_t pins;      /* threads that will come back to it after releasing the lock */
    bool wants_drain; /* `run` waits to hear that all that was sent has been read */

    struct tw_part part; /* only the keeper changes it */
    double save_at, saved_at;
    double save_interval;
    bool has_news; /* that cannot wait for the next checkpoint */
    bool saving, was_stored;
    struct tw_error store_error; /* of the last attempt, or "" */
};

struct tw_watch *tw_watch_find(struct tw_node *node, const struct tw_account *account,
                               const char *id);

/* `is_new` promises that nothing is stored under this id. NULL past the user's limit. */
struct tw_watch *tw_watch_obtain(struct tw_node *node, struct tw_account *account, const char *id,
                                 bool is_new, struct tw_error *error);

void tw_watch_destroy(void *item);

/* Takes the name, rules and ignores of a TYPEWATCH_JOB_INFO. */
void tw_watch_take_info(struct tw_watch *watch, const char *info);

/* Returns whether it has just become ready, with the earlier document taken up. */
bool tw_watch_prepare(struct tw_watch *watch, double now);

int tw_watch_hold(struct tw_watch *watch, pid_t pid, int64_t own_pid, double now);
void tw_watch_release(struct tw_watch *watch, pid_t pid, int64_t own_pid);

/* Asks the keeper for a checkpoint, at most `seconds` from now. */
void tw_watch_save_within(struct tw_watch *watch, double seconds);

void tw_watch_tick(struct tw_watch *watch, double now);

/* Ends the job if nothing keeps it running. */
void tw_watch_settle(struct tw_watch *watch, double now);

/* Drops the jobs that ended long ago, or beyond the number that memory keeps. */
void tw_watches_forget(struct tw_node *node, double now);

/* Calls that ranks counted and did not send one by one. */
int64_t tw_watch_unsent_events(const struct tw_watch *watch);

/* For long reads. The first releases the lock and returns a snapshot of the job, or NULL without
 * memory. The second must follow, and takes the lock again. */
struct tw_job *tw_watch_step_aside(struct tw_watch *watch);
void tw_watch_step_back(struct tw_watch *watch, struct tw_job *snapshot);

/* The job as it is now. Steps aside to build any lists. */
json_object *tw_watch_document(struct tw_watch *watch, enum tw_extent extent);

#endif
