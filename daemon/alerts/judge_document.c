#include "alerts/judge_document.h"

#include <math.h>

#include "alerts/measure.h"
#include "alerts/rank_bounds.h"
#include "alerts/time_left.h"
#include "document/frame_words.h"
#include "document/headline.h"
#include "document/launch_rows.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"

struct subject {
    const json_object *row; /* NULL if there is none */
    double value;
    bool is_bound; /* the true value may be another */
};

/* Where sites were ignored after the job, a figure may be known only within bounds. A rule holds if
 * it does for the mildest value that is possible, and is in doubt if only for the harshest. */
enum reading {
    MILDEST,
    HARSHEST,
};

static struct subject read_bounds(const json_object *row, struct tw_bounds bounds,
                                  const struct tw_rule *rule, enum reading reading)
{
    const double others[] = {bounds.most, fmax(bounds.least, fmin(bounds.most, rule->threshold))};
    double value = bounds.least;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (tw_rule_is_worse(rule, others[i], value) == (reading == HARSHEST))
            value = others[i];
    return (struct subject){row, value, bounds.least < bounds.most};
}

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

const json_object *tw_rule_rows(const struct tw_rule *rule, const json_object *block)
{
    return rows_of(block, rule->scope, rule->metric);
}

/* The alerts that a rule counts. */
struct alerts {
    struct tw_list sure; /* struct tw_alert */
    double unsure;       /* how many others may not have fired without the ignored sites */
    double most_more;    /* 0, or INFINITY if any number more may have */
};

static struct alerts alerts_of(const json_object *document, const struct tw_rule *rule)
{
    const json_object *listed =
        rule->metric == TW_METRIC_ALERTS ? tw_json_get(document, "alerts") : NULL;
    struct alerts alerts = {0};
    for (size_t i = 0; i < tw_json_length(listed); i++) {
        const json_object *row = tw_json_at(listed, i);
        bool is_own = tw_json_is(row, "handle", tw_rule_handle(rule));
        if (is_own && tw_json_get(row, "unsure"))
            alerts.most_more = INFINITY;
        if (tw_json_is(row, "unsure", "whether"))
            alerts.unsure += is_own && !tw_json_is(row, "state", "pending");
        else
            tw_alert_append(&alerts.sure, tw_alert_from_json(row));
    }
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

static struct subject find_worst(const json_object *document, const struct tw_rule *rule,
                                 enum reading reading)
{
    const json_object *rows = tw_rule_rows(rule, block_of(document, rule));
    struct alerts alerts = alerts_of(document, rule);
    struct subject worst = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        struct tw_bounds bounds = tw_bounds_of(row, rule->metric);
        if (rule->metric == TW_METRIC_ALERTS) {
            bounds.least = (double)tw_measure_count_alerts(
                &alerts.sure, rule, tw_json_string(row, "id"), tw_rank_number_of(row));
            bounds.most = bounds.least + alerts.most_more;
        }
        struct subject own = read_bounds(row, bounds, rule, reading);
        if (counts(document, rule, row) &&
            (!worst.row || tw_rule_is_worse(rule, own.value, worst.value)))
            worst = own;
    }
    tw_list_clear(&alerts.sure, tw_alert_destroy);
    return worst;
}

/* Of the highest figure that any rank has. Some rank has what a site has on one rank, even if it is
 * not known which. */
static struct tw_bounds highest_of_ranks(const json_object *block, enum tw_metric metric)
{
    const json_object *ranks = tw_json_get(block, "ranks"), *sites = tw_json_get(block, "sites");
    struct tw_bounds highest = {0};
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        struct tw_bounds own = tw_bounds_of(tw_json_at(ranks, i), metric);
        highest = (struct tw_bounds){fmax(highest.least, own.least), fmax(highest.most, own.most)};
    }
    double least = metric == TW_METRIC_PEAK
                       ? 0
                       : ceil(tw_bounds_of(block, metric).least / (double)tw_json_length(ranks));
    for (size_t i = 0; metric == TW_METRIC_PEAK && i < tw_json_length(sites); i++)
        least = fmax(least, tw_bounds_of(tw_json_at(sites, i), metric).least);
    highest.least = fmax(highest.least, fmin(least, highest.most));
    return highest;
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
            top = (struct subject){.row = tw_json_at(rows, i), .value = blame};
    }
    return rule->scope == TW_SCOPE_JOB || tw_row_has_rank(top.row, rank) ? top.row : NULL;
}

static struct tw_bounds job_bounds(const json_object *document, const struct tw_rule *rule)
{
    const json_object *block = block_of(document, rule);
    /* Only the ranks' rows have a peak without the ignored sites. */
    if (rule->metric == TW_METRIC_PEAK && tw_json_length(tw_json_get(block, "ranks")) > 0)
        return highest_of_ranks(block, rule->metric);
    if (rule->metric != TW_METRIC_ALERTS)
        return tw_bounds_of(block, rule->metric);
    struct alerts alerts = alerts_of(document, rule);
    double count = rule->is_of_memory
                       ? (double)tw_measure_count_alerts(&alerts.sure, rule, NULL, -1)
                       : tw_json_double(block, "alert_count") - alerts.unsure;
    tw_list_clear(&alerts.sure, tw_alert_destroy);
    return (struct tw_bounds){count, count + alerts.most_more};
}

static struct subject find_subject(const json_object *document, const struct tw_rule *rule,
                                   enum reading reading)
{
    const json_object *block = block_of(document, rule);
    /* A kind that was never used has no block, and every rank has 0 of it. */
    if (rule->scope == TW_SCOPE_JOB || (rule->scope == TW_SCOPE_RANK && !block))
        return read_bounds(document, job_bounds(document, rule), rule, reading);
    struct subject worst = find_worst(document, rule, reading);
    bool is_summed = rule->metric != TW_METRIC_GROWTH && rule->metric != TW_METRIC_ALERTS &&
                     rule->metric != TW_METRIC_RSS;
    if (rule->scope != TW_SCOPE_RANK || !is_summed || !worst.row ||
        (rule->comparison != TW_ABOVE && rule->comparison != TW_AT_LEAST))
        return worst;
    struct subject some =
        read_bounds(document, highest_of_ranks(block, rule->metric), rule, reading);
    return some.value > worst.value ? some : worst;
}

/* Whether ignoring has left it open if what made the block grow still counts. */
static bool is_leak_unsure(const json_object *block)
{
    return tw_json_bool(tw_json_at(tw_json_get(block, "ranks"), 0), "unsure");
}

static struct tw_phrase describe(const struct tw_rule *rule, const json_object *document,
                                 struct subject subject, const json_object *site)
{
    const json_object *stack = tw_json_get(site, "stack"),
                      *sites = tw_json_get(block_of(document, rule), "sites");
    bool is_leak = rule->type == TW_RULE_LEAK && tw_json_bool(site, "growing");
    struct tw_phrase words =
        tw_measure_words(rule, is_leak ? tw_json_double(site, "growth_per_minute") : subject.value,
                         tw_rank_number_of(subject.row), tw_json_text(site, "call"), stack,
                         tw_json_get(site, "counts") ? tw_sites_frame_to_fix(sites, stack) : 0);
    if (is_leak && tw_job_has_launches(document) && tw_json_string(site, "launch"))
        words = tw_text_phrase("%s, in %s", words.text,
                               tw_text_launch(tw_json_text(site, "launch")).text);
    if (is_leak && tw_judged_of(site) == TW_JUDGED_HOARD)
        words = tw_text_phrase("%s; it held %s on one rank, and freed them only at exit",
                               words.text, tw_format_count(tw_json_int(site, "peak")).text);
    else if (is_leak && tw_json_int(site, "most_left") > 0)
        words = tw_text_phrase("%s; it left %s on one rank", words.text,
                               tw_format_count(tw_json_int(site, "most_left")).text);
    return words;
}

static struct tw_judgement judge_part(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = block_of(document, rule);
    struct subject subject = find_subject(document, rule, MILDEST),
                   harshest = find_subject(document, rule, HARSHEST);
    bool is_leak = rule->type == TW_RULE_LEAK, grows = tw_trend_of(block).growing;
    bool may_hold = is_leak ? grows : harshest.row && tw_rule_holds(rule, harshest.value);
    struct tw_judgement judgement = {.holds = is_leak ? grows && !is_leak_unsure(block)
                                                      : subject.row &&
                                                            tw_rule_holds(rule, subject.value),
                                     .value = subject.value,
                                     .words = {"nothing is growing"}};
    judgement.is_unknown = may_hold && !judgement.holds;
    judgement.site = rule->scope == TW_SCOPE_SITE
                         ? subject.row
                         : top_site(block, rule, tw_rank_number_of(subject.row));
    if (judgement.holds || !is_leak)
        judgement.words = describe(rule, document, subject, judgement.site);
    if (subject.is_bound && judgement.holds && !is_leak)
        judgement.words = tw_text_phrase("%s (at best)", judgement.words.text);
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
    bool is_unknown = false;
    for (size_t i = 0, count = tw_rule_split(rule, parts); i < count; i++) {
        const struct tw_rule *part = &parts[i];
        if (!part->is_of_memory && !(tw_watched_of(document) & TW_KIND_BIT(part->kind)))
            continue;
        struct tw_judgement own = judge_part(part, document);
        holding |= own.holds && !part->is_of_memory ? TW_KIND_BIT(part->kind) : 0;
        is_unknown |= own.is_unknown;
        if (!chosen || (own.holds != worst.holds ? own.holds
                        : rule->type == TW_RULE_LEAK
                            ? leak_harm(document, part->kind) > leak_harm(document, chosen->kind)
                            : tw_rule_is_worse(rule, own.value, worst.value))) {
            worst = own;
            chosen = part;
        }
    }
    worst.is_unknown = is_unknown && !worst.holds;
    if (worst.is_unknown)
        worst.doubt = tw_text_phrase("the report cannot tell whether '%s' holds without the sites "
                                     "that were left out afterwards; 'run --ignore' can",
                                     rule->text);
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
