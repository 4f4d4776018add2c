/* index.h: the stored jobs, newest first, for the price of two directory listings.
 *
 * Beside jobs/ there is index/, with an empty file named START+ID+SCHEDULER_ID[+ALIAS] for each
 * job. Creating one needs no lock, so any node may. It is only a cache: a job without a marker is
 * read once and given one, and a marker without a job is ignored. One thread at a time. */
#ifndef TW_STORE_INDEX_H
#define TW_STORE_INDEX_H

#include <time.h>

#include "base/json.h"
#include "base/list.h"
#include "shim/common/paths.h"

struct tw_index_entry {
    char id[TW_JOB_ID_MAX + 1];
    char scheduler_id[TW_JOB_ID_MAX + 1], scheduler_alias[TW_JOB_ID_MAX + 1];
    long long started;
    struct timespec marked; /* orders the jobs of one second; zero until that is needed */
};

/* Whether a directory has changed, told from its time of modification. */
struct tw_stamp {
    struct timespec modified;
    bool settled; /* when it was taken */
};

/* Whether a file's time is old enough that any later change must alter it. */
bool tw_time_is_settled(time_t changed);

/* Set `root`, and zero the rest. */
struct tw_index {
    const char *root;
    struct tw_index_entry *entries;
    size_t count;
    struct tw_stamp jobs_stamp, markers_stamp;
    struct tw_list spare_markers; /* entries for the markers whose job is gone */
};

/* Records the job of `document`. Failure costs only time later, so it is not reported. */
void tw_index_mark(const char *root, const json_object *document);

/* Brings `entries` up to date. A root that does not exist has no jobs. */
int tw_index_refresh(struct tw_index *index, struct tw_error *error);

/* When the job was first stored, which orders the jobs of one second. Never zero. */
struct timespec tw_index_marked(const struct tw_index *index, const struct tw_index_entry *entry);

/* Entries come sorted by the second; this puts entry `position`, and its equals, in exact order. */
const struct tw_index_entry *tw_index_at(struct tw_index *index, size_t position);

void tw_index_unmark(const char *root, const struct tw_index_entry *entry);
void tw_index_remove_spare_markers(struct tw_index *index);
void tw_index_clear(struct tw_index *index);

#endif
