#include "alerts/judge.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "alerts/ignored_sites.h"
#include "alerts/measure.h"
#include "alerts/trends.h"
#include "model/site.h"

enum {
    /* How long a rule must have been false before its alert resolves: when the value is a tenth or
     * more away from the threshold, and when it is nearer. */
    CALM_SECONDS = 15,
    NEAR_CALM_SECONDS = 60,
    MOST_CALM_SECONDS = 3600,
    /* How long an alert waits for the symbols that let it name a line. */
    SYMBOL_SECONDS = 10,
    /* How long other sites must outlast the one that a leak alert named, to get their own. */
    SUCCESSION_SECONDS = 60,
    RESOLVED_KEPT = 100,
};

/* A rule has at most one open alert for a job, which names the worst of its subjects. */
struct rule_state {
    struct tw_rule rule;
    bool from_daemon, from_job;
    struct tw_alert *alert; /* pending or firing; it belongs to the judge's list */
    bool muted;             /* the receivers have heard of its resolution already */
    double *since;          /* for each subject, when the rule began to hold; else 0 */
    size_t subjects;
    double last_held, last_near;
    double longest_gap; /* after which the rule held again */
    /* For a leak: the site that the alert was raised for, and whether that was seen to grow. */
    const struct tw_site *first_site;
    bool is_located;
};

struct tw_judge {
    struct tw_job *job;
    tw_alert_f *notify;
    void *context;
    struct tw_trends *trends;
    struct tw_ignored_sites ignored;
    struct rule_state leaks[TW_KIND_COUNT];
    struct tw_list rules;  /* struct rule_state, for every other rule */
    struct tw_list alerts; /* struct tw_alert, oldest first */
    int64_t last_number;
    double last_tick;
    bool changed;
    bool may_have_ended; /* before this judgement */
};

struct tw_judge *tw_judge_create(struct tw_job *job, tw_alert_f *notify, void *context)
{
    struct tw_judge *judge = malloc(sizeof *judge);
    if (!judge)
        return NULL;
    *judge = (struct tw_judge){
        .job = job, .notify = notify, .context = context, .trends = tw_trends_create(job)};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_rule_parse(
            tw_text_phrase("%s leak", kind == TW_KIND_DATATYPE ? "" : tw_kinds[kind].name).text,
            &judge->leaks[kind].rule, NULL);
    if (judge->trends)
        return judge;
    tw_judge_destroy(judge);
    return NULL;
}

static void destroy_state(void *item)
{
    free(((struct rule_state *)item)->since);
    free(item);
}

void tw_judge_destroy(struct tw_judge *judge)
{
    if (!judge)
        return;
    tw_trends_destroy(judge->trends);
    tw_ignored_sites_clear(&judge->ignored);
    tw_list_clear(&judge->rules, destroy_state);
    tw_list_clear(&judge->alerts, tw_alert_destroy);
    free(judge);
}

static struct rule_state *find_state(struct tw_judge *judge, const struct tw_rule *rule)
{
    if (rule->type == TW_RULE_LEAK)
        return &judge->leaks[rule->kind];
    for (size_t i = 0; i < judge->rules.count; i++) {
        struct rule_state *state = judge->rules.items[i];
        if (tw_rule_equal(&state->rule, rule))
            return state;
    }
    return NULL;
}

static struct rule_state *obtain_state(struct tw_judge *judge, const struct tw_rule *rule)
{
    struct rule_state *state = find_state(judge, rule);
    if (!state && (state = tw_list_add(&judge->rules, sizeof *state)))
        state->rule = *rule;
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

static bool is_firing(const struct rule_state *state)
{
    return state->alert && state->alert->state == TW_ALERT_FIRING;
}

static void announce(struct tw_judge *judge, const struct rule_state *state)
{
    judge->changed = true;
    if (judge->notify && !state->muted)
        judge->notify(state->alert, judge->context);
}

static struct tw_alert *create_alert(struct tw_judge *judge, const struct tw_rule *rule, double now)
{
    struct tw_alert *alert = malloc(sizeof *alert);
    const struct tw_job *job = judge->job;
    if (!alert)
        return NULL;
    *alert = (struct tw_alert){.id = tw_text_phrase("a%" PRId64, ++judge->last_number),
                               .rule = tw_text_phrase("%s", rule->text),
                               .handle = tw_text_phrase("%s", tw_kinds[rule->kind].name),
                               .scope = tw_text_phrase("%s", tw_scope_names[rule->scope]),
                               .job_id = tw_text_phrase("%s", job->id),
                               .started = now};
    /* Names stay as they are: a phrase would change what a terminal obeys. */
    snprintf(alert->job_name.text, sizeof alert->job_name, "%s", job->name ? job->name : job->id);
    snprintf(alert->user.text, sizeof alert->user, "%s", job->user);
    snprintf(alert->host.text, sizeof alert->host, "%s", job->host);
    return tw_alert_append(&judge->alerts, alert);
}

static void raise_alert(struct tw_judge *judge, struct rule_state *state,
                        const struct tw_measurement *measured, bool due, double now)
{
    if (!state->alert && !(state->alert = create_alert(judge, &state->rule, now)))
        return;
    tw_measure_describe(state->alert, judge->job, &state->rule, measured);
    if (!due || is_firing(state))
        return;
    state->alert->state = TW_ALERT_FIRING;
    state->alert->started = now;
    judge->job->kinds[state->rule.kind].alert_count++;
    announce(judge, state);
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

/* The rule's last alert, if only the job's end resolved it; else NULL. */
static struct tw_alert *find_interrupted(const struct tw_list *alerts, const struct tw_rule *rule)
{
    for (size_t i = alerts->count; i-- > 0;) {
        struct tw_alert *alert = alerts->items[i];
        if (strcmp(alert->rule.text, rule->text) == 0)
            return tw_alert_is_interrupted(alert) ? alert : NULL;
    }
    return NULL;
}

/* A pending alert leaves no trace. */
static void close_alert(struct tw_judge *judge, struct rule_state *state, const char *why,
                        double now)
{
    if (!state->alert)
        return;
    if (is_firing(state)) {
        tw_alert_resolve(state->alert, why, now);
        announce(judge, state);
    }
    prune_alerts(&judge->alerts, state->alert);
    state->muted = false;
    state->alert = NULL;
    state->first_site = NULL;
}

/* `leak off` is for all kinds. A job's own word on the built-in rule wins over the daemon's. */
static bool leak_is_on(struct tw_judge *judge, const struct rule_state *leak)
{
    struct tw_rule rule = judge->leaks[TW_KIND_DATATYPE].rule;
    rule.type = TW_RULE_LEAK_OFF;
    const struct rule_state *off = find_state(judge, &rule);
    return !off || !(off->from_job || (off->from_daemon && !leak->from_job));
}

static void raise_leak(struct tw_judge *judge, struct rule_state *state,
                       const struct tw_growth *growth, double now)
{
    const struct tw_job *job = judge->job;
    const struct tw_site *top = tw_measure_top_site(job, NULL, &state->rule),
                         *first = state->first_site;
    bool is_located = top && top->trend.growing;
    if (is_located && !state->is_located)
        first = NULL;
    state->is_located = is_located || (first && state->is_located);
    if (!first || first->trend.growing || !is_located)
        state->last_held = now;
    if (now - state->last_held > SUCCESSION_SECONDS) {
        close_alert(judge, state, "the count levelled off or fell at this site", now);
        first = NULL;
    }
    if (!is_located && growth->suspect)
        top = growth->suspect;
    /* It names the worst site, as the headline does, unless it is about to resolve for its own. */
    struct tw_measurement measured = {growth->per_minute,
                                      .site = first && !first->trend.growing ? first : top,
                                      .ranks = growth->ranks};
    state->first_site = first ? first : top;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        measured.others +=
            site->trend.growing && site != measured.site && tw_site_kind(site) == state->rule.kind;
    }
    raise_alert(judge, state, &measured, true, now);
}

static void judge_leak(struct tw_judge *judge, struct rule_state *state, bool last, double now)
{
    struct tw_growth growth = tw_trends_growth(judge->trends, state->rule.kind, now);
    if (!leak_is_on(judge, state))
        close_alert(judge, state, "the rule was removed", now);
    else if (growth.running)
        raise_leak(judge, state, &growth, now);
    else if (!growth.recent && !last)
        close_alert(judge, state,
                    growth.outlived ? "its ranks ended" : "the count levelled off or fell", now);
    tw_ranges_clear(&growth.ranks);
}

static void make_room_for_subjects(struct rule_state *state, size_t count)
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
static double examine(const struct tw_measure_inputs *inputs, struct rule_state *state,
                      struct tw_measurement *worst, double now)
{
    const struct tw_rule *rule = &state->rule;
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
        tw_measure_add_ranks(inputs->job, rule, i, &ranks);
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

static bool awaits_symbols(const struct tw_job *job, enum tw_kind kind)
{
    int64_t placed = 0, live = tw_counts_live(job->kinds[kind].counts);
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        placed += tw_site_kind(site) == kind ? tw_counts_live(site->usage.counts) : 0;
    }
    return placed < live / 2 + (live > 0);
}

static bool has_calmed(const struct rule_state *state, double now)
{
    double calm = now - state->last_held;
    return calm >= fmin(2 * state->longest_gap, MOST_CALM_SECONDS) &&
           (calm >= NEAR_CALM_SECONDS ||
            (calm >= CALM_SECONDS && now - state->last_near >= CALM_SECONDS));
}

static void judge_threshold(struct tw_judge *judge, struct rule_state *state, bool last, double now)
{
    const struct tw_measure_inputs inputs = {judge->job, &judge->alerts, judge->last_tick};
    struct tw_measurement worst = {0};
    double overdue = examine(&inputs, state, &worst, now);
    if (isfinite(overdue)) {
        /* A job without `run` ends with each launch, and a late batch or rank reopens it. */
        if (judge->may_have_ended && !state->alert &&
            (state->alert = find_interrupted(&judge->alerts, &state->rule))) {
            tw_alert_reopen(state->alert);
            state->muted = judge->changed = true;
        }
        if (!worst.site)
            worst.site = tw_measure_top_site(judge->job, worst.rank, &state->rule);
        bool due = overdue >= 0 && (last || overdue >= SYMBOL_SECONDS || is_firing(state) ||
                                    !awaits_symbols(judge->job, state->rule.kind));
        /* An alert that comes back soon was resolved too early; the next one waits longer. */
        double gap = now - state->last_held;
        if (due && !is_firing(state) && state->last_held && gap < MOST_CALM_SECONDS)
            state->longest_gap = fmax(state->longest_gap, gap);
        raise_alert(judge, state, &worst, due, now);
        if (is_firing(state))
            state->last_held = now;
    } else if (!is_firing(state) || has_calmed(state, now)) {
        close_alert(judge, state, "the rule no longer holds", now);
    }
    tw_ranges_clear(&worst.ranks);
}

static void judge_all(struct tw_judge *judge, bool last, double now)
{
    tw_ignored_sites_apply(&judge->ignored, judge->job);
    tw_trends_tick(judge->trends, now);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        judge_leak(judge, &judge->leaks[kind], last, now);
    for (size_t i = 0; i < judge->rules.count;) {
        struct rule_state *state = judge->rules.items[i];
        if (!state->from_daemon && !state->from_job) {
            close_alert(judge, state, "the rule was removed", now);
            tw_list_remove(&judge->rules, state);
            destroy_state(state);
            continue;
        }
        if (state->rule.type == TW_RULE_THRESHOLD)
            judge_threshold(judge, state, last, now);
        i++;
    }
    judge->last_tick = now;
    judge->may_have_ended = last;
}

bool tw_judge_tick(struct tw_judge *judge, double now)
{
    judge->changed = false;
    judge_all(judge, false, now);
    return judge->changed;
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
        close_alert(judge, &judge->leaks[kind], TW_ALERT_JOB_ENDED, now);
    for (size_t i = 0; i < judge->rules.count; i++)
        close_alert(judge, judge->rules.items[i], TW_ALERT_JOB_ENDED, now);
}

json_object *tw_judge_alerts(const struct tw_judge *judge)
{
    json_object *alerts = tw_json_array();
    for (size_t i = 0; i < judge->alerts.count; i++)
        tw_json_append(alerts, tw_alert_to_json(judge->alerts.items[i]));
    return alerts;
}

const struct tw_list *tw_judge_alert_list(const struct tw_judge *judge)
{
    return &judge->alerts;
}

/* A firing alert whose rule is not known now belongs to neither the daemon nor the job, and
 * resolves. */
static void restore_alert(struct tw_judge *judge, const json_object *stored, double now)
{
    struct tw_rule rule;
    struct rule_state *state = NULL;
    const char *id = tw_json_text(stored, "id");
    int64_t number = *id ? strtoll(id + 1, NULL, 10) : 0;
    judge->last_number = number > judge->last_number ? number : judge->last_number;
    if (!tw_json_is(stored, "state", "resolved") &&
        (!tw_json_is(stored, "state", "firing") ||
         tw_rule_parse(tw_json_text(stored, "rule"), &rule, NULL) != 0 ||
         !(state = obtain_state(judge, &rule)) || state->alert))
        return;
    struct tw_alert *alert = tw_alert_append(&judge->alerts, tw_alert_from_json(stored));
    if (state) {
        state->first_site = tw_site_find(judge->job, tw_json_text(stored, "site_id"));
        state->alert = alert;
        state->last_held = now;
    }
}

void tw_judge_restore(struct tw_judge *judge, const json_object *document, double now)
{
    const json_object *alerts = tw_json_get(document, "alerts");
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        restore_alert(judge, tw_json_at(alerts, i), now);
    judge->last_tick = now;
    judge->may_have_ended = true;
    tw_trends_resume(judge->trends, now);
}
