/* source.h: where commands get job documents: from the daemon if one answers, else from the state
 * directory, or from files. The results are merged over the job's nodes, and are the caller's. */
#ifndef TW_CLIENT_SOURCE_H
#define TW_CLIENT_SOURCE_H

#include "store/store.h"

struct tw_settings;
struct tw_source;

/* `settings` must outlive the source. NULL without memory. */
struct tw_source *tw_source_create(const struct tw_settings *settings);
void tw_source_destroy(struct tw_source *source); /* takes NULL */

/* `operands` is one JOB, any number of FILEs, or nothing for the latest job. */
json_object *tw_source_load(struct tw_source *source, char *const operands[], size_t count,
                            enum tw_detail detail, struct tw_error *error);

/* {"jobs": [...], "total": N}: the newest `limit` jobs, without their lists. */
json_object *tw_source_list(struct tw_source *source, size_t limit, struct tw_error *error);

/* Whether a daemon answered the last of those calls. */
bool tw_source_has_daemon(const struct tw_source *source);

/* A daemon leaves `series` out of a live document; this fetches it. */
void tw_source_add_series(struct tw_source *source, json_object *job);

/* Loads the settings, calls `command` with a source, and logs its error if it returns -1.
 * Returns the exit status. */
int tw_source_run(int (*command)(struct tw_source *source, void *context, struct tw_error *error),
                  void *context);

#endif
