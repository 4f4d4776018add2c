#include "alerts/leak.h"

#include <math.h>
#include <string.h>

/* A burst of 15 s must not span enough windows of any scale. Windows of 640 s hold a trough of any
 * sawtooth of up to 10 minutes, and five of them fit in an hour. */
static const struct {
    double seconds;
    unsigned rises;
} scales[TW_LEAK_SCALES] = {{2, 11},  {6, 6},   {16, 5},   {64, 5},
                            {200, 5}, {640, 4}, {3600, 6}, {14400, 5}};

enum {
    RATE_SCALE = 2,       /* gives the rate while nothing grows */
    FIRST_LONG_SCALE = 5, /* from here on, a floor may be found rising below an earlier peak */
    LEAST_RISE = 16,      /* handles; a few that are made on first use are no leak */
    LEAST_PATIENCE = 15,  /* seconds without a new high, before growth has ended */
    MOST_EARNED_PATIENCE = 600,
    MOST_PAUSE = 3600,
    LEAST_RATE_SECONDS = 30,
};

unsigned tw_leak_closing(double before, double now)
{
    unsigned closing = 0;
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        if (floor(before / scales[i].seconds) != floor(now / scales[i].seconds))
            closing |= 1U << i;
    return closing;
}

void tw_leak_init(struct tw_leak *leak, int64_t level)
{
    *leak = (struct tw_leak){0};
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        leak->scales[i] = (struct tw_leak_scale){.lowest = level, .floor = level, .record = level};
}

void tw_leak_init_risen(struct tw_leak *leak, int64_t level)
{
    tw_leak_init(leak, level);
    leak->scales[0].floor = 0;
}

void tw_leak_excuse_peak(struct tw_leak *leak)
{
    leak->ceiling = leak->peak > leak->ceiling ? leak->peak : leak->ceiling;
}

void tw_leak_forget_peak(struct tw_leak *leak)
{
    leak->peak = 0;
}

static void stop_growing(struct tw_leak *leak)
{
    leak->trend = (struct tw_trend){0};
    tw_leak_excuse_peak(leak);
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        leak->scales[i].rises = 0;
}

/* Growth that has come back before may ride on a sawtooth, whose falls prove nothing. */
static bool has_fallen(const struct tw_leak *leak, int64_t low)
{
    return low <= 0 || (leak->episodes == 1 &&
                        low < leak->start.floor + (leak->high.floor - leak->start.floor) / 2);
}

/* The longer it has grown, and the longer it has paused before, the longer a pause is waited out,
 * so that a leak in one phase of a program's cycle does not come and go. */
static double patience(const struct tw_leak *leak)
{
    double earned = fmin((leak->high.time - leak->start.time) / 4, MOST_EARNED_PATIENCE);
    return fmax(fmax(LEAST_PATIENCE, 3 * scales[leak->scale].seconds),
                fmax(earned, 2 * leak->longest_pause));
}

void tw_leak_observe(struct tw_leak *leak, int64_t low, int64_t live, double now)
{
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        if (low < leak->scales[i].lowest)
            leak->scales[i].lowest = low;
    leak->peak = live > leak->peak ? live : leak->peak;
    if (leak->trend.growing && (has_fallen(leak, low) || now - leak->high.time > patience(leak)))
        stop_growing(leak);
}

static void note_high(struct tw_leak *leak, struct tw_leak_mark mark, double pause_end)
{
    leak->longest_pause = fmax(leak->longest_pause, fmin(pause_end - leak->high.time, MOST_PAUSE));
    leak->high = mark;
}

static void measure_rate(struct tw_leak *leak, double now)
{
    double span =
        fmax(fmax(LEAST_RATE_SECONDS, 4 * scales[leak->scale].seconds), 4 * leak->longest_pause);
    if (now - leak->newer.time >= span) {
        leak->older = leak->newer;
        leak->newer = (struct tw_leak_mark){now, leak->high.floor};
    }
    leak->trend.growth_per_minute =
        (double)(leak->high.floor - leak->older.floor) * 60 / fmax(now - leak->older.time, 1);
}

static void start_growing(struct tw_leak *leak, int index, struct tw_leak_mark high)
{
    const struct tw_leak_scale *scale = &leak->scales[index];
    double now = high.time;
    leak->start =
        (struct tw_leak_mark){now - (scale->age - 2) * scales[index].seconds, scale->first_rise};
    if (leak->episodes++ > 0)
        note_high(leak, high, leak->start.time);
    leak->high = leak->newer = high;
    leak->older = leak->start;
    leak->scale = index;
    leak->peak = scale->floor;
    leak->trend.growing = true;
    measure_rate(leak, now);
}

/* Whether the floor has fallen on two occasions of late. */
static bool wanders(const struct tw_leak_scale *scale)
{
    return __builtin_popcount(scale->falls & ~(scale->falls >> 1)) >= 2;
}

/* What a floor must exceed to count as a rise. One that wanders will rise a few times running by
 * chance, so it has to break its record. */
static int64_t bar(const struct tw_leak *leak, int index)
{
    const struct tw_leak_scale *scale = &leak->scales[index];
    bool is_long = index >= FIRST_LONG_SCALE;
    bool needs_record = (index > 0 && wanders(scale)) || (is_long && leak->episodes > 0);
    int64_t least = needs_record ? scale->record : scale->floor;
    return !is_long && leak->ceiling > least ? leak->ceiling : least;
}

/* One level window does not end a streak: leaks come in steps, and news of them can be late. */
static void extend_streak(struct tw_leak_scale *scale, int64_t floor, bool rose)
{
    bool level = floor == scale->floor;
    if (rose && scale->rises == 0) {
        scale->first_rise = floor;
        scale->age = 0;
    } else if (rose) {
        memmove(scale->steps + 1, scale->steps, sizeof scale->steps - sizeof *scale->steps);
        scale->steps[0] = (float)(floor - scale->floor);
    }
    if (scale->age == UINT16_MAX || (!rose && (!level || scale->was_level)))
        scale->rises = 0;
    else
        scale->rises += rose;
    scale->age++;
    scale->was_level = level;
    scale->falls = scale->falls << 1 | (floor < scale->floor);
    scale->record = floor > scale->record ? floor : scale->record;
    scale->floor = floor;
    scale->lowest = INT64_MAX;
}

/* On a curve that goes up and down, a leak lifts the floor in even steps, and chance does not. */
static bool may_be_chance(const struct tw_leak *leak, int index)
{
    unsigned count = scales[index].rises > TW_LEAK_STEPS ? TW_LEAK_STEPS : scales[index].rises - 1;
    double least = INFINITY, sum = 0;
    for (unsigned i = 0; i < count; i++) {
        least = fmin(least, leak->scales[index].steps[i]);
        sum += leak->scales[index].steps[i];
    }
    bool restless = false;
    for (int finer = 0; finer < index; finer++)
        restless |= wanders(&leak->scales[finer]);
    return restless && least < 0.45 * sum / count;
}

void tw_leak_close(struct tw_leak *leak, int index, int64_t floor, double now)
{
    struct tw_leak_scale *scale = &leak->scales[index];
    if (!leak->trend.growing && index == RATE_SCALE)
        leak->trend.growth_per_minute = (double)(floor - scale->floor) * 60 / scales[index].seconds;
    /* A window that is a little shorter than a tooth misses a trough now and then, so a floor is
     * believed only when the next one bears it out. */
    struct tw_leak_mark sure = {now, floor < scale->floor ? floor : scale->floor};
    bool rose = floor > bar(leak, index);
    extend_streak(scale, floor, rose);
    int64_t rise = floor - scale->first_rise;
    if (!leak->trend.growing) {
        bool steady = (double)(floor - sure.floor) <= 0.7 * (double)rise;
        if (rose && scale->rises >= scales[index].rises && rise >= LEAST_RISE && steady &&
            !may_be_chance(leak, index))
            start_growing(leak, index, sure);
    } else if (index == leak->scale) {
        if (sure.floor > leak->high.floor)
            note_high(leak, sure, now);
        measure_rate(leak, now);
    }
}

void tw_leak_end(struct tw_leak *leak, int64_t live)
{
    if (live <= 0 || (leak->trend.growing && has_fallen(leak, live)))
        stop_growing(leak);
}

void tw_leak_resume(struct tw_leak *leak, int64_t live, double growth_per_minute, double now)
{
    tw_leak_init(leak, live);
    while (leak->scale < FIRST_LONG_SCALE &&
           growth_per_minute / 60 * scales[leak->scale].seconds < 4)
        leak->scale++;
    /* The rate starts out as it was, and the pauses of the past are unknown. */
    leak->start = leak->high = leak->newer = (struct tw_leak_mark){now, live};
    double span = 60 + 4 * scales[leak->scale].seconds;
    leak->older = (struct tw_leak_mark){
        now - span, live - (int64_t)fmin(fabs(growth_per_minute) * span / 60, 0x1p53)};
    leak->longest_pause = LEAST_PATIENCE;
    leak->episodes = 2;
    leak->peak = live;
    leak->trend = (struct tw_trend){growth_per_minute, true};
}
