/* job_lookup.h: the jobs as one caller may see them, from memory and the state directory together.
 * Call these without the node's lock, except where it says otherwise: they read files. */
#ifndef TW_API_JOB_LOOKUP_H
#define TW_API_JOB_LOOKUP_H

#include "node/tracked_job.h"

struct tw_job_ref {
    struct tw_node *node;
    struct tw_account *account;
    char id[TW_JOB_ID_MAX + 1];
};

/* Under the lock. */
bool tw_lookup_shows(const struct tw_http_caller *caller, const struct tw_tracked_job *tracked);

/* `job` is an id, a scheduler's id, a prefix of an id, or "latest". Fails with ENOENT if no job
 * matches, with EINVAL if several do, and with ETIMEDOUT if the state directory does not say. */
int tw_lookup_find(struct tw_node *node, const struct tw_http_caller *caller, const char *job,
                   struct tw_job_ref *ref, struct tw_error *error);

/* Takes the lock and returns the job in memory; or returns NULL, without the lock. */
struct tw_tracked_job *tw_lookup_lock(const struct tw_job_ref *ref);

/* How many parts other daemons have stored of it; the last known number if that cannot be told. */
size_t tw_lookup_other_parts(const struct tw_job_ref *ref);

/* The job, merged over its nodes. `extent` is how much of this node's part to take from memory.
 * TW_EXTENT_HEAD gives the headline of tw_lookup_exact, unless the job has many nodes. */
json_object *tw_lookup_load(const struct tw_job_ref *ref, enum tw_detail detail,
                            enum tw_extent extent, struct tw_error *error);

/* The job as its report has it, at `extent`. It is for polling: see tw_stored_job_merge. */
json_object *tw_lookup_exact(const struct tw_job_ref *ref, enum tw_extent extent,
                             struct tw_error *error);

/* The same at TW_EXTENT_CUT, but from the summaries if the job has many nodes and either runs or
 * `is_quick`; that has yet to be cut. */
json_object *tw_lookup_brief(const struct tw_job_ref *ref, bool is_quick, struct tw_error *error);

/* The next account that the caller may see, from *index on. Accounts are never removed. */
struct tw_account *tw_lookup_next_account(struct tw_node *node, const struct tw_http_caller *caller,
                                          size_t *index);

#endif
