#include "alerts/measure.h"

#include <math.h>
#include <string.h>

#include "alerts/time_left.h"
#include "document/frame_words.h"
#include "document/stack_json.h"
#include "model/limit.h"
#include "model/rank.h"

enum {
    STACK_WIDTH = 120
};

double tw_measure(enum tw_metric metric, const struct tw_readings *readings)
{
    const struct tw_figures *figures = &readings->figures;
    const double values[TW_METRIC_COUNT] = {
        [TW_METRIC_LIVE] = (double)(tw_counts_live(figures->counts) - figures->ignored_live),
        [TW_METRIC_PEAK] = (double)figures->peak_not_ignored,
        [TW_METRIC_GROWTH] = figures->trend.growth_per_minute,
        [TW_METRIC_FINDINGS] = (double)figures->misuses,
        [TW_METRIC_ALERTS] = (double)readings->alerts,
        [TW_METRIC_BYTES] = fmax(0, (double)figures->bytes - (double)figures->ignored_bytes),
        [TW_METRIC_RSS] = (double)readings->rss_bytes,
    };
    return values[metric];
}

double tw_measure_blame(enum tw_metric metric, const struct tw_figures *figures)
{
    const double above_any_count = 0x1p100;
    const struct tw_readings readings = {.figures = *figures};
    double held = tw_measure(TW_METRIC_LIVE, &readings), rate = figures->trend.growth_per_minute;
    if (metric == TW_METRIC_PEAK || metric == TW_METRIC_FINDINGS || metric == TW_METRIC_BYTES)
        return tw_measure(metric, &readings);
    if (metric != TW_METRIC_GROWTH || (held <= 0 && !figures->trend.growing))
        return held;
    return rate > 0 && !figures->trend.growing ? above_any_count * (1 + rate)
                                               : tw_figures_harm(figures);
}

int64_t tw_measure_count_alerts(const struct tw_list *alerts, const struct tw_rule *rule,
                                const char *site_id, int32_t rank)
{
    int64_t count = 0;
    for (size_t i = 0; i < alerts->count; i++) {
        const struct tw_alert *alert = alerts->items[i];
        if (alert->state != TW_ALERT_PENDING &&
            strcmp(alert->handle.text, tw_rule_handle(rule)) == 0)
            count += site_id ? strcmp(alert->site_id.text, site_id) == 0
                             : rule->scope == TW_SCOPE_JOB || tw_ranges_have(&alert->ranks, rank);
    }
    return count;
}

static struct tw_phrase value_words(const struct tw_rule *rule, double value)
{
    int64_t count = (int64_t)fmax(fmin(value, 0x1p53), -0x1p53);
    struct tw_phrase live =
        tw_text_plural(count, tw_text_phrase("live %s", tw_kinds[rule->kind].name).text);
    switch (rule->metric) {
    case TW_METRIC_LIVE:
        return live;
    case TW_METRIC_PEAK:
        return tw_text_phrase("a peak of %s", live.text);
    case TW_METRIC_GROWTH:
        return tw_alert_growth_words(tw_kinds[rule->kind].name, value);
    case TW_METRIC_BYTES:
        return tw_text_phrase("%s in live %s", tw_text_about_bytes(value).text,
                              tw_kinds[rule->kind].plural);
    case TW_METRIC_RSS:
        return tw_text_phrase("%s of resident memory", tw_format_bytes(count).text);
    default:
        return tw_text_phrase(
            "%s about %s",
            tw_text_plural(count, rule->metric == TW_METRIC_FINDINGS ? "finding" : "alert").text,
            rule->is_of_memory ? "memory" : tw_kinds[rule->kind].plural);
    }
}

struct tw_phrase tw_measure_words(const struct tw_rule *rule, double value, int32_t rank,
                                  const char *call, const json_object *stack, size_t first)
{
    struct tw_phrase words = value_words(rule, value);
    if (rule->scope == TW_SCOPE_RANK)
        words = rank < 0 ? tw_text_phrase("a rank has %s", words.text)
                         : tw_text_phrase("rank %d has %s", rank, words.text);
    if (tw_json_length(stack) == 0 && !tw_call_has_no_line(call))
        return words;
    bool whole = rule->scope == TW_SCOPE_SITE || rule->type == TW_RULE_LEAK;
    return tw_text_phrase("%s%s from %s", words.text, whole ? "" : ", most",
                          tw_text_origin(call, stack, first, STACK_WIDTH).text);
}

static bool is_about_findings(const struct tw_rule *rule)
{
    return rule->scope == TW_SCOPE_SITE && rule->metric == TW_METRIC_FINDINGS;
}

/* Windows use up communicators even if those are not watched. */
static bool needs_no_watching(const struct tw_rule *rule)
{
    return rule->is_of_memory ||
           (tw_metrics[rule->metric].about == TW_ABOUT_ALL && tw_rule_kinds(rule) == TW_ALL_KINDS);
}

size_t tw_measure_subject_count(const struct tw_job *job, const struct tw_rule *rule)
{
    /* A kind that is not watched has no count, not even 0. */
    if (!(job->watched & TW_KIND_BIT(rule->kind)) && !needs_no_watching(rule))
        return 0;
    if (rule->scope == TW_SCOPE_JOB)
        return job->ranks.count > 0;
    if (rule->scope == TW_SCOPE_RANK)
        return job->ranks.count;
    if (is_about_findings(rule))
        return job->findings.count;
    return job->kinds[rule->kind].is_seen ? job->sites.count : 0;
}

/* Handles whose symbols are still unknown may yet be ignored, so no rule counts them. */
static void leave_out_undecided(struct tw_figures *figures, const struct tw_rank *rank,
                                enum tw_kind kind)
{
    figures->ignored_live += rank->undecided_live[kind];
    for (size_t i = 0; rank->undecided_live[kind] > 0 && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        if (!tally->site && tw_calls[tally->call].kind == kind)
            figures->ignored_bytes += tally->usage.bytes;
    }
}

static struct tw_figures figures_of(const struct tw_job *job, const struct tw_rule *rule,
                                    const struct tw_rank *rank, const struct tw_site *site)
{
    const enum tw_kind kind = rule->kind;
    if (rule->is_of_memory)
        return (struct tw_figures){0};
    if (site)
        return tw_site_figures(site);
    struct tw_figures figures = rank ? rank->figures[kind] : tw_job_figures(job, kind);
    for (size_t i = 0; !rank && i < job->ranks.count; i++)
        leave_out_undecided(&figures, job->ranks.items[i], kind);
    if (rank)
        leave_out_undecided(&figures, rank, kind);
    return figures;
}

bool tw_measure_subject(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                        size_t subject, struct tw_measurement *measured)
{
    const struct tw_job *job = inputs->job;
    if (rule->metric == TW_METRIC_LEFT) {
        measured->limit = tw_time_left_in_job(job, inputs->alerts, rule);
        measured->site = tw_limit_site(job, &measured->limit);
        measured->value = tw_time_left(&measured->limit);
        return measured->limit.is_used;
    }
    if (is_about_findings(rule)) {
        const struct tw_finding *finding = job->findings.items[subject];
        measured->site = finding->site;
        measured->value = (double)finding->count;
        return !finding->ignored && tw_site_kind(finding->site) == rule->kind;
    }
    const struct tw_rank *rank = measured->rank =
        rule->scope == TW_SCOPE_RANK ? job->ranks.items[subject] : NULL;
    const struct tw_site *site = measured->site =
        rule->scope == TW_SCOPE_SITE ? job->sites.items[subject] : NULL;
    /* A rank's end may be dated a little before the daemon has its last counts. */
    if ((rank && rank->retired && rank->ended < inputs->last_tick - 5) ||
        (site && (site->ignored || tw_site_kind(site) != rule->kind)))
        return false;
    struct tw_readings readings = {figures_of(job, rule, rank, site),
                                   job->kinds[rule->kind].alert_count,
                                   rank ? rank->rss_bytes : job->rss_bytes};
    if (rule->metric == TW_METRIC_ALERTS && (rank || site || rule->is_of_memory))
        readings.alerts = tw_measure_count_alerts(inputs->alerts, rule, site ? site->id : NULL,
                                                  rank ? rank->number : -1);
    measured->value = tw_measure(rule->metric, &readings);
    return rule->metric != TW_METRIC_RSS || readings.rss_bytes > 0;
}

void tw_measure_add_ranks(const struct tw_job *job, const struct tw_rule *rule, size_t subject,
                          const struct tw_measurement *measured, struct tw_ranges *ranks)
{
    if (measured->limit.is_used && measured->limit.rank >= 0) {
        tw_ranges_add(ranks, measured->limit.rank, measured->limit.rank);
    } else if (rule->scope == TW_SCOPE_RANK) {
        const struct tw_rank *rank = job->ranks.items[subject];
        tw_ranges_add(ranks, rank->number, rank->number);
    } else if (is_about_findings(rule)) {
        tw_ranges_add_all(ranks, &((const struct tw_finding *)job->findings.items[subject])->ranks);
    } else {
        struct tw_ranges own = rule->scope == TW_SCOPE_JOB
                                   ? tw_job_rank_numbers(job)
                                   : tw_site_ranks(job->sites.items[subject]);
        tw_ranges_add_all(ranks, &own);
        tw_ranges_clear(&own);
    }
}

struct contest {
    const struct tw_rule *rule;
    const struct tw_site *winner;
    double blame;
};

static void enter(struct contest *contest, const struct tw_site *site, struct tw_figures figures)
{
    double blame = tw_measure_blame(contest->rule->metric, &figures);
    if (blame > contest->blame && tw_site_kind(site) == contest->rule->kind)
        *contest = (struct contest){contest->rule, site, blame};
}

static void enter_finding(struct contest *contest, const struct tw_finding *finding, int64_t count)
{
    if (finding && !finding->ignored)
        enter(contest, finding->site, (struct tw_figures){.misuses = count});
}

const struct tw_site *tw_measure_top_site(const struct tw_job *job, const struct tw_rank *rank,
                                          const struct tw_rule *rule)
{
    if (rule->is_of_memory || rule->metric == TW_METRIC_LEFT)
        return NULL;
    struct contest contest = {.rule = rule};
    bool own = rank && !rank->retired;
    for (size_t i = 0; own && i < rank->findings.count; i++) {
        const struct tw_rank_finding *finding = rank->findings.items[i];
        enter_finding(&contest, finding->finding, finding->booked);
    }
    for (size_t i = 0; !own && i < job->findings.count; i++) {
        const struct tw_finding *finding = job->findings.items[i];
        enter_finding(&contest, finding, finding->count);
    }
    for (size_t i = 0; own && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        if (tally->site && !tally->site->ignored)
            enter(&contest, tally->site,
                  (struct tw_figures){tally->usage.counts, tally->peak, tally->site->trend,
                                      .peak_not_ignored = tally->peak,
                                      .bytes = tally->usage.bytes});
    }
    for (size_t i = 0; !own && i < job->sites.count; i++)
        enter(&contest, job->sites.items[i], tw_site_figures(job->sites.items[i]));
    return contest.winner;
}

static void set_site(struct tw_alert *alert, const struct tw_job *job, const struct tw_site *site)
{
    alert->frame = site ? tw_site_frame_to_fix(job, site) : 0;
    if (site && strcmp(alert->site_id.text, site->id) == 0)
        return;
    alert->site_id = tw_text_phrase("%s", site ? site->id : "");
    alert->call = tw_text_phrase("%s", site ? tw_calls[site->call].name : "");
    tw_stack_clear(&alert->stack);
    for (size_t i = 0; site && i < site->stack.depth; i++)
        tw_stack_push(&alert->stack, &site->stack.frames[i]);
}

void tw_measure_describe(struct tw_alert *alert, const struct tw_job *job,
                         const struct tw_rule *rule, const struct tw_measurement *measured)
{
    const struct tw_rank *rank = measured->rank;
    const struct tw_site *site = measured->site;
    struct tw_figures figures =
        figures_of(job, rule, rank, rule->scope == TW_SCOPE_SITE ? site : NULL);
    alert->value = measured->value;
    alert->value_is_rate = tw_metrics[rule->metric].unit == TW_UNIT_PER_MINUTE;
    alert->live = tw_counts_live(figures.counts);
    alert->bytes = figures.bytes;
    alert->level =
        measured->limit.level == TW_LEVEL_CRITICAL ? TW_LEVEL_CRITICAL : TW_LEVEL_WARNING;
    alert->resource = tw_text_phrase(
        "%s", measured->limit.is_used ? tw_resource_name(measured->limit.resource) : "");
    alert->seconds_left = measured->limit.is_used ? measured->limit.seconds_left : INFINITY;
    alert->growth_per_minute = figures.trend.growth_per_minute;
    alert->rss_bytes = rank ? rank->rss_bytes : job->rss_bytes;
    alert->ranks.count = 0;
    tw_ranges_add_all(&alert->ranks, &measured->ranks);
    set_site(alert, job, site);
    /* A leak's line stands with its own rate, as in the headline. */
    bool is_site_rate = rule->type == TW_RULE_LEAK && site && site->trend.growing;
    json_object *stack = tw_stack_to_json(&alert->stack);
    bool is_of_limit = rule->metric == TW_METRIC_LEFT ||
                       (rule->type == TW_RULE_LEAK && measured->limit.is_used && alert->value == 0);
    alert->summary =
        is_of_limit
            ? tw_time_left_words(
                  &measured->limit,
                  tw_text_origin(alert->call.text, stack, alert->frame, STACK_WIDTH).text)
            : tw_measure_words(rule, is_site_rate ? site->trend.growth_per_minute : alert->value,
                               rank ? rank->number : -1, alert->call.text, stack, alert->frame);
    json_object_put(stack);
    if (is_site_rate && site->usage.bytes >= TW_MANY_BYTES)
        alert->summary = tw_text_phrase("%s, holding %s", alert->summary.text,
                                        tw_text_about_bytes((double)site->usage.bytes).text);
    if (measured->others && rule->scope != TW_SCOPE_RANK)
        alert->summary =
            tw_text_phrase("%s, %s %s", alert->summary.text,
                           rule->scope == TW_SCOPE_SITE ? "as at" : "and more from",
                           tw_text_plural((int64_t)measured->others, "other site").text);
}
