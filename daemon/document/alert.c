#include "document/alert.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"

static const struct {
    const char *name, *label;
} states[] = {
    [TW_ALERT_PENDING] = {"pending", "PENDING"},
    [TW_ALERT_FIRING] = {"firing", "ALERT"},
    [TW_ALERT_RESOLVED] = {"resolved", "RESOLVED"},
};

#define TEXT(member)                                                                               \
    {                                                                                              \
#member, offsetof(struct tw_alert, member)                                                 \
    }
static const struct {
    const char *name;
    size_t offset;
} texts[] = {TEXT(id),       TEXT(rule),    TEXT(handle),  TEXT(scope),      TEXT(job_id),
             TEXT(job_name), TEXT(user),    TEXT(host),    TEXT(resolution), TEXT(site_id),
             TEXT(call),     TEXT(summary), TEXT(resource)};

struct tw_alert *tw_alert_from_json(const json_object *json)
{
    struct tw_alert *alert = tw_allocated(malloc(sizeof *alert));
    if (!alert)
        return NULL;
    const json_object *frames = tw_json_get(json, "stack");
    *alert = (struct tw_alert){
        .started = tw_json_time(json, "started"),
        .ended = tw_json_time(json, "ended"),
        .value = tw_json_double(json, "value"),
        .value_is_rate = json_object_is_type(tw_json_get(json, "value"), json_type_double),
        .growth_per_minute = tw_json_double(json, "growth_per_minute"),
        .live = tw_json_int(json, "live"),
        .bytes = tw_json_int(json, "bytes"),
        .level = tw_json_is(json, "level", "critical") ? TW_LEVEL_CRITICAL : TW_LEVEL_WARNING,
        .seconds_left =
            tw_json_get(json, "seconds_left") ? tw_json_double(json, "seconds_left") : INFINITY,
        .rss_bytes = tw_json_int(json, "rss_bytes"),
        .stack = tw_stack_from_json(frames)};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        snprintf((char *)alert + texts[i].offset, sizeof(struct tw_phrase), "%s",
                 tw_json_text(json, texts[i].name));
    for (size_t state = 0; state < sizeof states / sizeof *states; state++)
        if (tw_json_is(json, "state", states[state].name))
            alert->state = state;
    tw_ranges_add_text(&alert->ranks, tw_json_string(json, "rank_ranges"));
    alert->frame = tw_frame_index(frames, tw_json_get(json, "frame"), tw_stack_lead(&alert->stack));
    return alert;
}

static struct tw_phrase forecast_words(const struct tw_alert *alert)
{
    if (!isfinite(alert->seconds_left))
        return (struct tw_phrase){""};
    return tw_text_phrase(alert->level == TW_LEVEL_CRITICAL
                              ? "; it will run out of %s in %s"
                              : "; at that rate it would run out of %s in %s",
                          alert->resource.text, tw_text_about_span(alert->seconds_left).text);
}

struct tw_alert_line tw_alert_line(const struct tw_alert *alert)
{
    struct tw_alert_line line;
    char *numbers = tw_ranges_format(&alert->ranks);
    struct tw_phrase ranks = tw_text_ranks(numbers),
                     others = tw_text_plural(alert->other_nodes, "other node");
    bool is_critical = alert->level == TW_LEVEL_CRITICAL && alert->state == TW_ALERT_FIRING;
    /* A rule on growth stops holding as the rate falls, so its last value says nothing. */
    bool has_summary = alert->state != TW_ALERT_RESOLVED || !alert->value_is_rate ||
                       tw_rule_text_is_leak(alert->rule.text);
    free(numbers);
    snprintf(line.text, sizeof line.text,
             "%s %.128s%s: %.100s%s%s; %.100s%s%.100s on %.100s%s%.100s%.100s",
             states[alert->state].label, alert->rule.text, is_critical ? " (critical)" : "",
             alert->resolution.text, *alert->resolution.text && has_summary ? "; it was " : "",
             has_summary ? alert->summary.text : "", ranks.text, *ranks.text ? " of " : "",
             tw_text_clip(alert->job_name.text, 80).text, alert->host.text,
             alert->other_nodes ? " and " : "", alert->other_nodes ? others.text : "",
             forecast_words(alert).text);
    tw_text_disarm(line.text);
    return line;
}

json_object *tw_alert_to_json(const struct tw_alert *alert)
{
    json_object *json = tw_json_object();
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const char *text = (const char *)alert + texts[i].offset;
        tw_json_set_string(json, texts[i].name, *text ? text : NULL);
    }
    tw_json_set_string(json, "state", states[alert->state].name);
    tw_json_set_string(json, "level", tw_level_names[alert->level]);
    tw_json_set_seconds_left(json, alert->seconds_left);
    tw_json_set_time(json, "started", alert->started);
    tw_json_set_time(json, "ended", alert->ended);
    tw_json_set(json, "value",
                alert->value_is_rate
                    ? tw_json_number(alert->value)
                    : tw_json_new_int((int64_t)fmax(fmin(alert->value, 0x1p62), -0x1p62)));
    tw_json_set(json, "rank_ranges", tw_ranges_json(&alert->ranks));
    tw_json_set_int(json, "live", alert->live);
    tw_json_set_double(json, "growth_per_minute", alert->growth_per_minute);
    tw_json_set_int(json, "bytes", alert->bytes);
    tw_json_set_int(json, "rss_bytes", alert->rss_bytes);
    json_object *frames = tw_json_set(json, "stack", tw_stack_to_json(&alert->stack));
    tw_json_set(json, "frame", json_object_get(tw_json_at(frames, alert->frame)));
    tw_json_set_via(json, frames);
    tw_json_set_string(json, "text", tw_alert_line(alert).text);
    return json;
}

void tw_alert_destroy(void *item)
{
    struct tw_alert *alert = item;
    if (!alert)
        return;
    tw_ranges_clear(&alert->ranks);
    tw_stack_clear(&alert->stack);
    free(alert);
}

struct tw_alert *tw_alert_append(struct tw_list *alerts, struct tw_alert *alert)
{
    if (alert && tw_list_append(alerts, alert) == 0)
        return alert;
    tw_alert_destroy(alert);
    return NULL;
}

void tw_alert_resolve(struct tw_alert *alert, const char *resolution, double now)
{
    alert->state = TW_ALERT_RESOLVED;
    alert->resolution = tw_text_phrase("%s", resolution);
    alert->ended = now;
    alert->seconds_left = INFINITY;
}

void tw_alert_reopen(struct tw_alert *alert)
{
    tw_alert_resolve(alert, "", 0);
    alert->state = TW_ALERT_FIRING;
}

bool tw_alert_is_interrupted(const struct tw_alert *alert)
{
    return strcmp(alert->resolution.text, TW_ALERT_JOB_ENDED) == 0;
}

bool tw_rule_text_is_leak(const char *rule)
{
    const char *space = strchr(rule, ' ');
    return strcmp(space ? space + 1 : rule, "leak") == 0;
}

struct tw_phrase tw_alert_growth_words(const char *handle, double per_minute)
{
    return tw_text_phrase("%s %s live %ss a minute", tw_text_rate(per_minute).text,
                          per_minute < 0 ? "fewer" : "more", handle);
}
