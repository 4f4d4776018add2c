/* Seeded curves of live counts, played to a job on a virtual clock. */
#ifndef TW_TESTS_CURVES_H
#define TW_TESTS_CURVES_H

#include <math.h>
#include <stdlib.h>

#include "virtual_job.h"

enum {
    MINUTE = 60,
    HOUR = 3600
};

static int seeds = 20;
static unsigned short generator[3];
static double leak_total, next_leak; /* of an uneven leak */

/* The sum of its parts, each of which may be absent. */
struct curve {
    int ranks, sites; /* only the last rank leaks; the leak is dealt out over the sites */
    double level;
    double leak_start, leak_per_second, leak_step_seconds;
    double step_jitter; /* steps differ in size, and come early or late, by up to this share */
    bool is_random;     /* the leak comes at random, at its mean rate */
    double tooth_seconds, tooth_height, tooth_duty; /* the share of a period that it rises for */
    double burst_start, burst_seconds, burst_height, burst_held_seconds;
    double wander_seconds, wander_height; /* a level that is drawn afresh that often */
    double drift;                         /* each rank's teeth are longer by this share */
    bool all_leak;
    enum tw_call call;
};

static inline void seed_generator(int seed)
{
    memcpy(generator, (unsigned short[]){0x7479, (unsigned short)seed, seed * 7919U}, 6);
    erand48(generator);
}

static inline double between(double least, double most)
{
    return least + (most - least) * erand48(generator);
}

static inline double magnitude(double least, double most)
{
    return exp(between(log(least), log(most)));
}

static inline double jitter(double share)
{
    return between(1 - share, 1 + share);
}

/* For a leak that is drawn as it goes, so `time` must never go back. */
static inline int64_t leaked_unevenly(const struct curve *curve, double time)
{
    double step = curve->leak_step_seconds, share = curve->step_jitter;
    for (next_leak = fmax(next_leak, curve->leak_start + step); next_leak <= time;) {
        leak_total += step ? step * curve->leak_per_second * jitter(share) : 1;
        next_leak += step ? step * jitter(share) : -log(1 - between(0, 1)) / curve->leak_per_second;
    }
    return (int64_t)leak_total;
}

static inline int64_t leaked(const struct curve *curve, int site, double time)
{
    if (curve->is_random || curve->step_jitter)
        return (leaked_unevenly(curve, time) + site) / curve->sites;
    double seconds = fmax(0, time - curve->leak_start), step = curve->leak_step_seconds;
    seconds = step ? floor(seconds / step) * step : seconds;
    return ((int64_t)(seconds * curve->leak_per_second) + site) / curve->sites;
}

static inline double burst(const struct curve *curve, double time)
{
    double age = time - curve->burst_start;
    if (!curve->burst_height || age < 0 || age > curve->burst_seconds + curve->burst_held_seconds)
        return 0;
    return curve->burst_height * fmin(1, age / curve->burst_seconds);
}

static inline void feed(struct virtual_job *run, const struct curve *curve, double level,
                        double time)
{
    for (int rank = 0; rank < curve->ranks; rank++) {
        double period = curve->tooth_seconds * (1 + curve->drift * rank), tooth = 0;
        bool dropped = period && floor(time / period) != floor(run->time / period);
        if (period)
            tooth = curve->tooth_height * fmin(1, fmod(time / period, 1) / curve->tooth_duty);
        for (int site = 0; site < curve->sites; site++) {
            int64_t base = (int64_t)(level + burst(curve, time));
            bool leaks = curve->all_leak || rank == curve->ranks - 1;
            int64_t before = leaks ? leaked(curve, site, run->time) : 0;
            int64_t after = leaks ? leaked(curve, site, time) : 0;
            int64_t live = base + after + (int64_t)tooth;
            report(run, rank, site, dropped ? base + before : live, live);
        }
    }
}

/* Ticks come a little unevenly, as in the daemon. */
static inline void play(struct virtual_job *run, const struct curve *curve, double until)
{
    static double wander;
    wander = run->time ? wander : 0;
    while (run->time < until) {
        double step = between(0.95, 1.1), every = curve->wander_seconds;
        if (every && floor((run->time + step) / every) != floor(run->time / every))
            wander = between(0, curve->wander_height);
        feed(run, curve, curve->level + wander, run->time + step);
        tick(run, step);
    }
}

static inline struct curve draw(void (*family)(struct curve *), int seed, struct virtual_job *run)
{
    seed_generator(seed);
    struct curve curve = {.ranks = 2,
                          .sites = 1,
                          .level = floor(between(0, 500)),
                          .tooth_duty = 1,
                          .call = TW_CALL_Type_vector};
    leak_total = next_leak = 0;
    family(&curve);
    start_job(run, curve.ranks, 0);
    for (int site = 0; site < curve.sites; site++)
        add_site(run, curve.call);
    return curve;
}

static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

#endif
