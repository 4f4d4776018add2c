#include "api/job_lookup.h"

#include <errno.h>
#include <stdlib.h>

#include "api/store_query.h"
#include "document/vocabulary.h"
#include "merge/merge.h"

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

json_object *tw_lookup_load(const struct tw_job_ref *ref, enum tw_detail detail,
                            enum tw_extent extent, struct tw_error *error)
{
    struct tw_store_query query = query_about(ref, ref->id);
    bool is_alone = tw_lookup_other_parts(ref) == 0;
    /* Over all nodes, the worst site may be another than this node's. */
    extent = is_alone || extent != TW_EXTENT_HEAD ? extent : TW_EXTENT_CUT;
    tw_fail(error, "no memory left for job %s", ref->id);
    if (take_own_part(ref, extent, &query.fresh) && is_alone)
        return tw_merge_one(query.fresh.document);
    query.type = TW_QUERY_LOAD;
    query.detail = detail;
    if (tw_store_ask(&query) == 0)
        return query.json;
    tw_fail(error, "%s", query.error.text);
    if (errno != ETIMEDOUT || !take_own_part(ref, extent, &query.fresh))
        return NULL;
    tw_document_add_reason(query.fresh.document, "Other nodes are left out: " TW_STORE_STALLED ".");
    return tw_merge_one(query.fresh.document);
}

/* How well a job answers to a name, from not at all to best. */
enum fit {
    NO_FIT,
    FITS_PREFIX,
    FITS_NEWEST, /* "latest" or a scheduler's id, which mean the newest such job */
    FITS_EXACTLY,
};

struct search {
    const char *name;
    struct tw_job_ref best;
    enum fit fit;
    double started;
    char rival[TW_JOB_ID_MAX + 1]; /* another job with the prefix */
};

static enum fit fit_of(const char *name, const char *id, const char *scheduler_id)
{
    if (strcmp(name, id) == 0)
        return FITS_EXACTLY;
    if (strcmp(name, "latest") == 0 || (scheduler_id && strcmp(name, scheduler_id) == 0))
        return FITS_NEWEST;
    return name[0] && strncmp(name, id, strlen(name)) == 0 ? FITS_PREFIX : NO_FIT;
}

static void consider(struct search *search, struct tw_account *account, const char *id,
                     const char *scheduler_id, double started)
{
    enum fit fit = fit_of(search->name, id, scheduler_id);
    if (fit == FITS_PREFIX && search->fit == FITS_PREFIX && strcmp(id, search->best.id) != 0)
        snprintf(search->rival, sizeof search->rival, "%s", id);
    else if (fit > search->fit || (fit == search->fit && fit && started > search->started)) {
        search->best.account = account;
        snprintf(search->best.id, sizeof search->best.id, "%s", id);
        search->fit = fit;
        search->started = started;
    }
}

static void search_memory(struct search *search, const struct tw_http_caller *caller)
{
    struct tw_node *node = search->best.node;
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        const struct tw_job *job = tracked->job;
        if (tw_lookup_shows(caller, tracked))
            consider(search, tracked->account, job->id, job->scheduler_id, job->started);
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
        bool is_fatal = errno == EINVAL ? search->fit < FITS_NEWEST
                                        : errno == ETIMEDOUT && search->fit == NO_FIT;
        return is_fatal ? tw_fail(error, "%s", query.error.text) : 0;
    }
    memcpy(stored.id, query.id, sizeof stored.id);
    if (tw_lookup_lock(&stored)) {
        pthread_mutex_unlock(&stored.node->lock);
        return 0;
    }
    query = query_about(&stored, stored.id);
    query.type = TW_QUERY_LOAD;
    tw_store_ask(&query);
    consider(search, account, stored.id, tw_json_string(query.json, "scheduler_id"),
             tw_json_time(query.json, "started"));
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
         search.fit != FITS_EXACTLY && (account = tw_lookup_next_account(node, caller, &i));)
        if (search_store(&search, account, error) != 0)
            return -1;
    *ref = search.best;
    errno = search.fit == NO_FIT ? ENOENT : EINVAL;
    if (search.fit == FITS_PREFIX && search.rival[0])
        return tw_fail(error, "'%s' could be job %s or %s; give more of the id", job, ref->id,
                       search.rival);
    if (search.fit != NO_FIT)
        return 0;
    if (strcmp(job, "latest") == 0)
        return tw_fail(error, "no job yet; start one with 'typewatch run -- mpiexec -n 2 ./app'");
    return tw_fail(error, "no job '%.200s'; 'typewatch jobs' and /api/v1/jobs list them", job);
}
