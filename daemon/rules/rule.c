#include "rules/rule.h"

#include <math.h>
#include <string.h>

#include "base/phrase.h"
#include "base/quantity.h"
#include "base/words.h"
#include "model/kind_words.h"

#define EXAMPLES                                                                                   \
    "'live > 10k', 'rank communicator live >= 500', 'site growth > 100/min for 5m', "              \
    "'rank any bytes > 1G', 'left < 1h' or 'any leak'"

const char *const tw_scope_names[TW_SCOPE_COUNT] = {"job", "rank", "site"};

const struct tw_metric_facts tw_metrics[TW_METRIC_COUNT] = {
    [TW_METRIC_LIVE] = {"live", TW_UNIT_COUNT, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, false},
    [TW_METRIC_PEAK] = {"peak", TW_UNIT_COUNT, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, false},
    [TW_METRIC_GROWTH] = {"growth", TW_UNIT_PER_MINUTE, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, false},
    [TW_METRIC_FINDINGS] = {"findings", TW_UNIT_COUNT, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, false},
    [TW_METRIC_ALERTS] = {"alerts", TW_UNIT_COUNT, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, true},
    [TW_METRIC_BYTES] = {"bytes", TW_UNIT_BYTES, TW_SCOPE_SITE, TW_ABOUT_DATATYPES, false},
    [TW_METRIC_RSS] = {"rss", TW_UNIT_BYTES, TW_SCOPE_RANK, TW_ABOUT_MEMORY, true},
    [TW_METRIC_LEFT] = {"left", TW_UNIT_SECONDS, TW_SCOPE_JOB, TW_ABOUT_ALL, true},
};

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

static int refuse_metric(const struct tw_rule *rule, struct tw_error *error)
{
    struct tw_phrase names = {""};
    for (int metric = 0; metric < TW_METRIC_COUNT - 1; metric++)
        tw_text_append(&names, tw_metrics[metric].name);
    names = tw_text_phrase("%s or %s", names.text, tw_metrics[TW_METRIC_COUNT - 1].name);
    if (rule->named)
        return tw_fail(error, "expected %s", names.text);
    return tw_fail(error, "expected %s, which may follow any or a kind (%s)", names.text,
                   tw_kinds_words(TW_ALL_KINDS, ", ").text);
}

static int take_subject(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    int scope = take_name(at, tw_scope_names, TW_SCOPE_COUNT), metric = 0;
    take_kind(at, rule);
    const char *next = *at;
    while (metric < TW_METRIC_COUNT && !tw_take_word(&next, tw_metrics[metric].name))
        metric++;
    if (metric == TW_METRIC_COUNT)
        return refuse_metric(rule, error);
    const struct tw_metric_facts *facts = &tw_metrics[metric];
    rule->scope = scope < 0 ? TW_SCOPE_JOB : scope;
    rule->metric = metric;
    if (rule->scope > facts->narrowest)
        return tw_fail(error, "%s is measured for the job%s, not for a %s", facts->name,
                       facts->narrowest == TW_SCOPE_RANK ? " or a rank" : "",
                       tw_scope_names[rule->scope]);
    if (rule->named && facts->about == TW_ABOUT_MEMORY)
        return tw_fail(error, "%s is of whole processes and takes no kind, but bytes does",
                       facts->name);
    *at = next;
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

static const char *name_of(const struct tw_rule *rule)
{
    return tw_metrics[rule->metric].name;
}

static bool take_per(const char **at)
{
    return tw_take_sign(at, "/") || tw_take_word(at, "per|a|an");
}

static int refuse_rate(const char *at, const struct tw_rule *rule, const char *what,
                       struct tw_error *error)
{
    return take_per(&at)
               ? tw_fail(error, "%s is %s, and only growth takes a rate", name_of(rule), what)
               : 0;
}

static int take_count(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    if (tw_number_scan(at, &rule->threshold, error) != 0 ||
        refuse_rate(*at, rule, "a count", error) != 0)
        return -1;
    if (rule->threshold < 0 || rule->threshold != floor(rule->threshold))
        return tw_fail(error, "%s takes a whole number, 0 or more", name_of(rule));
    return 0;
}

static int take_rate(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    if (tw_number_scan(at, &rule->threshold, error) != 0)
        return -1;
    bool is_rate = take_per(at);
    double unit = is_rate ? tw_time_unit_scan(at) : 60;
    if (unit == 0 || (!is_rate && rule->threshold != 0))
        return tw_fail(error, "growth is ambiguous without one of /s, /min, /h or /day");
    rule->threshold = rule->threshold * 60 / unit;
    return 0;
}

static int take_size(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    bool has_unit;
    if (tw_size_scan(at, &rule->threshold, &has_unit, error) != 0 ||
        refuse_rate(*at, rule, "a size", error) != 0)
        return -1;
    /* Bare numbers are MiB to Slurm and KiB to ps. Only `bytes` says what its own are. */
    const char *next = *at;
    bool has_other_word = *tw_skip_blanks(next) && !tw_take_word(&next, "for");
    if (!has_unit && (has_other_word || (rule->metric != TW_METRIC_BYTES && rule->threshold != 0)))
        return tw_fail(error, "%s needs a unit: B, K, M, G or T, or one such as MiB or MB",
                       name_of(rule));
    return 0;
}

static int take_time(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    if (rule->comparison != TW_BELOW && rule->comparison != TW_AT_MOST)
        return tw_fail(error, "%s takes only < or <=, since it is endless without a forecast",
                       name_of(rule));
    *at = tw_skip_blanks(*at);
    return tw_duration_scan(at, &rule->threshold, error);
}

static int take_threshold(const char **at, struct tw_rule *rule, struct tw_error *error)
{
    static int (*const takers[])(const char **, struct tw_rule *, struct tw_error *) = {
        [TW_UNIT_COUNT] = take_count,
        [TW_UNIT_PER_MINUTE] = take_rate,
        [TW_UNIT_BYTES] = take_size,
        [TW_UNIT_SECONDS] = take_time,
    };
    const char *next = *at;
    if (takers[tw_metrics[rule->metric].unit](&next, rule, error) != 0)
        return -1;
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
    return rule->type == TW_RULE_LEAK_OFF || tw_metrics[rule->metric].about != TW_ABOUT_DATATYPES
               ? TW_ALL_KINDS
               : TW_KIND_BIT(TW_KIND_DATATYPE);
}

size_t tw_rule_split(const struct tw_rule *rule, struct tw_rule parts[TW_RULE_PARTS_MAX])
{
    const struct tw_metric_facts *facts = &tw_metrics[rule->metric];
    uint32_t kinds = tw_rule_kinds(rule);
    size_t count = 0;
    for (int kind = 0; facts->about != TW_ABOUT_MEMORY && kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind)) {
            parts[count] = *rule;
            parts[count++].kind = kind;
        }
    if (facts->any_has_memory && kinds == TW_ALL_KINDS && rule->scope != TW_SCOPE_SITE) {
        parts[count] = *rule;
        parts[count++].is_of_memory = true;
    }
    return count;
}

const char *tw_rule_handle(const struct tw_rule *part)
{
    return part->is_of_memory ? "" : tw_kinds[part->kind].name;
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
