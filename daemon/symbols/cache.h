/* cache.h: the places already looked up, by file and offset. One thread. All zeros is empty. */
#ifndef TW_SYMBOLS_CACHE_H
#define TW_SYMBOLS_CACHE_H

#include <sys/types.h>

#include "symbols/place.h"

enum {
    TW_CACHE_BUCKETS = 16384,
    TW_CACHE_MAX_BYTES = 8 * 1024 * 1024 /* past this it starts afresh */
};

struct tw_cache {
    struct tw_cache_entry *buckets[TW_CACHE_BUCKETS];
    size_t bytes;
};

/* Owners are kept apart: a child that one user's file has misled speaks for no other user. */
struct tw_place *tw_cache_find(const struct tw_cache *cache, uid_t owner, uint64_t identity,
                               uint64_t offset); /* borrowed */
void tw_cache_add(struct tw_cache *cache, uid_t owner, uint64_t offset, struct tw_place *place);
void tw_cache_clear(struct tw_cache *cache);

#endif
