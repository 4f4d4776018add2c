/* The route /api/v1/jobs, from memory and the state directory together. */
#include <microhttpd.h>
#include <stdlib.h>

#include "api/job_lookup.h"
#include "api/paging.h"
#include "api/store_query.h"
#include "merge/summary.h"
#include "store/job_page.h"

/* A job that is in memory. */
struct held {
    struct tw_job_ref ref;
    double started;
    bool is_ahead;     /* of what is stored */
    json_object *head; /* if it is listed from memory */
};

static void destroy_held(void *item)
{
    json_object_put(((struct held *)item)->head);
    free(item);
}

static void note_held(struct tw_list *all, struct tw_node *node, struct tw_account *account)
{
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        struct held *held = tracked->account == account && tracked->stage == TW_TRACKED_READY
                                ? tw_list_add(all, sizeof *held)
                                : NULL;
        if (!held)
            continue;
        held->ref = (struct tw_job_ref){node, account, ""};
        snprintf(held->ref.id, sizeof held->ref.id, "%s", tracked->job->id);
        held->started = tracked->job->started;
        held->is_ahead = tracked->job->state == TW_RUNNING || !tracked->was_stored ||
                         tracked->has_news || tracked->saving || tracked->store_error.text[0];
    }
    pthread_mutex_unlock(&node->lock);
}

struct listing {
    struct tw_node *node;
    struct tw_list held;       /* of all accounts, in the order in which they were noted */
    struct tw_list candidates; /* each is owned by its account */
};

static struct held *find_held(const struct listing *listing, size_t first,
                              const struct tw_account *account, const struct tw_listed *job)
{
    for (size_t i = first; i < listing->held.count; i++) {
        struct held *held = listing->held.items[i];
        if (held->ref.account == account && strcmp(held->ref.id, job->texts[TW_LISTED_ID]) == 0)
            return held;
    }
    return NULL;
}

/* Takes over `job`, which may be NULL. */
static json_object *to_head(json_object *job)
{
    json_object *head = job ? tw_summary(job, TW_EXTENT_HEAD) : NULL;
    json_object_put(job);
    return head;
}

static void gather(struct listing *listing, struct tw_account *account)
{
    /* Memory comes first, so that the store has whatever memory says has been stored. */
    size_t first = listing->held.count;
    note_held(&listing->held, listing->node, account);
    struct tw_store_query refresh = {TW_QUERY_LIST, account->store, .count = 0};
    bool has_store = tw_store_ask(&refresh) == 0;
    json_object_put(refresh.json);
    for (size_t i = first; i < listing->held.count; i++) {
        struct held *held = listing->held.items[i];
        if (held->is_ahead || !has_store)
            held->head = to_head(tw_lookup_load(&held->ref, TW_DETAIL_LIVE, TW_EXTENT_HEAD, NULL));
        struct tw_listed *job = held->head ? tw_listed_create(held->ref.id, held->head, "") : NULL;
        if (job)
            tw_candidates_add(&listing->candidates, job, held->started, account);
        tw_listed_release(job);
    }
    if (!has_store)
        return;
    struct tw_list stored = tw_catalog_jobs(tw_store_catalog(account->store));
    for (size_t i = 0; i < stored.count; i++) {
        struct tw_listed *job = stored.items[i];
        const struct held *held = find_held(listing, first, account, job);
        if (!held || !held->head)
            tw_candidates_add(&listing->candidates, job, held ? held->started : job->started,
                              account);
    }
    tw_list_clear(&stored, tw_listed_release);
}

static json_object *head_of(const struct tw_candidate *candidate, void *listing)
{
    const struct tw_account *account = candidate->owner;
    const struct held *held = find_held(listing, 0, account, candidate->job);
    struct tw_catalog *catalog = tw_store_catalog(account->store);
    json_object *head =
        held && held->head ? json_object_get(held->head) : tw_catalog_head(catalog, candidate->job);
    if (head)
        return head;
    struct tw_store_query query = {TW_QUERY_LOAD, account->store, .detail = TW_DETAIL_LIVE};
    snprintf(query.job, sizeof query.job, "%s", candidate->job->texts[TW_LISTED_ID]);
    head = tw_store_ask(&query) == 0 ? to_head(query.json) : NULL;
    tw_catalog_keep_head(catalog, candidate->job, head);
    return head;
}

void tw_api_list_jobs(const struct tw_api_call *call)
{
    struct tw_job_query query = {.limit = TW_PAGE_USUAL_LIMIT};
    struct tw_error error;
    if (!tw_page_read_limits(call, &query.limit, &query.offset))
        return;
    for (int i = 0; i < TW_JOBS_PARAMETERS; i++)
        query.values[i] = tw_http_query(call->request, tw_job_parameter_names[i]);
    if (tw_job_query_parse(&query, &error) != 0) {
        tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST, "%s", error.text);
        return;
    }
    struct listing listing = {.node = call->node};
    struct tw_account *account;
    for (size_t i = 0; (account = tw_lookup_next_account(call->node, &call->request->caller, &i));)
        gather(&listing, account);
    tw_http_reply_json(call->response, MHD_HTTP_OK,
                       tw_job_page(&query, &listing.candidates, head_of, &listing));
    tw_candidates_clear(&listing.candidates);
    tw_list_clear(&listing.held, destroy_held);
}
