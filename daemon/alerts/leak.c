#include "alerts/leak.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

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
    DECISIVE_RISES = 3,
    LEAST_STEPS = 4,
    LEAST_PATIENCE = 15, /* seconds without a new high, before growth has ended */
    MOST_EARNED_PATIENCE = 600,
    MOST_PAUSE = 3600,
    LEAST_RATE_SECONDS = 30,
    LEAST_RATE_RISE = 200,
    MOST_RATE_SECONDS = 6 * 3600,
    AWAY_SECONDS = 3,     /* between two ticks */
    CATCH_UP_SECONDS = 4, /* after that, for the ranks to reconnect and be read */
};

#define LEAST_STEPS_SECONDS 17.5 /* a burst of 15 s can seem nearly so long */

unsigned tw_leak_closing(double before, double now)
{
    unsigned closing = 0;
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        if (floor(before / scales[i].seconds) != floor(now / scales[i].seconds))
            closing |= 1U << i;
    return closing;
}

void tw_leak_init(struct tw_leak *leak, int64_t level, double now)
{
    *leak = (struct tw_leak){.least_rise = TW_LEAK_LEAST_RISE,
                             .steps = {.level = level, .last_low = level},
                             .live = {now, level},
                             .born = now,
                             .observed = now};
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        leak->scales[i] = (struct tw_leak_scale){.lowest = level, .floor = level, .record = level};
}

void tw_leak_note_first_rise(struct tw_leak *leak, double at)
{
    leak->steps = (struct tw_leak_steps){0};
    tw_leak_steps_observe(&leak->steps, leak->live.floor, at, at + 1);
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        leak->scales[i].lowest_at = (float)(at - leak->born);
    if (leak->observed - at < scales[0].seconds)
        leak->scales[0].floor = 0;
}

void tw_leak_excuse_peak(struct tw_leak *leak)
{
    leak->ceiling = MAX(leak->peak, leak->ceiling);
}

void tw_leak_forget_peak(struct tw_leak *leak)
{
    leak->peak = 0;
}

static void stop_growing(struct tw_leak *leak)
{
    leak->trend = (struct tw_trend){0};
    leak->step_seconds = 0;
    leak->steps.count = 0;
    tw_leak_excuse_peak(leak);
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        leak->scales[i].rises = 0;
}

/* Growth that has come back before may ride on a sawtooth, whose falls prove nothing. */
static bool has_fallen(const struct tw_leak *leak, int64_t low)
{
    return low <= 0 ||
           (leak->episodes == 1 && low < leak->start.floor + (leak->high - leak->start.floor) / 2);
}

/* The longer it has grown, and the longer it has paused before, the longer a pause is waited out,
 * so that a leak in one phase of a program's cycle does not come and go. */
static double patience(const struct tw_leak *leak)
{
    double earned = fmin((leak->rose_at - leak->start.time) / 4, MOST_EARNED_PATIENCE);
    double interval = leak->step_seconds ? leak->step_seconds : scales[leak->scale].seconds;
    return fmax(fmax(LEAST_PATIENCE, 3 * interval), fmax(earned, 2 * leak->longest_pause));
}

static void note_pause(struct tw_leak *leak, double end)
{
    leak->longest_pause = fmax(leak->longest_pause, fmin(end - leak->rose_at, MOST_PAUSE));
}

/* Whether the part of the curve since `newer` is enough for a rate of its own. Where handles come
 * at random, that takes many of them, unless the rate has plainly changed. */
static bool has_new_rate(const struct tw_leak *leak, struct tw_leak_mark high)
{
    double seconds = high.time - leak->newer.time, rise = (double)(high.floor - leak->newer.floor);
    double expected = seconds * (double)(leak->newer.floor - leak->older.floor) /
                      fmax(leak->newer.time - leak->older.time, 1);
    return rise >= LEAST_RATE_RISE || seconds >= MOST_RATE_SECONDS ||
           fmax(rise, expected) > 2 * fmin(rise, expected) + TW_LEAK_LEAST_RISE;
}

/* The rate is between two points of the curve, so neither a pause nor late news changes it. */
static void measure_rate(struct tw_leak *leak, struct tw_leak_mark high)
{
    double span =
        fmax(fmax(LEAST_RATE_SECONDS, 4 * scales[leak->scale].seconds), 4 * leak->longest_pause);
    double age = high.time - leak->newer.time;
    if (isnan(high.time))
        return;
    if (isnan(age)) {
        leak->older = leak->newer = high;
    } else if (age >= span && has_new_rate(leak, high)) {
        leak->older = leak->newer;
        leak->newer = high;
    }
    double seconds = high.time - leak->older.time;
    leak->holds_rate &= seconds < span;
    if (!leak->holds_rate && !leak->step_seconds)
        leak->trend.growth_per_minute =
            (double)(high.floor - leak->older.floor) * 60 / fmax(seconds, 1);
}

/* `first` is where a window or step of `lead` seconds and `first_size` handles ended. That one may
 * have held the program's set-up too, so it counts for no more than the others. */
static void start_growing(struct tw_leak *leak, int index, struct tw_leak_mark first,
                          struct tw_leak_mark high, double lead, double first_size)
{
    double per_second = (double)(high.floor - first.floor) / fmax(high.time - first.time, 1);
    if (leak->episodes++ > 0)
        note_pause(leak, first.time);
    leak->start = (struct tw_leak_mark){first.time - lead,
                                        first.floor - llround(fmin(per_second * lead, first_size))};
    leak->older = first;
    leak->newer = high;
    leak->peak = leak->reach = leak->high = high.floor;
    leak->rose_at = leak->observed;
    leak->scale = index;
    leak->holds_rate = false;
    leak->trend = (struct tw_trend){per_second * 60, true};
}

/* A step whose news came late is taken to have been on time. */
static void note_step(struct tw_leak *leak, enum tw_leak_step step, double at, double now)
{
    double periods = (now - leak->last_step) / leak->step_seconds;
    if (step == TW_STEP_BEGINS)
        leak->last_step =
            isnan(at) ? leak->last_step + leak->step_seconds * fmax(1, floor(periods)) : at;
    else if (step == TW_STEP_IS_ODD || periods > 2)
        leak->step_seconds = 0;
    leak->rose_at = now;
}

static void start_by_steps(struct tw_leak *leak, double period)
{
    const struct tw_leak_steps *steps = &leak->steps;
    int index = 0;
    while (index + 1 < TW_LEAK_SCALES && scales[index].seconds < period)
        index++;
    start_growing(leak, index, (struct tw_leak_mark){steps->second_began - period, steps->second},
                  (struct tw_leak_mark){steps->began - period, steps->before}, period,
                  (double)steps->first_size);
}

static void follow_steps(struct tw_leak *leak, int64_t low, double at, double now)
{
    const struct tw_leak_steps *steps = &leak->steps;
    enum tw_leak_step step = tw_leak_steps_observe(&leak->steps, low, at, now);
    if (step != TW_STEP_NONE && leak->step_seconds)
        note_step(leak, step, at, now);
    if (step == TW_STEP_NONE || !tw_leak_steps_are_regular(steps))
        return;
    double period = tw_leak_steps_period(steps), size = tw_leak_steps_size(steps);
    double rise = size * steps->count;
    bool is_long =
        steps->count >= LEAST_STEPS && steps->began - steps->first_began >= LEAST_STEPS_SECONDS;
    if (!is_long && !(leak->decisive_rise > 0 && rise >= (double)leak->decisive_rise))
        return;
    if (!leak->trend.growing && rise >= (double)leak->least_rise && steps->before > leak->ceiling)
        start_by_steps(leak, period);
    /* A leak that comes at random takes a few even steps now and then, which tell little. */
    if (!leak->trend.growing ||
        (!leak->step_seconds && rise < 0.7 * (double)(steps->before - leak->older.floor)))
        return;
    leak->trend.growth_per_minute = size * 60 / period;
    leak->longest_pause = fmax(leak->longest_pause, period);
    leak->reach = steps->before + llround(fmin(size, (double)(steps->level - steps->before)));
    leak->rose_at = now;
    leak->step_seconds = period;
    leak->last_step = steps->began;
}

/* Returns when the curve came to `low`. */
static double date_low(struct tw_leak *leak, int64_t low, int64_t live, double now)
{
    if (now - leak->observed > AWAY_SECONDS) {
        leak->rose_at = fmin(now, leak->rose_at + now - leak->observed);
        leak->late_until = now + CATCH_UP_SECONDS;
    }
    bool is_late = now < leak->late_until;
    double at = low == leak->live.floor ? leak->live.time : is_late ? NAN : leak->observed;
    if (live != leak->live.floor)
        leak->live = (struct tw_leak_mark){is_late ? NAN : now, live};
    leak->observed = now;
    return at;
}

void tw_leak_observe(struct tw_leak *leak, int64_t low, int64_t live, double now)
{
    double at = date_low(leak, low, live, now);
    for (int i = 0; i < TW_LEAK_SCALES; i++)
        if (low < leak->scales[i].lowest) {
            leak->scales[i].lowest = low;
            leak->scales[i].lowest_at = (float)(at - leak->born);
        }
    follow_steps(leak, low, at, now);
    leak->peak = MAX(live, leak->peak);
    if (leak->trend.growing && (has_fallen(leak, low) || now - leak->rose_at > patience(leak)))
        stop_growing(leak);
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
    if (rose && scale->rises == 0)
        scale->first_size = (float)(floor - scale->floor);
    if (rose && (scale->rises == 0 || isnan(scale->first_rise_at))) {
        scale->first_rise = floor;
        scale->first_rise_at = scale->lowest_at;
    }
    if (rose && scale->rises > 0) {
        memmove(scale->last_rises + 1, scale->last_rises,
                sizeof scale->last_rises - sizeof *scale->last_rises);
        scale->last_rises[0] = (float)(floor - scale->floor);
    }
    if (!rose && (!level || scale->was_level))
        scale->rises = 0;
    else
        scale->rises += rose && scale->rises < UINT8_MAX;
    scale->was_level = level;
    scale->falls = scale->falls << 1 | (floor < scale->floor);
    scale->record = MAX(floor, scale->record);
    scale->floor = floor;
    scale->floor_at = scale->lowest_at;
    scale->lowest = INT64_MAX;
}

/* Whether none of the streak's last rises is much smaller than their mean. */
static bool is_even(const struct tw_leak_scale *scale, unsigned rises, double least_share)
{
    unsigned count = rises > TW_LEAK_RISES ? TW_LEAK_RISES : rises - 1;
    double least = INFINITY, sum = 0;
    for (unsigned i = 0; i < count; i++) {
        least = fmin(least, scale->last_rises[i]);
        sum += scale->last_rises[i];
    }
    return least >= least_share * sum / count;
}

/* On a curve that goes up and down, a leak lifts the floor in even steps, and chance does not. */
static bool may_be_chance(const struct tw_leak *leak, int index)
{
    bool restless = false;
    for (int finer = 0; finer < index; finer++)
        restless |= wanders(&leak->scales[finer]);
    return restless && !is_even(&leak->scales[index], scales[index].rises, 0.45);
}

/* A job that is using up a limit may be dead before the usual evidence is in. */
static bool is_decisive(const struct tw_leak *leak, const struct tw_leak_scale *scale)
{
    double rise =
        (double)(scale->floor - scale->first_rise) + fminf(scale->first_size, scale->last_rises[0]);
    return leak->decisive_rise > 0 && rise >= (double)leak->decisive_rise &&
           scale->rises >= DECISIVE_RISES && is_even(scale, scale->rises, 0.7);
}

static void judge_streak(struct tw_leak *leak, int index, struct tw_leak_mark sure)
{
    const struct tw_leak_scale *scale = &leak->scales[index];
    struct tw_leak_mark first = {leak->born + scale->first_rise_at, scale->first_rise};
    int64_t rise = scale->floor - first.floor;
    bool steady = (double)(scale->floor - sure.floor) <= 0.7 * (double)rise;
    bool is_long = scale->rises >= scales[index].rises && !may_be_chance(leak, index);
    if (rise < leak->least_rise || !steady || !(sure.time > first.time) ||
        !(is_long || is_decisive(leak, scale)))
        return;
    /* So short a streak has too few points to spare its newest. */
    if (!is_long && !isnan(scale->floor_at))
        sure = (struct tw_leak_mark){leak->born + scale->floor_at, scale->floor};
    start_growing(leak, index, first, sure, scales[index].seconds, scale->first_size);
    leak->reach = scale->floor;
}

/* While nothing grows: the change from the last window, unless the daemon was away in between. */
static void measure_change(struct tw_leak *leak, int64_t floor, double now)
{
    const struct tw_leak_scale *scale = &leak->scales[RATE_SCALE];
    double seconds = scales[RATE_SCALE].seconds;
    if (now - leak->late_until < 2 * seconds)
        seconds = scale->lowest_at - scale->floor_at;
    if (seconds >= scales[0].seconds)
        leak->trend.growth_per_minute = (double)(floor - scale->floor) * 60 / seconds;
}

void tw_leak_close(struct tw_leak *leak, int index, int64_t floor, double now)
{
    struct tw_leak_scale *scale = &leak->scales[index];
    if (!leak->trend.growing && index == RATE_SCALE)
        measure_change(leak, floor, now);
    /* A window that is a little shorter than a tooth misses a trough now and then, so a floor is
     * believed only when the next one bears it out. */
    struct tw_leak_mark sure = {leak->born + scale->floor_at, scale->floor};
    if (floor < scale->floor)
        sure = (struct tw_leak_mark){leak->born + scale->lowest_at, floor};
    bool rose = floor > bar(leak, index);
    extend_streak(scale, floor, rose);
    if (!leak->trend.growing) {
        if (rose)
            judge_streak(leak, index, sure);
    } else if (index == leak->scale && sure.floor > leak->high) {
        /* Steps tell when it rose more exactly than windows do. */
        if (!leak->step_seconds) {
            note_pause(leak, now);
            leak->rose_at = now;
        }
        leak->high = sure.floor;
        leak->reach = MAX(floor, leak->reach);
        measure_rate(leak, sure);
    }
}

struct tw_rise tw_leak_rise(const struct tw_leak *leak)
{
    if (!leak->trend.growing)
        return (struct tw_rise){0};
    double lag = leak->step_seconds ? 0 : 2 * scales[leak->scale].seconds;
    return (struct tw_rise){leak->trend.growth_per_minute,
                            (double)(leak->reach - leak->start.floor),
                            fmax(0, leak->rose_at - lag - leak->start.time),
                            leak->step_seconds,
                            leak->last_step,
                            fmax(0, (double)(leak->live.floor - leak->steps.level))};
}

void tw_leak_end(struct tw_leak *leak, int64_t live)
{
    if (live <= 0 || (leak->trend.growing && has_fallen(leak, live)))
        stop_growing(leak);
}

void tw_leak_resume(struct tw_leak *leak, struct tw_rise rise, double longest_pause, double now)
{
    while (leak->scale < FIRST_LONG_SCALE && rise.per_minute / 60 * scales[leak->scale].seconds < 4)
        leak->scale++;
    leak->peak = leak->reach = leak->high = leak->live.floor;
    leak->start = (struct tw_leak_mark){leak->born - rise.seconds,
                                        leak->high - (int64_t)fmin(rise.amount, 0x1p53)};
    leak->older = leak->newer = (struct tw_leak_mark){NAN, leak->high};
    leak->rose_at = leak->observed = now;
    leak->late_until = now + CATCH_UP_SECONDS;
    leak->longest_pause = fmax(LEAST_PATIENCE, longest_pause);
    leak->step_seconds = rise.step_seconds;
    leak->last_step = rise.last_step;
    leak->holds_rate = true;
    leak->episodes = 2;
    leak->trend = (struct tw_trend){rise.per_minute, true};
}
