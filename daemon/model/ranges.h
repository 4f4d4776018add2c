/* ranges.h: a set of rank numbers, written "0-3,8". All zeros is the empty set. Failures are noted
 * with tw_allocated. */
#ifndef TW_MODEL_RANGES_H
#define TW_MODEL_RANGES_H

#include <stdbool.h>

#include "base/phrase.h"

struct tw_range {
    int32_t first, last;
};

struct tw_ranges {
    struct tw_range *items; /* ascending, with gaps between them */
    size_t count;
};

/* Negative numbers stand for unknown ranks and are left out. */
void tw_ranges_add(struct tw_ranges *ranges, int32_t first, int32_t last);
/* Adds the ranks in `text`, up to where it stops making sense. Takes NULL. */
void tw_ranges_add_text(struct tw_ranges *ranges, const char *text);
void tw_ranges_add_all(struct tw_ranges *ranges, const struct tw_ranges *other);
void tw_ranges_clear(struct tw_ranges *ranges);

bool tw_ranges_have(const struct tw_ranges *ranges, int32_t rank);
/* The ranks of 0 to world_size - 1 that are not in the set. The caller clears the result. */
struct tw_ranges tw_ranges_missing(const struct tw_ranges *ranges, int32_t world_size);
char *tw_ranges_format(const struct tw_ranges *ranges); /* malloc'd; "" for the empty set */
int64_t tw_ranges_count_text(const char *text);         /* how many ranks it names; takes NULL */
bool tw_ranges_text_has(const char *text, int32_t rank);

/* "rank 3" or "ranks 0-3,8" from that text, shortened if long; "" if there are none. */
struct tw_phrase tw_text_ranks(const char *ranges);

#endif
