/* history.h: counts over time, in bounded memory. Samples thin out with age: neighbours lie about
 * age / density apart, so a month takes some 12 * density of them. */
#ifndef TW_MODEL_HISTORY_H
#define TW_MODEL_HISTORY_H

#include <stddef.h>

#include "model/figures.h"

struct tw_sample {
    double time;
    struct tw_counts counts;
    int64_t low, high; /* the fewest and most live since the sample before */
    int64_t rss_bytes;
};

struct tw_history {
    struct tw_sample *samples; /* oldest first */
    size_t count, capacity;
    unsigned density; /* set this, and zero the rest, to begin */
};

/* Without memory the sample is dropped; the next one carries the same running totals. */
void tw_history_add(struct tw_history *history, const struct tw_sample *sample);

/* The last sample at or before `time`, or NULL. */
const struct tw_sample *tw_history_at(const struct tw_history *history, double time);

/* The live count, interpolated between samples, and level beyond them. */
int64_t tw_history_live_at(const struct tw_history *history, double time);

void tw_history_clear(struct tw_history *history);

#endif
