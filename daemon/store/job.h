/* job.h: one job's directory in the store, with a document and a summary from each node. */
#ifndef TW_STORE_JOB_H
#define TW_STORE_JOB_H

#include "document/fields.h"
#include "store/store.h"

/* These do what their namesakes in store.h promise. Without a fresh part, TW_DETAIL_LIVE turns to
 * the whole documents where the summaries of a few nodes lack rows. */
json_object *tw_stored_job_load(const char *directory, enum tw_detail detail,
                                const struct tw_fresh_part *fresh, struct tw_error *error);
size_t tw_stored_job_count_nodes(const char *directory, const char *except);

/* The job at `extent`, cut only after its whole documents are merged. `fresh` must be whole, and
 * may be NULL. The result is used again until a file changes. One that runs, or has a fresh part,
 * is used only for ten times as long as it took, so polling it costs a tenth of a core at most. */
json_object *tw_stored_job_merge(const char *directory, enum tw_extent extent,
                                 const struct tw_fresh_part *fresh, struct tw_error *error);

/* What that would give without merging again, or NULL. */
json_object *tw_stored_job_recall(const char *directory, enum tw_extent extent,
                                  bool has_fresh_part);

/* Removes the files that nodes have written, then the directory if that leaves it empty. */
int tw_stored_job_remove(const char *directory);

#endif
