#include "alerts/job_alerts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESOLVED_KEPT = 100
};

bool tw_slot_is_firing(const struct tw_alert_slot *slot)
{
    return slot->alert && slot->alert->state == TW_ALERT_FIRING;
}

static void announce(struct tw_job_alerts *alerts, const struct tw_alert_slot *slot)
{
    alerts->changed = true;
    if (alerts->notify && !slot->muted)
        alerts->notify(slot->alert, alerts->context);
}

static struct tw_alert *create_alert(struct tw_job_alerts *alerts, const struct tw_rule *rule,
                                     double now)
{
    struct tw_alert *alert = malloc(sizeof *alert);
    const struct tw_job *job = alerts->job;
    if (!alert)
        return NULL;
    *alert = (struct tw_alert){.id = tw_text_phrase("a%" PRId64, ++alerts->last_number),
                               .rule = tw_text_phrase("%s", rule->text),
                               .handle = tw_text_phrase("%s", tw_rule_handle(rule)),
                               .scope = tw_text_phrase("%s", tw_scope_names[rule->scope]),
                               .job_id = tw_text_phrase("%s", job->id),
                               .level = TW_LEVEL_WARNING,
                               .seconds_left = INFINITY,
                               .started = now};
    /* Names stay as they are: a phrase would change what a terminal obeys. */
    snprintf(alert->job_name.text, sizeof alert->job_name, "%s", job->name ? job->name : job->id);
    snprintf(alert->user.text, sizeof alert->user, "%s", job->user);
    snprintf(alert->host.text, sizeof alert->host, "%s", job->host);
    return tw_alert_append(&alerts->list, alert);
}

void tw_slot_raise(struct tw_alert_slot *slot, struct tw_job_alerts *alerts,
                   const struct tw_measurement *measured, bool due, double now)
{
    if (!slot->alert && !(slot->alert = create_alert(alerts, &slot->rule, now)))
        return;
    tw_measure_describe(slot->alert, alerts->job, &slot->rule, measured);
    bool is_critical = slot->alert->level == TW_LEVEL_CRITICAL;
    if (!due || (tw_slot_is_firing(slot) && (!is_critical || slot->was_critical)))
        return;
    if (!tw_slot_is_firing(slot)) {
        slot->alert->state = TW_ALERT_FIRING;
        slot->alert->started = now;
        alerts->job->kinds[slot->rule.kind].alert_count += !slot->rule.is_of_memory;
    }
    slot->was_critical = is_critical;
    announce(alerts, slot);
}

/* Removes `closed` if it is pending, and the oldest resolved alerts past the limit. */
static void prune_alerts(struct tw_list *alerts, const struct tw_alert *closed)
{
    size_t resolved = 0;
    for (size_t i = alerts->count; i-- > 0;) {
        struct tw_alert *alert = alerts->items[i];
        if (alert->state == TW_ALERT_RESOLVED ? ++resolved > RESOLVED_KEPT : alert == closed) {
            tw_list_remove(alerts, alert);
            tw_alert_destroy(alert);
        }
    }
}

void tw_slot_close(struct tw_alert_slot *slot, struct tw_job_alerts *alerts, const char *why,
                   double now)
{
    if (!slot->alert)
        return;
    if (tw_slot_is_firing(slot)) {
        tw_alert_resolve(slot->alert, why, now);
        announce(alerts, slot);
    }
    prune_alerts(&alerts->list, slot->alert);
    slot->muted = slot->was_critical = false;
    slot->alert = NULL;
}

void tw_slot_reopen(struct tw_alert_slot *slot, struct tw_job_alerts *alerts)
{
    for (size_t i = alerts->list.count; alerts->may_have_ended && !slot->alert && i-- > 0;) {
        struct tw_alert *alert = alerts->list.items[i];
        if (strcmp(alert->rule.text, slot->rule.text) != 0 ||
            strcmp(alert->handle.text, tw_rule_handle(&slot->rule)) != 0)
            continue;
        if (!tw_alert_is_interrupted(alert))
            return;
        tw_alert_reopen(slot->alert = alert);
        slot->muted = alerts->changed = true;
    }
}
