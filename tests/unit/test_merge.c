/* One job from its nodes' documents, and the summaries that live views merge. */
#include "documents.h"

#include "base/phrase.h"
#include "merge/merge.h"
#include "merge/summary.h"

static json_object *merge_all(json_object *documents[], size_t count)
{
    struct tw_merge *merge = &(struct tw_merge){0};
    for (size_t i = 0; i < count; i++)
        assert_int_equal(tw_merge_add(merge, documents[i], "a file", NULL), 0);
    return tw_merge_finish(merge);
}

static json_object *merge_two(json_object *first, json_object *second)
{
    return merge_all((json_object *[]){first, second}, 2);
}

static const char *reason(const json_object *job, size_t index)
{
    const char *text = tw_json_string_at(tw_json_get(job, "incomplete_reasons"), index);
    return text ? text : "";
}

static void sites_are_summed_and_name_the_ranks_that_hold_types(void **state)
{
    (void)state;
    json_object *a = with(node("n10", 1, 2), "'peak': 7, 'calls': {'MPI_Type_vector': 17}");
    json_object *b = with(node("n2", 0, 2), "'peak': 900, 'calls': {'MPI_Type_vector': 1003}");
    add_site(a, "setup", 7, 0);
    with(add_site(a, "halo", 10, 10), "'trend': [1, 2], 'growth_per_minute': 0.0");
    with(add_site(b, "halo", 1000, 100), "'trend': [5, 9], 'growing': true,"
                                         "'growth_per_minute': 60.5");
    add_site(b, "setup", 3, 0);
    json_object *job = merge_two(a, with(b, "'verdict': 'growing'"));

    assert_int_equal(tw_json_count(job, "created"), 1020);
    assert_int_equal(tw_json_count(job, "live"), 910);
    assert_int_equal(tw_json_int(tw_json_get(job, "calls"), "MPI_Type_vector"), 1020);
    assert_int_equal(tw_json_int(job, "peak"), 900);
    assert_int_equal(tw_json_int(job, "site_count"), 2);
    assert_string_equal(tw_json_text(job, "verdict"), "growing");
    assert_true(tw_json_bool(job, "complete"));
    json_object *halo = row(job, "sites", 0);
    assert_int_equal(tw_json_count(halo, "live"), 900);
    assert_string_equal(tw_json_text(halo, "rank_ranges"), "0");
    assert_string_equal(tw_json_dump(tw_json_get(halo, "trend")), "[6,11]");
    assert_true(tw_json_bool(halo, "growing"));
    assert_float_equal(tw_json_double(halo, "growth_per_minute"), 60.5, 1e-6);
    assert_string_equal(tw_json_text(row(job, "sites", 1), "rank_ranges"), "0-1");
    assert_string_equal(tw_json_text(row(job, "hosts", 0), "host"), "n2");
    assert_int_equal(tw_json_int(row(job, "ranks", 1), "rank"), 1);
    json_object_put(job);
}

static void findings_and_regions_are_matched_by_meaning(void **state)
{
    (void)state;
    json_object *a = node("n1", 0, 2), *b = node("n2", 1, 2);
    add_finding(a, "tidy", 1);
    add_finding(b, "other", 2);
    add_finding(b, "tidy", 4);
    with(add_row(a, "regions"), "'name': 'step', 'path': ['step'], 'entries': 2");
    with(add_row(a, "regions"), "'name': 'step 2', 'path': ['step 2'], 'entries': 1");
    with(add_row(b, "regions"), "'name': 'step', 'path': ['step'], 'entries': 3");
    with(add_row(b, "regions"), "'name': 'halo', 'path': ['step', 'halo'], 'entries': 9");
    json_object *job = merge_two(a, b);

    assert_int_equal(tw_json_int(job, "finding_count"), 7);
    assert_int_equal(rows(job, "findings"), 2);
    assert_int_equal(tw_json_int(row(job, "findings", 0), "count"), 5);
    assert_string_equal(tw_json_text(row(job, "findings", 0), "rank_ranges"), "0-1");
    assert_int_equal(tw_json_int(row(job, "regions", 0), "entries"), 5);
    assert_string_equal(tw_json_text(row(job, "regions", 1), "name"), "halo");
    json_object_put(job);
}

static void a_falling_node_cancels_no_leak(void **state)
{
    (void)state;
    for (int first = 0; first < 2; first++) {
        json_object *nodes[] = {node("n1", 0, 2), node("n2", 1, 2)};
        with(add_site(nodes[0], "halo", 900, 0), "'growing': true, 'growth_per_minute': 600.0");
        with(add_site(nodes[1], "halo", 9000, 5000), "'growth_per_minute': -5000.0");
        with(nodes[0], "'verdict': 'growing', 'growth_per_minute': 600.0");
        with(nodes[1], "'growth_per_minute': -5000.0");
        json_object *job = merge_two(nodes[first], nodes[!first]);
        assert_float_equal(tw_json_double(job, "growth_per_minute"), 600, 1e-6);
        assert_contains(tw_json_text(tw_json_get(job, "headline"), "text"),
                        "leaking 600 datatypes a minute in halo (halo.c:9) on rank 0");
        json_object_put(job);
    }
}

static void findings_about_types_from_different_lines_stay_apart(void **state)
{
    (void)state;
    json_object *a = node("n1", 0, 2);
    with(add_finding(a, "tidy", 1), "'created_stack': [{'function': 'make_column'}]");
    with(add_finding(a, "tidy", 5), "'created_stack': [{'function': 'make_face'}]");
    json_object *job = merge_two(a, node("n2", 1, 2));
    assert_int_equal(rows(job, "findings"), 2);
    assert_int_equal(tw_json_int(row(job, "findings", 0), "count"), 5);
    json_object_put(job);
}

static json_object *node_with_communicators(const char *host, int rank)
{
    json_object *job = with(node(host, rank, 2), "'handles': {}, 'from_a_later_release': 7");
    json_object *block = node(host, rank, 2);
    for (int i = 0; i < 150; i++)
        add_site(block, tw_text_phrase("f%d", i).text, 1000, 0);
    with(add_site(block, "split", 7, 0), "'growing': true, 'growth_per_minute': 4.5");
    with(block, "'verdict': 'growing', 'growth_per_minute': 4.5");
    tw_json_set(tw_json_get(job, "handles"), "communicator", block);
    return job;
}

static void other_kinds_are_merged_and_cut_and_unknown_fields_are_not_guessed(void **state)
{
    (void)state;
    json_object *job =
        merge_two(node_with_communicators("n1", 0), node_with_communicators("n2", 1));
    json_object *cut = tw_summary(job, TW_EXTENT_CUT);
    json_object *block = tw_json_get(tw_json_get(cut, "handles"), "communicator");
    assert_int_equal(tw_json_count(block, "live"), 2 * 150007);
    assert_int_equal(rows(block, "sites"), 101);
    assert_int_equal(tw_json_int(tw_json_get(block, "cut"), "sites"), 151);
    assert_string_equal(tw_json_text(job, "verdict"), "clean");
    assert_contains(tw_json_text(tw_json_get(job, "headline"), "text"),
                    "9 communicators a minute in split");
    assert_null(tw_json_get(job, "from_a_later_release"));
    json_object_put(cut);
    json_object_put(job);
}

static void a_node_counts_on_between_its_samples(void **state)
{
    (void)state;
    json_object *a = node("n1", 0, 2), *b = node("n2", 1, 2);
    add_sample(a, 0, 1);
    add_sample(a, 20, 2);
    add_sample(b, 10, 100);
    add_sample(b, 30, 50);
    json_object *job = merge_two(a, b);
    const int64_t expected[] = {1, 101, 102, 52};
    assert_int_equal(rows(job, "series"), 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(tw_json_count(row(job, "series", i), "live"), expected[i]);
    json_object_put(job);
}

static void missing_ranks_are_named_until_they_come(void **state)
{
    (void)state;
    json_object *part = merge_two(node("n1", 0, 3), node("n3", 2, 3));
    assert_false(tw_json_bool(part, "complete"));
    assert_string_equal(tw_json_text(part, "missing_ranks"), "1");
    assert_contains(reason(part, 0), "No counts have come from rank 1");

    json_object *job = merge_two(part, node("n2", 1, 3));
    assert_true(tw_json_bool(job, "complete"));
    assert_string_equal(tw_json_text(job, "missing_ranks"), "");
    assert_int_equal(rows(job, "incomplete_reasons"), 0);
    json_object_put(job);
}

static void a_nodes_own_reason_outlasts_the_merge(void **state)
{
    (void)state;
    json_object *part = tw_merge_one(
        with(node("n1", 0, 2), "'complete': false, 'incomplete_reasons': ['Memory ran out.']"));
    json_object *job = merge_two(node("n2", 1, 2), part);
    assert_false(tw_json_bool(job, "complete"));
    assert_string_equal(tw_json_dump(tw_json_get(job, "incomplete_reasons")),
                        "[\"Memory ran out.\"]");
    json_object_put(job);
}

static void the_launching_node_gives_only_the_exit_status(void **state)
{
    (void)state;
    json_object *login = with(
        node("login", 0, 1), "'name': 'mpiexec', 'verdict': 'unseen', 'rank_count': 0, 'ranks': [],"
                             "'rank_ranges': '', 'world_size': null, 'exit_status': 7");
    json_object *job = merge_two(login, with(node("n1", 0, 1), "'state': 'died'"));
    assert_string_equal(tw_json_text(job, "name"), "ocean");
    assert_string_equal(tw_json_text(job, "verdict"), "clean");
    assert_string_equal(tw_json_text(job, "state"), "died");
    assert_int_equal(tw_json_int(job, "exit_status"), 7);
    assert_true(tw_json_bool(job, "complete"));
    json_object_put(job);
}

static void a_job_runs_while_any_node_does(void **state)
{
    (void)state;
    json_object *job = merge_two(
        with(node("n1", 0, 2), "'rss_bytes': 500"),
        with(node("n2", 1, 2), "'state': 'running', 'ended': null, 'rss_bytes': 70, 'resume': {}"));
    assert_string_equal(tw_json_text(job, "state"), "running");
    assert_null(tw_json_get(job, "ended"));
    assert_null(tw_json_get(job, "resume"));
    assert_int_equal(tw_json_int(job, "rss_bytes"), 70);
    json_object_put(job);
}

static void nothing_is_counted_twice_or_in_another_job(void **state)
{
    (void)state;
    struct tw_error error;
    struct tw_merge *merge = &(struct tw_merge){0};
    assert_int_equal(tw_merge_add(merge, node("n1", 0, 1), "a.json", &error), 0);
    assert_int_equal(tw_merge_add(merge, node("n1", 0, 1), "b.json", &error), -1);
    assert_contains(error.text, "a.json and b.json both hold the counts of node n1");
    assert_int_equal(tw_merge_add(merge, with(node("n2", 1, 2), "'id': 'x'"), "c.json", &error),
                     -1);
    assert_contains(error.text, "c.json is of job x");
    json_object *job = tw_merge_finish(merge);
    assert_int_equal(tw_json_int(job, "rank_count"), 1);
    json_object_put(job);
    assert_null(tw_merge_finish(&(struct tw_merge){0}));
}

static json_object *random_node(unsigned seed, int rank, int world_size)
{
    char name[16];
    snprintf(name, sizeof name, "n%d", rank);
    json_object *job = node(name, rank, world_size);
    seed = seed * 1000 + (unsigned)rank;
    for (int site = 0; site < 12; site++) {
        int created = rand_r(&seed) % 4;
        snprintf(name, sizeof name, "f%d", site);
        if (created > 0)
            add_site(job, name, created, rand_r(&seed) % (created + 1));
        if (rand_r(&seed) % 8 == 0)
            add_finding(job, name, 1);
    }
    return job;
}

static void order_and_grouping_do_not_matter(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 50; seed++) {
        json_object *nodes[5];
        for (int rank = 0; rank < 5; rank++)
            nodes[rank] = random_node(seed, rank, 5);
        json_object *flat = merge_all(nodes, 5);
        for (int rank = 0; rank < 5; rank++)
            nodes[rank] = random_node(seed, (rank * 3 + (int)seed) % 5, 5);
        json_object *nested = merge_two(merge_all(nodes + 2, 3), merge_all(nodes, 2));
        if (!json_object_equal(flat, nested))
            fail_msg("seed %u:\n%s\n%s", seed, tw_json_dump(flat), tw_json_dump(nested));
        json_object_put(flat);
        json_object_put(nested);
    }
}

static json_object *node_with_many_sites(const char *host, int rank, int world_size)
{
    json_object *job = node(host, rank, world_size);
    for (int i = 0; i < 150; i++) {
        char function[16];
        snprintf(function, sizeof function, "f%d", i);
        add_site(job, function, 1000 - i, 0);
        add_sample(job, i, i == 77 ? 9999 : i);
    }
    with(add_site(job, "slow_leak", 5, 0), "'growing': true");
    return with(job, "'resume': {}");
}

static void a_summary_keeps_totals_leaks_and_spikes(void **state)
{
    (void)state;
    json_object *document = node_with_many_sites("n1", 0, 1000);
    json_object *summary = tw_summary_of_node(document);
    size_t kept = rows(summary, "sites"), samples = rows(summary, "series");
    assert_in_range(kept, 2, 10);
    assert_string_equal(tw_json_text(row(summary, "sites", 0), "id"), "f0");
    assert_string_equal(tw_json_text(row(summary, "sites", kept - 1), "id"), "slow_leak");
    assert_int_equal(tw_json_int(tw_json_get(summary, "cut"), "sites"), 151);
    assert_int_equal(tw_json_count(summary, "live"), tw_json_count(document, "live"));
    assert_null(tw_json_get(summary, "resume"));
    int64_t high = 0;
    for (size_t i = 0; i < samples; i++)
        if (tw_json_int(row(summary, "series", i), "high") > high)
            high = tw_json_int(row(summary, "series", i), "high");
    assert_int_equal(high, 9999);
    assert_int_equal(tw_json_count(row(summary, "series", samples - 1), "live"), 149);

    assert_int_equal(rows(document, "sites"), 151);
    assert_string_equal(tw_json_dump(tw_json_get(document, "cut")), "{}");
    json_object_put(summary);
    json_object_put(document);
}

static void merged_summaries_say_that_they_are_partial(void **state)
{
    (void)state;
    json_object *a = node_with_many_sites("n1", 0, 2), *b = node_with_many_sites("n2", 1, 2);
    int64_t live = 2 * tw_json_count(a, "live");
    json_object *summaries[] = {tw_summary_of_node(a), tw_summary_of_node(b)};
    json_object_put(a);
    json_object_put(b);
    json_object *job = merge_all(summaries, 2), *brief = tw_summary(job, TW_EXTENT_HEAD);
    assert_int_equal(rows(job, "sites"), 100);
    assert_int_equal(tw_json_int(job, "site_count"), 151);
    assert_contains(tw_json_dump(tw_json_get(job, "notes")), "may be partial");
    assert_true(tw_json_bool(job, "complete"));
    assert_null(tw_json_get(brief, "sites"));
    assert_int_equal(tw_json_count(brief, "live"), live);
    json_object_put(brief);
    json_object_put(job);
}

static void a_trend_from_an_older_checkpoint_is_not_stretched(void **state)
{
    (void)state;
    json_object *a = with(node("n1", 0, 2),
                          "'started': '2026-01-05T10:00:00Z', 'updated': '2026-01-05T10:00:40Z'");
    json_object *b = with(node("n2", 1, 2),
                          "'started': '2026-01-05T10:00:00Z', 'updated': '2026-01-05T10:00:20Z'");
    with(add_site(a, "halo", 4, 0), "'trend': [0, 1, 2, 3, 4]");
    with(add_site(b, "halo", 400, 0), "'trend': [0, 100, 200, 300, 400]");
    json_object *job = merge_two(b, a);
    assert_string_equal(tw_json_dump(tw_json_get(row(job, "sites", 0), "trend")),
                        "[0,201,402,403,404]");
    json_object_put(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_are_summed_and_name_the_ranks_that_hold_types),
        cmocka_unit_test(findings_and_regions_are_matched_by_meaning),
        cmocka_unit_test(a_falling_node_cancels_no_leak),
        cmocka_unit_test(findings_about_types_from_different_lines_stay_apart),
        cmocka_unit_test(other_kinds_are_merged_and_cut_and_unknown_fields_are_not_guessed),
        cmocka_unit_test(a_node_counts_on_between_its_samples),
        cmocka_unit_test(missing_ranks_are_named_until_they_come),
        cmocka_unit_test(a_nodes_own_reason_outlasts_the_merge),
        cmocka_unit_test(the_launching_node_gives_only_the_exit_status),
        cmocka_unit_test(a_job_runs_while_any_node_does),
        cmocka_unit_test(nothing_is_counted_twice_or_in_another_job),
        cmocka_unit_test(order_and_grouping_do_not_matter),
        cmocka_unit_test(a_summary_keeps_totals_leaks_and_spikes),
        cmocka_unit_test(a_trend_from_an_older_checkpoint_is_not_stretched),
        cmocka_unit_test(merged_summaries_say_that_they_are_partial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
