#include "alerts/measure.h"

#include "model/rank.h"

static bool is_about_findings(const struct tw_rule *rule)
{
    return rule->scope == TW_SCOPE_SITE && rule->metric == TW_METRIC_FINDINGS;
}

size_t tw_measure_subject_count(const struct tw_measure_inputs *inputs, const struct tw_rule *rule)
{
    if (rule->scope == TW_SCOPE_JOB)
        return inputs->job->ranks.count > 0;
    if (rule->scope == TW_SCOPE_RANK)
        return inputs->job->ranks.count;
    return is_about_findings(rule) ? inputs->job->findings.count : inputs->job->sites.count;
}

bool tw_measure_names_rank(const json_object *row, int32_t rank)
{
    struct tw_ranges ranks = {0};
    bool named = false;
    tw_ranges_add_text(&ranks, tw_json_string(row, "rank_ranges"));
    for (size_t i = 0; i < ranks.count; i++)
        named |= ranks.items[i].first <= rank && rank <= ranks.items[i].last;
    tw_ranges_clear(&ranks);
    return named;
}

int64_t tw_measure_count_alerts(const json_object *alerts, const char *site_id, int32_t rank)
{
    int64_t count = 0;
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        const json_object *alert = tw_json_at(alerts, i);
        if (!tw_json_is(alert, "state", "pending"))
            count += site_id ? tw_json_is(alert, "site_id", site_id)
                             : tw_measure_names_rank(alert, rank);
    }
    return count;
}

static double job_value(const struct tw_measure_inputs *inputs, enum tw_metric metric)
{
    const struct tw_job *job = inputs->job;
    int64_t count = 0;
    switch (metric) {
    case TW_METRIC_LIVE:
        return (double)(tw_counts_live(job->counts) - tw_job_ignored_live(job) -
                        inputs->ignored->undecided_live);
    case TW_METRIC_PEAK:
        for (size_t i = 0; i < job->ranks.count; i++) {
            const struct tw_rank *rank = job->ranks.items[i];
            count = rank->peak_not_ignored > count ? rank->peak_not_ignored : count;
        }
        return (double)count;
    case TW_METRIC_GROWTH:
        return job->trend.growth_per_minute;
    case TW_METRIC_FINDINGS:
        for (size_t i = 0; i < job->findings.count; i++) {
            const struct tw_finding *finding = job->findings.items[i];
            count += finding->ignored ? 0 : finding->count;
        }
        return (double)count;
    default:
        return (double)inputs->fired_count;
    }
}

static double rank_value(const struct tw_measure_inputs *inputs, const struct tw_rank *rank,
                         enum tw_metric metric)
{
    switch (metric) {
    case TW_METRIC_LIVE:
        return (double)tw_ignored_sites_rank_live(inputs->ignored, rank);
    case TW_METRIC_PEAK:
        return (double)rank->peak_not_ignored;
    case TW_METRIC_GROWTH:
        return rank->trend.growth_per_minute;
    case TW_METRIC_FINDINGS:
        return (double)rank->finding_count;
    default:
        return (double)tw_measure_count_alerts(inputs->alerts, NULL, rank->number);
    }
}

static double site_value(const struct tw_measure_inputs *inputs, const struct tw_site *site,
                         enum tw_metric metric)
{
    switch (metric) {
    case TW_METRIC_LIVE:
        return (double)tw_counts_live(site->usage.counts);
    case TW_METRIC_PEAK:
        return (double)site->peak;
    case TW_METRIC_GROWTH:
        return site->trend.growth_per_minute;
    default:
        return (double)tw_measure_count_alerts(inputs->alerts, site->id, -1);
    }
}

bool tw_measure_subject(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                        size_t subject, struct tw_measurement *measured)
{
    const struct tw_job *job = inputs->job;
    if (rule->scope == TW_SCOPE_JOB) {
        measured->value = job_value(inputs, rule->metric);
        return true;
    }
    if (rule->scope == TW_SCOPE_RANK) {
        const struct tw_rank *rank = measured->rank = job->ranks.items[subject];
        /* A rank's end may be dated a little before the daemon has its last counts. */
        if (rank->retired && rank->ended < inputs->last_tick - 5)
            return false;
        measured->value = rank_value(inputs, rank, rule->metric);
        return true;
    }
    if (is_about_findings(rule)) {
        const struct tw_finding *finding = job->findings.items[subject];
        measured->site = finding->site;
        measured->value = (double)finding->count;
        return !finding->ignored;
    }
    measured->site = job->sites.items[subject];
    measured->value = site_value(inputs, measured->site, rule->metric);
    return !measured->site->ignored;
}

void tw_measure_add_ranks(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                          size_t subject, struct tw_ranges *ranks)
{
    const struct tw_job *job = inputs->job;
    if (rule->scope == TW_SCOPE_RANK) {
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
    const struct tw_site *winner;
    double scores[3]; /* the first that differs decides */
};

static void enter(struct contest *contest, const struct tw_site *site, const double scores[3])
{
    int first = 0;
    while (first < 2 && scores[first] == contest->scores[first])
        first++;
    if (scores[first] > contest->scores[first])
        *contest = (struct contest){site, {scores[0], scores[1], scores[2]}};
}

static void enter_site(struct contest *contest, const struct tw_site *site, enum tw_metric metric,
                       int64_t live, int64_t peak)
{
    int64_t size = metric == TW_METRIC_PEAK ? peak : live;
    if (!site || site->ignored || size <= 0)
        return;
    struct tw_trend trend = metric == TW_METRIC_GROWTH ? site->trend : (struct tw_trend){0};
    double rate = trend.growth_per_minute > 0 ? trend.growth_per_minute : 0;
    enter(contest, site, (double[]){trend.growing, rate, (double)size});
}

static void enter_finding(struct contest *contest, const struct tw_finding *finding, int64_t count)
{
    if (finding && !finding->ignored)
        enter(contest, finding->site, (double[]){0, 0, (double)count});
}

const struct tw_site *tw_measure_top_site(const struct tw_job *job, const struct tw_rank *rank,
                                          enum tw_metric metric)
{
    struct contest contest = {0};
    bool own = rank && !rank->retired;
    if (metric == TW_METRIC_FINDINGS) {
        for (size_t i = 0; own && i < rank->findings.count; i++) {
            const struct tw_rank_finding *finding = rank->findings.items[i];
            enter_finding(&contest, finding->finding, finding->booked);
        }
        for (size_t i = 0; !own && i < job->findings.count; i++) {
            const struct tw_finding *finding = job->findings.items[i];
            enter_finding(&contest, finding, finding->count);
        }
        return contest.winner;
    }
    for (size_t i = 0; own && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        enter_site(&contest, tally->site, metric, tw_counts_live(tally->usage.counts), tally->peak);
    }
    for (size_t i = 0; !own && i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        enter_site(&contest, site, metric, tw_counts_live(site->usage.counts), site->peak);
    }
    return contest.winner;
}
