#include "model/history.h"

#include <stdlib.h>
#include <sys/param.h>

/* Room for a year at full density; past that the density itself gives way. */
static size_t limit(const struct tw_history *history)
{
    return 16 * (size_t)history->density;
}

/* Keeps the first and last samples. One that is dropped leaves its extremes to the next. */
static void thin(struct tw_history *history, double density)
{
    struct tw_sample *samples = history->samples;
    double now = samples[history->count - 1].time;
    size_t kept = 1;
    for (size_t i = 1; i + 1 < history->count; i++) {
        if (samples[i].time - samples[kept - 1].time > (now - samples[i].time) / density) {
            samples[kept++] = samples[i];
            continue;
        }
        struct tw_sample *next = &samples[i + 1];
        next->low = MIN(samples[i].low, next->low);
        next->high = MAX(samples[i].high, next->high);
    }
    samples[kept] = samples[history->count - 1];
    history->count = kept + 1;
}

static int make_room(struct tw_history *history)
{
    if (history->capacity >= limit(history)) {
        double density = history->density;
        do {
            thin(history, density);
            density *= 0.8;
        } while (history->count > history->capacity - history->capacity / 16);
        return 0;
    }
    size_t capacity = history->capacity ? 2 * history->capacity : 2;
    struct tw_sample *samples = reallocarray(history->samples, capacity, sizeof *samples);
    if (!samples)
        return -1;
    history->samples = samples;
    history->capacity = capacity;
    return 0;
}

void tw_history_add(struct tw_history *history, const struct tw_sample *sample)
{
    if (history->count == history->capacity && make_room(history) != 0)
        return;
    struct tw_sample *added = &history->samples[history->count++];
    *added = *sample;
    /* A checkpoint from before the wall clock was set back may lie in the future. */
    if (history->count > 1 && added->time < added[-1].time)
        added->time = added[-1].time;
}

const struct tw_sample *tw_history_at(const struct tw_history *history, double time)
{
    size_t before = 0, after = history->count;
    while (before < after) {
        size_t middle = (before + after) / 2;
        if (history->samples[middle].time <= time)
            before = middle + 1;
        else
            after = middle;
    }
    return before ? &history->samples[before - 1] : NULL;
}

int64_t tw_history_live_at(const struct tw_history *history, double time)
{
    const struct tw_sample *sample = tw_history_at(history, time);
    if (!sample)
        return history->count ? tw_counts_live(history->samples[0].counts) : 0;
    int64_t live = tw_counts_live(sample->counts);
    if (sample == &history->samples[history->count - 1])
        return live;
    double share = (time - sample->time) / (sample[1].time - sample->time);
    return live + (int64_t)(share * (double)(tw_counts_live(sample[1].counts) - live));
}

void tw_history_clear(struct tw_history *history)
{
    free(history->samples);
    *history = (struct tw_history){.density = history->density};
}
