#include "alerts/judge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "alerts/forecasts.h"
#include "alerts/ignored_sites.h"
#include "alerts/leak_alert.h"
#include "alerts/memory_rises.h"
#include "alerts/threshold_alert.h"
#include "model/site.h"

#define RULE_REMOVED "the rule was removed"

/* A rule about leaks has no alerts of its own: it only turns the built-in ones on or off. */
struct rule_state {
    struct tw_rule rule;
    bool from_daemon, from_job;
    size_t count;
    struct tw_threshold_alert thresholds[]; /* one for each of its parts */
};

struct tw_judge {
    struct tw_job *job;
    struct tw_job_alerts alerts;
    struct tw_trends *trends;
    struct tw_memory_rises memory;
    struct tw_ignored_sites ignored;
    struct tw_leak_alert leaks[TW_KIND_COUNT];
    struct tw_list rules; /* struct rule_state */
};

struct tw_judge *tw_judge_create(struct tw_job *job, tw_alert_f *notify, void *context)
{
    struct tw_judge *judge = malloc(sizeof *judge);
    if (!judge)
        return NULL;
    *judge = (struct tw_judge){.job = job,
                               .alerts = {.job = job, .notify = notify, .context = context},
                               .trends = tw_trends_create(job)};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_leak_alert_init(&judge->leaks[kind], kind);
    if (judge->trends)
        return judge;
    tw_judge_destroy(judge);
    return NULL;
}

static void destroy_state(void *item)
{
    struct rule_state *state = item;
    for (size_t i = 0; i < state->count; i++)
        tw_threshold_alert_clear(&state->thresholds[i]);
    free(state);
}

void tw_judge_destroy(struct tw_judge *judge)
{
    if (!judge)
        return;
    tw_trends_destroy(judge->trends);
    tw_memory_rises_clear(&judge->memory);
    tw_ignored_sites_clear(&judge->ignored);
    tw_list_clear(&judge->rules, destroy_state);
    tw_list_clear(&judge->alerts.list, tw_alert_destroy);
    free(judge);
}

static struct rule_state *obtain_state(struct tw_judge *judge, const struct tw_rule *rule)
{
    struct rule_state *state;
    for (size_t i = 0; i < judge->rules.count; i++)
        if (tw_rule_equal(&(state = judge->rules.items[i])->rule, rule))
            return state;
    struct tw_rule parts[TW_RULE_PARTS_MAX];
    size_t count = rule->type == TW_RULE_THRESHOLD ? tw_rule_split(rule, parts) : 0;
    if (!(state = tw_list_add(&judge->rules, sizeof *state + count * sizeof *state->thresholds)))
        return NULL;
    state->rule = *rule;
    for (; state->count < count; state->count++)
        state->thresholds[state->count].slot.rule = parts[state->count];
    return state;
}

void tw_judge_set_daemon_rules(struct tw_judge *judge, const struct tw_list *rules,
                               const struct tw_list *ignores)
{
    struct tw_rule rule;
    struct rule_state *state;
    for (size_t i = 0; i < judge->rules.count; i++)
        ((struct rule_state *)judge->rules.items[i])->from_daemon = false;
    for (size_t i = 0; rules && i < rules->count; i++)
        if (tw_rule_parse(rules->items[i], &rule, NULL) == 0 &&
            (state = obtain_state(judge, &rule)))
            state->from_daemon = true;
    tw_ignored_sites_set_daemon_globs(&judge->ignored, ignores);
}

static int add_job_rule(struct tw_judge *judge, const char *text, struct tw_error *error)
{
    struct tw_rule rule;
    size_t count = 0;
    if (tw_rule_parse(text, &rule, error) != 0)
        return -1;
    for (size_t i = 0; i < judge->rules.count; i++) {
        const struct rule_state *other = judge->rules.items[i];
        count += other->from_job && !tw_rule_equal(&other->rule, &rule);
    }
    if (count >= TW_RULES_MAX)
        return tw_fail(error, "a job may have at most %d rules", TW_RULES_MAX);
    struct rule_state *state = obtain_state(judge, &rule);
    if (!state)
        return tw_fail(error, "out of memory");
    state->from_job = true;
    return 0;
}

static int add_job_ignore(struct tw_judge *judge, const char *text, struct tw_error *error)
{
    return tw_ignored_sites_add_job_glob(&judge->ignored, text, error);
}

static int add_each(struct tw_judge *judge, const json_object *texts,
                    int (*add)(struct tw_judge *, const char *, struct tw_error *),
                    struct tw_error *error)
{
    int result = 0;
    if (texts && !json_object_is_type(texts, json_type_array))
        return tw_fail(error, "a job's rules and ignores must be JSON arrays of strings");
    for (size_t i = 0; i < tw_json_length(texts); i++) {
        const char *text = tw_json_string_at(texts, i);
        if (add(judge, text ? text : "", result == 0 ? error : NULL) != 0)
            result = -1;
    }
    return result;
}

int tw_judge_add_job_rules(struct tw_judge *judge, const json_object *rules,
                           const json_object *ignores, struct tw_error *error)
{
    int result = add_each(judge, rules, add_job_rule, error);
    return add_each(judge, ignores, add_job_ignore, result == 0 ? error : NULL) | result;
}

/* A job's rule prevails over the daemon's, then one that names a single kind, then `off`. */
static int precedence(const struct rule_state *state)
{
    bool names_one = state->rule.named && state->rule.named != TW_ALL_KINDS;
    return 4 * state->from_job + 2 * names_one + (state->rule.type == TW_RULE_LEAK_OFF);
}

static bool leak_is_on(const struct tw_judge *judge, enum tw_kind kind)
{
    const struct rule_state *decisive = NULL;
    for (size_t i = 0; i < judge->rules.count; i++) {
        const struct rule_state *state = judge->rules.items[i];
        if (state->rule.type != TW_RULE_THRESHOLD && (state->from_daemon || state->from_job) &&
            tw_rule_kinds(&state->rule) & TW_KIND_BIT(kind) &&
            (!decisive || precedence(state) > precedence(decisive)))
            decisive = state;
    }
    return !decisive || decisive->rule.type == TW_RULE_LEAK;
}

static void close_alerts(struct tw_judge *judge, struct rule_state *state, const char *why,
                         double now)
{
    for (size_t i = 0; i < state->count; i++)
        tw_slot_close(&state->thresholds[i].slot, &judge->alerts, why, now);
}

static void judge_all(struct tw_judge *judge, bool last, double now)
{
    tw_ignored_sites_apply(&judge->ignored, judge->job);
    tw_memory_rises_tick(&judge->memory, judge->job, now);
    tw_trends_tick(judge->trends, now);
    tw_forecasts_conclude(judge->job, now);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (leak_is_on(judge, kind))
            tw_leak_alert_judge(&judge->leaks[kind], &judge->alerts, judge->trends, last, now);
        else
            tw_slot_close(&judge->leaks[kind].slot, &judge->alerts, RULE_REMOVED, now);
    for (size_t i = 0; i < judge->rules.count;) {
        struct rule_state *state = judge->rules.items[i];
        if (!state->from_daemon && !state->from_job) {
            close_alerts(judge, state, RULE_REMOVED, now);
            tw_list_remove(&judge->rules, state);
            destroy_state(state);
            continue;
        }
        for (size_t j = 0; j < state->count; j++)
            tw_threshold_alert_judge(&state->thresholds[j], &judge->alerts, last, now);
        i++;
    }
    judge->alerts.last_tick = now;
    judge->alerts.may_have_ended = last;
}

bool tw_judge_tick(struct tw_judge *judge, double now)
{
    judge->alerts.changed = false;
    judge_all(judge, false, now);
    return judge->alerts.changed;
}

void tw_judge_retire_rank(struct tw_judge *judge, struct tw_rank *rank)
{
    tw_ignored_sites_apply_to_rank(&judge->ignored, rank);
    tw_trends_end_rank(judge->trends, rank);
}

void tw_judge_end(struct tw_judge *judge, double now)
{
    judge_all(judge, true, now);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_slot_close(&judge->leaks[kind].slot, &judge->alerts, TW_ALERT_JOB_ENDED, now);
    for (size_t i = 0; i < judge->rules.count; i++)
        close_alerts(judge, judge->rules.items[i], TW_ALERT_JOB_ENDED, now);
}

json_object *tw_judge_alerts(const struct tw_judge *judge)
{
    json_object *alerts = tw_json_array();
    for (size_t i = 0; i < judge->alerts.list.count; i++)
        tw_json_append(alerts, tw_alert_to_json(judge->alerts.list.items[i]));
    return alerts;
}

const struct tw_list *tw_judge_alert_list(const struct tw_judge *judge)
{
    return &judge->alerts.list;
}

/* Where a stored alert that fires goes on; NULL if nowhere. If its rule is not known now, that
 * belongs to neither the daemon nor the job, and the alert resolves. */
static struct tw_alert_slot *slot_for(struct tw_judge *judge, const json_object *stored)
{
    struct tw_rule rule;
    if (!tw_json_is(stored, "state", "firing") ||
        tw_rule_parse(tw_json_text(stored, "rule"), &rule, NULL) != 0)
        return NULL;
    if (rule.type == TW_RULE_LEAK) {
        struct tw_leak_alert *leak = &judge->leaks[rule.kind];
        if (!leak->slot.alert)
            leak->first_site = tw_site_find(judge->job, tw_json_text(stored, "site_id"));
        return &leak->slot;
    }
    struct rule_state *state = obtain_state(judge, &rule);
    for (size_t i = 0; state && i < state->count; i++)
        if (state->count == 1 || strcmp(tw_rule_handle(&state->thresholds[i].slot.rule),
                                        tw_json_text(stored, "handle")) == 0)
            return &state->thresholds[i].slot;
    return NULL;
}

static void restore_alert(struct tw_judge *judge, const json_object *stored, double now)
{
    struct tw_job_alerts *alerts = &judge->alerts;
    const char *id = tw_json_text(stored, "id");
    int64_t number = *id ? strtoll(id + 1, NULL, 10) : 0;
    alerts->last_number = MAX(number, alerts->last_number);
    struct tw_alert_slot *slot = slot_for(judge, stored);
    if (tw_json_is(stored, "state", "resolved")) {
        tw_alert_append(&alerts->list, tw_alert_from_json(stored));
    } else if (slot && !slot->alert) {
        slot->alert = tw_alert_append(&alerts->list, tw_alert_from_json(stored));
        slot->last_held = now;
        slot->was_critical = tw_json_is(stored, "level", "critical");
    }
}

void tw_judge_restore(struct tw_judge *judge, const json_object *document, double now)
{
    const json_object *alerts = tw_json_get(document, "alerts");
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        restore_alert(judge, tw_json_at(alerts, i), now);
    judge->alerts.last_tick = now;
    judge->alerts.may_have_ended = true;
    tw_memory_rises_resume(&judge->memory, judge->job, now);
    tw_trends_resume(judge->trends, now);
}
