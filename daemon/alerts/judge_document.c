#include "alerts/judge_document.h"

#include <math.h>

#include "alerts/measure.h"
#include "alerts/time_left.h"
#include "document/frame_words.h"
#include "document/headline.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"

struct subject {
    const json_object *row; /* NULL if there is none */
    double value;
};

static const json_object *block_of(const json_object *document, const struct tw_rule *rule)
{
    return rule->is_of_memory ? document : tw_block_of(document, rule->kind);
}

static const json_object *rows_of(const json_object *block, enum tw_scope scope,
                                  enum tw_metric metric)
{
    return tw_json_get(block, scope == TW_SCOPE_RANK         ? "ranks"
                              : metric == TW_METRIC_FINDINGS ? "findings"
                                                             : "sites");
}

/* Those that the rule counts, as struct tw_alert. */
static struct tw_list alerts_of(const json_object *document, const struct tw_rule *rule)
{
    const json_object *listed =
        rule->metric == TW_METRIC_ALERTS ? tw_json_get(document, "alerts") : NULL;
    struct tw_list alerts = {0};
    for (size_t i = 0; i < tw_json_length(listed); i++)
        tw_alert_append(&alerts, tw_alert_from_json(tw_json_at(listed, i)));
    return alerts;
}

/* A rank that has ended holds no memory, but once all have, their last figures stand. */
static bool counts(const json_object *document, const struct tw_rule *rule, const json_object *row)
{
    if (rule->metric != TW_METRIC_RSS)
        return !tw_json_bool(row, "ignored");
    return tw_json_int(row, "rss_bytes") > 0 &&
           (tw_json_is(row, "state", "running") || !tw_json_is(document, "state", "running"));
}

static struct subject find_worst(const json_object *document, const struct tw_rule *rule)
{
    const json_object *rows = rows_of(block_of(document, rule), rule->scope, rule->metric);
    struct tw_list alerts = alerts_of(document, rule);
    struct subject worst = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        struct tw_readings readings = {tw_figures_of(row),
                                       tw_measure_count_alerts(&alerts, rule,
                                                               tw_json_string(row, "id"),
                                                               tw_rank_number_of(row)),
                                       tw_json_int(row, "rss_bytes")};
        double value = tw_measure(rule->metric, &readings);
        if (counts(document, rule, row) &&
            (!worst.row || tw_rule_is_worse(rule, value, worst.value)))
            worst = (struct subject){row, value};
    }
    tw_list_clear(&alerts, tw_alert_destroy);
    return worst;
}

/* A document has no counts by rank and site, so a rank is blamed on the job's top site only if it
 * is among that site's ranks. */
static const json_object *top_site(const json_object *block, const struct tw_rule *rule,
                                   int32_t rank)
{
    const json_object *rows = rows_of(block, TW_SCOPE_SITE, rule->metric);
    struct subject top = {0};
    for (size_t i = 0; !rule->is_of_memory && i < tw_json_length(rows); i++) {
        struct tw_figures figures = tw_figures_of(tw_json_at(rows, i));
        double blame = tw_measure_blame(rule->metric, &figures);
        if (blame > top.value)
            top = (struct subject){tw_json_at(rows, i), blame};
    }
    return rule->scope == TW_SCOPE_JOB || tw_row_has_rank(top.row, rank) ? top.row : NULL;
}

static struct tw_readings job_readings(const json_object *document, const struct tw_rule *rule)
{
    const json_object *block = block_of(document, rule);
    struct tw_readings readings = {tw_figures_of(block), tw_json_int(block, "alert_count"),
                                   tw_json_int(document, "rss_bytes")};
    if (rule->is_of_memory) {
        struct tw_list alerts = alerts_of(document, rule);
        readings.alerts = tw_measure_count_alerts(&alerts, rule, NULL, -1);
        tw_list_clear(&alerts, tw_alert_destroy);
    }
    return readings;
}

static struct tw_judgement judge_part(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = block_of(document, rule);
    struct tw_readings readings = job_readings(document, rule);
    struct subject subject = {document, tw_measure(rule->metric, &readings)};
    /* A kind that was never used has no block, and every rank has 0 of it. */
    if (rule->scope == TW_SCOPE_SITE || (rule->scope == TW_SCOPE_RANK && block)) {
        subject = find_worst(document, rule);
    } else if (rule->metric == TW_METRIC_PEAK) {
        /* Only the ranks' rows have a peak without the ignored sites. */
        struct subject highest = find_worst(document, &(struct tw_rule){.kind = rule->kind,
                                                                        .scope = TW_SCOPE_RANK,
                                                                        .metric = rule->metric,
                                                                        .comparison = TW_ABOVE});
        subject.value = highest.row ? highest.value : subject.value;
    }
    bool is_leak = rule->type == TW_RULE_LEAK;
    struct tw_judgement judgement = {.holds = is_leak ? readings.figures.trend.growing
                                                      : subject.row &&
                                                            tw_rule_holds(rule, subject.value),
                                     .value = subject.value,
                                     .words = {"nothing is growing"}};
    int32_t rank = tw_rank_number_of(subject.row);
    const json_object *site =
        rule->scope == TW_SCOPE_SITE ? subject.row : top_site(block, rule, rank);
    const json_object *stack = tw_json_get(site, "stack");
    double value = is_leak && tw_json_bool(site, "growing")
                       ? tw_json_double(site, "growth_per_minute")
                       : subject.value;
    if (judgement.holds || !is_leak)
        judgement.words = tw_measure_words(
            rule, value, rank, stack,
            tw_json_get(site, "counts") ? tw_sites_frame_to_fix(tw_json_get(block, "sites"), stack)
                                        : 0);
    return judgement;
}

static double leak_harm(const json_object *document, enum tw_kind kind)
{
    struct tw_figures figures = tw_figures_of(tw_block_of(document, kind));
    return tw_figures_harm_among_kinds(&figures, kind);
}

/* `any` is about what could be counted, so only a kind that the rule names can be in doubt. */
static struct tw_phrase find_doubt(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = tw_block_of(document, rule->kind);
    const char *reason = tw_json_string_at(tw_json_get(block, "incomplete_reasons"), 0);
    if (!(tw_rule_kinds(rule) & tw_watched_of(document)))
        return tw_text_phrase("%s were not watched", tw_rule_kinds(rule) == TW_ALL_KINDS
                                                         ? "handles"
                                                         : tw_kinds[rule->kind].plural);
    return tw_text_phrase("%s", reason && block != document ? reason : "");
}

/* A rank's or a node's share of the bytes may be missing from a merged document. */
static bool has_bytes(const json_object *document)
{
    const json_object *ranks = tw_json_get(document, "ranks");
    for (size_t i = 0; i < tw_json_length(ranks); i++)
        if (!tw_json_get(tw_json_at(ranks, i), "bytes"))
            return false;
    return tw_json_get(document, "bytes");
}

/* Why the document lacks what the rule measures; NULL if it has it. */
static const char *find_lack(const struct tw_rule *rule, const json_object *document)
{
    if (rule->metric == TW_METRIC_BYTES && !has_bytes(document))
        return "an older typewatch watched it, and estimated no bytes";
    if (rule->metric == TW_METRIC_LEFT && !tw_json_get(document, "bytes"))
        return "an older typewatch watched it, and made no forecast";
    if (rule->metric == TW_METRIC_RSS && tw_json_int(document, "rss_bytes") <= 0)
        return "its resident memory is not known";
    return NULL;
}

static struct tw_judgement judge_time_left(const struct tw_rule *rule, const json_object *document)
{
    struct tw_judgement judgement = {.value = INFINITY, .words = {"nothing is running out"}};
    const json_object *rows = tw_json_get(document, "limits");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i), *frame = tw_json_get(row, "frame");
        struct tw_limit limit = tw_time_left_in_row(row, rule);
        double left = tw_time_left(&limit);
        if (limit.is_used && !limit.limit && limit.rise.per_minute > 0 &&
            tw_json_is(document, "state", "running"))
            judgement.doubt = tw_text_phrase("its use of %s grows, and the limit is not known",
                                             tw_resource_name(limit.resource));
        if (left >= judgement.value)
            continue;
        struct tw_phrase words = tw_time_left_words(
            &limit, frame ? tw_text_frame_via(frame, tw_json_text(row, "via")).text : "");
        judgement.value = left;
        judgement.holds = tw_rule_holds(rule, left);
        judgement.words =
            limit.is_reached
                ? words
                : tw_text_phrase("%s left, with %s", tw_text_about_span(left).text, words.text);
    }
    return judgement;
}

static struct tw_judgement judge_parts(const struct tw_rule *rule, const json_object *document)
{
    struct tw_judgement worst = {0};
    struct tw_rule parts[TW_RULE_PARTS_MAX];
    const struct tw_rule *chosen = NULL;
    uint32_t holding = 0;
    for (size_t i = 0, count = tw_rule_split(rule, parts); i < count; i++) {
        const struct tw_rule *part = &parts[i];
        if (!part->is_of_memory && !(tw_watched_of(document) & TW_KIND_BIT(part->kind)))
            continue;
        struct tw_judgement own = judge_part(part, document);
        holding |= own.holds && !part->is_of_memory ? TW_KIND_BIT(part->kind) : 0;
        if (!chosen || (own.holds != worst.holds ? own.holds
                        : rule->type == TW_RULE_LEAK
                            ? leak_harm(document, part->kind) > leak_harm(document, chosen->kind)
                            : tw_rule_is_worse(rule, own.value, worst.value))) {
            worst = own;
            chosen = part;
        }
    }
    if (chosen && !chosen->is_of_memory)
        holding &= ~TW_KIND_BIT(chosen->kind);
    if (holding)
        worst.words = tw_text_phrase("%s; it also holds for %s", worst.words.text,
                                     tw_kinds_plurals(holding).text);
    return worst;
}

struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document)
{
    const char *lack = find_lack(rule, document);
    if (lack)
        return (struct tw_judgement){.doubt = tw_text_phrase("%s", lack)};
    struct tw_judgement judgement = rule->metric == TW_METRIC_LEFT ? judge_time_left(rule, document)
                                                                   : judge_parts(rule, document);
    if (judgement.holds)
        judgement.doubt = (struct tw_phrase){""};
    else if (!*judgement.doubt.text)
        judgement.doubt = find_doubt(rule, document);
    return judgement;
}
