/* A job that is split over nodes and merged equals the same job on one node. Since a merge writes
 * only the fields that have a rule, this also fails for a field that lacks one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "merge/merge.h"
#include "model/launch.h"
#include "tests/unit/virtual_job.h"

enum {
    RANKS = 6,
    SITES = 8,
    SECONDS = 70,
};

static const enum tw_call calls[SITES + 1] = {
    TW_CALL_Type_vector, TW_CALL_Type_vector, TW_CALL_Type_vector,
    TW_CALL_Type_vector, TW_CALL_Comm_dup,    TW_CALL_Comm_group,
    TW_CALL_Comm_dup,    TW_CALL_File_open,   TW_CALL_Type_free};

/* Sites share two helpers, so that the line to fix depends on what other nodes did. */
static struct tw_site *helper_site(struct tw_job *job, enum tw_call call, int number)
{
    struct tw_stack stack = {0};
    tw_stack_push(&stack, &(struct tw_frame){"helper", "/src/a.c", "/a", 0, 1 + number % 2, true});
    tw_stack_push(&stack, &(struct tw_frame){"caller", "/src/a.c", "/a", 0, 10 + number, true});
    return tw_site_obtain(job, call, &stack);
}

static struct tw_rank *join(struct tw_job *job, int number, unsigned seed)
{
    struct tw_rank *rank = tw_rank_add(job, 1000 + number, 1, 1, EPOCH);
    rank->launch = tw_launch_obtain(job, "launch1", "ocean", &(struct tw_list){0});
    int64_t hoard = rand_r(&seed) % 40 ? 0 : 99000;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_rank_set_kind(
            rank, kind,
            &(struct tw_wire_kind){.peak = 9000,
                                   .limit = 100000,
                                   .refused_at = kind == TW_KIND_COMMUNICATOR ? hoard : 0,
                                   .gaps = kind == TW_KIND_GROUP && number == 3});
    tw_rank_set_process(rank, &(struct tw_wire_process){.rank = number,
                                                        .world_size = RANKS,
                                                        .peak = 9000 + rand_r(&seed) % 99,
                                                        .rss_bytes = 1 + rand_r(&seed) % 99});
    for (int site = 0; site <= SITES; site++) {
        enum tw_call call = calls[site];
        tw_tally_place(tw_rank_add_tally(rank, call), helper_site(job, call, site));
    }
    rank->memory = (struct tw_memory){1000, 100 + number * 37 % 101, 1 + number, true};
    struct tw_tally *hoarder = tw_rank_add_tally(rank, TW_CALL_Comm_split);
    tw_tally_place(hoarder, helper_site(job, hoarder->call, 20));
    tw_tally_set(hoarder, (struct tw_usage){{hoard, 0, 0}, hoard, 0, 8000 * hoard}, hoard, hoard);
    tw_tally_set(rank->tallies.items[SITES],
                 (struct tw_usage){.calls = 3, .nanoseconds = 1000 * number}, 0, 0);
    for (int count = rand_r(&seed) % 3; count > 0; count--) {
        struct tw_rank_finding *finding = tw_rank_add_finding(rank);
        *finding =
            (struct tw_rank_finding){.detail = strdup("already freed"),
                                     .at = rank->tallies.items[SITES],
                                     .created_at = rank->tallies.items[rand_r(&seed) % SITES],
                                     .count = 1 + rand_r(&seed) % 4};
        tw_rank_book_finding(rank, finding);
    }
    struct tw_region *region = tw_region_obtain(job, NULL, rand_r(&seed) % 2 ? "step" : "setup");
    tw_rank_region_set(tw_rank_add_region(rank, region),
                       (struct tw_region_totals){2, 9, number, 500, 1});
    return rank;
}

/* A rank's share of a site leaks, falls, holds, frees all that it makes, or is not used. */
static void play_second(struct tw_rank *rank, int second, unsigned seed)
{
    for (int site = 0; site < SITES; site++) {
        int64_t shape = rand_r(&seed) % 24, size = 20 + rand_r(&seed) % 80, moved = size * second;
        struct tw_counts shapes[] = {
            {moved, moved, 0}, {9000, 9000, moved}, {size, 0, 0}, {moved, 0, moved}, {1, 1, 0}};
        if (shape >= 5)
            continue;
        struct tw_counts counts = shapes[shape];
        tw_tally_set(rank->tallies.items[site],
                     (struct tw_usage){counts, counts.created, 100 * counts.created,
                                       700 * (site + 1) * tw_counts_live(counts)},
                     shape == 1 ? 9000 : tw_counts_live(counts), tw_counts_live(counts));
    }
    tw_rank_close_batch(rank);
}

static json_object *play(unsigned seed, int node_count)
{
    struct tw_merge *merge = &(struct tw_merge){0};
    for (int node = 0; node < node_count; node++) {
        struct virtual_job run;
        const char *ignored = "a.c:17";
        start_job(&run, 0, 0);
        run.job->host[1] = (char)('1' + node);
        tw_judge_set_daemon_rules(run.judge, NULL, &(struct tw_list){(void **)&ignored, 1, 1});
        for (int number = node; number < RANKS; number += node_count)
            join(run.job, number, 100 * seed + number);
        for (int second = 1; second <= SECONDS; second++) {
            for (size_t i = 0; i < run.job->ranks.count; i++) {
                struct tw_rank *rank = run.job->ranks.items[i];
                play_second(rank, second, 7919 * seed + 104729 * rank->number);
            }
            tick(&run, 1);
        }
        run.time++; /* a merge has one sample for each second */
        for (size_t i = 0; seed % 2 && i < run.job->ranks.count; i++)
            end_rank(&run, (int)i);
        if (seed % 2)
            end_job(&run);
        assert_int_equal(tw_merge_add(merge, document_of(&run), "a node", NULL), 0);
        clear_job(&run);
    }
    return tw_merge_finish(merge);
}

/* Each node has its own alerts; a sparkline is rounded, and `high` is seen, on each node. A limit's
 * series follows the rank that was the nearest of its node. */
static bool is_per_node(const char *path, const char *key)
{
    return strstr(" hosts host alerts alert_count trend high ", tw_text_phrase(" %s ", key).text) ||
           (strstr(path, "/limits/") && strcmp(key, "series") == 0);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(tw_json_dump(*(json_object *const *)a), tw_json_dump(*(json_object *const *)b));
}

static void assert_same(json_object *one, json_object *merged, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    if (json_object_get_type(one) != json_object_get_type(merged) ||
        tw_json_length(one) != tw_json_length(merged))
        fail_msg("%s: %s on one node, and %s merged", path, tw_json_dump(one),
                 tw_json_dump(merged));
    /* One node lists these as they came. */
    if (strcmp(name, "findings") == 0 || strcmp(name, "regions") == 0) {
        json_object_array_sort(one, by_text);
        json_object_array_sort(merged, by_text);
    }
    for (size_t i = 0; i < tw_json_length(one); i++)
        assert_same(tw_json_at(one, i), tw_json_at(merged, i),
                    tw_text_phrase("%s/%zu", path, i).text);
    for (struct tw_json_member at = {.object = one}; tw_json_next(&at);) {
        if (!json_object_object_get_ex(merged, at.key, NULL))
            fail_msg("%s/%s has no rule in document/fields.c", path, at.key);
        if (!is_per_node(path, at.key))
            assert_same(at.value, tw_json_get(merged, at.key),
                        tw_text_phrase("%s/%s", path, at.key).text);
    }
    double number = json_object_get_double(one);
    bool is_same = json_object_is_type(one, json_type_double)
                       ? fabs(number - json_object_get_double(merged)) <= 1e-7 * fabs(number)
                       : json_object_is_type(one, json_type_object) ||
                             json_object_is_type(one, json_type_array) ||
                             json_object_equal(one, merged);
    if (!is_same)
        fail_msg("%s: %s on one node, and %s merged", path, tw_json_dump(one),
                 tw_json_dump(merged));
}

static void a_split_job_merges_to_the_whole(void **state)
{
    (void)state;
    int leaks = 0, limits = 0, callers_named = 0;
    for (unsigned seed = 1; seed <= 200; seed++) {
        json_object *one = play(seed, 1), *merged = play(seed, 2 + (int)seed % 5);
        assert_same(one, merged, tw_text_phrase("/seed %u", seed).text);
        leaks += tw_json_is(one, "condition", "leaking");
        limits += tw_json_is(one, "condition", "exhausted");
        callers_named +=
            tw_json_is(tw_json_get(tw_json_get(one, "headline"), "frame"), "function", "caller");
        json_object_put(one);
        json_object_put(merged);
    }
    assert_in_range(leaks, 50, 190);
    assert_in_range(limits, 10, 60);
    assert_in_range(callers_named, 20, 180);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_split_job_merges_to_the_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
