#include "alerts/leak_steps.h"

#include <math.h>
#include <sys/param.h>

#define TICK_SLACK 1.5 /* seconds by which ticks blur a step's time */
#define FIRST_GAP 4.5

double tw_leak_steps_period(const struct tw_leak_steps *steps)
{
    return (steps->began - steps->second_began) / (steps->count - 2);
}

double tw_leak_steps_size(const struct tw_leak_steps *steps)
{
    return (double)(steps->before - steps->second) / (steps->count - 2);
}

static double usual_period(const struct tw_leak_steps *steps)
{
    return steps->count < 2 ? 0 : (steps->began - steps->first_began) / (steps->count - 1);
}

/* Whether the step that has just ended, and the wait after it, were like the others. */
static bool fits(const struct tw_leak_steps *steps, double size, double seconds)
{
    if (steps->count < 2)
        return true;
    double period = usual_period(steps);
    if (fabs(seconds - period) > 0.3 * period + TICK_SLACK)
        return false;
    if (steps->count == 2)
        return size <= 2 * (double)steps->first_size;
    return size <= 2 * tw_leak_steps_size(steps) && size >= tw_leak_steps_size(steps) / 2;
}

/* Within one step: an output may make its handles in several goes. The first wait says little about
 * the period, since it may be that from the program's set-up to its first output. */
static double longest_gap(const struct tw_leak_steps *steps)
{
    return fmax(TICK_SLACK, fmin(usual_period(steps) / 4, steps->count < 3 ? FIRST_GAP : INFINITY));
}

static enum tw_leak_step begin_step(struct tw_leak_steps *steps, double at)
{
    int64_t size = steps->level - steps->before;
    bool is_timed = steps->count > 0 && !isnan(at);
    /* A level that goes up and down climbs four times running by chance, but not to records. */
    bool is_record = steps->level > steps->record;
    bool is_odd = is_timed && !(is_record && fits(steps, (double)size, at - steps->began));
    steps->record = is_record ? steps->level : steps->record;
    if (!is_timed || !is_record)
        steps->count = 0;
    else if (is_odd)
        steps->count = 1;
    if (steps->count == 1) {
        steps->first_size = size;
        steps->first_began = steps->began;
        steps->second = steps->level;
        steps->second_began = at;
    }
    steps->count += !isnan(at);
    steps->before = steps->level;
    steps->began = at;
    return is_odd ? TW_STEP_IS_ODD : TW_STEP_BEGINS;
}

enum tw_leak_step tw_leak_steps_observe(struct tw_leak_steps *steps, int64_t low, double at,
                                        double now)
{
    bool rose = low > steps->last_low;
    steps->last_low = low;
    if (!rose) {
        steps->level = MIN(low, steps->level);
        steps->count = low < steps->before ? 0 : steps->count;
        return TW_STEP_NONE;
    }
    bool begins = now - steps->last_rose > longest_gap(steps);
    enum tw_leak_step step = begins ? begin_step(steps, at) : TW_STEP_GOES_ON;
    steps->level = low;
    steps->last_rose = now;
    return step;
}

bool tw_leak_steps_are_regular(const struct tw_leak_steps *steps)
{
    return steps->count >= 3 &&
           (double)(steps->level - steps->before) >= tw_leak_steps_size(steps) / 2;
}
