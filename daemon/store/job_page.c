#include "store/job_page.h"

#include <stdlib.h>

enum {
    MOST_REASONS = 100
};

void tw_candidates_add(struct tw_list *candidates, struct tw_listed *job, double started,
                       void *owner)
{
    struct tw_candidate *candidate = tw_list_add(candidates, sizeof *candidate);
    if (candidate)
        *candidate = (struct tw_candidate){tw_listed_hold(job), started, owner};
}

static void destroy_candidate(void *item)
{
    tw_listed_release(((struct tw_candidate *)item)->job);
    free(item);
}

void tw_candidates_clear(struct tw_list *candidates)
{
    tw_list_clear(candidates, destroy_candidate);
}

static int compare(const void *left, const void *right, void *query)
{
    return tw_job_query_compare(query, *(void *const *)left, *(void *const *)right);
}

static void sort(const struct tw_list *candidates, const struct tw_job_query *query)
{
    if (candidates->count > 1)
        qsort_r(candidates->items, candidates->count, sizeof(void *), compare, (void *)query);
}

static void name_damaged(json_object *page, const struct tw_list *damaged)
{
    json_object *ids = tw_json_set(page, "unreadable", tw_json_array());
    json_object *reasons = tw_json_set(page, "unreadable_reasons", tw_json_object());
    sort(damaged, &(struct tw_job_query){0});
    for (size_t i = 0; i < damaged->count; i++) {
        const char *const *texts = ((struct tw_candidate *)damaged->items[i])->job->texts;
        tw_json_append(ids, tw_json_new_string(texts[TW_LISTED_ID]));
        if (i < MOST_REASONS)
            tw_json_set(reasons, texts[TW_LISTED_ID],
                        tw_json_new_clean(texts[TW_LISTED_PROBLEM], sizeof(struct tw_error)));
    }
}

json_object *tw_job_page(const struct tw_job_query *query, const struct tw_list *candidates,
                         tw_head_f *head, void *context)
{
    struct tw_list chosen = {0}, damaged = {0};
    int64_t running = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        struct tw_candidate *candidate = candidates->items[i];
        if (*candidate->job->texts[TW_LISTED_PROBLEM]) {
            tw_list_append(&damaged, candidate);
        } else if (*candidate->job->texts[TW_LISTED_STATE] &&
                   tw_job_query_admits(query, candidate)) {
            tw_list_append(&chosen, candidate);
            running += candidate->job->is_running;
        }
    }
    sort(&chosen, query);
    json_object *page = tw_json_object();
    json_object *jobs = tw_json_set(page, "jobs", tw_json_array());
    int64_t total = (int64_t)chosen.count;
    for (size_t i = query->offset; i < chosen.count && tw_json_length(jobs) < query->limit; i++) {
        json_object *row = head(chosen.items[i], context);
        if (row)
            tw_json_append(jobs, row);
        else
            total--;
    }
    tw_json_set_int(page, "total", total);
    tw_json_set_int(page, "limit", query->limit < INT64_MAX ? (int64_t)query->limit : INT64_MAX);
    tw_json_set_int(page, "offset", (int64_t)query->offset);
    tw_json_set_int(page, "running", running);
    name_damaged(page, &damaged);
    tw_list_clear(&chosen, NULL);
    tw_list_clear(&damaged, NULL);
    return page;
}
