#include "api/job_lookup.h"

#include <errno.h>

#include "api/store_query.h"
#include "base/phrase.h"
#include "document/vocabulary.h"
#include "merge/merge.h"
#include "merge/summary.h"
#include "store/job_name.h"

static bool may_see(const struct tw_http_caller *caller, const struct tw_account *account)
{
    return caller->sees_all || caller->uid == account->uid;
}

bool tw_lookup_shows(const struct tw_http_caller *caller, const struct tw_tracked_job *tracked)
{
    return tracked->stage == TW_TRACKED_READY && may_see(caller, tracked->account);
}

struct tw_account *tw_lookup_next_account(struct tw_node *node, const struct tw_http_caller *caller,
                                          size_t *index)
{
    struct tw_account *found = NULL;
    pthread_mutex_lock(&node->lock);
    while (!found && *index < node->accounts.count) {
        struct tw_account *account = node->accounts.items[(*index)++];
        found = may_see(caller, account) ? account : NULL;
    }
    pthread_mutex_unlock(&node->lock);
    return found;
}

struct tw_tracked_job *tw_lookup_lock(const struct tw_job_ref *ref)
{
    pthread_mutex_lock(&ref->node->lock);
    struct tw_tracked_job *tracked = tw_tracked_find(ref->node, ref->account, ref->id);
    if (tracked && tracked->stage == TW_TRACKED_READY)
        return tracked;
    pthread_mutex_unlock(&ref->node->lock);
    return NULL;
}

static struct tw_store_query query_about(const struct tw_job_ref *ref, const char *job)
{
    struct tw_store_query query = {.store = ref->account->store};
    snprintf(query.job, sizeof query.job, "%s", job);
    return query;
}

size_t tw_lookup_other_parts(const struct tw_job_ref *ref)
{
    struct tw_store_query query = query_about(ref, ref->id);
    struct tw_tracked_job *tracked = tw_lookup_lock(ref);
    if (tracked) {
        query.fresh.name = tracked->part.name;
        query.count = tracked->other_parts;
        pthread_mutex_unlock(&ref->node->lock);
    }
    if (tw_store_ask(&query) == 0 && (tracked = tw_lookup_lock(ref))) {
        tracked->other_parts = query.count;
        pthread_mutex_unlock(&ref->node->lock);
    }
    return query.count;
}

/* Returns false if the job is not in memory. */
static bool take_own_part(const struct tw_job_ref *ref, enum tw_extent extent,
                          struct tw_fresh_part *own)
{
    struct tw_tracked_job *tracked = tw_lookup_lock(ref);
    if (!tracked)
        return false;
    own->document = tw_allocated(tw_tracked_document(tracked, extent));
    own->name = tracked->part.name;
    pthread_mutex_unlock(&ref->node->lock);
    return true;
}

/* For a query that failed. If the state directory did not answer, this node's part must do. */
static json_object *fall_back(const struct tw_job_ref *ref, enum tw_extent extent,
                              const struct tw_store_query *query, struct tw_error *error)
{
    struct tw_fresh_part own = {0};
    tw_fail(error, "%s", query->error.text);
    if (errno != ETIMEDOUT || !take_own_part(ref, extent, &own))
        return NULL;
    tw_document_add_reason(own.document, "Other nodes are left out: " TW_STORE_STALLED ".");
    return tw_merge_one(own.document);
}

static json_object *load(const struct tw_job_ref *ref, bool is_alone, enum tw_detail detail,
                         enum tw_extent extent, struct tw_error *error)
{
    struct tw_store_query query = query_about(ref, ref->id);
    tw_fail(error, "no memory left for job %s", ref->id);
    if (take_own_part(ref, extent, &query.fresh) && is_alone)
        return tw_merge_one(query.fresh.document);
    query.type = TW_QUERY_LOAD;
    query.detail = detail;
    return tw_store_ask(&query) == 0 ? query.json : fall_back(ref, extent, &query, error);
}

static bool is_in_memory(const struct tw_job_ref *ref)
{
    if (!tw_lookup_lock(ref))
        return false;
    pthread_mutex_unlock(&ref->node->lock);
    return true;
}

static json_object *recall(const struct tw_job_ref *ref, enum tw_extent extent)
{
    struct tw_store_query query = query_about(ref, ref->id);
    query.type = TW_QUERY_RECALL;
    query.extent = extent;
    query.has_fresh_part = is_in_memory(ref);
    return tw_store_ask(&query) == 0 ? query.json : NULL;
}

static json_object *merge(const struct tw_job_ref *ref, enum tw_extent extent,
                          struct tw_error *error)
{
    struct tw_store_query query = query_about(ref, ref->id);
    query.type = TW_QUERY_MERGE;
    query.extent = extent;
    query.has_fresh_part = take_own_part(ref, TW_EXTENT_WHOLE, &query.fresh);
    return tw_store_ask(&query) == 0 ? query.json : fall_back(ref, extent, &query, error);
}

json_object *tw_lookup_exact(const struct tw_job_ref *ref, enum tw_extent extent,
                             struct tw_error *error)
{
    if (tw_lookup_other_parts(ref) == 0)
        return load(ref, true, TW_DETAIL_FULL, extent, error);
    json_object *job = recall(ref, extent);
    return job ? job : merge(ref, extent, error);
}

static json_object *load_brief(const struct tw_job_ref *ref, size_t other_parts, bool is_quick,
                               struct tw_error *error)
{
    json_object *job = other_parts > 0 ? recall(ref, TW_EXTENT_CUT) : NULL;
    if (job)
        return job;
    if (other_parts == 0 || other_parts + is_in_memory(ref) > TW_FEW_NODES) {
        job = load(ref, other_parts == 0, TW_DETAIL_LIVE, TW_EXTENT_CUT, error);
        if (!job || other_parts == 0 || is_quick || tw_json_is(job, "state", "running"))
            return job;
        json_object_put(job);
    }
    return merge(ref, TW_EXTENT_CUT, error);
}

json_object *tw_lookup_brief(const struct tw_job_ref *ref, bool is_quick, struct tw_error *error)
{
    return load_brief(ref, tw_lookup_other_parts(ref), is_quick, error);
}

json_object *tw_lookup_load(const struct tw_job_ref *ref, enum tw_detail detail,
                            enum tw_extent extent, struct tw_error *error)
{
    size_t other_parts = tw_lookup_other_parts(ref);
    /* Over all nodes, the worst site may be another than this node's. */
    if (other_parts > 0 && extent == TW_EXTENT_HEAD)
        return load_brief(ref, other_parts, true, error);
    return load(ref, other_parts == 0, detail, extent, error);
}

struct search {
    const char *name;
    struct tw_job_ref best;
    enum tw_fit fit;
    double started;
    struct tw_phrase meaning, rival; /* of the best, and of another job that fits as well */
};

static void consider(struct search *search, struct tw_account *account, struct tw_job_ids job,
                     double started)
{
    enum tw_fit fit = tw_job_name_fit(search->name, job);
    struct tw_phrase meaning = tw_text_phrase("%s", tw_job_name_meaning(fit, job));
    if (fit > search->fit)
        search->rival.text[0] = '\0';
    if (fit == search->fit && strcmp(meaning.text, search->meaning.text) != 0)
        search->rival = meaning;
    else if (fit > search->fit || (fit == search->fit && fit && started > search->started)) {
        search->best.account = account;
        snprintf(search->best.id, sizeof search->best.id, "%s", job.id);
        search->fit = fit;
        search->started = started;
        search->meaning = meaning;
    }
}

static void search_memory(struct search *search, const struct tw_http_caller *caller)
{
    struct tw_node *node = search->best.node;
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        const struct tw_job *job = tracked->job;
        struct tw_job_ids ids = {job->id, job->scheduler_id ? job->scheduler_id : "",
                                 job->scheduler_alias ? job->scheduler_alias : ""};
        if (tw_lookup_shows(caller, tracked))
            consider(search, tracked->account, ids, job->started);
    }
    pthread_mutex_unlock(&node->lock);
}

/* Returns -1 and errno if the name is ambiguous there, or if nothing else has it and the state
 * directory does not answer. */
static int search_store(struct search *search, struct tw_account *account, struct tw_error *error)
{
    struct tw_job_ref stored = {search->best.node, account, ""};
    struct tw_store_query query = query_about(&stored, search->name);
    query.type = TW_QUERY_RESOLVE;
    if (tw_store_ask(&query) != 0) {
        bool is_fatal = errno == EINVAL ? search->fit < TW_FITS_BATCH_JOB
                                        : errno == ETIMEDOUT && search->fit == TW_NO_FIT;
        return is_fatal ? tw_fail(error, "%s", query.error.text) : 0;
    }
    memcpy(stored.id, query.id, sizeof stored.id);
    if (is_in_memory(&stored))
        return 0;
    /* Nothing fits better, so the job need not be read. */
    if (strcmp(search->name, stored.id) == 0) {
        consider(search, account, (struct tw_job_ids){stored.id, "", ""}, 0);
        return 0;
    }
    query = query_about(&stored, stored.id);
    query.type = TW_QUERY_LOAD;
    tw_store_ask(&query);
    struct tw_job_ids ids = tw_job_ids_of(query.json);
    ids.id = stored.id;
    consider(search, account, ids, tw_json_time(query.json, "started"));
    json_object_put(query.json);
    return 0;
}

int tw_lookup_find(struct tw_node *node, const struct tw_http_caller *caller, const char *job,
                   struct tw_job_ref *ref, struct tw_error *error)
{
    struct search search = {.name = job, .best.node = node};
    search_memory(&search, caller);
    struct tw_account *account;
    for (size_t i = 0;
         search.fit != TW_FITS_EXACTLY && (account = tw_lookup_next_account(node, caller, &i));)
        if (search_store(&search, account, error) != 0)
            return -1;
    *ref = search.best;
    if (search.rival.text[0])
        return tw_job_name_refuse(job, search.fit, search.meaning.text, search.rival.text, error);
    if (search.fit != TW_NO_FIT)
        return 0;
    errno = ENOENT;
    if (strcmp(job, "latest") == 0)
        return tw_fail(error, "no job yet; start one with 'typewatch run -- mpiexec -n 2 ./app'");
    return tw_fail(error, "no job '%.200s'; 'typewatch jobs' and /api/v1/jobs list them", job);
}
