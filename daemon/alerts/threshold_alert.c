#include "alerts/threshold_alert.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* How long a rule must have been false before its alert resolves: when the value is a tenth or
     * more away from the threshold, and when it is nearer. */
    CALM_SECONDS = 15,
    NEAR_CALM_SECONDS = 60,
    MOST_CALM_SECONDS = 3600,
    /* How long an alert waits for the symbols that let it name a line. */
    SYMBOL_SECONDS = 10,
};

void tw_threshold_alert_clear(struct tw_threshold_alert *state)
{
    free(state->since);
}

static void make_room_for_subjects(struct tw_threshold_alert *state, size_t count)
{
    double *since =
        count > state->subjects ? reallocarray(state->since, count, sizeof *since) : NULL;
    if (!since)
        return;
    memset(since + state->subjects, 0, (count - state->subjects) * sizeof *since);
    state->since = since;
    state->subjects = count;
}

/* Finds the worst subject, among those for which the rule has held long enough if there are any.
 * Returns for how long past its `for` it has held there, which is negative while it is pending,
 * and -INFINITY if it holds nowhere. */
static double examine(const struct tw_measure_inputs *inputs, struct tw_threshold_alert *state,
                      struct tw_measurement *worst, double now)
{
    const struct tw_rule *rule = &state->slot.rule;
    struct tw_ranges ranks = {0};
    double overdue = -INFINITY;
    size_t holding = 0;
    make_room_for_subjects(state, tw_measure_subject_count(inputs->job, rule));
    for (size_t i = 0; i < state->subjects; i++) {
        struct tw_measurement own = {0};
        bool counts = tw_measure_subject(inputs, rule, i, &own);
        if (counts && fabs(own.value - rule->threshold) < fabs(rule->threshold) / 10)
            state->last_near = now;
        if (!counts || !tw_rule_holds(rule, own.value)) {
            state->since[i] = 0;
            continue;
        }
        state->since[i] = state->since[i] ? state->since[i] : now;
        tw_measure_add_ranks(inputs->job, rule, i, &own, &ranks);
        double own_overdue = now - state->since[i] - rule->for_seconds;
        if (holding++ == 0 ||
            ((own_overdue >= 0) == (overdue >= 0) ? tw_rule_is_worse(rule, own.value, worst->value)
                                                  : own_overdue >= 0)) {
            *worst = own;
            overdue = own_overdue;
        }
    }
    worst->ranks = ranks;
    worst->others = holding ? holding - 1 : 0;
    return overdue;
}

static bool awaits_symbols(const struct tw_job *job, const struct tw_rule *rule)
{
    const struct tw_job_kind *all = &job->kinds[rule->kind];
    bool by_bytes = rule->metric == TW_METRIC_BYTES;
    int64_t placed = 0, held = by_bytes ? all->bytes : tw_counts_live(all->counts);
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (tw_site_kind(site) == rule->kind)
            placed += by_bytes ? site->usage.bytes : tw_counts_live(site->usage.counts);
    }
    return !rule->is_of_memory && placed < held / 2 + (held > 0);
}

static bool has_calmed(const struct tw_threshold_alert *state, double now)
{
    double calm = now - state->slot.last_held;
    return calm >= fmin(2 * state->longest_gap, MOST_CALM_SECONDS) &&
           (calm >= NEAR_CALM_SECONDS ||
            (calm >= CALM_SECONDS && now - state->last_near >= CALM_SECONDS));
}

void tw_threshold_alert_judge(struct tw_threshold_alert *state, struct tw_job_alerts *alerts,
                              bool last, double now)
{
    struct tw_alert_slot *slot = &state->slot;
    const struct tw_measure_inputs inputs = {alerts->job, &alerts->list, alerts->last_tick};
    struct tw_measurement worst = {0};
    double overdue = examine(&inputs, state, &worst, now);
    if (isfinite(overdue)) {
        tw_slot_reopen(slot, alerts);
        if (!worst.site)
            worst.site = tw_measure_top_site(alerts->job, worst.rank, &slot->rule);
        bool due = overdue >= 0 && (last || overdue >= SYMBOL_SECONDS || tw_slot_is_firing(slot) ||
                                    !awaits_symbols(alerts->job, &slot->rule));
        /* An alert that comes back soon was resolved too early; the next one waits longer. */
        double gap = now - slot->last_held;
        if (due && !tw_slot_is_firing(slot) && slot->last_held && gap < MOST_CALM_SECONDS)
            state->longest_gap = fmax(state->longest_gap, gap);
        tw_slot_raise(slot, alerts, &worst, due, now);
        if (tw_slot_is_firing(slot))
            slot->last_held = now;
    } else if (!tw_slot_is_firing(slot) || has_calmed(state, now)) {
        tw_slot_close(slot, alerts, "the rule no longer holds", now);
    }
    tw_ranges_clear(&worst.ranks);
}
