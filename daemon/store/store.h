/* store.h: the jobs under one state directory, which many nodes may share. Each node writes
 * its part under jobs/ID, with a small summary beside it; whoever reads a job merges them.
 * Any thread may call these, and they block on the file system. Returned JSON is the caller's.
 * A store remembers what it has read, so keep one for as long as you poll. */
#ifndef TW_STORE_STORE_H
#define TW_STORE_STORE_H

#include "base/file.h"
#include "shim/common/paths.h"
#include "store/catalog.h"
#include "store/job_query.h"
#include "store/part.h"

enum tw_detail {
    TW_DETAIL_LIVE, /* from the summaries: quick, and `cut` says which lists are partial */
    TW_DETAIL_FULL, /* from the whole documents */
};

struct tw_store;

/* Touches no file. `checkpoint_seconds` is how often this process rewrites its running jobs; it
 * is stored with them, so that readers know when to call one lost. NULL without memory. */
struct tw_store *tw_store_create(const char *root, double checkpoint_seconds);
void tw_store_destroy(struct tw_store *store); /* takes NULL */

/* `id` must be valid. */
struct tw_path tw_store_job_directory(const struct tw_store *store, const char *id);

/* Stores one node's own uncut document, under its `id` and the `host` of its one `hosts` entry.
 * No other thread may use `document` meanwhile. */
int tw_store_write(struct tw_store *store, struct tw_part *part, json_object *document,
                   struct tw_error *error);

/* tw_part_take_up, for a job. */
json_object *tw_store_take_up(struct tw_store *store, struct tw_part *part, const char *id,
                              const char *host, struct tw_error *error);

/* A page of jobs as /api/v1/jobs gives it: merged, and without lists. */
json_object *tw_store_search(struct tw_store *store, const struct tw_job_query *query,
                             struct tw_error *error);

/* The same for all jobs, newest first. A `limit` of 0 only refreshes the catalog, and gives {}. */
json_object *tw_store_list(struct tw_store *store, size_t limit, size_t offset,
                           struct tw_error *error);

/* What the last list has found out. Touches no file. */
struct tw_catalog *tw_store_catalog(const struct tw_store *store);

/* `job` is a name as job_name.h reads it. Fails with ENOENT if no job fits, and with EINVAL if the
 * name is ambiguous. */
int tw_store_resolve(struct tw_store *store, const char *job, char id[TW_JOB_ID_MAX + 1],
                     struct tw_error *error);

/* A daemon's part as it is in memory, which stands for its file. */
struct tw_fresh_part {
    json_object *document; /* taken over; may be NULL */
    struct tw_part_name name;
};

/* The whole job, merged over its nodes, with those that nobody updates marked `lost`. `fresh`
 * may be NULL. A node whose file is damaged makes
 * the job incomplete; if no node can be read, the result is NULL (ENOENT: there was none). */
json_object *tw_store_load(struct tw_store *store, const char *id, enum tw_detail detail,
                           const struct tw_fresh_part *fresh, struct tw_error *error);

/* How many parts this job has, not counting the one named `except` (which may be NULL). It costs
 * one directory listing. */
size_t tw_store_count_nodes(struct tw_store *store, const char *id, const char *except);

/* Removes the jobs beyond the newest `keep_jobs` and those last updated more than `keep_days`
 * ago, but never a running one. A limit of 0 is no limit. Returns how many went, or -1. */
int tw_store_prune(struct tw_store *store, size_t keep_jobs, double keep_days,
                   struct tw_error *error);

#endif
