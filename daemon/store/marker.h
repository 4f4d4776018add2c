/* marker.h: small files in a job's directory, by which one node tells the others something while
 * the job runs. Each is a JSON object with a `version`. These block on the file system. */
#ifndef TW_STORE_MARKER_H
#define TW_STORE_MARKER_H

#include "model/signals.h"
#include "store/store.h"

#define TW_MARKER_SUFFIX ".marker"

/* A job's decisions are files that count up from 1, and never change. Returns whether that one
 * exists; its decision has the number 0 if it cannot be read. */
bool tw_marker_read_signal(struct tw_store *store, const char *id, int index,
                           struct tw_signal_decision *decision);

/* Fails with EEXIST if another node was first. */
int tw_marker_write_signal(struct tw_store *store, const char *id, int index,
                           const struct tw_signal_decision *decision, struct tw_error *error);

/* Returns 0 if none is stored for this job of the scheduler's. */
double tw_marker_read_time_limit(struct tw_store *store, const char *id, const char *scheduler_id);

int tw_marker_write_time_limit(struct tw_store *store, const char *id, const char *scheduler_id,
                               double time_limit, struct tw_error *error);

#endif
