/* series.h: the sum of nodes' series, whose entries need not fall at the same times. Each
 * node's counts hold until its next entry. All zeros is an empty sum. */
#ifndef TW_MERGE_SERIES_H
#define TW_MERGE_SERIES_H

#include "base/json.h"

struct tw_series_sum {
    struct tw_sample *steps; /* how much the sum changes at each time */
    size_t count, capacity;
    size_t longest; /* of the series that were added */
};

void tw_series_sum_add(struct tw_series_sum *sum, const json_object *series);

/* Frees the sum, and returns an array of at most `limit` entries, from the first to the last. The
 * `low` and `high` of each cover the entries that were left out before it. */
json_object *tw_series_sum_finish(struct tw_series_sum *sum, size_t limit);

#endif
