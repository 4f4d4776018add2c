/* What `run` makes of its nodes' alerts when they turn critical. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/run/alert_lines.h"
#include "notify/alert_dedup.h"

static struct tw_phrase heard;

static void hear(const struct tw_alert *alert, void *unused)
{
    (void)unused;
    tw_text_append(&heard,
                   tw_text_phrase("%s %s on %s, %.0f s", alert->id.text,
                                  alert->state == TW_ALERT_RESOLVED ? "resolved"
                                                                    : tw_level_names[alert->level],
                                  alert->host.text, alert->seconds_left)
                       .text);
}

/* Each word is a node, then W for a warning, C for critical or R for resolved after being critical,
 * then its seconds left. Returns what the user has heard. */
static const char *poll_nodes(struct tw_alert_dedup *dedup, const char *words)
{
    json_object *job = tw_json_object(), *alerts = tw_json_set(job, "alerts", tw_json_array());
    for (const char *at = words; *at; at += 3 + (at[3] == ' ')) {
        json_object *alert = tw_json_append(alerts, tw_json_object());
        tw_json_set_string(alert, "host", (char[]){at[0], '\0'});
        tw_json_set_string(alert, "id", (char[]){at[0], '1', '\0'});
        tw_json_set_string(alert, "rule", "leak");
        tw_json_set_string(alert, "state", at[1] == 'R' ? "resolved" : "firing");
        tw_json_set_string(alert, "level", at[1] == 'W' ? "warning" : "critical");
        tw_json_set_int(alert, "seconds_left", at[2] - '0');
    }
    heard = (struct tw_phrase){""};
    tw_alert_dedup_feed(dedup, job);
    json_object_put(job);
    return heard.text;
}

static void it_is_sent_again_once_however_many_nodes_turn_critical(void **state)
{
    (void)state;
    struct tw_alert_dedup dedup = {.notify = hear};
    assert_string_equal(poll_nodes(&dedup, "aW9"), "a1 warning on a, 9 s");
    assert_string_equal(poll_nodes(&dedup, "aW9 bW9"), "");
    assert_string_equal(poll_nodes(&dedup, "aW9 bC5 cC4"), "a1 critical on c, 4 s");
    assert_string_equal(poll_nodes(&dedup, "aC3 bC3 cC3 dC1"), "");
    assert_string_equal(poll_nodes(&dedup, "aW9 bW9 cW9 dW9"), "");
    assert_string_equal(poll_nodes(&dedup, "aC2 bC2 cC2 dC2"), "");
    assert_string_equal(poll_nodes(&dedup, "aR0 bR0 cR0 dR0"), "a1 resolved on c, inf s");
    assert_string_equal(poll_nodes(&dedup, "aR0 bR0 cR0 dR0 eW9"), "e1 warning on e, 9 s");
    tw_alert_dedup_end(&dedup, 1);
}

static void one_that_begins_critical_is_sent_only_once(void **state)
{
    (void)state;
    struct tw_alert_dedup dedup = {.notify = hear};
    assert_string_equal(poll_nodes(&dedup, "aW9 bC5"), "b1 critical on b, 5 s");
    assert_string_equal(poll_nodes(&dedup, "aC4 bC4"), "");
    tw_alert_dedup_end(&dedup, 1);
}

static void one_that_turned_critical_and_ended_between_polls_is_not_missed(void **state)
{
    (void)state;
    struct tw_alert_dedup dedup = {.notify = hear};
    poll_nodes(&dedup, "aW9");
    assert_string_equal(poll_nodes(&dedup, "aR0"),
                        "a1 critical on a, inf s, a1 resolved on a, inf s");
    tw_alert_dedup_end(&dedup, 1);
}

static void expect_lines(const char *alerts, const char *lines)
{
    char printed[1024] = "";
    int file = memfd_create("stderr", 0), saved = dup(STDERR_FILENO);
    json_object *parsed = json_tokener_parse(alerts);
    dup2(file, STDERR_FILENO);
    tw_alert_lines_print(parsed);
    dup2(saved, STDERR_FILENO);
    assert_true(pread(file, printed, sizeof printed - 1, 0) > 0);
    close(file);
    close(saved);
    json_object_put(parsed);
    assert_string_equal(printed, lines);
}

#define LEAK(kind, more)                                                                           \
    "{'handle': '" kind "', 'rule': '" kind " leak', 'text': '" kind "', " more "}"
#define FIRES "'state': 'firing', 'live': 100, 'growth_per_minute': 60"

static void critical_lines_come_first_and_the_rest_fold_under_the_most_bytes(void **state)
{
    (void)state;
    /* clang-format off */
    expect_lines("[" LEAK("group", FIRES) "," LEAK("info", FIRES ", 'bytes': 900000") ","
                 LEAK("op", FIRES ", 'level': 'critical'") "," LEAK("keyval", FIRES) ","
                 LEAK("datatype", FIRES ", 'level': 'critical'") "]",
                 "typewatch: op\ntypewatch: datatype\ntypewatch: info\n"
                 "typewatch: ALERT also for groups and keyvals\n");
    /* clang-format on */
}

static void a_critical_line_stays_behind_its_own_rules_resolution(void **state)
{
    (void)state;
    expect_lines("[{'handle': 'op', 'rule': 'op leak', 'state': 'resolved', 'text': 'old'}," LEAK(
                     "op", FIRES ", 'level': 'critical'") "]",
                 "typewatch: old\ntypewatch: op\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_sent_again_once_however_many_nodes_turn_critical),
        cmocka_unit_test(one_that_begins_critical_is_sent_only_once),
        cmocka_unit_test(one_that_turned_critical_and_ended_between_polls_is_not_missed),
        cmocka_unit_test(critical_lines_come_first_and_the_rest_fold_under_the_most_bytes),
        cmocka_unit_test(a_critical_line_stays_behind_its_own_rules_resolution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
