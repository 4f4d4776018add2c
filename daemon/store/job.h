/* job.h: one job's directory in the store, with a document and a summary from each node. */
#ifndef TW_STORE_JOB_H
#define TW_STORE_JOB_H

#include "store/store.h"

/* These do what their namesakes in store.h promise. */
json_object *tw_stored_job_load(const char *directory, enum tw_detail detail,
                                const struct tw_fresh_part *fresh, struct tw_error *error);
size_t tw_stored_job_count_nodes(const char *directory, const char *except);

/* Removes the files that nodes have written, then the directory if that leaves it empty. */
int tw_stored_job_remove(const char *directory);

#endif
