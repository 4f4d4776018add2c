#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static double origin; /* the wall time at which CLOCK_MONOTONIC read 0 */

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void set_origin(void)
{
    origin = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
}

double tw_clock_now(void)
{
    pthread_once(&once, set_origin);
    return origin + read_clock(CLOCK_MONOTONIC);
}

double tw_clock_from_monotonic(uint64_t nanoseconds)
{
    pthread_once(&once, set_origin);
    return origin + (double)nanoseconds / 1e9;
}

/* The delay between the two readings is rounded away. */
double tw_clock_lead(void)
{
    double steady = tw_clock_now();
    double lead = read_clock(CLOCK_REALTIME) - steady;
    return fabs(lead) < 0.25 ? 0 : lead;
}

/* The lead in whole seconds, so that printed times hold still. */
static double step(void)
{
    double seconds = round(tw_clock_lead());
    return fabs(seconds) < 2 ? 0 : seconds;
}

struct tw_formatted tw_clock_format(double time)
{
    const double year_10000 = 253402300800.0;
    struct tw_formatted result = {""};
    struct tm fields;
    double wall = time + step();
    time_t seconds = wall > 0 && wall < year_10000 ? (time_t)wall : 0;
    if (gmtime_r(&seconds, &fields))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    return result;
}

double tw_clock_parse(const char *text)
{
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%SZ", &fields) : NULL;
    return rest && !*rest ? (double)timegm(&fields) - step() : 0;
}

double tw_clock_thread_seconds(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void tw_clock_sleep(double seconds)
{
    struct timespec span = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    nanosleep(&span, NULL);
}
