/* json_deferred.h: lists whose items are built only when they are needed. A stack takes ten times
 * as much memory as json-c values as it does as text, and most stacks are only passed on.
 *
 * The functions of json.h and json_write.h treat a deferred list like any other, but tw_json_length
 * and tw_json_at build its items for good. So a loop over all of a job's sites uses tw_json_open.
 * To json-c's own functions, such as json_object_equal, the list is empty until then. */
#ifndef TW_BASE_JSON_DEFERRED_H
#define TW_BASE_JSON_DEFERRED_H

#include "base/json.h"

/* The first member of whatever the items are built from. */
struct tw_json_source {
    /* A new, ordinary list of the first `most` items, which is at least one. */
    json_object *(*build)(const struct tw_json_source *source, size_t most);
    void (*destroy)(void *source);
};

/* Takes over `source`. NULL without memory. */
json_object *tw_json_defer(struct tw_json_source *source);

/* NULL unless `value` is a deferred list. */
const struct tw_json_source *tw_json_source_of(const json_object *value);

/* A new reference to `value`, or to a passing copy with its items if it is a deferred list. */
json_object *tw_json_open(const json_object *value);

/* The same, but the copy may end after `count` items. */
json_object *tw_json_open_first(const json_object *value, size_t count);

/* Makes a deferred list an ordinary one. Returns false for any other value. */
bool tw_json_expand(const json_object *value);

#endif
