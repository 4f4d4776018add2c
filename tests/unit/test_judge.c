/* The life of an alert: rules, ignores, endings, restarts, and what `run` passes on. */
#include <math.h>

#include "alerts/judge_document.h"
#include "document/restore.h"
#include "document/resume.h"
#include "notify/alert_dedup.h"
#include "rules/rule.h"
#include "store/file.h"
#include "views/text_words.h"
#include "virtual_job.h"

static struct virtual_job job, *const run = &job;

static int set_up(void **state)
{
    (void)state;
    start_job(run, 2, 2);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    clear_job(run);
    return 0;
}

static void set_rules(const char *rule, const char *ignore)
{
    tw_judge_set_daemon_rules(run->judge, &(struct tw_list){(void **)&rule, rule != NULL, 1},
                              &(struct tw_list){(void **)&ignore, ignore != NULL, 1});
}

static void expect_alerts(int fired, int resolved)
{
    assert_int_equal(run->fired, fired);
    assert_int_equal(run->resolved, resolved);
}

static void expect_field(const char *key, const char *text)
{
    assert_string_equal(tw_json_text(run->last, key), text);
}

static void leak(int rank, int site, int seconds)
{
    const struct tw_rank *own = run->job->ranks.items[rank];
    const struct tw_tally *tally = own->tallies.items[site];
    while (seconds-- > 0) {
        set_live(run, rank, site, tw_counts_live(tally->usage.counts) + 100);
        tick(run, 1);
    }
}

static struct tw_judgement judge_document(const char *text)
{
    struct tw_rule rule;
    json_object *document = document_of(run);
    assert_int_equal(tw_rule_parse_instant(text, &rule, NULL), 0);
    struct tw_judgement judgement = tw_rule_judge(&rule, document);
    json_object_put(document);
    return judgement;
}

static void a_leak_names_its_line_and_outlives_its_job(void **state)
{
    (void)state;
    set_live(run, 0, 0, 50000);
    leak(1, 1, 60);
    expect_alerts(1, 0);
    assert_in_range(tw_json_double(run->last, "value"), 5500, 6500);
    expect_field("text", tw_text_phrase("ALERT leak: %s more live datatypes a minute from site_1 "
                                        "(app.c:101); rank 1 of job1 on n1",
                                        tw_text_rate(tw_json_double(run->last, "value")).text)
                             .text);
    end_rank(run, 0);
    pass_seconds(run, 2);
    end_rank(run, 1);
    pass_seconds(run, 5);
    end_job(run);
    expect_alerts(1, 1);
    expect_field("resolution", "the job ended");
    assert_string_equal(tw_job_verdict(run->job, TW_KIND_DATATYPE), "growing");
    assert_in_range(run->job->kinds[TW_KIND_DATATYPE].trend.growth_per_minute, 5500, 6000);
    assert_true(site_at(run, 1)->trend.growing && !site_at(run, 0)->trend.growing);
    assert_true(judge_document("leak").holds);
    assert_non_null(strstr(judge_document("leak").words.text, "site_1 (app.c:101)"));
}

static void a_rise_that_is_freed_at_the_end_is_clean(void **state)
{
    (void)state;
    leak(0, 0, 60);
    set_live(run, 0, 0, 0);
    end_rank(run, 0);
    end_rank(run, 1);
    end_job(run);
    expect_alerts(1, 1);
    assert_string_equal(tw_job_verdict(run->job, TW_KIND_DATATYPE), "clean");
}

static void a_leak_in_an_earlier_launch_stays_in_the_verdict(void **state)
{
    (void)state;
    leak(0, 0, 60);
    end_rank(run, 0);
    end_rank(run, 1);
    add_rank(run, 2);
    pass_seconds(run, 100);
    expect_alerts(1, 1);
    assert_string_equal(tw_job_verdict(run->job, TW_KIND_DATATYPE), "growing");
    assert_true(site_at(run, 0)->trend.growing);
}

static void ranks_that_start_one_by_one_are_no_leak(void **state)
{
    (void)state;
    for (int rank = 2; rank < 200; rank++) {
        add_rank(run, 1);
        set_live(run, rank, 0, 10);
        tick(run, 1);
    }
    expect_alerts(0, 0);
}

static void a_leak_in_one_phase_of_a_cycle_stops_flapping(void **state)
{
    (void)state;
    for (int cycle = 0; cycle < 20; cycle++) {
        leak(0, 0, 40);
        pass_seconds(run, 120);
    }
    expect_alerts(2, 1);
}

static void a_second_site_that_outlasts_the_first_gets_its_own_alert(void **state)
{
    (void)state;
    for (int second = 1; second < 200; second++) {
        set_live(run, 0, 0, 1000 * (second < 60 ? second : 60));
        leak(1, 1, 1);
    }
    expect_alerts(2, 1);
    expect_field("site_id", site_at(run, 1)->id);
}

static void a_threshold_does_not_flap(void **state)
{
    (void)state;
    set_rules("live > 100", NULL);
    for (int second = 0; second < 600; second++) {
        set_live(run, 0, 0, second % 40 == 0 ? 101 : 99);
        tick(run, 1);
    }
    expect_alerts(1, 0);
    pass_seconds(run, 30);
    expect_alerts(1, 1);
    expect_field("resolution", "the rule no longer holds");
}

static void a_threshold_that_is_left_far_behind_resolves_soon(void **state)
{
    (void)state;
    set_rules("rank live >= 5k", NULL);
    set_live(run, 0, 0, 4999);
    set_live(run, 1, 1, 6000);
    tick(run, 1);
    expect_field("summary", "rank 1 has 6,000 live datatypes, most from site_1 (app.c:101)");
    expect_field("rank_ranges", "1");
    set_live(run, 0, 0, 0);
    set_live(run, 1, 1, 0);
    pass_seconds(run, 15);
    expect_alerts(1, 1);
}

static void for_needs_one_subject_to_hold_throughout(void **state)
{
    (void)state;
    set_rules("site live > 10 for 30s", NULL);
    for (int second = 0; second < 200; second++) {
        set_live(run, 0, 0, second / 20 % 2 ? 20 : 0);
        set_live(run, 0, 1, second / 20 % 2 ? 0 : 20);
        tick(run, 1);
    }
    json_object *alerts = tw_judge_alerts(run->judge);
    assert_int_equal(tw_json_length(alerts), 1);
    assert_true(tw_json_is(tw_json_at(alerts, 0), "state", "pending"));
    json_object_put(alerts);
    pass_seconds(run, 10);
    expect_alerts(0, 0);
    tick(run, 1);
    expect_alerts(1, 0);
}

static void ignored_sites_count_nowhere(void **state)
{
    (void)state;
    set_rules("peak > 100", "app.c:101");
    set_live(run, 0, 0, 7);
    leak(0, 1, 60);
    expect_alerts(0, 0);
    assert_string_equal(tw_job_verdict(run->job, TW_KIND_DATATYPE), "unfreed");
    const char *rules[] = {"live > 7", "peak > 7", "rank live > 7", "rank peak > 7",
                           "site live > 7"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        assert_false(judge_document(rules[i]).holds);
        assert_int_equal(judge_document(rules[i]).value, 7);
    }
}

static void a_reload_keeps_the_rules_that_stay(void **state)
{
    (void)state;
    set_rules("live > 1000", NULL);
    set_live(run, 0, 0, 2000);
    tick(run, 1);
    set_rules("JOB live>1k", NULL);
    tick(run, 1);
    expect_alerts(1, 0);
    set_rules("leak off", NULL);
    leak(0, 0, 60);
    expect_alerts(1, 1);
    expect_field("resolution", "the rule was removed");
    assert_string_equal(tw_job_verdict(run->job, TW_KIND_DATATYPE), "growing");
}

static void a_jobs_bad_rule_leaves_its_good_ones(void **state)
{
    (void)state;
    struct tw_error error;
    json_object *rules = json_tokener_parse("[\"life > 1\", 7, \"live > 1\", \"live > 1\"]");
    assert_int_equal(tw_judge_add_job_rules(run->judge, rules, NULL, &error), -1);
    assert_non_null(strstr(error.text, "life > 1"));
    json_object_put(rules);
    set_live(run, 0, 0, 2);
    end_job(run);
    expect_alerts(1, 1);
}

static void a_job_that_reopens_does_not_fire_again(void **state)
{
    (void)state;
    struct virtual_job user = {0};
    struct tw_alert_dedup *dedup = &(struct tw_alert_dedup){hear, .context = &user};
    set_rules("live > 10", NULL);
    set_live(run, 0, 0, 11);
    for (int launch = 0; launch < 3; launch++) {
        pass_seconds(run, launch);
        end_job(run);
        json_object *document = document_of(run);
        tw_alert_dedup_feed(dedup, document);
        json_object_put(document);
        tw_job_resume(run->job);
    }
    expect_alerts(1, 1);
    assert_int_equal(run->job->kinds[TW_KIND_DATATYPE].alert_count, 1);
    assert_true(user.fired == 1 && user.resolved == 0);
    tw_alert_dedup_end(dedup, EPOCH);
    assert_true(user.fired == 1 && user.resolved == 1);
    json_object_put(user.last);
}

static void restart(const char *rule)
{
    double time = run->time;
    json_object *document = document_of(run);
    tw_resume_write(run->job, document);
    clear_job(run);
    start_job(run, 0, 0);
    run->time = time + 3;
    tw_job_restore(run->job, document);
    set_rules(rule, NULL);
    tw_judge_restore(run->judge, document, EPOCH + run->time);
    json_object_put(document);
}

static void a_restart_does_not_fire_again(void **state)
{
    (void)state;
    set_rules("live > 10", NULL);
    leak(0, 0, 60);
    restart("live > 10");
    pass_seconds(run, 5);
    leak(0, 0, 100);
    expect_alerts(0, 0);
    assert_int_equal(run->job->kinds[TW_KIND_DATATYPE].alert_count, 2);
    pass_seconds(run, 60);
    expect_alerts(0, 1);
    expect_field("rule", "leak");
}

static void any_has_an_alert_for_each_kind_across_a_restart(void **state)
{
    (void)state;
    int communicators = add_site(run, TW_CALL_Comm_dup), infos = add_site(run, TW_CALL_Info_create);
    set_rules("rank any live > 10", NULL);
    set_live(run, 0, 0, 10);
    set_live(run, 1, infos, 11);
    tick(run, 1);
    expect_alerts(1, 0);
    expect_field("handle", "info");
    expect_field("summary", "rank 1 has 11 live infos, most from site_3 (app.c:103)");
    set_live(run, 0, communicators, 12);
    tick(run, 1);
    expect_alerts(2, 0);
    assert_false(judge_document("alerts > 0").holds || judge_document("live > 10").holds);
    assert_string_equal(
        judge_document("any live > 10").words.text,
        "12 live communicators, most from site_2 (app.c:102); it also holds for infos");
    restart("any rank live > 10");
    pass_seconds(run, 100);
    expect_alerts(0, 0);
    set_live(run, 1, infos, 0);
    pass_seconds(run, 100);
    expect_alerts(0, 1);
    expect_field("handle", "info");
}

static struct tw_rank *rank_at(int number)
{
    return run->job->ranks.items[number];
}

static void set_size(int rank, int site, uint32_t bytes)
{
    ((struct tw_tally *)rank_at(rank)->tallies.items[site])->bytes_each = bytes;
}

static void bytes_go_by_size_and_leave_ignored_sites_out(void **state)
{
    (void)state;
    set_size(0, 0, 100);
    set_size(1, 1, 30 << 20);
    set_live(run, 0, 0, 2000);
    set_live(run, 1, 1, 3);
    set_rules("rank any bytes > 50M", "site_1");
    tick(run, 1);
    expect_alerts(0, 0);
    assert_false(judge_document("bytes > 1M").holds || judge_document("site bytes > 1M").holds);
    set_rules("rank any bytes > 50M", NULL);
    tick(run, 1);
    expect_alerts(1, 0);
    expect_field("summary",
                 "rank 1 has about 90 MiB in live datatypes, most from site_1 (app.c:101)");
    assert_int_equal(tw_json_int(run->last, "value"), 90 << 20);
    assert_string_equal(judge_document("site bytes >= 90 MiB").words.text,
                        "about 90 MiB in live datatypes from site_1 (app.c:101)");
    assert_false(judge_document("info bytes > 0").holds);
}

static void a_released_document_leaves_bytes_and_left_in_doubt(void **state)
{
    (void)state;
    json_object *document =
        tw_report_read(TW_TESTS_DIR "/fixtures/schema-1-nodes/report-1.json", NULL);
    const char *texts[] = {"bytes < 1G", "any bytes > 0", "left < 1h", "rss > 1k"};
    for (size_t i = 0; i < 4; i++) {
        struct tw_rule rule;
        assert_int_equal(tw_rule_parse(texts[i], &rule, NULL), 0);
        struct tw_judgement judgement = tw_rule_judge(&rule, document);
        assert_int_equal(judgement.holds, rule.metric == TW_METRIC_RSS);
        assert_int_equal(strstr(judgement.doubt.text, "older typewatch") != NULL, !judgement.holds);
    }
    json_object_put(document);
}

static void an_alert_on_resident_memory_is_no_kinds(void **state)
{
    (void)state;
    run->job->watched = TW_KIND_BIT(TW_KIND_INFO) | TW_KIND_BIT(TW_KIND_DATATYPE);
    set_live(run, 1, 0, 5);
    set_rules("rank rss < 1M", NULL);
    tick(run, 1);
    assert_string_equal(judge_document("rss < 1M").doubt.text, "its resident memory is not known");
    rank_at(0)->rss_bytes = 300 << 20;
    rank_at(1)->rss_bytes = 800 << 20;
    set_rules("rank rss > 500M", NULL);
    tick(run, 1);
    expect_alerts(1, 0);
    expect_field("summary", "rank 1 has 800.0 MiB of resident memory");
    assert_null(tw_json_get(run->last, "handle"));
    assert_true(judge_document("rss > 1G").holds && !judge_document("rank rss > 1G").holds);
    assert_false(judge_document("alerts > 0").holds || judge_document("rank alerts > 0").holds);
    assert_string_equal(judge_document("any alerts > 0").words.text, "1 alert about memory");
    restart("rank rss > 500M");
    pass_seconds(run, 100);
    expect_alerts(0, 0);
    end_rank(run, 1);
    pass_seconds(run, 30);
    expect_alerts(0, 1);
    assert_false(judge_document("rank rss > 500M").holds);
}

/* Rank 1 leaks 5 a second there, of the 2,046 communicators that it may have. */
static void use_up_communicators(int site, int seconds)
{
    const struct tw_tally *tally = rank_at(1)->tallies.items[site];
    run->job->kinds[TW_KIND_COMMUNICATOR].limit = 2046;
    while (seconds-- > 0) {
        set_live(run, 1, site, tw_counts_live(tally->usage.counts) + 5);
        tick(run, 1);
    }
}

static void silence_leaks(const char *rule)
{
    tw_judge_set_daemon_rules(run->judge,
                              &(struct tw_list){(void *[]){"leak off", (void *)rule}, 2, 2}, NULL);
}

static void left_has_one_alert_for_a_limit_and_names_its_site(void **state)
{
    (void)state;
    int windows = add_site(run, TW_CALL_Win_create);
    silence_leaks("left < 5m");
    use_up_communicators(windows, 90);
    expect_alerts(0, 0);
    use_up_communicators(windows, 40);
    expect_alerts(1, 0);
    expect_field("handle", "window");
    expect_field("resource", "communicators");
    expect_field("level", "critical");
    expect_field("rank_ranges", "1");
    assert_in_range(tw_json_int(run->last, "value"), 290, 300);
    assert_in_range(tw_json_double(run->last, "seconds_left"), 290, 300);
    assert_string_equal(judge_document("left < 5m").words.text,
                        "about 4.7 min left, with 650 of 2,046 communicators in use and rising, "
                        "from site_2 (app.c:102)");
    assert_true(judge_document("file left < 5m").holds);
    assert_false(judge_document("datatype left < 5m").holds || judge_document("left < 4m").holds ||
                 judge_document("alerts > 0").holds);
}

static void left_is_endless_if_the_time_limit_comes_first_and_none_at_the_limit(void **state)
{
    (void)state;
    int site = add_site(run, TW_CALL_Comm_dup);
    silence_leaks("communicator left < 1h");
    run->job->time_limit = EPOCH + 200;
    use_up_communicators(site, 90);
    expect_alerts(0, 0);
    assert_true(isinf(judge_document("left < 1h").value));
    set_live(run, 1, site, rank_at(1)->refused_at[TW_KIND_COMMUNICATOR] = 2046);
    end_rank(run, 0);
    end_rank(run, 1);
    end_job(run);
    expect_alerts(1, 1);
    assert_string_equal(judge_document("left <= 0").words.text,
                        "the limit was reached with 2,046 of 2,046 communicators in use, most from "
                        "site_2 (app.c:102)");
}

static void left_is_in_doubt_when_what_grows_has_no_known_limit(void **state)
{
    (void)state;
    int site = add_site(run, TW_CALL_Comm_dup);
    set_live(run, 0, site, 1);
    tick(run, 1);
    assert_string_equal(judge_document("left < 1h").doubt.text, "");
    leak(0, site, 60);
    assert_string_equal(judge_document("left < 1h").doubt.text,
                        "its use of communicators grows, and the limit is not known");
}

/* Rank 0 takes 1 MiB a second of 1 GiB: for a datatype at site 0, or for none of ours. */
static void use_up_memory(bool by_datatypes, int seconds)
{
    struct tw_rank *rank = rank_at(0);
    set_size(0, 0, 1 << 20);
    while (seconds-- > 0) {
        rank->rss_bytes += 1 << 20;
        rank->memory = rank_at(1)->memory = (struct tw_memory){1 << 30, rank->rss_bytes, 7, true};
        if (by_datatypes)
            set_live(run, 0, 0, tw_counts_live(rank->figures[TW_KIND_DATATYPE].counts) + 1);
        tick(run, 1);
    }
}

static void left_covers_memory_whoever_is_to_blame(void **state)
{
    (void)state;
    silence_leaks("left < 1h");
    use_up_memory(false, 60);
    expect_alerts(1, 0);
    assert_null(tw_json_get(run->last, "handle"));
    expect_field("resource", "memory");
    expect_field("level", "warning");
    assert_non_null(strstr(tw_json_text(run->last, "summary"), "handles do not explain"));
    assert_false(judge_document("datatype left < 1h").holds || judge_document("alerts > 0").holds);
    use_up_memory(true, 120);
    expect_alerts(2, 0);
    expect_field("id", "a1");
    expect_field("level", "critical");
    expect_field("site_id", site_at(run, 0)->id);
    assert_true(judge_document("datatype left < 1h").holds);
}

static void left_does_not_fire_again_after_a_restart(void **state)
{
    (void)state;
    set_rules("left < 1h", NULL);
    use_up_memory(false, 60);
    expect_alerts(1, 0);
    restart("left < 1h");
    use_up_memory(false, 120);
    expect_alerts(0, 0);
}

static void a_kind_that_is_not_watched_is_not_zero(void **state)
{
    (void)state;
    run->job->watched = TW_KIND_BIT(TW_KIND_DATATYPE) | TW_KIND_BIT(TW_KIND_OP);
    set_rules("any live < 1", NULL);
    set_live(run, 0, 0, 1);
    tick(run, 1);
    expect_alerts(1, 0);
    expect_field("handle", "op");
    assert_true(judge_document("rank op live < 1").holds);
    assert_false(judge_document("file live < 1").holds);
    assert_string_equal(judge_document("file live < 1").doubt.text, "files were not watched");
    assert_string_equal(judge_document("any leak").doubt.text, "");
}

static void only_a_named_kind_is_in_doubt_when_it_is_undercounted(void **state)
{
    (void)state;
    set_live(run, 0, add_site(run, TW_CALL_Info_create), 1);
    run->job->kinds[TW_KIND_INFO].gaps = TW_KIND_GAP_SOME_RANKS;
    assert_non_null(strstr(judge_document("info live > 1").doubt.text, "infos"));
    assert_string_equal(judge_document("info live > 0").doubt.text, "");
    assert_string_equal(judge_document("any live > 1").doubt.text, "");
}

static void the_nearest_word_on_a_leak_decides(void **state)
{
    const struct {
        const char *daemon, *job;
        int datatype_alerts, info_alerts;
    } cases[] = {
        {"any leak", "[\"any leak\", \"info leak\", \"leak\"]", 1, 1},
        {"leak off", "[]", 0, 0},
        {"any leak", "[\"leak off\", \"leak\"]", 0, 0},
        {"info leak off", "[]", 1, 0},
        {NULL, "[\"datatype leak off\"]", 0, 1},
        {"leak off", "[\"leak\"]", 1, 0},
        {"info leak off", "[\"any leak\"]", 1, 1},
        {NULL, "[\"leak off\", \"info leak\"]", 0, 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *rules = json_tokener_parse(cases[i].job);
        set_rules(cases[i].daemon, NULL);
        assert_int_equal(tw_judge_add_job_rules(run->judge, rules, NULL, NULL), 0);
        json_object_put(rules);
        int infos = add_site(run, TW_CALL_Info_create);
        for (int second = 1; second < 60; second++) {
            set_live(run, 0, infos, 100L * second);
            leak(0, 0, 1);
        }
        if (run->job->kinds[TW_KIND_DATATYPE].alert_count != cases[i].datatype_alerts ||
            run->job->kinds[TW_KIND_INFO].alert_count != cases[i].info_alerts)
            fail_msg("case %zu had the wrong alerts", i);
        assert_true(judge_document("info leak").holds);
        tear_down(state);
        set_up(state);
    }
}

static void nodes_are_merged_and_kinds_are_not(void **state)
{
    (void)state;
    struct tw_alert_dedup *dedup = &(struct tw_alert_dedup){hear, .context = run};
    json_object *document = json_tokener_parse(
        "{'alerts': [{'host': 'a', 'handle': 'op', 'rule': 'any live > 1', 'state': 'firing'},"
        "{'host': 'b', 'handle': 'file', 'rule': 'any live > 1', 'state': 'firing'},"
        "{'host': 'c', 'handle': 'file', 'rule': 'any live > 1', 'state': 'firing'}]}");
    tw_alert_dedup_feed(dedup, document);
    json_object_put(document);
    expect_alerts(2, 0);
    expect_field("handle", "file");
    assert_non_null(strstr(tw_json_text(run->last, "text"), "on b and 1 other node"));
    tw_alert_dedup_end(dedup, EPOCH);
    expect_alerts(2, 2);
}

/* Each word is a node, an alert's number, and F for firing or R for resolved. */
static void poll_nodes(struct tw_alert_dedup *dedup, const char *words)
{
    json_object *document = json_object_new_object();
    json_object *alerts = tw_json_set(document, "alerts", json_object_new_array());
    for (const char *at = words; *at; at += 3 + (at[3] == ' ')) {
        json_object *alert = tw_json_append(alerts, json_object_new_object());
        tw_json_set_string(alert, "host", (char[]){at[0], '\0'});
        tw_json_set_string(alert, "id", (char[]){at[1], '\0'});
        tw_json_set_string(alert, "rank_ranges", (char[]){at[0] - 'a' + '0', '\0'});
        tw_json_set_string(alert, "rule", "leak");
        tw_json_set_string(alert, "state", at[2] == 'F' ? "firing" : "resolved");
        tw_json_set_time(alert, "started", EPOCH + 1000 * (at[1] - '0'));
        tw_json_set_time(alert, "ended", at[2] == 'F' ? 0 : EPOCH + 1000 * (at[1] - '0') + 5);
    }
    tw_alert_dedup_feed(dedup, document);
    json_object_put(document);
}

static void many_nodes_are_heard_once(void **state)
{
    (void)state;
    struct tw_alert_dedup *dedup = &(struct tw_alert_dedup){hear, .context = run};
    poll_nodes(dedup, "a1F b1F");
    expect_field("rank_ranges", "0-1");
    assert_non_null(strstr(tw_json_text(run->last, "text"), "on a and 1 other node"));
    poll_nodes(dedup, "");
    poll_nodes(dedup, "a1R b1F c1F");
    poll_nodes(dedup, "a1F b1R c1F");
    expect_alerts(1, 0);
    poll_nodes(dedup, "a1R b1R c1R");
    poll_nodes(dedup, "a1R b1R c1R d1R");
    expect_alerts(1, 1);
    poll_nodes(dedup, "a1R a2R a3F");
    expect_alerts(3, 2);
    tw_alert_dedup_end(dedup, EPOCH);
    expect_alerts(3, 3);
    expect_field("resolution", "the job ended");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_leak_names_its_line_and_outlives_its_job),
        TEST(a_rise_that_is_freed_at_the_end_is_clean),
        TEST(a_leak_in_an_earlier_launch_stays_in_the_verdict),
        TEST(ranks_that_start_one_by_one_are_no_leak),
        TEST(a_leak_in_one_phase_of_a_cycle_stops_flapping),
        TEST(a_second_site_that_outlasts_the_first_gets_its_own_alert),
        TEST(a_threshold_does_not_flap),
        TEST(a_threshold_that_is_left_far_behind_resolves_soon),
        TEST(for_needs_one_subject_to_hold_throughout),
        TEST(ignored_sites_count_nowhere),
        TEST(a_reload_keeps_the_rules_that_stay),
        TEST(a_jobs_bad_rule_leaves_its_good_ones),
        TEST(a_job_that_reopens_does_not_fire_again),
        TEST(a_restart_does_not_fire_again),
        TEST(any_has_an_alert_for_each_kind_across_a_restart),
        TEST(bytes_go_by_size_and_leave_ignored_sites_out),
        TEST(a_released_document_leaves_bytes_and_left_in_doubt),
        TEST(an_alert_on_resident_memory_is_no_kinds),
        TEST(left_has_one_alert_for_a_limit_and_names_its_site),
        TEST(left_is_endless_if_the_time_limit_comes_first_and_none_at_the_limit),
        TEST(left_is_in_doubt_when_what_grows_has_no_known_limit),
        TEST(left_covers_memory_whoever_is_to_blame),
        TEST(left_does_not_fire_again_after_a_restart),
        TEST(a_kind_that_is_not_watched_is_not_zero),
        TEST(only_a_named_kind_is_in_doubt_when_it_is_undercounted),
        TEST(the_nearest_word_on_a_leak_decides),
        TEST(nodes_are_merged_and_kinds_are_not),
        TEST(many_nodes_are_heard_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
