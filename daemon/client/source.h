/* source.h: where commands get job documents: from the daemon if one answers, else from the state
 * directory, or from files. The results are merged over the job's nodes, and are the caller's. */
#ifndef TW_CLIENT_SOURCE_H
#define TW_CLIENT_SOURCE_H

#include "config/settings.h"
#include "store/store.h"

struct tw_source {
    struct tw_settings settings;
    struct tw_store *store;
    bool has_daemon;         /* one answered the last request */
    struct tw_error silence; /* how a daemon last left a request unanswered; "" if none has */
};

/* Loads the user's settings. */
struct tw_source *tw_source_open(struct tw_error *error);
void tw_source_close(struct tw_source *source); /* takes NULL */

/* `operands` is one JOB, any number of FILEs, or nothing for the latest job. */
json_object *tw_source_load(struct tw_source *source, char *const operands[], size_t count,
                            enum tw_detail detail, struct tw_error *error);

/* A page of jobs as /api/v1/jobs gives it. `query` has been parsed, and has no offset. */
json_object *tw_source_search(struct tw_source *source, const struct tw_job_query *query,
                              struct tw_error *error);

/* The same for all jobs: the running ones, the most urgent first, and then the newest. */
json_object *tw_source_list(struct tw_source *source, size_t limit, struct tw_error *error);

/* {"series": [...]} for one kind of handle, from the daemon; or NULL. */
json_object *tw_source_series(struct tw_source *source, const char *job, const char *handle);

/* tw_source_load for a command that needs nothing else of a source. It logs its error,
 * and the other jobs that a scheduler's id fits. */
json_object *tw_source_fetch(char *const operands[], size_t count, enum tw_detail detail);

#endif
