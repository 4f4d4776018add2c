#include "document/limit_rows.h"

#include <math.h>

#include "base/words.h"
#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "model/limit.h"

enum {
    SERIES_POINTS = 32
};

/* The site's row may be cut from the lists, so this one has all that the headline needs. */
static void set_site(json_object *row, const struct tw_site *site)
{
    json_object *stack = site ? tw_stack_to_json(&site->stack) : NULL;
    tw_json_set_string(row, "handle", site ? tw_kinds[tw_site_kind(site)].name : NULL);
    tw_json_set_string(row, "site_id", site ? site->id : NULL);
    tw_json_set(row, "frame", json_object_get(tw_text_lead(stack)));
    tw_json_set_via(row, stack);
    json_object_put(stack);
}

/* Samples that were measured, about evenly spread over time, with the first and the last. */
static json_object *series_to_json(const struct tw_history *history)
{
    json_object *series = tw_json_array();
    const struct tw_sample *samples = history->samples;
    double next = 0;
    for (size_t i = 0; i < history->count; i++) {
        if (samples[i].time < next && i + 1 < history->count)
            continue;
        json_object *point = tw_json_append(series, tw_json_object());
        tw_json_set_time(point, "time", samples[i].time);
        tw_json_set_int(point, "used", samples[i].counts.created);
        next =
            samples[i].time + (samples[history->count - 1].time - samples[0].time) / SERIES_POINTS;
    }
    return series;
}

static void write_row(json_object *row, const struct tw_job *job, const struct tw_limit *limit,
                      enum tw_extent extent)
{
    bool is_memory = limit->resource == TW_RESOURCE_MEMORY, rises = limit->rise.per_minute > 0;
    const char *source = job->has_memory_cgroup ? "cgroup" : "node";
    tw_json_set_string(row, "resource", tw_resource_name(limit->resource));
    tw_json_set(row, "limit", limit->limit > 0 ? tw_json_new_int(limit->limit) : NULL);
    tw_json_set_string(row, "source", is_memory && limit->limit > 0 ? source : NULL);
    tw_json_set_int(row, "used", limit->used);
    tw_json_set(row, "rank", limit->rank < 0 ? NULL : tw_json_new_int(limit->rank));
    tw_json_set_string(row, "host", job->host);
    tw_json_set_string(row, "level", tw_level_names[limit->level]);
    tw_json_set_double(row, "growth_per_minute", rises ? limit->rise.per_minute : NAN);
    tw_json_set_seconds_left(row, limit->seconds_left);
    tw_json_set_bool(row, "after_time_limit", limit->is_after_time_limit);
    tw_json_set(row, "explained",
                is_memory && rises ? json_object_new_boolean(limit->is_explained) : NULL);
    tw_json_set_bool(row, "reached", limit->is_reached);
    set_site(row, tw_limit_site(job, limit));
    tw_json_set(row, "series",
                extent != TW_EXTENT_HEAD && (rises || limit->level != TW_LEVEL_OK)
                    ? series_to_json(&job->use_histories[limit->resource])
                    : NULL);
}

json_object *tw_limits_to_json(const struct tw_job *job, enum tw_extent extent)
{
    json_object *rows = tw_json_array();
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++) {
        struct tw_limit limit = tw_job_limit(job, resource);
        if (limit.is_used)
            write_row(tw_json_append(rows, tw_json_object()), job, &limit, extent);
    }
    return rows;
}

static void restore_row(struct tw_job *job, int resource, const json_object *row)
{
    const json_object *series = tw_json_get(row, "series");
    struct tw_limit limit = {resource,
                             true,
                             tw_json_int(row, "limit"),
                             tw_json_int(row, "used"),
                             tw_rank_number_of(row),
                             .is_reached = tw_json_bool(row, "reached")};
    for (size_t i = 0; i < tw_json_length(series); i++) {
        struct tw_limit then = limit;
        then.used = tw_json_int(tw_json_at(series, i), "used");
        tw_job_add_use(job, &then, tw_json_time(tw_json_at(series, i), "time"));
    }
    if (resource == TW_RESOURCE_MEMORY) {
        job->memory = limit;
        job->has_memory_cgroup = tw_json_is(row, "source", "cgroup");
        return;
    }
    job->kinds[resource].limit = limit.limit;
    if (limit.is_reached)
        job->kinds[resource].reached_earlier = limit;
}

void tw_limits_restore(struct tw_job *job, const json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        int resource = tw_resource_named(tw_json_string(tw_json_at(rows, i), "resource"));
        if (resource >= 0)
            restore_row(job, resource, tw_json_at(rows, i));
    }
}

void tw_limits_age(json_object *rows, double seconds)
{
    for (size_t i = 0; seconds > 0 && i < tw_json_length(rows); i++) {
        json_object *row = tw_json_at(rows, i);
        if (tw_json_get(row, "seconds_left"))
            tw_json_set_seconds_left(row, fmax(0, tw_json_double(row, "seconds_left") - seconds));
    }
}

void tw_limits_end(json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        json_object *row = tw_json_at(rows, i);
        tw_json_set_seconds_left(row, INFINITY);
        tw_json_set_bool(row, "after_time_limit", false);
        if (tw_json_is(row, "level", "critical") && !tw_json_bool(row, "reached"))
            tw_json_set_string(row, "level",
                               tw_json_get(row, "growth_per_minute") ? "warning" : "ok");
    }
}

double tw_limit_share(const json_object *row)
{
    double limit = tw_json_double(row, "limit");
    return limit > 0 ? fmax(0, fmin(1, tw_json_double(row, "used") / limit)) : 0;
}

double tw_limit_nearness(const json_object *row)
{
    double level = fmax(0, tw_word_index(tw_json_text(row, "level"), tw_level_names));
    double within = tw_json_get(row, "seconds_left")
                        ? 1 + 1 / (2 + log1p(fmax(0, tw_json_double(row, "seconds_left"))))
                    : tw_json_get(row, "limit") ? tw_limit_share(row)
                                                : tw_json_double(row, "used") * 0x1p-40;
    return within + 2 * (level + tw_json_bool(row, "reached"));
}

struct tw_phrase tw_limit_use_words(const json_object *row)
{
    int resource = tw_resource_named(tw_json_string(row, "resource"));
    if (!tw_json_get(row, "limit"))
        return tw_text_phrase("%s", tw_resource_amount(resource, tw_json_int(row, "used")).text);
    return tw_text_phrase("%s of %s", tw_resource_amount(resource, tw_json_int(row, "used")).text,
                          tw_resource_amount(resource, tw_json_int(row, "limit")).text);
}
