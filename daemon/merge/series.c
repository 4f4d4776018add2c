#include "merge/series.h"

#include <math.h>
#include <stdlib.h>

enum column {
    CREATED,
    COMMITTED,
    FREED,
    LOW,
    HIGH,
    RSS,
    COLUMNS
};

/* How much the sum changes at one time. Doubles are exact as far as the document's numbers go,
 * and cannot overflow. */
struct tw_series_step {
    double time;
    double change[COLUMNS];
};

static int compare_times(const void *left, const void *right)
{
    const struct tw_series_step *a = left, *b = right;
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
            for (int column = 0; column < COLUMNS; column++)
                sum->steps[last].change[column] += sum->steps[i].change[column];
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
    struct tw_series_step *steps = tw_allocated(reallocarray(sum->steps, capacity, sizeof *steps));
    if (!steps)
        return -1;
    sum->steps = steps;
    sum->capacity = capacity;
    return 0;
}

static void step_to(struct tw_series_sum *sum, double time, double level[COLUMNS],
                    const double target[COLUMNS])
{
    struct tw_series_step *step = &sum->steps[sum->count++];
    step->time = time;
    for (int column = 0; column < COLUMNS; column++) {
        step->change[column] = target[column] - level[column];
        level[column] = target[column];
    }
}

int tw_series_sum_add(struct tw_series_sum *sum, const json_object *series)
{
    size_t length = tw_json_length(series);
    if (reserve(sum, length) != 0)
        return -1;
    double level[COLUMNS] = {0};
    for (size_t i = 0; i < length; i++) {
        json_object *entry = tw_json_at(series, i);
        double target[COLUMNS] = {
            [CREATED] = tw_json_count(entry, "created"),
            [COMMITTED] = tw_json_count(entry, "committed"),
            [FREED] = tw_json_count(entry, "freed"),
            [LOW] = tw_json_int(entry, "low"),
            [HIGH] = tw_json_int(entry, "high"),
            [RSS] = tw_json_int(entry, "rss_bytes"),
        };
        step_to(sum, tw_json_time(entry, "time"), level, target);
    }
    sum->longest = length > sum->longest ? length : sum->longest;
    return 0;
}

static void set_number(json_object *object, const char *key, double number)
{
    tw_json_set_int(object, key, (int64_t)fmax(-0x1p62, fmin(0x1p62, number)));
}

static json_object *entry_to_json(double time, const double level[COLUMNS], double low, double high)
{
    json_object *entry = tw_json_object();
    tw_json_set_time(entry, "time", time);
    json_object *counts = tw_json_set(entry, "counts", tw_json_object());
    set_number(counts, "created", level[CREATED]);
    set_number(counts, "committed", level[COMMITTED]);
    set_number(counts, "freed", level[FREED]);
    set_number(counts, "live", level[CREATED] - level[FREED]);
    set_number(entry, "low", low);
    set_number(entry, "high", high);
    set_number(entry, "rss_bytes", level[RSS]);
    return entry;
}

json_object *tw_series_sum_to_json(struct tw_series_sum *sum, size_t limit)
{
    compact(sum);
    json_object *series = tw_json_array();
    size_t wanted = sum->count < limit ? sum->count : limit, written = 0;
    double level[COLUMNS] = {0}, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < sum->count && written < wanted; i++) {
        for (int column = 0; column < COLUMNS; column++)
            level[column] += sum->steps[i].change[column];
        low = fmin(low, level[LOW]);
        high = fmax(high, level[HIGH]);
        if (i < (wanted > 1 ? written * (sum->count - 1) / (wanted - 1) : sum->count - 1))
            continue;
        tw_json_append(series, entry_to_json(sum->steps[i].time, level, low, high));
        written++;
        low = INFINITY;
        high = -INFINITY;
    }
    return series;
}

void tw_series_sum_clear(struct tw_series_sum *sum)
{
    free(sum->steps);
    *sum = (struct tw_series_sum){0};
}
