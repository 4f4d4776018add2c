#include "api/limit_metrics.h"

#include <math.h>
#include <stdlib.h>

#include "api/exposition.h"
#include "document/frame_words.h"
#include "document/stack_json.h"
#include "model/limit.h"

enum {
    ROWS = 5
};

struct rows {
    struct tw_metric_row at[ROWS]; /* a value that is not finite has no sample */
};

/* A family's samples must stand together, so each limit is measured once, before any is written. */
struct measured_limit {
    const struct tw_job *job;
    struct tw_limit limit;
};

_Static_assert(TW_LEVEL_OK == 0 && TW_LEVEL_WARNING == 1 && TW_LEVEL_CRITICAL == 2,
               "queries rely on the numbers of the levels");

static struct rows rows_of(const struct tw_limit *limit)
{
    return (struct rows){{
        {"typewatch_job_limit", "The most of a resource that can be held; of memory, in bytes.",
         limit->limit},
        {"typewatch_job_limit_used", "What the rank or node that is nearest to the limit holds.",
         limit->used},
        {"typewatch_job_limit_reached", "Whether a rank has run out of the resource.",
         limit->is_reached},
        {"typewatch_job_limit_level",
         "0 for ok, 1 for a leak, 2 if the job has reached the limit or will.", limit->level},
        {"typewatch_job_seconds_left", "The time until the limit is reached, while its use grows.",
         round(limit->seconds_left)},
    }};
}

static void write_row(FILE *out, const struct measured_limit *measured, int index)
{
    struct tw_metric_row row = rows_of(&measured->limit).at[index];
    if (isfinite(row.value))
        tw_exposition_sample(out, row.name,
                             TW_LABELS("job_id", measured->job->id, "resource",
                                       tw_resource_name(measured->limit.resource)),
                             row.value);
}

/* Finding the site takes passes over all of the job's, so only a critical limit gets one. */
static void write_site(FILE *out, const char *name, const struct measured_limit *measured)
{
    const struct tw_job *job = measured->job;
    const struct tw_limit *limit = &measured->limit;
    const struct tw_site *site =
        limit->level == TW_LEVEL_CRITICAL ? tw_limit_site(job, limit) : NULL;
    if (!site)
        return;
    json_object *stack = tw_stack_to_json(&site->stack);
    const json_object *frame = tw_json_at(stack, tw_site_frame_to_fix(job, site));
    tw_exposition_sample(out, name,
                         TW_LABELS("job_id", job->id, "resource", tw_resource_name(limit->resource),
                                   "site_id", site->id, "call", tw_calls[site->call].name,
                                   "location", tw_text_frame(frame).text, "handle",
                                   tw_kinds[tw_site_kind(site)].name, "via",
                                   tw_text_via(stack).text),
                         1);
    json_object_put(stack);
}

static void write_all(FILE *out, const struct measured_limit *limits, size_t count)
{
    struct rows families = rows_of(&(struct tw_limit){0});
    for (int row = 0; row < ROWS; row++) {
        tw_exposition_family(out, families.at[row].name, families.at[row].help);
        for (size_t i = 0; i < count; i++)
            write_row(out, &limits[i], row);
    }
    const char *name = "typewatch_job_limit_site_info";
    tw_exposition_family(out, name, "The site to blame for a critical limit, and its line to fix.");
    for (size_t i = 0; i < count; i++)
        write_site(out, name, &limits[i]);
}

void tw_limit_metrics_write(FILE *out, struct tw_tracked_job *const *jobs, size_t count)
{
    struct measured_limit *limits =
        tw_allocated(calloc(count * TW_RESOURCE_COUNT + 1, sizeof *limits));
    size_t known = 0;
    if (!limits)
        return;
    for (size_t i = 0; i < count; i++) {
        for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++) {
            struct tw_limit limit = tw_job_limit(jobs[i]->job, resource);
            if (limit.limit > 0)
                limits[known++] = (struct measured_limit){jobs[i]->job, limit};
        }
    }
    write_all(out, limits, known);
    free(limits);
}
