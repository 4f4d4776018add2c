/* A job of many launches, on a virtual clock. */
#include "base/phrase.h"
#include "document/vocabulary.h"
#include "merge/merge.h"
#include "merge/summary.h"
#include "model/launch.h"
#include "shim/common/curve.h"
#include "virtual_job.h"

/* Adds a rank that has lived for a second, and returns its index. It keeps one handle at each site.
 */
static int start_launch(struct virtual_job *run, const char *name, int32_t number, int sites)
{
    int index = (int)run->job->ranks.count;
    struct tw_rank *rank = add_rank(run, sites);
    rank->number = number;
    rank->launch = tw_launch_obtain(run->job, name, name, &(struct tw_list){0});
    rank->life_began = EPOCH + run->time - 1;
    for (int site = 0; site < sites; site++)
        set_live(run, index, site, 1);
    return index;
}

static void leak_for_a_second(struct virtual_job *run, int index, int site, uint64_t count)
{
    struct tw_rank *rank = run->job->ranks.items[index];
    struct tw_wire_curve curve = {0};
    for (uint64_t made = 1; made <= count; made++)
        tw_curve_add(&curve, made * 1000000000 / count,
                     &(struct tw_wire_total){.created = made, .low = made - 1});
    tw_tally_set_curve(rank->tallies.items[site], &curve);
    set_live(run, index, site, (int64_t)count);
}

static void run_suite(struct virtual_job *run, int32_t number, int launches, int sites, int leaker)
{
    start_job(run, 0, 0);
    for (int i = 0; i < launches; i++) {
        int index = start_launch(run, tw_text_phrase("t%d", i).text, number, sites);
        if (i == leaker)
            leak_for_a_second(run, index, 0, 100);
        end_rank(run, index);
        tick(run, 1);
    }
    end_job(run);
}

static const json_object *launch_named(const json_object *job, const char *name)
{
    const json_object *launches = tw_json_get(job, "launches");
    for (size_t i = 0; i < tw_json_length(launches); i++)
        if (tw_json_is(tw_json_at(launches, i), "name", name))
            return tw_json_at(launches, i);
    fail_msg("no launch %s", name);
    return NULL;
}

static void assert_blamed(const json_object *job, const char *name, const char *ranks)
{
    const json_object *worst = tw_json_at(tw_json_get(launch_named(job, name), "sites"), 0);
    assert_string_equal(tw_json_text(tw_json_get(job, "headline"), "launch"), name);
    assert_string_equal(tw_json_text(worst, "judged"), "leak");
    assert_string_equal(tw_json_text(worst, "rank_ranges"), ranks);
}

static void the_launch_that_leaked_survives_every_cut(void **state)
{
    (void)state;
    struct virtual_job run;
    run_suite(&run, 0, 300, 5, 250);
    json_object *whole = document_of(&run);
    json_object *cuts[] = {tw_document_build(run.job, TW_EXTENT_CUT, NULL, EPOCH + run.time),
                           tw_summary(whole, TW_EXTENT_CUT),
                           tw_summary(whole, TW_EXTENT_MANY_NODES)};
    for (size_t i = 0; i < sizeof cuts / sizeof(json_object *); i++) {
        assert_blamed(cuts[i], "t250", "0");
        assert_int_equal(tw_json_int(tw_json_get(cuts[i], "cut"), "launches"), 300);
        assert_int_equal(tw_json_int(tw_json_get(launch_named(cuts[i], "t250"), "cut"), "sites"),
                         5);
        json_object_put(cuts[i]);
    }
    json_object_put(whole);
    clear_job(&run);
}

static void a_launch_is_one_over_its_nodes(void **state)
{
    (void)state;
    struct tw_merge *merge = &(struct tw_merge){0};
    for (int node = 0; node < 2; node++) {
        struct virtual_job run;
        run_suite(&run, node, 3 + node, 2, node ? 1 : -1);
        run.job->host[1] = (char)('1' + node);
        assert_int_equal(tw_merge_add(merge, document_of(&run), "a node", NULL), 0);
        clear_job(&run);
    }
    json_object *job = tw_merge_finish(merge);
    assert_blamed(job, "t1", "1");
    assert_int_equal(tw_json_int(job, "launch_count"), 4);
    assert_int_equal(tw_json_int(launch_named(job, "t1"), "rank_count"), 2);
    assert_int_equal(tw_json_int(tw_json_get(launch_named(job, "t1"), "live"), "datatype"), 103);
    json_object_put(job);
}

static void a_launch_that_leaks_is_named_while_it_runs(void **state)
{
    (void)state;
    struct virtual_job run;
    start_job(&run, 0, 0);
    end_rank(&run, start_launch(&run, "first", 0, 1));
    int index = start_launch(&run, "second", 0, 1);
    for (int second = 1; second <= 40; second++) {
        set_live(&run, index, 0, 100 * (int64_t)second);
        tick(&run, 1);
    }
    json_object *job = document_of(&run);
    assert_string_equal(tw_json_text(tw_json_get(job, "headline"), "launch"), "second");
    json_object_put(job);
    clear_job(&run);
}

static void the_launch_that_was_too_short_is_named_and_not_the_one_that_kept_most(void **state)
{
    (void)state;
    struct virtual_job run;
    start_job(&run, 0, 0);
    set_live(&run, start_launch(&run, "burst", 0, 1), 0, 900);
    leak_for_a_second(&run, start_launch(&run, "drip", 0, 1), 0, 8);
    end_rank(&run, 0);
    end_rank(&run, 1);
    end_job(&run);
    json_object *job = document_of(&run);
    assert_non_null(strstr(tw_json_text(tw_json_get(job, "headline"), "text"),
                           "; 'drip' was too short to tell"));
    json_object_put(job);
    clear_job(&run);
}

static void a_finalized_rank_counts_once_over_a_restart(void **state)
{
    (void)state;
    struct virtual_job run;
    start_job(&run, 0, 0);
    end_rank(&run, start_launch(&run, "first", 0, 1));
    int index = start_launch(&run, "second", 1, 1);
    struct tw_rank *rank = run.job->ranks.items[index];
    leak_for_a_second(&run, index, 0, 100);
    rank->life_ended = EPOCH;
    rank->finalized = true;
    tick(&run, 1);
    restart_after(&run, 5);
    end_rank(&run, index);
    end_job(&run);
    json_object *job = document_of(&run);
    assert_blamed(job, "second", "1");
    assert_int_equal(
        tw_json_int(tw_json_at(tw_json_get(launch_named(job, "second"), "sites"), 0), "live"), 100);
    json_object_put(job);
    clear_job(&run);
}

static void past_the_limit_a_launch_lists_only_what_leaks_or_is_new(void **state)
{
    (void)state;
    struct virtual_job run;
    start_job(&run, 0, 0);
    end_rank(&run, start_launch(&run, "first", 0, 2));
    run.job->leftover_count = TW_JOB_MAX_LEFTOVERS;
    int index = start_launch(&run, "last", 0, 3);
    leak_for_a_second(&run, index, 0, 100);
    set_live(&run, index, 1, 7);
    end_rank(&run, index);
    end_job(&run);
    json_object *job = document_of(&run);
    assert_blamed(job, "last", "0");
    assert_int_equal(tw_json_length(tw_json_get(launch_named(job, "last"), "sites")), 2);
    assert_int_equal(tw_json_int(tw_block_site(job, site_at(&run, 1)->id), "most_left"), 7);
    assert_non_null(strstr(tw_json_dump(tw_json_get(job, "notes")), "limit on launches' sites"));
    assert_true(tw_json_bool(job, "complete"));
    json_object_put(job);
    clear_job(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_launch_that_leaked_survives_every_cut),
        cmocka_unit_test(a_launch_is_one_over_its_nodes),
        cmocka_unit_test(a_launch_that_leaks_is_named_while_it_runs),
        cmocka_unit_test(the_launch_that_was_too_short_is_named_and_not_the_one_that_kept_most),
        cmocka_unit_test(a_finalized_rank_counts_once_over_a_restart),
        cmocka_unit_test(past_the_limit_a_launch_lists_only_what_leaks_or_is_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
