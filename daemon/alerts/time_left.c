#include "alerts/time_left.h"

#include <math.h>
#include <string.h>

#include "document/vocabulary.h"
#include "model/limit.h"

double tw_time_left(const struct tw_limit *limit)
{
    if (!limit->is_used)
        return INFINITY;
    return limit->is_reached ? 0 : limit->is_after_time_limit ? INFINITY : limit->seconds_left;
}

/* `blamed` is the kind of the site to blame, or -1. */
static bool kind_is_concerned(enum tw_kind kind, int resource, int blamed)
{
    return resource == TW_RESOURCE_MEMORY ? blamed == (int)kind : tw_kind_uses(kind, resource);
}

/* A rule about every limit has one alert for each, with this `handle`. The blame may shift while
 * that is open, and must not raise a second one. */
static const char *handle_for(const struct tw_list *alerts, const struct tw_rule *rule,
                              int resource, int blamed)
{
    for (size_t i = 0; i < alerts->count; i++) {
        const struct tw_alert *alert = alerts->items[i];
        if (alert->state != TW_ALERT_RESOLVED && strcmp(alert->rule.text, rule->text) == 0 &&
            tw_resource_named(alert->resource.text) == resource)
            return alert->handle.text;
    }
    if (blamed >= 0)
        return tw_kinds[blamed].name;
    return resource == TW_RESOURCE_MEMORY ? "" : tw_kinds[resource].name;
}

struct tw_limit tw_time_left_in_job(const struct tw_job *job, const struct tw_list *alerts,
                                    const struct tw_rule *part)
{
    struct tw_limit least = {0};
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++) {
        if (part->is_of_memory ? resource != TW_RESOURCE_MEMORY
                               : !tw_kind_uses(part->kind, resource))
            continue;
        struct tw_limit limit = tw_job_limit(job, resource);
        if (tw_time_left(&limit) >= tw_time_left(&least))
            continue;
        const struct tw_site *site = tw_limit_site(job, &limit);
        int blamed = site ? (int)tw_site_kind(site) : -1;
        if (tw_rule_kinds(part) == TW_ALL_KINDS
                ? strcmp(handle_for(alerts, part, resource, blamed), tw_rule_handle(part)) == 0
                : kind_is_concerned(part->kind, resource, blamed))
            least = limit;
    }
    return least;
}

struct tw_limit tw_time_left_in_row(const json_object *row, const struct tw_rule *rule)
{
    int resource = tw_resource_named(tw_json_string(row, "resource"));
    if (resource < 0 ||
        (tw_rule_kinds(rule) != TW_ALL_KINDS &&
         !kind_is_concerned(rule->kind, resource, tw_kind_named(tw_json_string(row, "handle")))))
        return (struct tw_limit){0};
    return (struct tw_limit){
        resource,
        true,
        tw_json_int(row, "limit"),
        tw_json_int(row, "used"),
        tw_rank_number_of(row),
        .is_reached = tw_json_bool(row, "reached"),
        .rise.per_minute = tw_json_double(row, "growth_per_minute"),
        .seconds_left =
            tw_json_get(row, "seconds_left") ? tw_json_double(row, "seconds_left") : INFINITY,
        .is_after_time_limit = tw_json_bool(row, "after_time_limit"),
        .is_explained = resource != TW_RESOURCE_MEMORY || tw_json_bool(row, "explained")};
}

struct tw_phrase tw_time_left_words(const struct tw_limit *limit, const char *place)
{
    bool is_memory = limit->resource == TW_RESOURCE_MEMORY;
    struct tw_phrase use = tw_text_phrase(
        "%s of %s %s%s in use", tw_resource_amount(limit->resource, limit->used).text,
        tw_resource_amount(limit->resource, limit->limit).text, is_memory ? "of " : "",
        tw_resource_name(limit->resource));
    if (limit->is_reached)
        return tw_text_phrase("the limit was reached with %s%s%s", use.text,
                              *place ? ", most from " : "", place);
    if (limit->rise.per_minute <= 0)
        return tw_text_phrase("%s%s%s", use.text, *place ? ", most from " : "", place);
    if (!limit->is_explained)
        return tw_text_phrase("%s and rising, which leaking handles do not explain", use.text);
    return tw_text_phrase("%s and rising%s%s", use.text, *place ? ", from " : "", place);
}
