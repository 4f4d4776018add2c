#include "api/job_lookup.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "merge/merge.h"
#include "merge/summary.h"

static bool may_see(const struct tw_http_caller *caller, const struct tw_account *account)
{
    return caller->sees_all || caller->uid == account->uid;
}

bool tw_lookup_shows(const struct tw_http_caller *caller, const struct tw_tracked_job *tracked)
{
    return tracked->stage == TW_TRACKED_READY && may_see(caller, tracked->account);
}

/* The next account that the caller may see, from *index on. Accounts are never removed. */
static struct tw_account *next_account(struct tw_node *node, const struct tw_http_caller *caller,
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

static bool has_other_parts(const struct tw_job_ref *ref, const struct tw_part_name *own)
{
    return tw_store_count_nodes(ref->account->store, ref->id, own->text) > 0;
}

bool tw_lookup_spans_nodes(const struct tw_job_ref *ref)
{
    struct tw_tracked_job *tracked = tw_lookup_lock(ref);
    struct tw_part_name own = tracked ? tracked->part.name : (struct tw_part_name){""};
    if (tracked)
        pthread_mutex_unlock(&ref->node->lock);
    return has_other_parts(ref, &own);
}

json_object *tw_lookup_load(const struct tw_job_ref *ref, enum tw_detail detail,
                            enum tw_extent extent, struct tw_error *error)
{
    struct tw_tracked_job *tracked = tw_lookup_lock(ref);
    struct tw_fresh_part fresh = {0};
    if (tracked) {
        fresh.document = tw_tracked_document(tracked, extent);
        fresh.name = tracked->part.name;
        pthread_mutex_unlock(&ref->node->lock);
    }
    errno = ENOMEM;
    tw_fail(error, "no memory left for job %s", ref->id);
    if (tracked && !fresh.document)
        return NULL;
    if (tracked && !has_other_parts(ref, &fresh.name))
        return tw_merge_one(fresh.document);
    return tw_store_load(ref->account->store, ref->id, detail, &fresh, error);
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

/* Returns -1 if the name is ambiguous there. */
static int search_store(struct search *search, struct tw_account *account, struct tw_error *error)
{
    struct tw_job_ref stored = {search->best.node, account, ""};
    if (tw_store_resolve(account->store, search->name, stored.id, error) != 0)
        return errno == EINVAL && search->fit < FITS_NEWEST ? -1 : 0;
    if (tw_lookup_lock(&stored)) {
        pthread_mutex_unlock(&stored.node->lock);
        return 0;
    }
    json_object *job = tw_store_load(account->store, stored.id, TW_DETAIL_LIVE, NULL, NULL);
    consider(search, account, stored.id, tw_json_string(job, "scheduler_id"),
             tw_json_time(job, "started"));
    json_object_put(job);
    return 0;
}

int tw_lookup_find(struct tw_node *node, const struct tw_http_caller *caller, const char *job,
                   struct tw_job_ref *ref, struct tw_error *error)
{
    struct search search = {.name = job, .best.node = node};
    search_memory(&search, caller);
    struct tw_account *account;
    for (size_t i = 0; search.fit != FITS_EXACTLY && (account = next_account(node, caller, &i));) {
        if (search_store(&search, account, error) != 0) {
            errno = EINVAL;
            return -1;
        }
    }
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
    struct entry *entry = malloc(sizeof *entry);
    if (!entry || tw_list_append(entries, entry) != 0) {
        free(entry);
        return NULL;
    }
    *entry = (struct entry){.ref = ref, .place = entries->count};
    snprintf(entry->ref.id, sizeof entry->ref.id, "%s", id);
    return entry;
}

static int newest_first(const void *left, const void *right)
{
    const struct entry *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->started != b->started)
        return a->started > b->started ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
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
    json_object *page = tw_store_list(owner.account->store, count, 0, NULL);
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
            (tracked->was_stored && tracked->job->state != TW_RUNNING &&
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

json_object *tw_lookup_newest(struct tw_node *node, const struct tw_http_caller *caller,
                              size_t count, size_t *total, json_object *unreadable)
{
    struct tw_list entries = {0};
    struct tw_account *account;
    *total = 0;
    for (size_t i = 0; (account = next_account(node, caller, &i));)
        *total += gather(&entries, (struct tw_job_ref){node, account, ""}, count, unreadable);
    if (entries.count > 0)
        qsort(entries.items, entries.count, sizeof *entries.items, newest_first);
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
