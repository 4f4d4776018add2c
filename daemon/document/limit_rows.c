#include "document/limit_rows.h"

#include <math.h>

#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "model/limit.h"

/* The site's row may be cut from the lists, so this one has all that the headline needs. */
static void set_holder(json_object *row, const struct tw_site *site)
{
    json_object *stack = site ? tw_stack_to_json(&site->stack) : NULL;
    tw_json_set_string(row, "handle", site ? tw_kinds[tw_site_kind(site)].name : NULL);
    tw_json_set_string(row, "site_id", site ? site->id : NULL);
    tw_json_set(row, "frame", json_object_get(tw_text_lead(stack)));
    tw_json_set_via(row, stack);
    json_object_put(stack);
}

json_object *tw_limits_to_json(const struct tw_job *job)
{
    json_object *rows = tw_json_array();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        struct tw_limit limit = tw_job_limit(job, kind);
        if (!limit.limit)
            continue;
        json_object *row = tw_json_append(rows, tw_json_object());
        tw_json_set_string(row, "resource", tw_kinds[kind].plural);
        tw_json_set_int(row, "limit", limit.limit);
        tw_json_set_int(row, "used", limit.used);
        tw_json_set(row, "rank", limit.rank < 0 ? NULL : tw_json_new_int(limit.rank));
        tw_json_set_string(row, "host", job->host);
        tw_json_set(row, "seconds_left", NULL);
        tw_json_set_bool(row, "reached", limit.is_reached);
        set_holder(row, limit.is_reached ? tw_limit_holder(job, kind, &limit) : NULL);
    }
    return rows;
}

void tw_limits_restore(struct tw_job *job, const json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        int kind = tw_kind_named(tw_json_string(row, "resource"));
        if (kind < 0)
            continue;
        struct tw_limit limit = {tw_json_int(row, "limit"), tw_json_int(row, "used"),
                                 tw_rank_number_of(row), tw_json_bool(row, "reached")};
        job->kinds[kind].limit = limit.limit;
        if (limit.is_reached)
            job->kinds[kind].reached_earlier = limit;
    }
}

double tw_limit_share(const json_object *row)
{
    return fmax(0, fmin(1, tw_json_double(row, "used") / fmax(1, tw_json_double(row, "limit"))));
}

double tw_limit_nearness(const json_object *row)
{
    return tw_limit_share(row) + (tw_json_bool(row, "reached") ? 2 : 0);
}
