/* The one verdict: its level, its words, and the line that it names. */
#include "document/headline.h"
#include "document/vocabulary.h"
#include "merge/merge.h"
#include "merge/summary.h"
#include "tests/unit/documents.h"

static json_object *decided;

/* Takes over `job`. The result lasts until the next call. */
static json_object *headline_of(json_object *job)
{
    json_object_put(decided);
    decided = job ? tw_merge_one(job) : NULL;
    return tw_json_get(decided, "headline");
}

static void only_a_sound_job_is_clean(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"'name': 'ocean'", "clean", "ok", "ocean finished after 2h04m with no live datatypes"},
        {"'state': 'running'", "clean", "ok", "ocean has no live datatypes"},
        {"'state': 'died'", "died", "warning", "ocean died after 2h04m with no live datatypes"},
        {"'state': 'lost'", "incomplete", "warning", "ocean was last heard from after 2h04m"},
        {"'finding_count': 2", "misuse", "warning", "no live datatypes, and 2 misuses"},
        {"'complete': false", "incomplete", "warning", "no live datatypes (incomplete)"},
        {"'world_size': 2", "incomplete", "warning", "(incomplete)"},
        {"'verdict': 'unseen', 'rank_count': 0", "unseen", "warning", "no MPI process was seen"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *headline = headline_of(with(node("n1", 0, 1), "%s", cases[i][0]));
        assert_string_equal(tw_json_text(decided, "condition"), cases[i][1]);
        assert_string_equal(tw_json_text(headline, "level"), cases[i][2]);
        assert_contains(tw_json_text(headline, "text"), cases[i][3]);
        assert_null(tw_json_get(headline, "frame"));
        assert_null(tw_json_get(headline, "growth_per_minute"));
    }
}

static void what_is_left_is_a_note_only_at_the_end(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    with(add_site(job, "setup", 64, 0), "'peak': 1");
    add_site(job, "step", 9, 2);
    json_object *headline = headline_of(with(json_object_get(job), "'state': 'running'"));
    assert_string_equal(tw_json_text(headline, "level"), "ok");
    assert_string_equal(tw_json_text(headline, "text"),
                        "ocean has 71 live datatypes, no leak so far");
    headline = headline_of(with(job, "'state': 'finished'"));
    assert_string_equal(tw_json_text(headline, "level"), "note");
    assert_contains(tw_json_text(headline, "text"),
                    "71 live datatypes, 7 of them made in step (halo.c:9) on rank 0");
}

static void the_fastest_leak_is_blamed_and_not_the_largest_or_an_ignored_one(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    add_site(job, "large", 900, 0);
    with(add_site(job, "vendor", 500, 0),
         "'growing': true, 'growth_per_minute': 99.0, 'ignored': true");
    with(add_site(job, "slow", 50, 0), "'growing': true, 'growth_per_minute': 20.0");
    with(add_site(job, "fast", 9, 0), "'growing': true, 'growth_per_minute': 60.0");
    with(job, "'verdict': 'growing', 'state': 'running', 'growth_per_minute': 80.0");
    assert_string_equal(
        tw_json_text(headline_of(job), "text"),
        "ocean is leaking 60 datatypes a minute in fast (halo.c:9) on rank 0 (80 a minute in all)");
}

/* Each letter is a function, innermost first; capitals are a library's. */
static json_object *add_path(json_object *job, const char *letters, int created, int freed)
{
    json_object *site = with(add_site(job, letters, created, freed), "'stack': []");
    for (; *letters; letters++)
        with(add_row(site, "stack"), "'function': '%c', 'file': 'f.c', 'line': %d, 'user': %s",
             *letters, *letters, *letters >= 'a' ? "true" : "false");
    return site;
}

static void a_helper_is_blamed_only_if_no_other_caller_frees(void **state)
{
    (void)state;
    static const struct {
        const char *leak, *other;
        int freed;
        const char *blamed;
    } cases[] = {
        {"cdm", "cem", 70, "d"},   {"cdm", "cdr", 70, "m"},   {"cdm", "csm", 0, "c"},
        {"cdm", "rdm", 70, "c"},   {"cdm", "cdmo", 70, "c"},  {"Hcdm", "cem", 70, "d"},
        {"cXdm", "cYem", 70, "d"}, {"Hcdm", "Hcem", 70, "d"}, {"Hcdm", "Kcem", 70, "c"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *job = node("n1", 0, 1);
        add_path(job, cases[i].leak, 900, 0);
        add_path(job, cases[i].other, 70, cases[i].freed);
        assert_string_equal(tw_json_text(tw_json_get(headline_of(job), "frame"), "function"),
                            cases[i].blamed);
    }
}

static void summaries_keep_the_line_that_their_cut_lists_could_not_tell(void **state)
{
    (void)state;
    struct tw_merge *merge = &(struct tw_merge){0};
    for (int rank = 0; rank < 2; rank++) {
        json_object *job = node(rank ? "n2" : "n1", rank, 1000);
        for (int i = 0; i < 150; i++)
            add_site(job, tw_text_phrase("f%d", i).text, 1000, 0);
        with(add_path(job, "cdm", 30, 0), "'growing': true, 'growth_per_minute': 6.0");
        add_path(job, "cem", 70, 70);
        headline_of(with(job, "'verdict': 'growing'"));
        tw_merge_add(merge, tw_summary_of_node(decided), "a summary", NULL);
    }
    json_object *headline = headline_of(tw_merge_finish(merge));
    assert_int_equal(rows(decided, "sites"), 6);
    assert_contains(tw_json_text(headline, "text"),
                    "leaking 12 datatypes a minute in d (f.c:100) on ranks 0-1");
}

static void the_sites_of_one_call_of_a_library_are_one_leak(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    for (const char *const *path = (const char *[]){"ALcm", "BLcm", "ALcr", NULL}; *path; path++) {
        json_object *site = with(add_path(job, *path, 90, 0),
                                 "'via': 'libgrid', 'growing': true, "
                                 "'growth_per_minute': %d",
                                 (*path)[3] == 'm' ? 30 : 5);
        with(tw_json_at(tw_json_get(site, "stack"), 1), "'object': '/usr/lib/libgrid.so.3'");
    }
    with(job, "'state': 'running', 'verdict': 'growing'");
    assert_contains(tw_json_text(headline_of(job), "text"),
                    "leaking 60 datatypes a minute in c (f.c:99) via libgrid on rank 0");
}

/* So many as 1e8 are references, which hold no bytes. */
static json_object *add_block(json_object *job, const char *kind, double live, double rate)
{
    json_object *block = node("n1", 0, 1);
    with(add_site(block, kind, (int)live, 0),
         "'handle': '%s', 'growing': %s, 'growth_per_minute': %f, 'bytes': %.0f", kind,
         rate > 0 ? "true" : "false", rate,
         live < 1e8 ? live * tw_kinds[tw_kind_named(kind)].usual_bytes : 0);
    with(block, "'verdict': '%s', 'growth_per_minute': %f", rate > 0 ? "growing" : "unfreed", rate);
    if (!tw_json_get(job, "handles"))
        with(job, "'handles': {}");
    return tw_json_set(tw_json_get(job, "handles"), kind, block);
}

static void kinds_are_weighed_by_their_harm(void **state)
{
    (void)state;
    static const struct {
        const char *worse;
        double live, rate;
        const char *other;
        double other_live, other_rate;
    } cases[] = {
        {"communicator", 50, 9, "group", 900000, 60000},
        {"info", 50, 100, "group", 50, 110},
        {"group", 50, 20, "communicator", 900, 0},
        {"communicator", 40, 0, "group", 900, 0},
        {"info", 2000, 0, "group", 1e8, 0},
        {"info", 3000, 0, "communicator", 4, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *job = node("n1", 0, 1);
        add_block(job, cases[i].other, cases[i].other_live, cases[i].other_rate);
        add_block(job, cases[i].worse, cases[i].live, cases[i].rate);
        assert_string_equal(tw_json_text(headline_of(job), "handle"), cases[i].worse);
    }
}

static void a_limit_that_was_reached_comes_before_any_leak(void **state)
{
    (void)state;
    json_object *job = with(node("n1", 0, 1), "'state': 'died', 'limits': [], 'misuse_count': 0");
    add_block(job, "communicator", 50, 900);
    with(add_row(job, "limits"),
         "'resource': 'communicators', 'limit': 2046, 'used': 1020, 'rank': 5, 'reached': true, "
         "'level': 'critical', 'handle': 'file', 'frame': {'function': 'save', 'file': 'io.c', "
         "'line': 7}");
    json_object *headline = headline_of(job);
    assert_string_equal(tw_json_text(headline, "level"), "critical");
    assert_string_equal(tw_json_text(headline, "text"),
                        "ocean died after 2h04m, having run out of communicators, with at least "
                        "1,020 of 2,046 in use on rank 5: save (io.c:7) held the most, as files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sound_job_is_clean),
        cmocka_unit_test(what_is_left_is_a_note_only_at_the_end),
        cmocka_unit_test(the_fastest_leak_is_blamed_and_not_the_largest_or_an_ignored_one),
        cmocka_unit_test(a_helper_is_blamed_only_if_no_other_caller_frees),
        cmocka_unit_test(summaries_keep_the_line_that_their_cut_lists_could_not_tell),
        cmocka_unit_test(the_sites_of_one_call_of_a_library_are_one_leak),
        cmocka_unit_test(kinds_are_weighed_by_their_harm),
        cmocka_unit_test(a_limit_that_was_reached_comes_before_any_leak),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    headline_of(NULL);
    return failures;
}
