/* counts.h: the three running totals behind every "counts". */
#ifndef TW_MODEL_COUNTS_H
#define TW_MODEL_COUNTS_H

#include <stdint.h>

struct tw_counts {
    int64_t created, committed, freed;
};

static inline int64_t tw_counts_live(struct tw_counts counts)
{
    return counts.created - counts.freed;
}

static inline struct tw_counts tw_counts_plus(struct tw_counts a, struct tw_counts b)
{
    return (struct tw_counts){a.created + b.created, a.committed + b.committed, a.freed + b.freed};
}

static inline struct tw_counts tw_counts_minus(struct tw_counts a, struct tw_counts b)
{
    return (struct tw_counts){a.created - b.created, a.committed - b.committed, a.freed - b.freed};
}

#endif
