#include "alerts/leak_alert.h"

#include "model/limit.h"

enum {
    /* How long other sites must outlast the one that the alert named, to get their own. */
    SUCCESSION_SECONDS = 60
};

void tw_leak_alert_init(struct tw_leak_alert *leak, enum tw_kind kind)
{
    *leak = (struct tw_leak_alert){0};
    tw_rule_parse(
        tw_text_phrase("%s leak", kind == TW_KIND_DATATYPE ? "" : tw_kinds[kind].name).text,
        &leak->slot.rule, NULL);
}

static void raise_leak(struct tw_leak_alert *leak, struct tw_job_alerts *alerts,
                       const struct tw_growth *growth, double now)
{
    const struct tw_job *job = alerts->job;
    const enum tw_kind kind = leak->slot.rule.kind;
    const struct tw_site *top = tw_measure_top_site(job, NULL, &leak->slot.rule),
                         *first = leak->slot.alert ? leak->first_site : NULL;
    bool is_located = top && top->trend.growing;
    if (is_located && !leak->is_located)
        first = NULL;
    leak->is_located = is_located || (first && leak->is_located);
    if (!first || first->trend.growing || !is_located)
        leak->slot.last_held = now;
    if (now - leak->slot.last_held > SUCCESSION_SECONDS) {
        tw_slot_close(&leak->slot, alerts, "the count levelled off or fell at this site", now);
        first = NULL;
    }
    if (!is_located && job->kinds[kind].suspect)
        top = job->kinds[kind].suspect;
    /* It names the worst site, as the headline does, unless it is about to resolve for its own. */
    struct tw_measurement measured = {
        growth->per_minute, .site = first && !first->trend.growing ? first : top,
        .ranks = growth->ranks, .limit = tw_job_limit_for_kind(job, kind)};
    leak->first_site = first ? first : top;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        measured.others +=
            site->trend.growing && site != measured.site && tw_site_kind(site) == kind;
    }
    /* A leak that has stopped is given up rank by rank, and what is left is not its rate. */
    if (growth->is_rising || !leak->slot.alert || growth->per_minute >= leak->slot.alert->value)
        tw_slot_raise(&leak->slot, alerts, &measured, true, now);
}

/* Handles that do not grow, or not yet for certain, may still have all but used up a limit. */
static bool raise_full(struct tw_leak_alert *leak, struct tw_job_alerts *alerts, double now)
{
    struct tw_measurement measured = {.limit =
                                          tw_job_limit_for_kind(alerts->job, leak->slot.rule.kind)};
    const struct tw_limit *limit = &measured.limit;
    if (limit->level != TW_LEVEL_CRITICAL ||
        !(limit->is_reached || tw_limit_is_nearly_full(limit)) ||
        (measured.site = tw_limit_site(alerts->job, limit))->ignored)
        return false;
    tw_ranges_add(&measured.ranks, limit->rank, limit->rank);
    tw_slot_raise(&leak->slot, alerts, &measured, true, now);
    tw_ranges_clear(&measured.ranks);
    return true;
}

void tw_leak_alert_judge(struct tw_leak_alert *leak, struct tw_job_alerts *alerts,
                         const struct tw_trends *trends, bool last, double now)
{
    struct tw_growth growth = tw_trends_growth(trends, leak->slot.rule.kind, now);
    if (growth.running)
        raise_leak(leak, alerts, &growth, now);
    else if (!growth.recent && !raise_full(leak, alerts, now) && !last)
        tw_slot_close(&leak->slot, alerts,
                      growth.outlived ? "its ranks ended" : "the count levelled off or fell", now);
    tw_ranges_clear(&growth.ranks);
}
