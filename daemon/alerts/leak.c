#include "alerts/leak.h"

#include <math.h>

/* A burst of 15 s must not span enough windows of any scale. Windows of 640 s hold a trough of any
 * sawtooth of up to 10 minutes, and five of them fit in an hour. */
static const struct {
    double seconds;
    unsigned rises;
} scales[TW_LEAK_SCALES] = {{2, 11},  {6, 6},   {16, 5},   {64, 5},
                            {200, 5}, {640, 4}, {3600, 4}, {14400, 4}};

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

static void stop_growing(struct tw_leak *leak)
{
    leak->trend = (struct tw_trend){0};
    leak->ceiling = leak->peak > leak->ceiling ? leak->peak : leak->ceiling;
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
    if (!leak->trend.growing)
        return;
    leak->peak = live > leak->peak ? live : leak->peak;
    if (has_fallen(leak, low) || now - leak->high.time > patience(leak))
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

static void start_growing(struct tw_leak *leak, int index, double now)
{
    const struct tw_leak_scale *scale = &leak->scales[index];
    struct tw_leak_mark high = {now, scale->floor};
    leak->start =
        (struct tw_leak_mark){now - (scale->age - 1) * scales[index].seconds, scale->first_rise};
    if (leak->episodes++ > 0)
        note_high(leak, high, leak->start.time);
    leak->high = leak->newer = high;
    leak->older = leak->start;
    leak->scale = index;
    leak->peak = scale->floor;
    leak->trend.growing = true;
    measure_rate(leak, now);
}

/* What a floor must exceed to count as a rise. One that wanders, having fallen on two occasions of
 * late, will rise a few times running by chance, so it has to break its record. */
static int64_t bar(const struct tw_leak *leak, int index)
{
    const struct tw_leak_scale *scale = &leak->scales[index];
    bool wanders = index > 0 && __builtin_popcount(scale->falls & ~(scale->falls >> 1)) >= 2;
    bool is_long = index >= FIRST_LONG_SCALE;
    int64_t least = wanders || (is_long && leak->episodes > 0) ? scale->record : scale->floor;
    return !is_long && leak->ceiling > least ? leak->ceiling : least;
}

/* One level window does not end a streak: leaks come in steps, and news of them can be late. */
static void extend_streak(struct tw_leak_scale *scale, int64_t floor, bool rose)
{
    bool level = floor == scale->floor;
    if (rose && scale->rises == 0) {
        scale->first_rise = floor;
        scale->age = 0;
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

void tw_leak_close(struct tw_leak *leak, int index, int64_t floor, double now)
{
    struct tw_leak_scale *scale = &leak->scales[index];
    if (!leak->trend.growing && index == RATE_SCALE)
        leak->trend.growth_per_minute = (double)(floor - scale->floor) * 60 / scales[index].seconds;
    extend_streak(scale, floor, floor > bar(leak, index));
    if (!leak->trend.growing) {
        if (scale->rises >= scales[index].rises && floor - scale->first_rise >= LEAST_RISE)
            start_growing(leak, index, now);
    } else if (index == leak->scale) {
        if (floor > leak->high.floor)
            note_high(leak, (struct tw_leak_mark){now, floor}, now);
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
