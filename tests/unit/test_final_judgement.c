/* Both kinds of error of the final judgement, on seeded programs that a virtual sender samples.
 * `test_final_judgement 1000` prints the manual's table. */
#include "alerts/final_judgement.h"
#include "alerts/leak.h"
#include "curves.h"
#include "shim/common/curve.h"

/* A site in a loop of steps. Places and lengths are shares of the steps. */
struct program {
    int steps;
    double level;                       /* made at once, at the start */
    double rise, rise_from, rise_until; /* made evenly between the two, and kept */
    int rise_parts;                     /* in so many equal parts; 0: at every step */
    bool is_random;                     /* at random steps instead */
    double keys, misses_for; /* a cache of so many, with this share as its time constant */
    double second_burst, second_at;
    double teeth, tooth_height;
    bool wanders;       /* a level drawn afresh for each tooth, in place of the tooth */
    bool slows_down;    /* each step takes longer than the one before */
    double churn;       /* made and freed in each step */
    bool frees_at_exit; /* in a last step of its own */
};

struct simulation {
    struct tw_wire_total total;
    struct tw_wire_curve curve;
    bool has_curve;
    double time, next_sample;
};

/* One wake in five is late, as on a node whose cores are all busy. */
static void sample(struct simulation *run)
{
    uint64_t now = (uint64_t)(run->next_sample * 1e9), window = tw_curve_window_at(now);
    uint64_t live = run->total.created - run->total.freed;
    if ((run->has_curve |= live > 1))
        tw_curve_add(&run->curve, now, &run->total);
    run->total.low = live;
    run->next_sample = (double)(now - now % window + window) / 1e9 + 1e-4 +
                       (between(0, 1) < 0.2 ? between(0, 0.004) : 0);
}

static void pass(struct simulation *run, double seconds)
{
    for (run->time += seconds; run->next_sample < run->time;)
        sample(run);
}

static void go_to(struct simulation *run, double count)
{
    uint64_t live = run->total.created - run->total.freed, wanted = (uint64_t)count;
    if (wanted > live)
        run->total.created += wanted - live;
    else
        run->total.freed += live - wanted;
    run->total.low = wanted < run->total.low ? wanted : run->total.low;
}

static double risen(const struct program *program, double done, double before)
{
    double span = program->rise_until - program->rise_from;
    double share = span ? fmax(0, fmin(1, (done - program->rise_from) / span)) : 0;
    if (program->keys)
        return before +
               (program->keys - before) * jitter(1) / (program->misses_for * program->steps);
    if (program->is_random)
        return before + (between(0, program->steps) < program->rise);
    return program->rise *
           (program->rise_parts ? floor(share * program->rise_parts) / program->rise_parts : share);
}

/* Steps differ by half their length, and the scheduler takes 10 ms from one in a hundred. */
static struct tw_final_judgement judge(const struct program *program, double seconds)
{
    struct simulation run = {0};
    double rise = 0, tooth = 0, wander = 0;
    for (int step = 1; step <= program->steps; step++) {
        double done = (double)step / program->steps, last_tooth = tooth;
        rise = risen(program, done, rise);
        tooth = program->tooth_height * fmod(done * program->teeth, 1);
        double kept = floor(program->level) + floor(rise) +
                      (done >= program->second_at ? floor(program->second_burst) : 0);
        if (tooth < last_tooth && !program->wanders)
            go_to(&run, kept);
        wander = tooth < last_tooth ? between(0, program->tooth_height) : wander;
        kept += program->wanders ? wander : tooth;
        go_to(&run, kept + program->churn);
        pass(&run, seconds / program->steps * jitter(0.5) * (program->slows_down ? 2 * done : 1) +
                       (between(0, 1) < fmin(0.01, seconds * 5 / program->steps) ? 0.01 : 0));
        go_to(&run, kept);
    }
    if (program->frees_at_exit) {
        pass(&run, seconds * between(0, 0.05));
        go_to(&run, 0);
        pass(&run, seconds * between(0, 0.05));
    }
    run.next_sample = run.time;
    sample(&run);
    struct tw_whole_curve whole = {.seconds = run.time};
    tw_whole_curve_add(&whole, run.has_curve ? &run.curve : NULL,
                       (int64_t)(run.total.created - run.total.freed));
    return tw_final_judge(&whole, TW_LEAK_LEAST_RISE);
}

static void steady_leak(struct program *program)
{
    program->rise = magnitude(20, 1e5);
    program->rise_until = 1;
}

static void random_leak(struct program *program)
{
    program->steps = (int)magnitude(400, 2000);
    program->rise = magnitude(40, 200);
    program->is_random = true;
}

static void leak_in_steps(struct program *program)
{
    steady_leak(program);
    program->rise = magnitude(30, 1e5);
    program->rise_parts = (int)between(4, 21);
}

static void leak_then_quiet(struct program *program)
{
    steady_leak(program);
    program->rise_until = between(0.35, 0.9);
    program->churn = 0;
}

static void late_leak(struct program *program)
{
    steady_leak(program);
    program->rise_from = between(0.1, 0.6);
}

static void leak_after_a_burst(struct program *program)
{
    steady_leak(program);
    program->level = program->rise * magnitude(1, 100);
}

static void sawtooth(struct program *program)
{
    program->steps = (int)magnitude(400, 2000);
    program->teeth = magnitude(2, 100);
    program->tooth_height = magnitude(20, 1e5);
    program->frees_at_exit = between(0, 1) < 0.5;
}

static void wandering_level(struct program *program)
{
    sawtooth(program);
    program->teeth = magnitude(5, 100);
    program->wanders = true;
}

static void slowing_leak(struct program *program)
{
    steady_leak(program);
    program->rise = magnitude(50, 1e5);
    program->slows_down = true;
}

static void leak_under_teeth(struct program *program)
{
    sawtooth(program);
    program->teeth = magnitude(3, 100);
    steady_leak(program);
    program->rise = magnitude(40, 1e5);
    program->frees_at_exit = false;
}

static void hoard(struct program *program)
{
    steady_leak(program);
    program->frees_at_exit = true;
}

static void burst_at_once(struct program *program)
{
    program->level = magnitude(20, 1e5);
    program->frees_at_exit = between(0, 1) < 0.5;
}

static void start_up(struct program *program)
{
    steady_leak(program);
    program->rise_until = between(0.01, 0.25);
    program->frees_at_exit = between(0, 1) < 0.5;
}

static void two_bursts(struct program *program)
{
    burst_at_once(program);
    program->second_burst = program->level * magnitude(0.1, 10);
    program->second_at = between(0.1, 0.9);
}

static void bounded_cache(struct program *program)
{
    start_up(program);
    program->rise_until = between(0.01, 0.7);
    program->churn = 1;
}

static void cache_of_random_keys(struct program *program)
{
    program->steps = (int)magnitude(400, 2000);
    program->keys = magnitude(20, 2000);
    program->misses_for = between(0.02, 0.2);
    program->churn = 0;
}

static void leak_before_a_burst(struct program *program)
{
    steady_leak(program);
    program->rise = magnitude(40, 1e5);
    program->second_burst = program->rise * magnitude(1, 100);
    program->second_at = between(0.1, 1);
}

static void slow_cache(struct program *program)
{
    bounded_cache(program);
    program->rise_until = between(0.8, 1);
}

static void short_leak(struct program *program)
{
    steady_leak(program);
    program->rise_from = between(0, 0.75);
    program->rise_until = program->rise_from + between(0.05, 0.25);
    program->churn = 0;
}

static const struct {
    double least, most;
} lives[] = {{0.1, 1}, {1, 24 * HOUR}};

/* Prints how often a family is judged to leak in short and in long lives, and checks the shares. */
static void expect(const char *name, void (*family)(struct program *), double least, double most)
{
    int failed[2] = {0};
    for (int seed = 0; seed < 2 * seeds; seed++) {
        seed_generator(seed);
        struct program program = {.steps = (int)magnitude(40, 2000), .churn = seed % 4 >= 2};
        family(&program);
        double seconds = magnitude(lives[seed % 2].least, lives[seed % 2].most);
        failed[seed % 2] += judge(&program, seconds).judged >= TW_JUDGED_HOARD;
    }
    print_message("%-58s %4d and %4d of %d leak\n", name, failed[0], failed[1], seeds);
    for (int i = 0; i < 2; i++)
        assert_in_range(failed[i], least * seeds, most * seeds);
}

static void leaks_fail(void **state)
{
    (void)state;
    expect("at every step", steady_leak, 1, 1);
    expect("at steps that take ever longer", slowing_leak, 1, 1);
    expect("at random steps", random_leak, 1, 1);
    expect("at 4 to 20 outputs", leak_in_steps, 1, 1);
    expect("for the first 35 to 90%, then quiet", leak_then_quiet, 0.97, 1);
    expect("for the last 40 to 90%", late_leak, 1, 1);
    expect("after a burst up to 100 times as large", leak_after_a_burst, 1, 1);
    expect("with such a burst at any time", leak_before_a_burst, 0.9, 1);
    expect("under a sawtooth of 3 to 100 teeth", leak_under_teeth, 1, 1);
    expect("a hoard", hoard, 0.99, 1);
}

static void healthy_programs_pass(void **state)
{
    (void)state;
    expect("a burst at the start", burst_at_once, 0, 0);
    expect("a start-up of up to a quarter", start_up, 0, 0);
    expect("two bursts", two_bursts, 0, 0);
    expect("a cache that is full within 70%", bounded_cache, 0, 0.01);
    expect("a cache of random keys, 99% full by the end", cache_of_random_keys, 0, 0.15);
    expect("a level that is drawn afresh 5 to 100 times", wandering_level, 0, 0.15);
    expect("a sawtooth of 2 to 100 teeth", sawtooth, 0, 0);
}

static void some_shapes_cannot_be_told_apart(void **state)
{
    (void)state;
    expect("a leak for 5 to 25% of the life", short_leak, 0, 0.01);
    expect("a cache that fills for 80% or more", slow_cache, 0.95, 1);
}

static void the_rate_is_that_of_the_rise(void **state)
{
    (void)state;
    seed_generator(0);
    struct tw_final_judgement final =
        judge(&(struct program){4400, .rise = 4000, .rise_until = 40.0 / 110}, 110);
    assert_int_equal(final.judged, TW_JUDGED_LEAK);
    assert_in_range(final.per_minute, 5500, 6500);
    final =
        judge(&(struct program){4000, .rise = 4000, .rise_until = 1, .frees_at_exit = true}, 40);
    assert_int_equal(final.judged, TW_JUDGED_HOARD);
    assert_in_range(final.per_minute, 5500, 6500);
}

static void too_little_time_or_too_small_a_rise_is_too_short(void **state)
{
    (void)state;
    static const struct {
        double seconds, level, rise;
        enum tw_judged judged;
    } cases[] = {
        {0.01, 0, 1000, TW_JUDGED_TOO_SHORT}, {0.01, 2, 0, TW_JUDGED_TOO_SHORT},
        {0.01, 1, 0, TW_JUDGED_NO_LEAK},      {100, 0, 15, TW_JUDGED_TOO_SHORT},
        {100, 0, 3, TW_JUDGED_NO_LEAK},       {100, 0, 16, TW_JUDGED_LEAK},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        seed_generator(0);
        struct program program = {100, .level = cases[i].level, .rise = cases[i].rise,
                                  .rise_until = 1};
        assert_int_equal(judge(&program, cases[i].seconds).judged, cases[i].judged);
    }
}

int main(int count, char **arguments)
{
    seeds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 200;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaks_fail),
        cmocka_unit_test(healthy_programs_pass),
        cmocka_unit_test(some_shapes_cannot_be_told_apart),
        cmocka_unit_test(the_rate_is_that_of_the_rise),
        cmocka_unit_test(too_little_time_or_too_small_a_rise_is_too_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
