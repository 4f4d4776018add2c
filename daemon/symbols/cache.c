#include "symbols/cache.h"

#include <stdlib.h>

#include "shim/common/hash.h"

struct tw_cache_entry {
    struct tw_cache_entry *next;
    uid_t owner;
    uint64_t offset;
    struct tw_place *place;
};

static size_t bucket_of(uint64_t identity, uint64_t offset)
{
    return tw_hash_number(identity, offset) % TW_CACHE_BUCKETS;
}

struct tw_place *tw_cache_find(const struct tw_cache *cache, uid_t owner, uint64_t identity,
                               uint64_t offset)
{
    for (const struct tw_cache_entry *entry = cache->buckets[bucket_of(identity, offset)]; entry;
         entry = entry->next)
        if (entry->offset == offset && entry->owner == owner && entry->place->identity == identity)
            return entry->place;
    return NULL;
}

void tw_cache_add(struct tw_cache *cache, uid_t owner, uint64_t offset, struct tw_place *place)
{
    if (tw_cache_find(cache, owner, place->identity, offset))
        return;
    if (cache->bytes > TW_CACHE_MAX_BYTES)
        tw_cache_clear(cache);
    struct tw_cache_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    struct tw_cache_entry **bucket = &cache->buckets[bucket_of(place->identity, offset)];
    *entry = (struct tw_cache_entry){*bucket, owner, offset, tw_place_hold(place)};
    *bucket = entry;
    cache->bytes += sizeof *entry + tw_place_size(place);
}

void tw_cache_clear(struct tw_cache *cache)
{
    for (size_t i = 0; i < TW_CACHE_BUCKETS; i++)
        while (cache->buckets[i]) {
            struct tw_cache_entry *entry = cache->buckets[i];
            cache->buckets[i] = entry->next;
            tw_place_release(entry->place);
            free(entry);
        }
    cache->bytes = 0;
}
