/* wall_clock.h: for times that come from, or go to, another machine or program. */
#ifndef TW_BASE_WALL_CLOCK_H
#define TW_BASE_WALL_CLOCK_H

#include <math.h>
#include <time.h>

#include "base/clock.h"

/* How far the wall clock has been stepped ahead of tw_clock_now. The delay between the two readings
 * is rounded away. */
static inline double tw_wall_clock_lead(void)
{
    struct timespec wall;
    double steady = tw_clock_now();
    clock_gettime(CLOCK_REALTIME, &wall);
    double lead = (double)wall.tv_sec + (double)wall.tv_nsec / 1e9 - steady;
    return fabs(lead) < 0.25 ? 0 : lead;
}

#endif
