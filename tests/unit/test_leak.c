/* The built-in rule over seeded families of curves. It prints the figures in docs/alerts.md; an
 * argument sets the number of curves in a family. */
#include "curves.h"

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

static void stepped_leak(struct curve *curve)
{
    curve->leak_start = between(0, 1) < 0.3 ? 0 : between(0, 10 * MINUTE);
    curve->leak_step_seconds = magnitude(7, 30 * MINUTE);
    curve->leak_per_second = magnitude(5, 1e4) / curve->leak_step_seconds;
    curve->step_jitter = between(0, 1) < 0.5 ? 0 : 0.1;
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

static void regular_steps_are_found_by_the_fourth(void **state)
{
    (void)state;
    double worst = 0;
    for (int seed = 0; seed < seeds; seed++) {
        struct virtual_job run;
        struct curve curve = draw(stepped_leak, seed, &run);
        double period = curve.leak_step_seconds;
        play(&run, &curve, curve.leak_start + 4 * period * (1 + curve.step_jitter) + 3);
        if (run.fired != 1)
            fail_msg("seed %d: %d alerts after four steps of %.0f s", seed, run.fired, period);
        for (int step = 0; step < 8; step++) {
            double rate = run.job->kinds[TW_KIND_DATATYPE].trend.growth_per_minute / MINUTE;
            worst = fmax(worst, fabs(rate / curve.leak_per_second - 1));
            play(&run, &curve, run.time + 0.7 * period);
        }
        assert_true(run.fired == 1 && run.resolved == 0);
        clear_job(&run);
    }
    print_message("%-44s all by the fourth step, rate within %.0f%%\n", "steps 7 s to 30 min apart",
                  100 * worst);
    assert_true(worst < 0.25);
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
        cmocka_unit_test(regular_steps_are_found_by_the_fourth),
        cmocka_unit_test(healthy_curves_are_quiet),
        cmocka_unit_test(a_long_rise_fires_at_most_once),
    };
    seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : seeds;
    return seeds > 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
