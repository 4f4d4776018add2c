/* The one verdict: its level, its words, and the line that it names. */
#include "document/headline.h"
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
        {"cdm", "cem", 70, "d"},   {"cdm", "cdr", 70, "m"},  {"cdm", "csm", 0, "c"},
        {"cdm", "rdm", 70, "c"},   {"cdm", "cdmo", 70, "c"}, {"Hcdm", "cem", 70, "d"},
        {"cXdm", "cYem", 70, "d"},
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sound_job_is_clean),
        cmocka_unit_test(what_is_left_is_a_note_only_at_the_end),
        cmocka_unit_test(the_fastest_leak_is_blamed_and_not_the_largest_or_an_ignored_one),
        cmocka_unit_test(a_helper_is_blamed_only_if_no_other_caller_frees),
        cmocka_unit_test(summaries_keep_the_line_that_their_cut_lists_could_not_tell),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    headline_of(NULL);
    return failures;
}
