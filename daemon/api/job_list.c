/* The route /api/v1/jobs, from memory and the state directory together. */
#include <microhttpd.h>
#include <stdlib.h>

#include "api/job_lookup.h"
#include "api/paging.h"
#include "api/store_query.h"
#include "base/clock.h"
#include "merge/summary.h"

struct entry {
    struct tw_job_ref ref;
    json_object *stored; /* NULL if memory has the newer truth */
    double started;
    size_t place;
};

static void destroy_entry(void *item)
{
    json_object_put(((struct entry *)item)->stored);
    free(item);
}

static struct entry *add_entry(struct tw_list *entries, struct tw_job_ref ref, const char *id)
{
    struct entry *entry = tw_list_add(entries, sizeof *entry);
    if (entry) {
        *entry = (struct entry){.ref = ref, .place = entries->count};
        snprintf(entry->ref.id, sizeof entry->ref.id, "%s", id);
    }
    return entry;
}

static int newest_first(const void *left, const void *right)
{
    const struct entry *a = *(void *const *)left, *b = *(void *const *)right;
    int order = tw_descending(a->started, b->started);
    return order ? order : tw_descending((double)b->place, (double)a->place);
}

static bool is_listed(const json_object *jobs, const char *id)
{
    for (size_t i = 0; i < tw_json_length(jobs); i++)
        if (tw_json_is(tw_json_at(jobs, i), "id", id))
            return true;
    return false;
}

/* Returns how many jobs the account has in all. */
static size_t gather(struct tw_list *entries, struct tw_job_ref owner, size_t count,
                     json_object *unreadable)
{
    struct tw_node *node = owner.node;
    struct tw_store_query query = {TW_QUERY_LIST, owner.account->store, .count = count};
    bool has_page = tw_store_ask(&query) == 0;
    json_object *page = query.json;
    json_object *jobs = tw_json_get(page, "jobs");
    size_t total = (size_t)tw_json_int(page, "total");
    struct entry *entry;
    const char *id;
    for (size_t i = 0; (id = tw_json_string_at(tw_json_get(page, "unreadable"), i)); i++)
        tw_json_append(unreadable, tw_json_new_string(id));
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < tw_json_length(jobs); i++) {
        json_object *job = tw_json_at(jobs, i);
        const struct tw_tracked_job *tracked =
            tw_tracked_find(node, owner.account, tw_json_text(job, "id"));
        if (!(entry = add_entry(entries, owner, tw_json_text(job, "id"))))
            break;
        entry->started = tracked ? tracked->job->started : tw_json_time(job, "started");
        entry->stored = tracked ? NULL : json_object_get(job);
    }
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        /* A job in memory is added unless the store's page has it. An ended job that was stored and
         * is not on that page lies beyond it, or has been pruned. */
        if (tracked->account != owner.account || tracked->stage != TW_TRACKED_READY ||
            (has_page && tracked->was_stored && tracked->job->state != TW_RUNNING &&
             tw_clock_now() - tracked->job->ended > 1) ||
            is_listed(jobs, tracked->job->id) ||
            !(entry = add_entry(entries, owner, tracked->job->id)))
            continue;
        entry->started = tracked->job->started;
        total += !tracked->was_stored || tw_json_length(jobs) < count;
    }
    pthread_mutex_unlock(&node->lock);
    json_object_put(page);
    return total;
}

/* The `count` newest jobs or fewer, without their lists. Adds damaged ones to `unreadable`. */
static json_object *list_newest(struct tw_node *node, const struct tw_http_caller *caller,
                                size_t count, size_t *total, json_object *unreadable)
{
    struct tw_list entries = {0};
    struct tw_account *account;
    *total = 0;
    for (size_t i = 0; (account = tw_lookup_next_account(node, caller, &i));)
        *total += gather(&entries, (struct tw_job_ref){node, account, ""}, count, unreadable);
    tw_list_sort(&entries, newest_first);
    json_object *jobs = tw_json_array();
    for (size_t i = 0; i < entries.count && i < count; i++) {
        const struct entry *entry = entries.items[i];
        json_object *job = entry->stored
                               ? json_object_get(entry->stored)
                               : tw_lookup_load(&entry->ref, TW_DETAIL_LIVE, TW_EXTENT_HEAD, NULL);
        if (job)
            tw_json_append(jobs, tw_summary(job, TW_EXTENT_HEAD));
        json_object_put(job);
    }
    tw_list_clear(&entries, destroy_entry);
    return jobs;
}

void tw_api_list_jobs(const struct tw_api_call *call)
{
    size_t limit = TW_PAGE_USUAL_LIMIT, offset = 0, total;
    if (!tw_page_read_limits(call, &limit, &offset))
        return;
    json_object *unreadable = tw_json_array();
    json_object *jobs =
        list_newest(call->node, &call->request->caller, limit + offset, &total, unreadable);
    json_object *page =
        tw_page_to_json("jobs", tw_page_slice(jobs, limit, offset), total, limit, offset);
    json_object_put(jobs);
    tw_json_set(page, "unreadable", unreadable);
    tw_http_reply_json(call->response, MHD_HTTP_OK, page);
}
