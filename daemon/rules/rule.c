#include "rules/rule.h"

#include <math.h>
#include <string.h>

#include "base/quantity.h"
#include "base/words.h"
#include "model/kind_words.h"

#define EXAMPLES                                                                                   \
    "'live > 10k', 'rank communicator live >= 500', 'site growth > 100/min for 5m' or "            \
    "'any leak'"

const char *const tw_scope_names[TW_SCOPE_COUNT] = {"job", "rank", "site"};
const char *const tw_metric_names[TW_METRIC_COUNT] = {"live", "peak", "growth", "findings",
                                                      "alerts"};

/* Each step leaves *at on the part that it refuses. */

static int take_name(const char **at, const char *const names[], int count)
{
    for (int i = 0; i < count; i++)
        if (tw_take_word(at, names[i]))
            return i;
    return -1;
}

static void take_kind(const char **at, struct tw_rule *rule)
{
    if (!rule->named && tw_take_word(at, "any"))
        rule->named = TW_ALL_KINDS;
    for (int kind = 0; !rule->named && kind < TW_KIND_COUNT; kind++)
        if (tw_take_word(at, tw_kinds[kind].name) || tw_take_word(at, tw_kinds[kind].plural)) {
            rule->named = TW_KIND_BIT(kind);
            rule->kind = kind;
        }
}

static int take_subject(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    int scope = take_name(at, tw_scope_names, TW_SCOPE_COUNT);
    take_kind(at, rule);
    int metric = take_name(at, tw_metric_names, TW_METRIC_COUNT);
    if (metric < 0 && !rule->named)
        return tw_fail(
            error,
            "expected live, peak, growth, findings or alerts, which may follow any or a kind (%s)",
            tw_kinds_words(TW_ALL_KINDS, ", ").text);
    if (metric < 0)
        return tw_fail(error, "expected live, peak, growth, findings or alerts");
    rule->scope = scope < 0 ? TW_SCOPE_JOB : scope;
    rule->metric = metric;
    return 0;
}

static int take_comparison(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    static const struct {
        const char *sign;
        enum tw_comparison comparison;
    } signs[] = {{">=", TW_AT_LEAST}, {"\u2265", TW_AT_LEAST}, {">", TW_ABOVE},
                 {"<=", TW_AT_MOST},  {"\u2264", TW_AT_MOST},  {"<", TW_BELOW},
                 {"==", TW_EQUAL},    {"=", TW_EQUAL},         {"!=", TW_UNEQUAL}};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        const char *next = *at;
        if (!tw_take_sign(&next, signs[i].sign) || strspn(tw_skip_blanks(next), "<=>") > 0)
            continue;
        rule->comparison = signs[i].comparison;
        *at = next;
        return 0;
    }
    if (*tw_skip_blanks(*at) == '\0')
        return tw_fail(error, "the comparison is missing (a shell takes an unquoted > for itself)");
    return tw_fail(error, "expected >, >=, <, <=, == or !=");
}

static int take_threshold(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    const char *next = *at;
    if (tw_number_scan(&next, &rule->threshold, error) != 0)
        return -1;
    bool is_rate = tw_take_sign(&next, "/") || tw_take_word(&next, "per|a|an");
    double unit = is_rate ? tw_time_unit_scan(&next) : 60;
    if (rule->metric == TW_METRIC_GROWTH) {
        if (unit == 0 || (!is_rate && rule->threshold != 0))
            return tw_fail(error, "growth is ambiguous without one of /s, /min, /h or /day");
        rule->threshold = rule->threshold * 60 / unit;
    } else if (is_rate) {
        return tw_fail(error, "%s is a count, and only growth takes a rate",
                       tw_metric_names[rule->metric]);
    } else if (rule->threshold < 0 || rule->threshold != floor(rule->threshold)) {
        return tw_fail(error, "%s takes a whole number, 0 or more", tw_metric_names[rule->metric]);
    }
    *at = next;
    return 0;
}

static int take_rule(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    take_kind(at, rule);
    if (tw_take_word(at, "leak")) {
        rule->type = tw_take_word(at, "off") ? TW_RULE_LEAK_OFF : TW_RULE_LEAK;
        rule->scope = TW_SCOPE_JOB;
        rule->metric = TW_METRIC_GROWTH;
        return *tw_skip_blanks(*at) ? tw_fail(error, "leak takes no threshold or duration") : 0;
    }
    if (take_subject(at, rule, error) != 0 || take_comparison(at, rule, error) != 0 ||
        take_threshold(at, rule, error) != 0)
        return -1;
    if (tw_take_word(at, "for"))
        return tw_duration_parse(tw_skip_blanks(*at), &rule->for_seconds, error);
    if (*tw_skip_blanks(*at))
        return tw_fail(error, "expected 'for DURATION' or nothing more");
    return 0;
}

static bool copy_with_single_spaces(const char *text, char copy[TW_RULE_TEXT_MAX + 1])
{
    size_t length = 0;
    for (const char *at = tw_skip_blanks(text); *at; length++) {
        const char *next = tw_skip_blanks(at);
        if (*next == '\0')
            break;
        if (length == TW_RULE_TEXT_MAX)
            return false;
        copy[length] = next == at ? *at : ' ';
        at = next == at ? at + 1 : next;
    }
    copy[length] = '\0';
    return true;
}

int tw_rule_parse(const char *text, struct tw_rule *rule, struct tw_error *error)
{
    struct tw_rule parsed = {0};
    struct tw_error cause;
    if (!copy_with_single_spaces(text, parsed.text))
        return tw_fail(error, "rule '%.30s...' is longer than %d bytes; for example " EXAMPLES,
                       text, TW_RULE_TEXT_MAX);
    const char *at = parsed.text;
    if (take_rule(&at, &parsed, &cause) != 0)
        return tw_fail(error, "rule '%s', column %d: %s; for example " EXAMPLES, parsed.text,
                       (int)(tw_skip_blanks(at) - parsed.text) + 1, cause.text);
    *rule = parsed;
    return 0;
}

int tw_rule_parse_instant(const char *text, struct tw_rule *rule, struct tw_error *error)
{
    if (tw_rule_parse(text, rule, error) != 0)
        return -1;
    if (rule->type == TW_RULE_LEAK_OFF)
        return tw_fail(error,
                       "rule '%s' only silences alerts; for example 'any leak' or 'live > 0'",
                       rule->text);
    if (rule->for_seconds > 0)
        return tw_fail(error,
                       "rule '%s' is judged once, so it cannot have 'for'; give it to --alert, "
                       "and judge for example 'any alerts > 0'",
                       rule->text);
    return 0;
}

uint32_t tw_rule_kinds(const struct tw_rule *rule)
{
    if (rule->named)
        return rule->named;
    return rule->type == TW_RULE_LEAK_OFF ? TW_ALL_KINDS : TW_KIND_BIT(TW_KIND_DATATYPE);
}

struct tw_rule tw_rule_for_kind(const struct tw_rule *rule, enum tw_kind kind)
{
    struct tw_rule own = *rule;
    own.kind = kind;
    return own;
}

bool tw_rule_equal(const struct tw_rule *a, const struct tw_rule *b)
{
    /* Against `leak off`, `datatype leak` prevails and `leak` does not. */
    bool same_kinds =
        a->type == TW_RULE_LEAK ? a->named == b->named : tw_rule_kinds(a) == tw_rule_kinds(b);
    return a->type == b->type && same_kinds && a->scope == b->scope && a->metric == b->metric &&
           a->comparison == b->comparison && a->threshold == b->threshold &&
           a->for_seconds == b->for_seconds;
}

bool tw_rule_holds(const struct tw_rule *rule, double value)
{
    switch (rule->comparison) {
    case TW_ABOVE:
        return value > rule->threshold;
    case TW_AT_LEAST:
        return value >= rule->threshold;
    case TW_BELOW:
        return value < rule->threshold;
    case TW_AT_MOST:
        return value <= rule->threshold;
    case TW_EQUAL:
        return value == rule->threshold;
    default:
        return value != rule->threshold;
    }
}

bool tw_rule_is_worse(const struct tw_rule *rule, double value, double other)
{
    switch (rule->comparison) {
    case TW_ABOVE:
    case TW_AT_LEAST:
        return value > other;
    case TW_BELOW:
    case TW_AT_MOST:
        return value < other;
    case TW_EQUAL:
        return fabs(value - rule->threshold) < fabs(other - rule->threshold);
    default:
        return fabs(value - rule->threshold) > fabs(other - rule->threshold);
    }
}
