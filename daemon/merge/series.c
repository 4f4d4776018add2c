#include "merge/series.h"

#include <stdlib.h>
#include <sys/param.h>

#include "document/vocabulary.h"

/* `sign` is 1 or -1. The time stays that of `a`. */
static struct tw_sample add(struct tw_sample a, int sign, struct tw_sample b)
{
    return (struct tw_sample){
        a.time, (sign > 0 ? tw_counts_plus : tw_counts_minus)(a.counts, b.counts),
        a.low + sign * b.low, a.high + sign * b.high, a.rss_bytes + sign * b.rss_bytes};
}

static int compare_times(const void *left, const void *right)
{
    const struct tw_sample *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Leaves one step for each time, in order. */
static void compact(struct tw_series_sum *sum)
{
    if (sum->count == 0)
        return;
    qsort(sum->steps, sum->count, sizeof *sum->steps, compare_times);
    size_t last = 0;
    for (size_t i = 1; i < sum->count; i++) {
        if (sum->steps[i].time != sum->steps[last].time)
            sum->steps[++last] = sum->steps[i];
        else
            sum->steps[last] = add(sum->steps[last], 1, sum->steps[i]);
    }
    sum->count = last + 1;
}

static int reserve(struct tw_series_sum *sum, size_t more)
{
    if (sum->count + more <= sum->capacity)
        return 0;
    compact(sum);
    size_t capacity = 2 * (sum->count + more);
    if (capacity <= sum->capacity)
        return 0;
    struct tw_sample *steps = tw_allocated(reallocarray(sum->steps, capacity, sizeof *steps));
    if (!steps)
        return -1;
    sum->steps = steps;
    sum->capacity = capacity;
    return 0;
}

void tw_series_sum_add(struct tw_series_sum *sum, const json_object *series)
{
    size_t length = tw_json_length(series);
    struct tw_sample level = {0};
    if (reserve(sum, length) != 0)
        return;
    for (size_t i = 0; i < length; i++) {
        tw_json_prefetch(series, i);
        struct tw_sample next = tw_sample_of(tw_json_at(series, i));
        sum->steps[sum->count++] = add(next, -1, level);
        level = next;
    }
    sum->longest = MAX(sum->longest, length);
}

json_object *tw_series_sum_finish(struct tw_series_sum *sum, size_t limit)
{
    compact(sum);
    json_object *series = tw_json_array();
    size_t wanted = MIN(sum->count, limit), written = 0;
    struct tw_sample level = {0};
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < sum->count && written < wanted; i++) {
        level = add(sum->steps[i], 1, level);
        low = MIN(low, level.low);
        high = MAX(high, level.high);
        if (i < (wanted > 1 ? written * (sum->count - 1) / (wanted - 1) : sum->count - 1))
            continue;
        tw_json_append(series, tw_sample_to_json(&(struct tw_sample){level.time, level.counts, low,
                                                                     high, level.rss_bytes}));
        written++;
        low = INT64_MAX;
        high = INT64_MIN;
    }
    free(sum->steps);
    return series;
}
