/* Rules and INI files, as people type them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/keys.h"
#include "rules/ignores.h"
#include "rules/rule.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void expect_words(const char *input, const char *error, const char *words)
{
    if (!strstr(error, words))
        fail_msg("for '%s', \"%s\" lacks \"%s\"", input, error, words);
}

static void rules_are_read_in_any_spelling(void **state)
{
    (void)state;
    const struct {
        const char *text;
        enum tw_scope scope;
        enum tw_metric metric;
        enum tw_comparison comparison;
        double threshold, seconds;
    } cases[] = {
        {"live > 10000", TW_SCOPE_JOB, TW_METRIC_LIVE, TW_ABOVE, 1e4, 0},
        {"  LIVE>10K\r\n", TW_SCOPE_JOB, TW_METRIC_LIVE, TW_ABOVE, 1e4, 0},
        {"job\tlive > 10,000", TW_SCOPE_JOB, TW_METRIC_LIVE, TW_ABOVE, 1e4, 0},
        {"live\u00a0\u2265 10 000", TW_SCOPE_JOB, TW_METRIC_LIVE, TW_AT_LEAST, 1e4, 0},
        {"Rank Peak >= 1.5M", TW_SCOPE_RANK, TW_METRIC_PEAK, TW_AT_LEAST, 1.5e6, 0},
        {"findings != 0", TW_SCOPE_JOB, TW_METRIC_FINDINGS, TW_UNEQUAL, 0, 0},
        {"alerts = 1e2", TW_SCOPE_JOB, TW_METRIC_ALERTS, TW_EQUAL, 100, 0},
        {"site growth > 100/min for 5m", TW_SCOPE_SITE, TW_METRIC_GROWTH, TW_ABOVE, 100, 300},
        {"growth>2 / S FOR 5 min", TW_SCOPE_JOB, TW_METRIC_GROWTH, TW_ABOVE, 120, 300},
        {"growth < -6k per hour for 1h30m", TW_SCOPE_JOB, TW_METRIC_GROWTH, TW_BELOW, -100, 5400},
        {"growth > 0", TW_SCOPE_JOB, TW_METRIC_GROWTH, TW_ABOVE, 0, 0},
        {"bytes > 1G", TW_SCOPE_JOB, TW_METRIC_BYTES, TW_ABOVE, 0x1p30, 0},
        {"site bytes>1 GiB for 1m", TW_SCOPE_SITE, TW_METRIC_BYTES, TW_ABOVE, 0x1p30, 60},
        {"rank bytes >= 500MB", TW_SCOPE_RANK, TW_METRIC_BYTES, TW_AT_LEAST, 5e8, 0},
        {"bytes > 1,000,000 for 5s", TW_SCOPE_JOB, TW_METRIC_BYTES, TW_ABOVE, 1e6, 5},
        {"bytes > 10k", TW_SCOPE_JOB, TW_METRIC_BYTES, TW_ABOVE, 10240, 0},
        {"RSS > 1.5g", TW_SCOPE_JOB, TW_METRIC_RSS, TW_ABOVE, 0x1.8p30, 0},
        {"rank rss > .1\u00a0Ki", TW_SCOPE_RANK, TW_METRIC_RSS, TW_ABOVE, 102, 0},
        {"rss > 4096 bytes", TW_SCOPE_JOB, TW_METRIC_RSS, TW_ABOVE, 4096, 0},
        {"rss > 0", TW_SCOPE_JOB, TW_METRIC_RSS, TW_ABOVE, 0, 0},
        {"left < 1h", TW_SCOPE_JOB, TW_METRIC_LEFT, TW_BELOW, 3600, 0},
        {"any job left<1 h 30 min for 2m", TW_SCOPE_JOB, TW_METRIC_LEFT, TW_BELOW, 5400, 120},
        {"left <= 0 for 5s", TW_SCOPE_JOB, TW_METRIC_LEFT, TW_AT_MOST, 0, 5},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct tw_error error;
        struct tw_rule rule, wanted = {.scope = cases[i].scope,
                                       .metric = cases[i].metric,
                                       .comparison = cases[i].comparison,
                                       .threshold = cases[i].threshold,
                                       .for_seconds = cases[i].seconds};
        if (tw_rule_parse(cases[i].text, &rule, &error) != 0)
            fail_msg("%s", error.text);
        if (!tw_rule_equal(&rule, &wanted))
            fail_msg("'%s' was misread", cases[i].text);
    }
}

static void a_rule_names_a_kind_or_any_on_either_side_of_its_scope(void **state)
{
    (void)state;
    const struct {
        const char *text;
        uint32_t kinds;
        enum tw_scope scope;
    } cases[] = {
        {"rank live > 1", TW_KIND_BIT(TW_KIND_DATATYPE), TW_SCOPE_RANK},
        {"leak", TW_KIND_BIT(TW_KIND_DATATYPE), TW_SCOPE_JOB},
        {"Communicators rank live > 1", TW_KIND_BIT(TW_KIND_COMMUNICATOR), TW_SCOPE_RANK},
        {"site op findings > 1", TW_KIND_BIT(TW_KIND_OP), TW_SCOPE_SITE},
        {"rank any live > 1k", TW_ALL_KINDS, TW_SCOPE_RANK},
        {"ANY site growth > 1/s", TW_ALL_KINDS, TW_SCOPE_SITE},
        {"bytes > 1G", TW_KIND_BIT(TW_KIND_DATATYPE), TW_SCOPE_JOB},
        {"rank rss > 1G", TW_ALL_KINDS, TW_SCOPE_RANK},
        {"left < 1h", TW_ALL_KINDS, TW_SCOPE_JOB},
        {"windows left < 1h", TW_KIND_BIT(TW_KIND_WINDOW), TW_SCOPE_JOB},
        {"any leak", TW_ALL_KINDS, TW_SCOPE_JOB},
        {"leak off", TW_ALL_KINDS, TW_SCOPE_JOB},
        {"datatype leak off", TW_KIND_BIT(TW_KIND_DATATYPE), TW_SCOPE_JOB},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct tw_rule rule;
        assert_int_equal(tw_rule_parse(cases[i].text, &rule, NULL), 0);
        if (tw_rule_kinds(&rule) != cases[i].kinds || rule.scope != cases[i].scope)
            fail_msg("'%s' was misread", cases[i].text);
    }
}

static void wrong_rules_are_refused_by_name(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "column 1: expected live"},
        {"rank life > 1", "column 6: expected live"},
        {"comm live > 1", "a kind (datatype, communicator, window,"},
        {"any rank file live > 1", "column 10: expected live"},
        {"live", "shell"},
        {"live => 5", "column 6: expected >"},
        {"live >", "expected a number"},
        {"live > 10.000", "'10.000' is ambiguous"},
        {"live > 1,5k", "'1,5' is ambiguous"},
        {"live > 1.5", "whole number"},
        {"live > -1", "whole number"},
        {"live > 1e16", "limit"},
        {"live > 5/min", "only growth"},
        {"growth > 100", "ambiguous without"},
        {"growth > 100m", "ambiguous without"},
        {"live > 1 for 5", "needs a unit"},
        {"live > 1 and peak > 2", "nothing more"},
        {"leak > 5", "no threshold"},
        {"live > 1G", "nothing more"},
        {"bytes > 5m/s", "bytes is a size, and only growth"},
        {"bytes > -1G", "expected a size"},
        {"bytes > 1.5", "no whole number of bytes"},
        {"bytes > 1,500M", "'1,500' is ambiguous"},
        {"bytes > 10.000", "'10.000' is ambiguous"},
        {"bytes > 1 gig", "needs a unit"},
        {"bytes > 2000T", "limit"},
        {"rss > 500", "needs a unit"},
        {"site rss > 1G", "not for a site"},
        {"datatype rss > 1G", "takes no kind"},
        {"left < 10", "needs a unit"},
        {"left < 1:30:00", "needs a unit"},
        {"left < 1G", "needs a unit"},
        {"left < soon", "not a duration"},
        {"left > 1h", "only < or <="},
        {"rank left < 1h", "not for a rank"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct tw_error error;
        struct tw_rule rule;
        assert_int_equal(tw_rule_parse(cases[i][0], &rule, &error), -1);
        expect_words(cases[i][0], error.text, cases[i][1]);
        expect_words(cases[i][0], error.text, "for example");
    }
    assert_int_equal(tw_rule_parse_instant("live > 1 for 5s", &(struct tw_rule){0}, NULL), -1);
}

static void ignores_match_any_frame(void **state)
{
    (void)state;
    struct tw_frame frames[] = {{.function = "operator[]", .object = "/usr/lib/libhdf5.so.1"},
                                {.function = "save", .file = "/src/io/out.c", .line = 12}};
    const char *matching[] = {"operator[]", "libhdf5*", "sa?e",  "out.c",
                              "io/*",       "out.c:12", "/src/*"};
    const char *others[] = {"hdf5", "ave", "ut.c", "out.c:1", "Save"};
    struct tw_stack stack = {frames, COUNT(frames)};
    for (size_t i = 0; i < COUNT(matching); i++)
        assert_true(tw_ignores_match(&(struct tw_list){(void **)&matching[i], 1, 1}, &stack));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(tw_ignores_match(&(struct tw_list){(void **)&others[i], 1, 1}, &stack));
}

static int read_ini(struct tw_settings *settings, enum tw_settings_reader reader, const char *text,
                    struct tw_error *error)
{
    *settings = (struct tw_settings){0};
    return tw_keys_read_ini(settings, reader, "/etc/t.ini", text, strlen(text), error);
}

static void files_are_read_in_any_spelling(void **state)
{
    (void)state;
    const char *texts[] = {
        "alert = live > 10k\nkeep_days = 14\nstate_dir = /etc/x y\nexec = a \"#\"\n",
        "\xef\xbb\xbf[Alerts]\r\nALERT=live > 10k\r\nExec=a \"#\"\r\n[storage]\r\n"
        "Keep-Days=2 weeks\r\nstate dir=x y",
        "; note\r# note\r  rule: 'live > 10k' ; why\r\tkeep days : 14 # why\r"
        "  --state-dir = \"x y\"\rexec = 'a \"#\"'\r",
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct tw_settings settings;
        struct tw_error error;
        if (read_ini(&settings, TW_READER_SERVE, texts[i], &error) != 0)
            fail_msg("%s", error.text);
        assert_int_equal(settings.rules.count, 1);
        assert_string_equal(settings.rules.items[0], "live > 10k");
        assert_int_equal(settings.keep_days, 14);
        assert_string_equal(settings.state_dir, "/etc/x y");
        assert_string_equal(settings.exec, "a \"#\"");
        tw_settings_clear(&settings);
    }
}

static void a_file_of_format_1_still_opens(void **state)
{
    (void)state;
    struct tw_settings settings;
    struct tw_error error;
    const struct tw_settings_flags flags = {.reader = TW_READER_RUN,
                                            .config = TW_TESTS_DIR "/fixtures/format-1.ini"};
    unsetenv("TYPEWATCH_LISTEN");
    if (tw_settings_load(&settings, &flags, &error) != 0)
        fail_msg("%s", error.text);
    assert_string_equal(settings.listen, "0.0.0.0:24897");
    assert_string_equal(settings.exec, "logger -t typewatch");
    assert_int_equal(settings.rules.count, 3);
    assert_string_equal(settings.fail_if.items[0], "findings > 0");
    assert_int_equal(settings.keep_days, 14);
    assert_true(settings.shared && settings.checkpoint_seconds == 60);
    tw_settings_clear(&settings);
}

static void a_long_url_is_kept_whole(void **state)
{
    (void)state;
    char text[1200];
    struct tw_settings settings;
    snprintf(text, sizeof text, "webhook = https://example.org/%01000d#a;b\nshared = yes\n", 0);
    assert_int_equal(read_ini(&settings, TW_READER_SERVE, text, NULL), 0);
    assert_int_equal(strlen(settings.webhook), 1024);
    assert_true(settings.shared);
    tw_settings_clear(&settings);
}

static void each_command_reads_its_own_section(void **state)
{
    (void)state;
    const char *text = "[run]\nexec = for run\n[typewatch]\nexec = for all\n";
    const char *wanted[] = {
        [TW_READER_RUN] = "for run", [TW_READER_SERVE] = "for all", [TW_READER_DETACHED] = "none"};
    for (int reader = TW_READER_RUN; reader <= TW_READER_DETACHED; reader++) {
        struct tw_settings settings;
        assert_int_equal(read_ini(&settings, reader, text, NULL), 0);
        assert_string_equal(settings.exec ? settings.exec : "none", wanted[reader]);
        tw_settings_clear(&settings);
    }
}

static void wrong_files_are_refused_with_their_line(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"\n\nalert = life > 1", "/etc/t.ini:3: alert: rule 'life > 1'"},
        {"# a\r\nalrt = 1", "/etc/t.ini:2: unknown setting 'alrt'"},
        {"format = 2", "/etc/t.ini:1: format: this typewatch reads format 1"},
        {"live > 10k", "/etc/t.ini:1: expected KEY = VALUE"},
        {"nonsense\nalrt = 1", "/etc/t.ini:1: expected KEY = VALUE"},
        {"[alarm]\nalert = leak", "/etc/t.ini:2: this is in the unknown section [alarm]"},
        {"[run] exec = a", "/etc/t.ini:1: a [section] needs a line"},
        {"exec = a\nexec = b", ":2: exec is also set on line 1"},
        {"exec = a ; b", "ambiguous"},
        {"keep_jobs = 1.000", "ambiguous"},
        {"listen = 24897", "for example 127.0.0.1:24897"},
        {"webhook = file:///x", "not an http"},
        {"state_dir = $HOME/x", "not expanded"},
        {"[run]\nfail_if = live > 1 for 5m", ":2: fail_if"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct tw_settings settings;
        struct tw_error error;
        assert_int_equal(read_ini(&settings, TW_READER_SERVE, cases[i][0], &error), -1);
        expect_words(cases[i][0], error.text, cases[i][1]);
        tw_settings_clear(&settings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_are_read_in_any_spelling),
        cmocka_unit_test(a_rule_names_a_kind_or_any_on_either_side_of_its_scope),
        cmocka_unit_test(wrong_rules_are_refused_by_name),
        cmocka_unit_test(ignores_match_any_frame),
        cmocka_unit_test(files_are_read_in_any_spelling),
        cmocka_unit_test(a_file_of_format_1_still_opens),
        cmocka_unit_test(a_long_url_is_kept_whole),
        cmocka_unit_test(each_command_reads_its_own_section),
        cmocka_unit_test(wrong_files_are_refused_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
