/* merge_cache.h: the jobs that this process merged last, so that polling does not read their whole
 * documents again. They are kept as text, which is small and which threads can share. Any thread.
 */
#ifndef TW_STORE_MERGE_CACHE_H
#define TW_STORE_MERGE_CACHE_H

#include "document/fields.h"

struct tw_merge_key {
    uint64_t job;   /* a hash of where it is stored */
    uint64_t files; /* a hash of what its files were like */
    enum tw_extent extent;
};

/* A new document, or NULL if there is none that still holds. Sets `until` as it was kept. */
json_object *tw_merge_cache_find(struct tw_merge_key key, double *until);

/* Replaces what was kept of that job at that extent. Those that were used least recently give way.
 */
void tw_merge_cache_keep(struct tw_merge_key key, json_object *job, double until);

#endif
