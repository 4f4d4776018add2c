/* Each seeded job runs twice: with sites ignored from the start, and with none. Ignoring them in
 * the second one's document must then give the first one's answers, or a doubt. */
#include "virtual_job.h"

#include <stdlib.h>
#include <sys/param.h>

#include "alerts/ignore_document.h"
#include "alerts/judge_document.h"
#include "document/vocabulary.h"
#include "model/launch.h"
#include "store/file.h"

enum {
    SITES = 4,
    SECONDS = 40,
    SEEDS = 150,
};

static void add_job_texts(struct virtual_job *run, const char *rules, const struct tw_list *globs)
{
    json_object *alerts = json_tokener_parse(rules), *ignores = tw_json_array();
    for (size_t i = 0; globs && i < globs->count; i++)
        tw_json_append(ignores, tw_json_new_string(globs->items[i]));
    assert_int_equal(tw_judge_add_job_rules(run->judge, alerts, ignores, NULL), 0);
    json_object_put(alerts);
    json_object_put(ignores);
}

static json_object *finish(struct virtual_job *run)
{
    for (size_t rank = 0; rank < run->job->ranks.count; rank++)
        end_rank(run, (int)rank);
    end_job(run);
    json_object *document = document_of(run);
    clear_job(run);
    return document;
}

/* Each site of each rank is unused, keeps some, leaks, or has a spike. */
static json_object *play(unsigned seed, const struct tw_list *globs)
{
    struct virtual_job run;
    int ranks = 1 + (int)(seed % 3), shapes[3][SITES], sizes[3][SITES];
    start_job(&run, ranks, SITES);
    for (int rank = 0; rank < ranks; rank++)
        ((struct tw_rank *)run.job->ranks.items[rank])->launch =
            tw_launch_obtain(run.job, rank < 2 ? "a" : "b", "test", &(struct tw_list){0});
    add_job_texts(&run, "[\"live > 300\", \"site live > 150\"]", globs);
    for (int rank = 0; rank < ranks; rank++)
        for (int site = 0; site < SITES; site++) {
            shapes[rank][site] = rand_r(&seed) % 6;
            sizes[rank][site] = 2 + rand_r(&seed) % 9;
            ((struct tw_tally *)((struct tw_rank *)run.job->ranks.items[rank])->tallies.items[site])
                ->bytes_each = 100;
        }
    for (int64_t second = 1; second <= SECONDS; second++) {
        for (int rank = 0; rank < ranks; rank++)
            for (int site = 0; site < SITES; site++) {
                const int64_t size = sizes[rank][site],
                              lives[6] = {size, size, size * second, second == 3 ? 40 * size : 0};
                set_live(&run, rank, site, lives[shapes[rank][site]]);
            }
        for (int rank = 0; rank < ranks; rank++) {
            struct tw_figures *own = ((struct tw_rank *)run.job->ranks.items[rank])->figures;
            own->peak = MAX(own->peak, tw_counts_live(own->counts));
        }
        tick(&run, 1);
    }
    return finish(&run);
}

static struct tw_judgement judge(const char *text, const json_object *document)
{
    struct tw_rule rule;
    assert_int_equal(tw_rule_parse_instant(text, &rule, NULL), 0);
    return tw_rule_judge(&rule, document);
}

static void assert_same(json_object *live, json_object *after, const char *key)
{
    assert_string_equal(tw_json_dump(tw_json_get(after, key)),
                        tw_json_dump(tw_json_get(live, key)));
}

static void ignore_one_by_one(json_object *document, const struct tw_list *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        tw_document_ignore(document, &(struct tw_list){.items = &globs->items[i], .count = 1});
}

static void test_ignoring_afterwards_agrees_or_doubts(void **state)
{
    static const char *const subjects[] = {
        "live",       "rank live", "site live",   "peak",        "rank peak", "site peak",  "bytes",
        "rank bytes", "alerts",    "site alerts", "rank alerts", "growth",    "rank growth"};
    static const char *const tests[] = {"> 0",   "> 1", ">= 9", "> 100",
                                        "> 500", "< 5", "== 0", "!= 0"};
    int asked = 0, doubted = 0, leaks = 0;
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct tw_list globs = {0};
        for (int site = 0; site < SITES; site++)
            if ((seed / 3 % 15 + 1) >> site & 1)
                tw_list_add_text(&globs, tw_text_phrase("site_%d", site).text);
        json_object *live = play(seed, &globs), *after = play(seed, NULL);
        (seed % 2 ? ignore_one_by_one : tw_document_ignore)(after, &globs);
        for (const char *const *key =
                 (const char *[]){"verdict", "ignored_live", "ignored_bytes", "condition", NULL};
             *key; key++)
            assert_same(live, after, *key);
        assert_same(live, after, "launches");
        assert_same(tw_json_get(live, "headline"), tw_json_get(after, "headline"), "site_id");
        assert_int_equal(judge("leak", after).holds, judge("leak", live).holds);
        leaks += judge("leak", after).holds;
        for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++)
            for (size_t j = 0; j < sizeof tests / sizeof *tests; j++, asked++) {
                struct tw_phrase rule = tw_text_phrase("%s %s%s", subjects[i], tests[j],
                                                       strstr(subjects[i], "growth") ? "/min" : "");
                struct tw_judgement truth = judge(rule.text, live), own = judge(rule.text, after);
                assert_string_equal(truth.doubt.text, "");
                doubted += *own.doubt.text != '\0';
                bool is_knowable =
                    strcmp(subjects[i], "live") == 0 || strcmp(rule.text, "rank live > 0") == 0;
                if (*own.doubt.text ? is_knowable : own.holds != truth.holds)
                    fail_msg("seed %u, '%s': %s, but afterwards %s%s", seed, rule.text,
                             truth.words.text, own.words.text, own.doubt.text);
            }
        tw_list_clear(&globs, free);
        json_object_put(live);
        json_object_put(after);
    }
    print_message("%d of %d answers were in doubt\n", doubted, asked);
    assert_in_range(doubted, 1, asked / 8);
    assert_in_range(leaks, SEEDS / 5, SEEDS * 4 / 5);
}

/* Sites 1 and up each make one handle, one after the other. */
static json_object *leak_everywhere(int64_t kept_at_first)
{
    struct virtual_job run;
    start_job(&run, 1, 101);
    set_live(&run, 0, 0, kept_at_first);
    for (int site = 1; site <= 100; site++) {
        set_live(&run, 0, site, 1);
        tick(&run, 1);
    }
    return finish(&run);
}

static struct tw_judgement leak_without(int64_t kept_at_first, const char *glob)
{
    json_object *document = leak_everywhere(kept_at_first);
    assert_true(judge("leak", document).holds);
    tw_document_ignore(document, &(struct tw_list){.items = (void *[]){(void *)glob}, .count = 1});
    struct tw_judgement judgement = judge("leak", document);
    json_object_put(document);
    return judgement;
}

static void test_a_leak_that_no_one_site_has(void **state)
{
    (void)state;
    assert_true(leak_without(3, "site_0").holds);
    struct tw_judgement all = leak_without(3, "site_[1-9]*"), unknown = leak_without(50, "site_0");
    assert_false(all.holds || *all.doubt.text);
    assert_false(unknown.holds);
    assert_non_null(strstr(unknown.doubt.text, "cannot tell whether 'leak' holds"));
}

/* It has a leak from line 22, which raised an alert. */
static void test_a_report_of_the_released_version(void **state)
{
    (void)state;
    json_object *job =
        tw_report_read(TW_TESTS_DIR "/fixtures/schema-1/jobs/476268772984/n1.json", NULL);
    tw_document_ignore(job, &(struct tw_list){.items = (void *[]){"ocean.c:99"}, .count = 1});
    assert_true(judge("leak", job).holds && judge("alerts > 0", job).holds);
    tw_document_ignore(job, &(struct tw_list){.items = (void *[]){"ocean.c:22"}, .count = 1});
    for (const char *const *rule =
             (const char *[]){"any leak", "alerts > 0", "live > 0", "rank live > 0", NULL};
         *rule; rule++) {
        assert_false(judge(*rule, job).holds);
        assert_string_equal(judge(*rule, job).doubt.text, "");
    }
    assert_string_equal(tw_json_text(job, "verdict"), "clean");
    assert_int_equal(tw_json_int(job, "ignored_live"), 900);
    json_object_put(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ignoring_afterwards_agrees_or_doubts),
        cmocka_unit_test(test_a_leak_that_no_one_site_has),
        cmocka_unit_test(test_a_report_of_the_released_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
