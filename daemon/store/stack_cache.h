/* stack_cache.h: parses each stack once, however many nodes' documents repeat it. Stacks are most
 * of a document's text, and parsing is most of a merge's time. The documents share their stacks, so
 * they stay on one thread. All zeros is an empty cache. */
#ifndef TW_STORE_STACK_CACHE_H
#define TW_STORE_STACK_CACHE_H

#include "base/json.h"

struct tw_stack_cache {
    json_object *numbers; /* a stack's text -> its place in `stacks` */
    json_object *stacks;
    size_t bytes;
};

/* Gives what tw_json_parse does. `cache` may be NULL. */
json_object *tw_stack_cache_parse(struct tw_stack_cache *cache, const char *text, size_t size,
                                  struct tw_error *error);

void tw_stack_cache_clear(struct tw_stack_cache *cache);

#endif
