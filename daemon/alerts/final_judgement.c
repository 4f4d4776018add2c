#include "alerts/final_judgement.h"

#include <math.h>
#include <sys/param.h>

#include "shim/common/curve.h"

/* Shares of the life. A rise is timed without its first and last tenth, so an even rise of a third
 * of the life takes 0.27 of it, and one of two thirds 0.53. */
#define LEAK_SPAN 0.25
#define HOARD_SPAN 0.5
#define START_UP 0.125
#define TEARDOWN 0.125
#define LEVEL_SPAN 0.2

enum {
    LEAST_DOUBTFUL_RISE = 4
};

/* For each window, and for one moment after them: the handles that were never given back. */
struct kept {
    double levels[TW_WIRE_CURVE_WINDOWS + 1];
    size_t last;
    double tooth, trough; /* a sawtooth's height, and the level to which it last fell */
};

/* The windows from `first` to `last`, over which the level must rise. */
struct stretch {
    size_t first, last;
};

struct rise {
    double amount, per_window;
};

static struct kept find_kept(const double *floors, size_t windows, double at_end)
{
    struct kept kept = {.last = windows};
    kept.levels[windows] = at_end;
    for (size_t i = windows; i-- > 0;)
        kept.levels[i] = fmin(floors[i], kept.levels[i + 1]);
    size_t first = (size_t)ceil(START_UP * (double)windows);
    for (size_t i = first; i < windows; i++)
        kept.tooth = fmax(kept.tooth, floors[i] - kept.levels[i]);
    for (size_t i = first; i < windows; i++)
        if (floors[i] - kept.levels[i] >= kept.tooth / 2)
            kept.trough = kept.levels[i];
    return kept;
}

/* When, in windows, this share of a stretch's rise was done. */
static double time_of_share(const struct kept *kept, struct stretch stretch, double share)
{
    const double *levels = kept->levels;
    double level = levels[stretch.first] + share * (levels[stretch.last] - levels[stretch.first]);
    size_t i = stretch.first + 1;
    while (i < stretch.last && levels[i] < level)
        i++;
    return (double)i - (levels[i] - level) / (levels[i] - levels[i - 1]);
}

/* A program may end on the way up a tooth. A far larger or smaller rise is something else. */
static bool is_last_tooth(const struct kept *kept, struct stretch stretch)
{
    const double *levels = kept->levels;
    return levels[stretch.last] - kept->trough >= kept->tooth / 8 &&
           levels[kept->last] - kept->trough <= 2 * kept->tooth;
}

/* A cache that is full goes on making handles, and frees one for each. A leak in steps may do that
 * too, but only for as long as between two steps. */
static bool has_levelled_off(const struct kept *kept, const struct tw_whole_curve *curve,
                             size_t first)
{
    double full_at = ceil(time_of_share(kept, (struct stretch){first, kept->last}, 0.98));
    size_t rose_at = first, longest_pause = 0;
    for (size_t i = first + 1; (double)i <= full_at; i++)
        if (kept->levels[i] > kept->levels[i - 1]) {
            longest_pause = rose_at > first ? MAX(longest_pause, i - rose_at) : 0;
            rose_at = i;
        }
    double level_span = (double)curve->last_made - full_at;
    return level_span >= LEVEL_SPAN * (double)curve->windows &&
           level_span > 2 * (double)longest_pause;
}

/* A leak's middle lies well between its ends. That of two bursts does not, and neither does that
 * of a cache, which fills ever more slowly. */
static struct rise measure_rise(const struct kept *kept, struct stretch stretch, double least_span)
{
    double amount = kept->levels[stretch.last] - kept->levels[stretch.first];
    double from = time_of_share(kept, stretch, 0.1),
           span = time_of_share(kept, stretch, 0.9) - from;
    double middle = (time_of_share(kept, stretch, 0.5) - from) / span;
    if (span < least_span || middle < 0.4 || middle > 0.8 || is_last_tooth(kept, stretch))
        return (struct rise){0};
    return (struct rise){amount, 0.8 * amount / span};
}

/* The largest rise that is spread over `span` of the life. It may start and end anywhere, so that
 * no burst before or after it hides it. */
static struct rise find_rise(const struct kept *kept, const struct tw_whole_curve *curve,
                             double span)
{
    const double *levels = kept->levels;
    struct rise largest = {0};
    span *= (double)curve->windows;
    for (size_t first = 0; levels[kept->last] - levels[first] > largest.amount; first++) {
        if (levels[first] == levels[first + 1] || has_levelled_off(kept, curve, first))
            continue;
        for (size_t last = kept->last;
             (double)(last - first) >= span && levels[last] - levels[first] > largest.amount;
             last--) {
            if (levels[last] == levels[last - 1])
                continue;
            struct rise rise = measure_rise(kept, (struct stretch){first, last}, span);
            largest = rise.amount > 0 ? rise : largest;
        }
    }
    return largest;
}

static uint64_t life_of(const struct tw_whole_curve *whole)
{
    return (uint64_t)(fmax(0, fmin(whole->seconds, 1e9)) * 1e9);
}

void tw_whole_curve_add(struct tw_whole_curve *whole, const struct tw_wire_curve *curve,
                        int64_t live)
{
    whole->live += live;
    if (!curve)
        return;
    struct tw_wire_curve own = *curve;
    tw_curve_extend(&own, life_of(whole));
    whole->windows = whole->windows ? MIN(whole->windows, own.windows) : own.windows;
    whole->last_made = MAX(whole->last_made, own.last_made);
    for (size_t i = 0; i < own.windows; i++)
        whole->floors[i] += own.floors[i];
}

struct tw_final_judgement tw_final_judge(const struct tw_whole_curve *whole, int64_t least_rise)
{
    double live = (double)whole->live;
    if (whole->seconds < TW_SHORTEST_JUDGED_SECONDS)
        return (struct tw_final_judgement){live > 1 ? TW_JUDGED_TOO_SHORT : TW_JUDGED_NO_LEAK, 0};
    if (whole->windows == 0)
        return (struct tw_final_judgement){TW_JUDGED_NO_LEAK, 0};
    double windows_a_minute = 60e9 / (double)tw_curve_window_at(life_of(whole));

    struct kept kept = find_kept(whole->floors, whole->windows, live);
    struct rise leak = find_rise(&kept, whole, LEAK_SPAN);
    if (leak.amount >= (double)least_rise)
        return (struct tw_final_judgement){TW_JUDGED_LEAK, leak.per_window * windows_a_minute};

    size_t teardown = (size_t)((1 - TEARDOWN) * (double)whole->windows);
    kept = find_kept(whole->floors, teardown, whole->floors[teardown]);
    struct rise hoard = find_rise(&kept, whole, HOARD_SPAN);
    if (hoard.amount >= (1 - TEARDOWN) * (double)least_rise && live < whole->floors[teardown])
        return (struct tw_final_judgement){TW_JUDGED_HOARD, hoard.per_window * windows_a_minute};
    return (struct tw_final_judgement){
        leak.amount >= LEAST_DOUBTFUL_RISE ? TW_JUDGED_TOO_SHORT : TW_JUDGED_NO_LEAK, 0};
}
