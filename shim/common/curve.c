#include "shim/common/curve.h"

#include <sys/param.h>

#define FIRST_WINDOW UINT64_C(2000000)

static uint32_t doublings_at(uint64_t time)
{
    uint64_t lives = time / FIRST_WINDOW / TW_WIRE_CURVE_WINDOWS;
    return lives ? 64 - (uint32_t)__builtin_clzll(lives) : 0;
}

uint64_t tw_curve_window_at(uint64_t time)
{
    return FIRST_WINDOW << doublings_at(time);
}

static void fill(struct tw_wire_curve *curve, uint32_t windows)
{
    while (curve->windows < windows)
        curve->floors[curve->windows++] = curve->live;
}

static void double_windows(struct tw_wire_curve *curve)
{
    fill(curve, curve->windows + curve->windows % 2);
    curve->windows /= 2;
    for (size_t i = 0; i < curve->windows; i++)
        curve->floors[i] = MIN(curve->floors[2 * i], curve->floors[2 * i + 1]);
    curve->last_made /= 2;
    curve->doublings++;
}

void tw_curve_extend(struct tw_wire_curve *curve, uint64_t time)
{
    while (curve->doublings < doublings_at(time))
        double_windows(curve);
    /* Two threads may read the clock in one order and get here in the other. */
    if (curve->doublings == doublings_at(time))
        fill(curve, (uint32_t)(time / tw_curve_window_at(time)) + 1);
}

void tw_curve_add(struct tw_wire_curve *curve, uint64_t time, const struct tw_wire_total *total)
{
    tw_curve_extend(curve, time);
    uint32_t last = curve->windows - 1;
    curve->floors[last] = (uint32_t)MIN(curve->floors[last], total->low);
    curve->live = (uint32_t)MIN(total->created - total->freed, UINT32_MAX);
    if (curve->created != total->created)
        curve->last_made = last;
    curve->created = total->created;
}
