/* profile.h: the job document's `profile`, whose shape docs/api.md gives. One thread at a time for
 * each accumulator. */
#ifndef TW_DOCUMENT_PROFILE_H
#define TW_DOCUMENT_PROFILE_H

#include "base/json.h"
#include "model/stack.h"

struct tw_profile;

/* NULL without memory. The other functions take NULL, and tw_profile_to_json then gives null. */
struct tw_profile *tw_profile_create(void);
void tw_profile_destroy(struct tw_profile *profile);

/* Adds a site or a call path: `calls` calls of `routine` ("MPI_Type_free") from `stack`. */
void tw_profile_add(struct tw_profile *profile, const char *routine, int64_t calls, double seconds,
                    const struct tw_stack *stack);

/* Adds another document's `profile`, for a merge over nodes. Takes NULL and damaged ones. */
void tw_profile_merge(struct tw_profile *profile, const json_object *other);

/* `rank_seconds` is the document's. `functions`, and each one's `callers` and `callees`, are cut to
 * `limit` rows; SIZE_MAX cuts nothing. */
json_object *tw_profile_to_json(const struct tw_profile *profile, double rank_seconds,
                                size_t limit);

/* The uncut profile of a kind, from the sites and call paths of its uncut block. Takes NULL. */
json_object *tw_profile_of_block(const json_object *block, double rank_seconds);

#endif
