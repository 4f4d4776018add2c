/* The built-in rule over seeded families of curves. It prints the figures in docs/alerts.md; an
 * argument sets the number of curves in a family. */
#include <math.h>
#include <stdlib.h>

#include "virtual_job.h"

enum {
    MINUTE = 60,
    HOUR = 3600
};

static int seeds = 20;
static unsigned short generator[3];

/* The sum of its parts, each of which may be absent. */
struct curve {
    int ranks, sites; /* only the last rank leaks; the leak is dealt out over the sites */
    double level;
    double leak_start, leak_per_second, leak_step_seconds;
    double tooth_seconds, tooth_height, tooth_duty; /* the share of a period that it rises for */
    double burst_start, burst_seconds, burst_height, burst_held_seconds;
    double wander_seconds, wander_height; /* a level that is drawn afresh that often */
    double drift;                         /* each rank's teeth are longer by this share */
};

static double between(double least, double most)
{
    return least + (most - least) * erand48(generator);
}

static double magnitude(double least, double most)
{
    return exp(between(log(least), log(most)));
}

static int64_t leaked(const struct curve *curve, int site, double time)
{
    double seconds = fmax(0, time - curve->leak_start), step = curve->leak_step_seconds;
    seconds = step ? floor(seconds / step) * step : seconds;
    return ((int64_t)(seconds * curve->leak_per_second) + site) / curve->sites;
}

static double burst(const struct curve *curve, double time)
{
    double age = time - curve->burst_start;
    if (!curve->burst_height || age < 0 || age > curve->burst_seconds + curve->burst_held_seconds)
        return 0;
    return curve->burst_height * fmin(1, age / curve->burst_seconds);
}

static void feed(struct virtual_job *run, const struct curve *curve, double level, double time)
{
    for (int rank = 0; rank < curve->ranks; rank++) {
        double period = curve->tooth_seconds * (1 + curve->drift * rank), tooth = 0;
        bool dropped = period && floor(time / period) != floor(run->time / period);
        if (period)
            tooth = curve->tooth_height * fmin(1, fmod(time / period, 1) / curve->tooth_duty);
        for (int site = 0; site < curve->sites; site++) {
            int64_t base = (int64_t)(level + burst(curve, time));
            int64_t before = rank == curve->ranks - 1 ? leaked(curve, site, run->time) : 0;
            int64_t after = rank == curve->ranks - 1 ? leaked(curve, site, time) : 0;
            int64_t live = base + after + (int64_t)tooth;
            report(run, rank, site, dropped ? base + before : live, live);
        }
    }
}

/* Ticks come a little unevenly, as in the daemon. */
static void play(struct virtual_job *run, const struct curve *curve, double until)
{
    double wander = 0;
    while (run->time < until) {
        double step = between(0.95, 1.1), every = curve->wander_seconds;
        if (every && floor((run->time + step) / every) != floor(run->time / every))
            wander = between(0, curve->wander_height);
        feed(run, curve, curve->level + wander, run->time + step);
        tick(run, step);
    }
}

static struct curve draw(void (*family)(struct curve *), int seed, struct virtual_job *run)
{
    memcpy(generator, (unsigned short[]){0x7479, (unsigned short)seed, seed * 7919U}, 6);
    erand48(generator);
    struct curve curve = {.ranks = 2, .sites = 1, .level = floor(between(0, 500)), .tooth_duty = 1};
    family(&curve);
    start_job(run, curve.ranks, curve.sites);
    return curve;
}

static void fast_leak(struct curve *curve)
{
    curve->leak_start = between(0, 1) < 0.3 ? 0 : between(0, 10 * MINUTE);
    curve->leak_per_second = 100;
    curve->leak_step_seconds = between(0, 2);
}

static void fast_leak_on_one_rank(struct curve *curve)
{
    fast_leak(curve);
    curve->ranks = 64;
}

static void fast_leak_after_a_burst(struct curve *curve)
{
    fast_leak(curve);
    curve->leak_start += MINUTE;
    curve->burst_seconds = 10;
    curve->burst_height = 1e5;
    curve->burst_held_seconds = curve->leak_start - between(11, 30);
}

static void middling_leak(struct curve *curve)
{
    fast_leak(curve);
    curve->leak_per_second = 1;
}

static void slow_leak(struct curve *curve)
{
    curve->leak_start = between(0, 1) < 0.3 ? 0 : between(0, 2 * HOUR);
    curve->leak_per_second = 1.0 / MINUTE;
}

static void slow_leak_on_one_rank(struct curve *curve)
{
    slow_leak(curve);
    curve->ranks = 16;
}

static void slow_leak_spread_thin(struct curve *curve)
{
    slow_leak(curve);
    curve->sites = 20;
}

static void short_teeth(struct curve *curve)
{
    curve->tooth_seconds = between(0.5, 14.6);
    curve->tooth_height = magnitude(10, 1e6);
    curve->tooth_duty = between(0.1, 1);
    curve->drift = between(0, 0.02);
}

static void long_teeth(struct curve *curve)
{
    curve->tooth_seconds = between(0, 1) < 0.2 ? 10 * MINUTE : between(15, 10 * MINUTE);
    curve->tooth_height = magnitude(100, 1e6);
    curve->tooth_duty = between(0.1, 1);
}

static void very_long_teeth(struct curve *curve)
{
    long_teeth(curve);
    curve->tooth_seconds = between(10 * MINUTE, 2 * HOUR);
}

static void fast_leak_under_short_teeth(struct curve *curve)
{
    fast_leak(curve);
    short_teeth(curve);
}

static void slow_leak_under_short_teeth(struct curve *curve)
{
    slow_leak(curve);
    short_teeth(curve);
}

static void slow_leak_under_long_teeth(struct curve *curve)
{
    slow_leak(curve);
    long_teeth(curve);
}

static void short_burst(struct curve *curve)
{
    curve->burst_start = between(0, 1) < 0.3 ? 0 : between(0, 20 * MINUTE);
    curve->burst_seconds = between(0, 1) < 0.3 ? 15 : between(0.1, 15);
    curve->burst_height = magnitude(10, 1e6);
    curve->burst_held_seconds = between(0, 1) < 0.5 ? INFINITY : between(0, HOUR);
}

static void long_rise(struct curve *curve)
{
    short_burst(curve);
    curve->burst_seconds = between(20, 30 * MINUTE);
}

static void plateau_with_churn(struct curve *curve)
{
    curve->level = magnitude(1, 1e6);
    curve->tooth_seconds = 0.01;
    curve->tooth_height = between(1, 100);
}

static void wandering_level(struct curve *curve)
{
    curve->wander_seconds = magnitude(1, 10 * MINUTE);
    curve->wander_height = magnitude(10, 1e4);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The time until an alert fires that then stays firing, for at least an hour. */
static void expect_detection(const char *name, void (*family)(struct curve *), double limit,
                             int most_alerts)
{
    double *times = calloc(seeds, sizeof *times);
    assert_non_null(times);
    for (int seed = 0; seed < seeds; seed++) {
        struct virtual_job run;
        struct curve curve = draw(family, seed, &run);
        play(&run, &curve, curve.leak_start + limit + (curve.ranks > 2 ? MINUTE : HOUR));
        times[seed] = fmax(0, run.fired_at - curve.leak_start);
        double rate = run.job->kinds[TW_KIND_DATATYPE].trend.growth_per_minute / MINUTE /
                      curve.leak_per_second;
        if (run.fired != run.resolved + 1 || run.fired > most_alerts || times[seed] > limit ||
            fabs(rate - 1) > (most_alerts == 1 ? 0.25 : 0.7))
            fail_msg("%s, seed %d: %d alerts, %d resolved, the last after %.0f s, rate x %.2f",
                     name, seed, run.fired, run.resolved, times[seed], rate);
        assert_string_equal(tw_job_verdict(run.job, TW_KIND_DATATYPE), "growing");
        if (most_alerts == 1)
            assert_int_equal(strtol(tw_json_text(run.last, "rank_ranges"), NULL, 10),
                             curve.ranks - 1);
        clear_job(&run);
    }
    qsort(times, seeds, sizeof *times, ascending);
    print_message("%-44s median %5.0f s, slowest %5.0f s\n", name, times[seeds / 2],
                  times[seeds - 1]);
    free(times);
}

static void expect_quiet(const char *name, void (*family)(struct curve *), int most_alerts,
                         double most_share)
{
    int alarmed = 0;
    for (int seed = 0; seed < seeds; seed++) {
        struct virtual_job run;
        struct curve curve = draw(family, seed, &run);
        play(&run, &curve, 8 * HOUR);
        alarmed += run.fired > 0;
        if (run.fired > most_alerts || (run.fired != run.resolved && most_share == 1))
            fail_msg("%s, seed %d: %d alerts, %d resolved, the last at %.0f s", name, seed,
                     run.fired, run.resolved, run.fired_at);
        clear_job(&run);
    }
    print_message("%-44s an alert in %d of %d jobs of 8 hours\n", name, alarmed, seeds);
    assert_true(alarmed <= most_share * seeds);
}

static void fast_leaks_are_found(void **state)
{
    (void)state;
    expect_detection("100/s", fast_leak, 30, 1);
    expect_detection("100/s on one rank of 64", fast_leak_on_one_rank, 30, 1);
    expect_detection("100/s after a burst was freed", fast_leak_after_a_burst, 30, 1);
    expect_detection("100/s under a sawtooth of up to 15 s", fast_leak_under_short_teeth, 120, 1);
    expect_detection("1/s", middling_leak, 60, 1);
}

static void slow_leaks_are_found(void **state)
{
    (void)state;
    expect_detection("1/min", slow_leak, HOUR, 1);
    expect_detection("1/min on one rank of 16", slow_leak_on_one_rank, HOUR, 1);
    expect_detection("1/min spread over 20 sites", slow_leak_spread_thin, HOUR, 1);
    expect_detection("1/min under a sawtooth of up to 15 s", slow_leak_under_short_teeth, HOUR, 1);
    expect_detection("1/min under a sawtooth of up to 10 min", slow_leak_under_long_teeth, HOUR, 2);
}

static void healthy_curves_are_quiet(void **state)
{
    (void)state;
    expect_quiet("burst of up to 15 s", short_burst, 0, 0);
    expect_quiet("plateau with churn", plateau_with_churn, 0, 0);
    expect_quiet("sawtooth of up to 15 s", short_teeth, 0, 0);
    expect_quiet("level that wanders at random", wandering_level, 2, 0.15);
}

static void a_long_rise_fires_at_most_once(void **state)
{
    (void)state;
    expect_quiet("one rise of up to 30 min", long_rise, 1, 1);
    expect_quiet("sawtooth of 15 s to 10 min", long_teeth, 1, 1);
    expect_quiet("sawtooth of 10 min to 2 h", very_long_teeth, 1, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_leaks_are_found),
        cmocka_unit_test(slow_leaks_are_found),
        cmocka_unit_test(healthy_curves_are_quiet),
        cmocka_unit_test(a_long_rise_fires_at_most_once),
    };
    seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : seeds;
    return seeds > 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
