/* Levels, forecasts and rates in single scenes, on a virtual clock. */
#include <math.h>
#include <stdlib.h>

#include "model/limit.h"
#include "shim/common/curve.h"
#include "virtual_job.h"

#define MEBIBYTE (INT64_C(1) << 20)

enum {
    LIMIT = 2046
};

static struct virtual_job job, *run = &job;

/* What site 0 holds on each rank, and the memory that goes with it. */
static struct {
    double per_second, step_seconds, until;
    int64_t level, bytes_each, other_bytes_per_second, memory_limit;
} leak;

static void start(enum tw_call call, double per_second)
{
    start_job(run, 2, 0);
    add_site(run, call);
    run->job->kinds[TW_KIND_COMMUNICATOR].limit = LIMIT;
    memset(&leak, 0, sizeof leak);
    leak.per_second = per_second;
    leak.until = INFINITY;
    leak.bytes_each = 1000;
}

static int finish(void **state)
{
    (void)state;
    clear_job(run);
    return 0;
}

static void report_as_of(double time)
{
    double seconds = fmin(time, leak.until), step = leak.step_seconds;
    int64_t live =
        leak.level + (int64_t)(leak.per_second * (step ? floor(seconds / step) * step : seconds));
    int64_t resident = live * leak.bytes_each + (int64_t)time * leak.other_bytes_per_second;
    for (int number = 0; number < 2; number++) {
        struct tw_rank *rank = run->job->ranks.items[number];
        ((struct tw_tally *)rank->tallies.items[0])->bytes_each = (uint32_t)leak.bytes_each;
        set_live(run, number, 0, live);
        rank->rss_bytes = resident;
        rank->memory = (struct tw_memory){leak.memory_limit, 2 * resident, 1, true};
    }
}

static void play(int seconds)
{
    while (seconds-- > 0) {
        report_as_of(run->time + 1);
        tick(run, 1);
    }
}

static struct tw_limit budget(void)
{
    return tw_job_limit(run->job, TW_KIND_COMMUNICATOR);
}

static void expect_headline(const char *level, const char *text)
{
    json_object *document = document_of(run);
    assert_string_equal(tw_json_text(tw_json_get(document, "headline"), "text"), text);
    assert_string_equal(tw_json_text(tw_json_get(document, "headline"), "level"), level);
    json_object_put(document);
}

static void expect_near(double value, double truth, double share)
{
    if (!(fabs(value / truth - 1) <= share))
        fail_msg("%g is not within %g%% of %g, at %.0f s", value, 100 * share, truth, run->time);
}

static void a_warning_turns_critical_and_is_sent_once_more(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 9 / 60.0);
    play(600);
    assert_int_equal(run->fired, 1);
    assert_string_equal(tw_json_text(run->last, "level"), "warning");
    expect_headline("warning", "job1 is leaking 18 communicators a minute in site_0 (app.c:100) on "
                               "ranks 0-1; at that rate it would run out of communicators in "
                               "about 3.6 h");
    play(900);
    assert_int_equal(run->fired, 2);
    assert_string_equal(tw_json_text(run->last, "text"),
                        "ALERT communicator leak (critical): 18 more live communicators a minute "
                        "from site_0 (app.c:100); ranks 0-1 of job1 on n1; it will run out of "
                        "communicators in about 3.4 h");
    expect_headline("critical", "job1 will run out of communicators in about 3.4 h: site_0 "
                                "(app.c:100) leaks 18 communicators a minute on ranks 0-1");
    restart_after(run, 15);
    for (int second = 0; second < 600; second++) {
        play(1);
        assert_int_equal(budget().level, TW_LEVEL_CRITICAL);
        expect_near(budget().seconds_left, LIMIT / leak.per_second - run->time, 0.1);
    }
    assert_int_equal(run->fired + run->resolved, 0);
    assert_int_equal(run->job->kinds[TW_KIND_COMMUNICATOR].alert_count, 1);
    end_rank(run, 0);
    end_rank(run, 1);
    end_job(run);
    assert_true(isinf(budget().seconds_left) && budget().level == TW_LEVEL_WARNING);
    assert_null(tw_json_get(run->last, "seconds_left"));
}

/* The sites are too slow for their own detectors, so only the final judgement names them. */
static void a_rise_of_the_total_outlasts_the_final_judgement(void **state)
{
    (void)state;
    enum {
        SITES = 8,
        PER_SECOND = 2
    };
    struct tw_wire_curve curve = {0};
    start_job(run, 1, 0);
    for (int site = 0; site < SITES; site++)
        add_site(run, TW_CALL_Comm_dup);
    run->job->kinds[TW_KIND_COMMUNICATOR].limit = LIMIT;
    for (uint64_t second = 1; budget().level != TW_LEVEL_CRITICAL && second < 60; second++) {
        int64_t live = (int64_t)second * PER_SECOND;
        for (int site = 0; site < SITES; site++)
            set_live(run, 0, site, live);
        tw_curve_add(&curve, second * 1000000000,
                     &(struct tw_wire_total){.created = live, .low = live});
        tick(run, 1);
    }
    assert_false(site_of(run, 0, TW_CALL_Comm_dup)->trend.growing);
    struct tw_rank *rank = run->job->ranks.items[0];
    rank->life_began = EPOCH;
    for (int site = 0; site < SITES; site++)
        tw_tally_set_curve(rank->tallies.items[site], &curve);
    end_rank(run, 0);
    end_job(run);
    assert_true(site_of(run, 0, TW_CALL_Comm_dup)->trend.growing);
    assert_int_equal(budget().level, TW_LEVEL_WARNING);
    expect_near(budget().rise.per_minute, SITES * PER_SECOND * 60, 0.1);
}

static void a_set_up_phase_is_not_critical(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 5);
    leak.until = 20;
    leak.level = 600;
    for (int second = 0; second < 120; second++) {
        play(1);
        assert_true(budget().level != TW_LEVEL_CRITICAL);
    }
    assert_true(isinf(budget().seconds_left));
}

static void the_rate_of_a_set_up_phase_is_soon_forgotten(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 5);
    play(80);
    leak.per_second = 0.2;
    leak.level = 384;
    play(180);
    expect_near(budget().rise.per_minute, 12, 0.2);
}

static void a_large_burst_does_not_disturb_the_job(void **state)
{
    (void)state;
    struct tw_limit limit;
    start(TW_CALL_Comm_dup, 40);
    leak.until = 14;
    for (int second = 0; second < 60; second++) {
        play(1);
        limit = budget();
        assert_false(tw_limit_is_due(&limit, 3600));
    }
    assert_int_equal(limit.level, TW_LEVEL_OK);
}

static void the_time_limit_comes_first(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 1);
    run->job->time_limit = EPOCH + 1000;
    play(846);
    struct tw_limit limit = budget();
    assert_false(tw_limit_is_due(&limit, 3600));
    assert_int_equal(run->fired, 1);
    expect_headline("warning", "job1 is leaking 120 communicators a minute in site_0 (app.c:100) "
                               "on ranks 0-1; at that rate it would run out of communicators in "
                               "about 20 min, after its time limit");
    /* The job is still there, so its limit was raised. */
    play(160);
    assert_int_equal(budget().level, TW_LEVEL_CRITICAL);
}

static void nine_tenths_are_critical_without_a_leak(void **state)
{
    (void)state;
    start(TW_CALL_Win_create, 0);
    leak.level = 1900;
    play(60);
    struct tw_limit limit = budget();
    assert_false(tw_limit_is_due(&limit, 3600));
    expect_headline("critical", "job1 has nearly run out of communicators, with 1,900 of 2,046 in "
                                "use on rank 0: site_0 (app.c:100) holds the most, as windows");
    assert_int_equal(run->fired, 1);
    assert_string_equal(tw_json_text(run->last, "summary"),
                        "1,900 of 2,046 communicators in use, most from site_0 (app.c:100)");
    leak.level = 100;
    play(1);
    assert_int_equal(run->resolved, 1);
}

static void an_unknown_limit_has_no_forecast(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 40);
    run->job->kinds[TW_KIND_COMMUNICATOR].limit = 0;
    play(100);
    assert_true(budget().is_used && budget().limit == 0 && isinf(budget().seconds_left));
    expect_headline(
        "warning",
        "job1 is leaking 4,800 communicators a minute in site_0 (app.c:100) on ranks 0-1");
}

static void an_ignored_leak_still_uses_up_the_limit(void **state)
{
    (void)state;
    start(TW_CALL_Comm_dup, 10);
    tw_judge_set_daemon_rules(run->judge, NULL, &(struct tw_list){(void *[]){"site_0"}, 1, 1});
    play(100);
    expect_near(budget().seconds_left, 104.6, 0.05);
    assert_int_equal(run->fired, 0);
}

static void time_counts_down_between_steps(void **state)
{
    (void)state;
    struct tw_limit limit;
    start(TW_CALL_Comm_dup, 180 / 1800.0);
    leak.step_seconds = 1800;
    play(9 * 1800 + 100);
    restart_after(run, 15);
    do {
        play(1);
        limit = budget();
    } while (!tw_limit_is_due(&limit, 600) && limit.used <= LIMIT);
    expect_near(12 * 1800 - run->time, 600, 0.02);
}

/* The first tick after a stall may come when only a part of the backlog has been read. */
static void stall(double seconds)
{
    report_as_of(run->time + 3);
    tick(run, seconds);
}

static void late_counts_are_no_burst(void **state)
{
    (void)state;
    for (int scene = 0; scene < 4 * 60; scene++) {
        start(TW_CALL_Type_vector, 100);
        leak.step_seconds = scene & 1 ? 30 : 0;
        play(125 + scene / 4);
        if (scene & 2)
            stall(15);
        else
            restart_after(run, 15);
        for (int second = 0; second < 400; second++) {
            play(1);
            expect_near(run->job->kinds[TW_KIND_DATATYPE].trend.growth_per_minute, 12000, 0.05);
        }
        assert_int_equal(run->resolved, 0);
        clear_job(run);
    }
}

static void a_resolved_alert_gives_the_true_rate(void **state)
{
    (void)state;
    start(TW_CALL_Type_vector, 50);
    for (int second = 1; second < 200; second++) {
        set_live(run, 0, 0, 50 * (int64_t)fmin(second, 60));
        set_live(run, 1, 0, 50 * (int64_t)fmin(second, 64));
        tick(run, 1);
    }
    assert_string_equal(tw_json_text(run->last, "text"),
                        "RESOLVED leak: the count levelled off or fell; it was 6,000 more live "
                        "datatypes a minute from site_0 (app.c:100); ranks 0-1 of job1 on n1");
}

static void a_resolved_rule_on_growth_gives_no_rate(void **state)
{
    (void)state;
    start(TW_CALL_Type_vector, 50);
    tw_judge_set_daemon_rules(
        run->judge, &(struct tw_list){(void *[]){"growth > 10/min", "leak off"}, 2, 2}, NULL);
    leak.until = 70;
    play(200);
    assert_string_equal(
        tw_json_text(run->last, "text"),
        "RESOLVED growth > 10/min: the rule no longer holds; ranks 0-1 of job1 on n1");
}

static void a_dozen_huge_types_are_a_leak(void **state)
{
    (void)state;
    for (int period = 2; period < 12; period++)
        for (int64_t each = 1000; each < 100 * MEBIBYTE; each *= 25000) {
            start(TW_CALL_Type_indexed, 1.0 / period);
            leak.bytes_each = each;
            leak.until = 12 * period;
            play(12 * period);
            assert_int_equal(run->fired, each > MEBIBYTE);
            clear_job(run);
        }
}

static void large_types_run_out_of_memory(void **state)
{
    (void)state;
    start(TW_CALL_Type_indexed, 1);
    leak.bytes_each = 20 * MEBIBYTE;
    leak.memory_limit = 2400 * MEBIBYTE;
    play(15);
    expect_headline("critical", "job1 will run out of memory in about 45 s: site_0 (app.c:100) "
                                "leaks 120 datatypes a minute on ranks 0-1, holding about 600 MiB");
    assert_string_equal(tw_json_text(run->last, "resource"), "memory");
    assert_non_null(strstr(tw_json_text(run->last, "text"), "(app.c:100), holding about "));
    restart_after(run, 5);
    play(10);
    struct tw_limit memory = tw_job_limit(run->job, TW_RESOURCE_MEMORY);
    expect_near(memory.seconds_left, 30, 0.05);
    assert_true(tw_limit_is_due(&memory, 60));
}

static void large_types_are_not_said_to_run_out_of_their_pool(void **state)
{
    (void)state;
    start(TW_CALL_Type_indexed, 1);
    run->job->kinds[TW_KIND_DATATYPE].limit = 8 * MEBIBYTE;
    leak.bytes_each = MEBIBYTE;
    leak.memory_limit = 20000 * MEBIBYTE;
    /* The resident size does not show them yet. */
    leak.other_bytes_per_second = -MEBIBYTE;
    play(30);
    assert_int_equal(run->fired, 1);
    assert_null(tw_json_get(run->last, "seconds_left"));
    leak.other_bytes_per_second = 0;
    play(18);
    assert_int_equal(tw_job_limit_for_kind(run->job, TW_KIND_DATATYPE).resource,
                     TW_RESOURCE_MEMORY);
}

static void other_memory_is_forecast_but_not_blamed_on_handles(void **state)
{
    (void)state;
    start(TW_CALL_Type_vector, 0);
    leak.level = 3;
    leak.other_bytes_per_second = 10 * MEBIBYTE;
    leak.memory_limit = 20000 * MEBIBYTE;
    play(940);
    struct tw_limit memory = tw_job_limit(run->job, TW_RESOURCE_MEMORY);
    assert_false(tw_limit_is_due(&memory, 3600));
    assert_int_equal(run->fired, 0);
    expect_headline("ok", "job1 has 6 live datatypes, no leak so far; its memory grows by about "
                          "1.2 GiB a minute and would last about 60 s, but leaking handles do not "
                          "explain that");
}

static void a_small_leak_does_not_explain_other_memory(void **state)
{
    (void)state;
    start(TW_CALL_Type_vector, 100);
    leak.other_bytes_per_second = 10 * MEBIBYTE;
    leak.memory_limit = 20000 * MEBIBYTE;
    play(940);
    assert_int_equal(run->fired, 1);
    assert_string_equal(tw_json_text(run->last, "level"), "warning");
    assert_false(tw_job_limit(run->job, TW_RESOURCE_MEMORY).is_explained);
}

#define SCENE(name) cmocka_unit_test_teardown(name, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_warning_turns_critical_and_is_sent_once_more),
        SCENE(a_rise_of_the_total_outlasts_the_final_judgement),
        SCENE(a_set_up_phase_is_not_critical),
        SCENE(the_rate_of_a_set_up_phase_is_soon_forgotten),
        SCENE(a_large_burst_does_not_disturb_the_job),
        SCENE(the_time_limit_comes_first),
        SCENE(nine_tenths_are_critical_without_a_leak),
        SCENE(an_unknown_limit_has_no_forecast),
        SCENE(an_ignored_leak_still_uses_up_the_limit),
        SCENE(time_counts_down_between_steps),
        cmocka_unit_test(late_counts_are_no_burst),
        SCENE(a_resolved_alert_gives_the_true_rate),
        SCENE(a_resolved_rule_on_growth_gives_no_rate),
        cmocka_unit_test(a_dozen_huge_types_are_a_leak),
        SCENE(large_types_run_out_of_memory),
        SCENE(large_types_are_not_said_to_run_out_of_their_pool),
        SCENE(other_memory_is_forecast_but_not_blamed_on_handles),
        SCENE(a_small_leak_does_not_explain_other_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
