/* The time left and the critical level, over seeded families of curves. It
 * prints the figures in docs/forecasts.md; an argument sets the number of curves in a family. */
#include "curves.h"
#include "model/limit.h"

enum {
    LIMIT = 2046,
    COMMUNICATORS = TW_KIND_COMMUNICATOR,
};

static struct tw_limit budget(const struct virtual_job *run)
{
    return tw_job_limit(run->job, COMMUNICATORS);
}

static void set_life(struct curve *curve, double least, double most)
{
    curve->call = TW_CALL_Comm_dup;
    curve->all_leak = true;
    curve->leak_start = between(0, 1) < 0.3 ? 0 : between(0, 10 * MINUTE);
    curve->leak_per_second = (LIMIT - curve->level) / magnitude(least, most);
}

static void steady(struct curve *curve)
{
    set_life(curve, 30, 4 * HOUR);
}

static void on_one_rank(struct curve *curve)
{
    set_life(curve, 30, HOUR);
    curve->all_leak = false;
    curve->ranks = 16;
}

static void spread_thin(struct curve *curve)
{
    steady(curve);
    curve->sites = 10;
    curve->level = floor(curve->level / curve->sites);
}

static void set_steps(struct curve *curve, double fewest, double most)
{
    steady(curve);
    curve->leak_step_seconds = magnitude(6, 10 * MINUTE);
    curve->leak_per_second =
        (LIMIT - curve->level) / magnitude(fewest, most) / curve->leak_step_seconds;
}

static void stepped(struct curve *curve)
{
    set_steps(curve, 7, 100);
}

static void unevenly_stepped(struct curve *curve)
{
    stepped(curve);
    curve->step_jitter = 0.1;
}

static void few_steps(struct curve *curve)
{
    set_steps(curve, 3, 6);
}

static void at_random(struct curve *curve)
{
    steady(curve);
    curve->is_random = true;
}

static void set_teeth(struct curve *curve, double longest, double highest)
{
    curve->tooth_seconds = magnitude(0.5, longest);
    curve->tooth_height = between(5, highest);
    curve->tooth_duty = between(0.1, 1);
}

static void under_teeth(struct curve *curve)
{
    set_life(curve, 5 * MINUTE, 4 * HOUR);
    set_teeth(curve, 15, LIMIT / 20.0);
}

static void noisy(struct curve *curve)
{
    under_teeth(curve);
    curve->is_random = true;
}

static void under_long_teeth(struct curve *curve)
{
    set_life(curve, HOUR, 8 * HOUR);
    set_teeth(curve, 10 * MINUTE, LIMIT / 20.0);
}

static void burst_under_a_tenth(struct curve *curve)
{
    curve->call = TW_CALL_Comm_dup;
    curve->level = floor(between(0, 1) < 0.5 ? 0 : between(0, 100));
    curve->burst_start = between(0, 1) < 0.5 ? 0 : between(0, 10 * MINUTE);
    curve->burst_seconds = magnitude(0.1, 30 * MINUTE);
    curve->burst_height = (LIMIT / 10.0 - curve->level) * fmin(1, between(0.1, 1.3));
    curve->burst_held_seconds = between(0, 10 * MINUTE);
}

static void plateau_under_a_tenth(struct curve *curve)
{
    burst_under_a_tenth(curve);
    curve->burst_held_seconds = INFINITY;
    curve->burst_height *= 0.9;
    curve->tooth_seconds = 0.01;
    curve->tooth_height = curve->burst_height / 9;
}

static void teeth_under_a_tenth(struct curve *curve)
{
    burst_under_a_tenth(curve);
    set_teeth(curve, 30 * MINUTE, 10);
    curve->tooth_height = curve->burst_height;
    curve->burst_height = 0;
}

struct outcome {
    double share, error; /* of the leak's life when it turned critical, and of that forecast */
};

static struct outcome run_to_the_limit(void (*family)(struct curve *), int seed)
{
    struct virtual_job run;
    struct curve curve = draw(family, seed, &run);
    double critical_at = INFINITY, forecast = NAN;
    run.job->kinds[COMMUNICATORS].limit = LIMIT;
    for (struct tw_limit limit = {0}; limit.used <= LIMIT; limit = budget(&run)) {
        if (isinf(critical_at) && tw_json_is(run.last, "level", "critical")) {
            critical_at = run.time;
            forecast = tw_json_double(run.last, "seconds_left");
            assert_non_null(tw_json_get(run.last, "frame"));
            assert_true(curve.all_leak || limit.rank == curve.ranks - 1);
        }
        play(&run, &curve, run.time + 0.5);
    }
    struct outcome outcome = {(critical_at - curve.leak_start) / (run.time - curve.leak_start),
                              fabs(forecast / (run.time - critical_at) - 1)};
    clear_job(&run);
    return outcome;
}

static void expect_forecast(const char *name, void (*family)(struct curve *), double most_missed)
{
    double *shares = calloc(seeds, sizeof *shares), *errors = calloc(seeds, sizeof *errors);
    int missed = 0;
    assert_true(shares && errors);
    for (int seed = 0; seed < seeds; seed++) {
        struct outcome outcome = run_to_the_limit(family, seed);
        shares[seed] = fmin(1, outcome.share);
        errors[seed] = isnan(outcome.error) ? 1 : outcome.error;
        missed += shares[seed] >= 0.5 || errors[seed] > 0.2;
    }
    qsort(shares, seeds, sizeof *shares, ascending);
    qsort(errors, seeds, sizeof *errors, ascending);
    print_message("%-36s critical at %2.0f%% (latest %3.0f%%), error %2.0f%% (worst %3.0f%%), "
                  "%d of %d missed\n",
                  name, 100 * shares[seeds / 2], 100 * shares[seeds - 1], 100 * errors[seeds / 2],
                  100 * errors[seeds - 1], missed, seeds);
    free(shares);
    free(errors);
    assert_true(missed <= most_missed * seeds);
}

static void expect_never_critical(const char *name, void (*family)(struct curve *))
{
    for (int seed = 0; seed < seeds; seed++) {
        struct virtual_job run;
        struct curve curve = draw(family, seed, &run);
        run.job->kinds[COMMUNICATORS].limit = LIMIT;
        while (run.time < 2 * HOUR) {
            play(&run, &curve, run.time + 0.5);
            if (budget(&run).level == TW_LEVEL_CRITICAL)
                fail_msg("%s, seed %d: critical at %.0f s", name, seed, run.time);
        }
        clear_job(&run);
    }
    print_message("%-36s never critical in %d jobs of 2 hours\n", name, seeds);
}

static void leaks_turn_critical_early_with_a_true_forecast(void **state)
{
    (void)state;
    expect_forecast("steady", steady, 0);
    expect_forecast("on one rank of 16", on_one_rank, 0);
    expect_forecast("spread over 10 sites", spread_thin, 0.05);
    expect_forecast("7 to 100 steps", stepped, 0.05);
    expect_forecast("the same, uneven", unevenly_stepped, 0.05);
    expect_forecast("at random", at_random, 0.05);
    expect_forecast("under teeth of up to 15 s", under_teeth, 0);
    expect_forecast("at random under those teeth", noisy, 0.05);
    expect_forecast("under teeth of up to 10 min", under_long_teeth, 0.15);
    /* Most of these are more than half way to the limit at their third step. */
    expect_forecast("3 to 6 steps", few_steps, 0.9);
}

static void healthy_curves_are_never_critical(void **state)
{
    (void)state;
    expect_never_critical("burst", burst_under_a_tenth);
    expect_never_critical("plateau", plateau_under_a_tenth);
    expect_never_critical("sawtooth", teeth_under_a_tenth);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaks_turn_critical_early_with_a_true_forecast),
        cmocka_unit_test(healthy_curves_are_never_critical),
    };
    seeds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : seeds;
    return seeds > 0 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
