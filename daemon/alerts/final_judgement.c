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
};

/* What has risen since a sawtooth last fell is only its last tooth, unless that is far larger. */
static void cut_last_tooth(struct kept *kept, const uint32_t *floors)
{
    size_t first = (size_t)ceil(START_UP * (double)kept->last);
    double tooth = 0, trough = 0;
    for (size_t i = first; i < kept->last; i++)
        tooth = fmax(tooth, floors[i] - kept->levels[i]);
    for (size_t i = first; i < kept->last; i++)
        if (floors[i] - kept->levels[i] >= tooth / 2)
            trough = kept->levels[i];
    for (size_t i = 0; kept->levels[kept->last] - trough <= 2 * tooth && i <= kept->last; i++)
        kept->levels[i] = fmin(kept->levels[i], trough);
}

static struct kept find_kept(const uint32_t *floors, size_t windows, double at_end)
{
    struct kept kept = {.last = windows};
    kept.levels[windows] = at_end;
    for (size_t i = windows; i-- > 0;)
        kept.levels[i] = fmin(floors[i], kept.levels[i + 1]);
    cut_last_tooth(&kept, floors);
    return kept;
}

/* When, in windows, this share of the rise from window `first` on was done. There must be one. */
static double time_of_share(const struct kept *kept, size_t first, double share)
{
    const double *levels = kept->levels;
    double level = levels[first] + share * (levels[kept->last] - levels[first]);
    size_t i = first + 1;
    while (i < kept->last && levels[i] < level)
        i++;
    return (double)i - (levels[i] - level) / (levels[i] - levels[i - 1]);
}

/* A cache that is full goes on making handles, and frees one for each. A leak in steps may do that
 * too, but only for as long as between two steps. */
static bool has_levelled_off(const struct kept *kept, const struct tw_wire_curve *curve,
                             size_t first)
{
    size_t rose_at = first, longest_pause = 0;
    for (size_t i = first + 1; i <= kept->last; i++)
        if (kept->levels[i] > kept->levels[i - 1]) {
            longest_pause = rose_at > first ? MAX(longest_pause, i - rose_at) : 0;
            rose_at = i;
        }
    double level_span = (double)curve->last_made - (double)rose_at;
    return level_span >= LEVEL_SPAN * curve->windows && level_span > 2 * (double)longest_pause;
}

struct rise {
    double amount, per_window;
};

/* The largest rise that is spread over `span` of the life. It may start anywhere, so that a burst
 * before it does not hide it. Two bursts are no such rise: its middle must lie between its ends. */
static struct rise find_rise(const struct kept *kept, const struct tw_wire_curve *curve,
                             double span)
{
    for (size_t first = 0; kept->levels[first] < kept->levels[kept->last]; first++) {
        double amount = kept->levels[kept->last] - kept->levels[first];
        double from = time_of_share(kept, first, 0.1), to = time_of_share(kept, first, 0.9);
        double middle = (time_of_share(kept, first, 0.5) - from) / (to - from);
        if (to - from >= span * curve->windows && middle >= 0.2 && middle <= 0.8 &&
            !has_levelled_off(kept, curve, first))
            return (struct rise){amount, 0.8 * amount / (to - from)};
    }
    return (struct rise){0};
}

struct tw_final_judgement tw_final_judge(const struct tw_wire_curve *curve, double life_seconds,
                                         int64_t live, int64_t least_rise)
{
    if (life_seconds < TW_SHORTEST_JUDGED_SECONDS)
        return (struct tw_final_judgement){live > 1 ? TW_JUDGED_TOO_SHORT : TW_JUDGED_NO_LEAK, 0};
    if (!curve)
        return (struct tw_final_judgement){TW_JUDGED_NO_LEAK, 0};
    struct tw_wire_curve whole = *curve;
    uint64_t life = (uint64_t)(fmin(life_seconds, 1e9) * 1e9);
    tw_curve_extend(&whole, life);
    double windows_a_minute = 60e9 / (double)tw_curve_window_at(life);

    struct kept kept = find_kept(whole.floors, whole.windows, (double)live);
    struct rise leak = find_rise(&kept, &whole, LEAK_SPAN);
    if (leak.amount >= (double)least_rise)
        return (struct tw_final_judgement){TW_JUDGED_LEAK, leak.per_window * windows_a_minute};

    size_t teardown = (size_t)((1 - TEARDOWN) * whole.windows);
    kept = find_kept(whole.floors, teardown, whole.floors[teardown]);
    struct rise hoard = find_rise(&kept, &whole, HOARD_SPAN);
    if (hoard.amount >= (1 - TEARDOWN) * (double)least_rise && live < whole.floors[teardown])
        return (struct tw_final_judgement){TW_JUDGED_HOARD, hoard.per_window * windows_a_minute};
    return (struct tw_final_judgement){
        leak.amount >= LEAST_DOUBTFUL_RISE ? TW_JUDGED_TOO_SHORT : TW_JUDGED_NO_LEAK, 0};
}
