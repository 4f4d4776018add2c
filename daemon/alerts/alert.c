#include "alerts/alert.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"

enum {
    STACK_WIDTH = 120,
    RESOLVED_KEPT = 100,
};

json_object *tw_alert_create(const struct tw_job *job, const struct tw_rule *rule, int64_t number,
                             double now)
{
    json_object *alert = json_object_new_object();
    tw_json_set_string(alert, "id", tw_text_phrase("a%" PRId64, number).text);
    tw_json_set_string(alert, "rule", rule->type == TW_RULE_LEAK ? "leak" : rule->text);
    tw_json_set_string(alert, "handle", TW_HANDLE_NAME);
    tw_json_set_string(alert, "scope", tw_scope_names[rule->scope]);
    tw_json_set_string(alert, "state", "pending");
    tw_json_set_string(alert, "job_id", job->id);
    tw_json_set_string(alert, "job_name", job->name ? job->name : job->id);
    tw_json_set_string(alert, "user", job->user);
    tw_json_set_string(alert, "host", job->host);
    tw_json_set_time(alert, "started", now);
    tw_json_set(alert, "ended", NULL);
    tw_json_set(alert, "resolution", NULL);
    return alert;
}

static struct tw_phrase measurement(enum tw_metric metric, double value)
{
    int64_t count = (int64_t)fmax(fmin(value, 0x1p53), -0x1p53);
    switch (metric) {
    case TW_METRIC_LIVE:
        return tw_text_plural(count, "live datatype");
    case TW_METRIC_PEAK:
        return tw_text_phrase("a peak of %s", tw_text_plural(count, "live datatype").text);
    case TW_METRIC_GROWTH:
        return tw_text_phrase("%s %s live datatypes a minute", tw_text_rate(value).text,
                              value < 0 ? "fewer" : "more");
    default:
        return tw_text_plural(count, metric == TW_METRIC_FINDINGS ? "finding" : "alert");
    }
}

struct tw_phrase tw_alert_summary(const struct tw_rule *rule, double value, int32_t rank,
                                  const json_object *stack)
{
    struct tw_phrase words = measurement(rule->metric, value);
    if (rule->scope == TW_SCOPE_RANK)
        words = rank < 0 ? tw_text_phrase("a rank has %s", words.text)
                         : tw_text_phrase("rank %d has %s", rank, words.text);
    if (tw_json_length(stack) == 0)
        return words;
    bool whole = rule->scope == TW_SCOPE_SITE || rule->type == TW_RULE_LEAK;
    return tw_text_phrase("%s%s from %s", words.text, whole ? "" : ", most",
                          tw_text_stack(stack, STACK_WIDTH).text);
}

/* The text starts with the state and the rule, and a resolved alert keeps the rest. */
static void set_text(json_object *alert)
{
    const char *state = tw_json_text(alert, "state"), *why = tw_json_string(alert, "resolution");
    const char *label = tw_json_is(alert, "state", "firing") ? "ALERT"
                        : *state == 'p'                      ? "PENDING"
                                                             : "RESOLVED";
    struct tw_phrase ranks = tw_text_ranks(tw_json_string(alert, "rank_ranges"));
    char *text;
    if (asprintf(&text, "%s %s: %s%s%s; %s%s%s on %s", label, tw_json_text(alert, "rule"),
                 why ? why : "", why ? "; it was " : "", tw_json_text(alert, "summary"), ranks.text,
                 ranks.text[0] ? " of " : "",
                 tw_text_clip(tw_json_text(alert, "job_name"), 80).text,
                 tw_json_text(alert, "host")) < 0)
        return;
    tw_text_disarm(text);
    tw_json_set_string(alert, "text", text);
    free(text);
}

static void set_site(json_object *alert, const struct tw_site *site)
{
    if (site && tw_json_is(alert, "site_id", site->id))
        return;
    tw_json_set_string(alert, "site_id", site ? site->id : NULL);
    tw_json_set_string(alert, "call", site ? tw_calls[site->call].name : NULL);
    tw_json_set(alert, "stack", site ? tw_stack_to_json(&site->stack) : json_object_new_array());
}

void tw_alert_update(json_object *alert, const struct tw_job *job, const struct tw_rule *rule,
                     const struct tw_measurement *measured)
{
    const struct tw_rank *rank = measured->rank;
    const struct tw_site *site = rule->scope == TW_SCOPE_SITE ? measured->site : NULL;
    struct tw_trend trend = rank ? rank->trend : site ? site->trend : job->trend;
    struct tw_counts counts = rank ? rank->counts : site ? site->usage.counts : job->counts;
    char *ranks = tw_ranges_format(&measured->ranks);
    tw_json_set_double(alert, "value", measured->value);
    if (rule->metric != TW_METRIC_GROWTH)
        tw_json_set_int(alert, "value", (int64_t)measured->value);
    tw_json_set_string(alert, "rank_ranges", ranks ? ranks : "");
    free(ranks);
    tw_json_set_int(alert, "live", tw_counts_live(counts));
    tw_json_set_double(alert, "growth_per_minute", trend.growth_per_minute);
    tw_json_set_int(alert, "rss_bytes", rank ? rank->rss_bytes : job->rss_bytes);
    set_site(alert, measured->site);
    struct tw_phrase summary = tw_alert_summary(rule, measured->value, rank ? rank->number : -1,
                                                tw_json_get(alert, "stack"));
    if (measured->others && rule->scope != TW_SCOPE_RANK)
        summary = tw_text_phrase("%s, %s %s", summary.text, site ? "as at" : "and from",
                                 tw_text_plural((int64_t)measured->others, "other site").text);
    tw_json_set_string(alert, "summary", summary.text);
    set_text(alert);
}

static void set_state(json_object *alert, const char *state, const char *resolution, double ended)
{
    tw_json_set_string(alert, "state", state);
    tw_json_set_string(alert, "resolution", resolution);
    tw_json_set_time(alert, "ended", ended);
    set_text(alert);
}

void tw_alert_resolve(json_object *alert, const char *resolution, double now)
{
    set_state(alert, "resolved", resolution, now);
}

void tw_alert_reopen(json_object *alert)
{
    set_state(alert, "firing", NULL, 0);
}

json_object *tw_alert_find_interrupted(const json_object *alerts, const struct tw_rule *rule)
{
    for (size_t i = tw_json_length(alerts); i-- > 0;) {
        json_object *alert = tw_json_at(alerts, i);
        if (tw_json_is(alert, "rule", rule->text))
            return tw_json_is(alert, "resolution", TW_ALERT_JOB_ENDED) ? alert : NULL;
    }
    return NULL;
}

void tw_alert_prune(json_object *alerts, const json_object *alert)
{
    size_t resolved = 0;
    for (size_t i = tw_json_length(alerts); i-- > 0;) {
        const json_object *other = tw_json_at(alerts, i);
        if (tw_json_is(other, "state", "resolved") ? ++resolved > RESOLVED_KEPT : other == alert)
            json_object_array_del_idx(alerts, i, 1);
    }
}

json_object *tw_alert_copy(const json_object *alert)
{
    json_object *copy = NULL;
    if (alert)
        json_object_deep_copy((json_object *)alert, &copy, NULL);
    return copy;
}
