/* What the daemon makes of requests, on a virtual clock. */
#include <math.h>

#include "model/limit.h"
#include "virtual_job.h"

enum {
    POOL = 262152,
    BYTES_EACH = 256,
};

enum site {
    RECEIVES,
    SMALL_SENDS,
    IN_FLIGHT,
};

static struct virtual_job job, *run = &job;
static struct {
    int64_t receives, sends; /* dropped in a second */
    int64_t in_flight;
} program;

static int start(void **state)
{
    (void)state;
    start_job(run, 1, 0);
    run->job->watched = TW_ALL_KINDS;
    run->job->kinds[TW_KIND_REQUEST].limit = POOL;
    add_site(run, TW_CALL_MPI_Irecv);
    add_site(run, TW_CALL_MPI_Isend);
    add_site(run, TW_CALL_MPI_Irecv);
    memset(&program, 0, sizeof program);
    return 0;
}

static int finish(void **state)
{
    (void)state;
    clear_job(run);
    return 0;
}

static void hold(enum site site, int64_t live)
{
    struct tw_rank *rank = run->job->ranks.items[0];
    ((struct tw_tally *)rank->tallies.items[site])->bytes_each =
        site == SMALL_SENDS ? 0 : BYTES_EACH;
    if (site == SMALL_SENDS)
        rank->shared_requests = live;
    set_live(run, 0, site, live);
}

static void play(int seconds)
{
    while (seconds-- > 0) {
        hold(RECEIVES, program.receives * (int64_t)(run->time + 1));
        hold(SMALL_SENDS, program.sends * (int64_t)(run->time + 1));
        hold(IN_FLIGHT, program.in_flight);
        tick(run, 1);
    }
}

static struct tw_limit pool(void)
{
    return tw_job_limit(run->job, TW_KIND_REQUEST);
}

static void expect_headline(const char *text)
{
    json_object *document = document_of(run);
    assert_string_equal(tw_json_text(tw_json_get(document, "headline"), "text"), text);
    json_object_put(document);
}

static void one_receive_a_step_has_an_alert_with_its_line(void **state)
{
    (void)state;
    program.receives = 20;
    program.in_flight = 5000;
    play(60);
    assert_int_equal(run->fired, 1);
    assert_string_equal(tw_json_text(run->last, "text"),
                        "ALERT request leak: 1,200 more live requests a minute from site_0 "
                        "(app.c:100); rank 0 of job1 on n1; at that rate it would run out of "
                        "requests in about 3.6 h");
}

static void small_sends_have_no_forecast_beside_preposted_receives(void **state)
{
    (void)state;
    program.sends = 20000;
    program.in_flight = 64;
    for (int second = 0; second < 120; second++) {
        play(1);
        assert_int_equal(pool().level, TW_LEVEL_OK);
        assert_int_equal(pool().used, 64);
    }
    assert_int_equal(run->fired, 1);
    expect_headline("job1 is leaking 1,200,000 requests a minute in site_1 (app.c:101) on rank 0");
    restart_after(run, 5);
    assert_int_equal(pool().used, 64);
    play(30);
    assert_int_equal(pool().level, TW_LEVEL_OK);
}

static void only_the_receives_make_the_forecast(void **state)
{
    (void)state;
    program.receives = 500;
    program.sends = 20000;
    program.in_flight = 50000;
    play(90);
    for (int restarts = 0; restarts < 2; restarts++) {
        struct tw_limit limit = pool();
        double truth = (POOL - 50000) / 500.0 - run->time;
        assert_true(fabs(limit.seconds_left / truth - 1) < 0.05);
        assert_int_equal(limit.level, TW_LEVEL_CRITICAL);
        assert_ptr_equal(tw_limit_site(run->job, &limit),
                         site_of(run, RECEIVES, TW_CALL_MPI_Irecv));
        restart_after(run, 5);
        play(10);
    }
}

static void pipelines_and_bursts_raise_nothing(void **state)
{
    (void)state;
    for (int second = 0; second < 3600; second++) {
        /* It fills for 12 s, and now and then posts half of the pool at once. */
        program.in_flight = second % 97 == 50 ? POOL / 2 : second % 13 * 1000;
        play(1);
        if (second > 0)
            expect_headline("job1 has no leak so far");
    }
    end_rank(run, 0);
    end_job(run);
    assert_int_equal(run->fired, 0);
    expect_headline("job1 finished after 1h00m with no leak");
}

static void the_headline_has_other_kinds_however_many_requests_are_live(void **state)
{
    (void)state;
    program.in_flight = 100000;
    set_live(run, 0, add_site(run, TW_CALL_Type_vector), 1);
    play(5);
    expect_headline("job1 has 1 live datatype, no leak so far");
    set_live(run, 0, add_site(run, TW_CALL_Comm_dup), 1);
    play(1);
    expect_headline("job1 has no leak so far");
}

static void a_site_that_hands_over_survives_a_restart(void **state)
{
    (void)state;
    program.sends = 10;
    play(5);
    struct tw_rank *rank = run->job->ranks.items[0];
    struct tw_tally *from = rank->tallies.items[SMALL_SENDS],
                    *to = tw_rank_add_tally(rank, TW_CALL_UNPLACED);
    tw_tally_place(to, tw_site_obtain(run->job, TW_CALL_UNPLACED, &(struct tw_stack){0}));
    tw_tally_set(from, (struct tw_usage){.counts.created = 20}, 50, 20);
    tw_tally_set(to, (struct tw_usage){.counts.created = 30}, 30, 0);
    tw_rank_close_batch(rank);
    tick(run, 1);
    restart_after(run, 1);
    const struct tw_site *named = site_of(run, SMALL_SENDS, TW_CALL_MPI_Isend),
                         *unnamed =
                             tw_site_obtain(run->job, TW_CALL_UNPLACED, &(struct tw_stack){0});
    assert_int_equal(tw_history_live_at(&named->history, EPOCH + 5), 50);
    assert_int_equal(tw_history_live_at(&named->history, EPOCH + 7), 20);
    assert_int_equal(unnamed->usage.counts.created, 30);
    assert_false(unnamed->overflow);
    assert_int_equal(run->job->kinds[TW_KIND_REQUEST].counts.created, 50);
}

#define SCENE(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(one_receive_a_step_has_an_alert_with_its_line),
        SCENE(small_sends_have_no_forecast_beside_preposted_receives),
        SCENE(only_the_receives_make_the_forecast),
        SCENE(pipelines_and_bursts_raise_nothing),
        SCENE(the_headline_has_other_kinds_however_many_requests_are_live),
        SCENE(a_site_that_hands_over_survives_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
