#include "store/store.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "merge/summary.h"
#include "store/index.h"
#include "store/job.h"

enum {
    CACHES = 4,
    MAX_REMEMBERED = 1024,
    RUNNING_RECHECK_SECONDS = 1,
    ENDED_RECHECK_SECONDS = 10,
    SECONDS_A_DAY = 86400,
};

/* A job as it was last listed. It is kept as text, which is small and which threads can share. */
struct listed {
    char id[TW_JOB_ID_MAX + 1];
    char *text;
    bool running, damaged;
    struct tw_stamp stamp;
    double checked;
    unsigned writes; /* the store's count when it was checked */
};

/* What earlier calls have read. A call borrows one, so none waits for another's files. */
struct cache {
    struct tw_index index;
    struct tw_list listed; /* least recently added first */
};

struct tw_store {
    char root[PATH_MAX];
    double checkpoint_seconds;
    _Atomic unsigned writes;
    struct cache *_Atomic caches[CACHES];
};

struct tw_path tw_store_job_directory(const struct tw_store *store, const char *id)
{
    return tw_path("%s/jobs/%s", store->root, id);
}

static int check_id(const char *id, struct tw_error *error)
{
    if (tw_job_id_is_valid(id))
        return 0;
    errno = ENOENT;
    return tw_fail(error, "'%s' is not a job id; 'typewatch jobs' lists them", id);
}

static void destroy_listed(void *item)
{
    free(((struct listed *)item)->text);
    free(item);
}

static void destroy_cache(struct cache *cache)
{
    if (cache) {
        tw_list_clear(&cache->listed, destroy_listed);
        tw_index_clear(&cache->index);
    }
    free(cache);
}

static void give_back(struct tw_store *store, struct cache *cache)
{
    for (int i = 0; i < CACHES && cache; i++)
        cache = atomic_exchange(&store->caches[i], cache);
    destroy_cache(cache);
}

/* With its index up to date; NULL if that failed. */
static struct cache *borrow(struct tw_store *store, struct tw_error *error)
{
    struct cache *cache = NULL;
    for (int i = 0; i < CACHES && !cache; i++)
        cache = atomic_exchange(&store->caches[i], NULL);
    tw_fail(error, "no memory left to list %s", store->root);
    if (!cache && !(cache = tw_allocated(calloc(1, sizeof *cache))))
        return NULL;
    cache->index.root = store->root;
    if (tw_index_refresh(&cache->index, error) == 0)
        return cache;
    give_back(store, cache);
    return NULL;
}

struct tw_store *tw_store_create(const char *root, double checkpoint_seconds)
{
    struct tw_store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    snprintf(store->root, sizeof store->root, "%s", root);
    store->checkpoint_seconds = checkpoint_seconds;
    return store;
}

void tw_store_destroy(struct tw_store *store)
{
    if (!store)
        return;
    for (int i = 0; i < CACHES; i++)
        destroy_cache(store->caches[i]);
    free(store);
}

int tw_store_write(struct tw_store *store, struct tw_part *part, json_object *document,
                   struct tw_error *error)
{
    const char *id = tw_json_text(document, "id");
    if (check_id(id, error) != 0)
        return -1;
    tw_json_set_double(tw_part_host(document), "checkpoint_seconds", store->checkpoint_seconds);
    if (tw_part_write(part, tw_store_job_directory(store, id).text, document, error) != 0)
        return -1;
    tw_index_mark(store->root, document);
    store->writes++;
    return 0;
}

json_object *tw_store_take_up(struct tw_store *store, struct tw_part *part, const char *id,
                              const char *host, struct tw_error *error)
{
    if (check_id(id, error) != 0)
        return NULL;
    return tw_part_take_up(part, tw_store_job_directory(store, id).text, host, error);
}

json_object *tw_store_load(struct tw_store *store, const char *id, enum tw_detail detail,
                           const struct tw_fresh_part *fresh, struct tw_error *error)
{
    if (check_id(id, error) == 0)
        return tw_stored_job_load(tw_store_job_directory(store, id).text, detail, fresh, error);
    json_object_put(fresh ? fresh->document : NULL);
    return NULL;
}

size_t tw_store_count_nodes(struct tw_store *store, const char *id, const char *except)
{
    if (!tw_job_id_is_valid(id))
        return 0;
    return tw_stored_job_count_nodes(tw_store_job_directory(store, id).text, except);
}

static struct listed *remember(struct tw_list *all, const char *id)
{
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(((struct listed *)all->items[i])->id, id) == 0)
            return all->items[i];
    if (all->count == MAX_REMEMBERED) {
        struct listed *oldest = all->items[0];
        tw_list_remove(all, oldest);
        destroy_listed(oldest);
    }
    struct listed *listed = tw_list_add(all, sizeof *listed);
    if (listed)
        snprintf(listed->id, sizeof listed->id, "%s", id);
    return listed;
}

static void update(struct tw_store *store, struct listed *listed)
{
    struct tw_path directory = tw_store_job_directory(store, listed->id);
    double now = tw_clock_now(), age = now - listed->checked;
    if (listed->text && listed->stamp.settled && listed->writes == store->writes &&
        age < (listed->running ? RUNNING_RECHECK_SECONDS : ENDED_RECHECK_SECONDS))
        return;
    listed->checked = now;
    listed->writes = store->writes;
    /* A running job is read even if its files are the same: that is how it becomes lost. */
    if (tw_stamp_holds(&listed->stamp, directory.text) && listed->text && !listed->running)
        return;
    json_object *job = tw_stored_job_load(directory.text, TW_DETAIL_LIVE, NULL, NULL);
    listed->damaged = !job && errno != ENOENT;
    json_object *brief = job ? tw_summary(job, TW_EXTENT_HEAD) : NULL;
    const char *text = brief ? tw_json_dump(brief) : NULL;
    free(listed->text);
    listed->text = text && !tw_allocation_failed() ? strdup(text) : NULL;
    listed->running = tw_json_is(job, "state", "running");
    json_object_put(brief);
    json_object_put(job);
}

json_object *tw_store_list(struct tw_store *store, size_t limit, size_t offset,
                           struct tw_error *error)
{
    struct cache *cache = borrow(store, error);
    if (!cache)
        return NULL;
    json_object *page = tw_json_object();
    json_object *jobs = tw_json_set(page, "jobs", tw_json_array());
    json_object *unreadable = tw_json_set(page, "unreadable", tw_json_array());
    size_t total = cache->index.count;
    for (size_t i = offset; i < cache->index.count && tw_json_length(jobs) < limit; i++) {
        struct listed *listed = remember(&cache->listed, tw_index_at(&cache->index, i)->id);
        if (listed)
            update(store, listed);
        if (listed && listed->text)
            tw_json_append(jobs, json_tokener_parse(listed->text));
        else
            total--;
        if (listed && listed->damaged)
            tw_json_append(unreadable, tw_json_new_string(listed->id));
    }
    tw_json_set_int(page, "total", (int64_t)total);
    tw_json_set_int(page, "limit", limit < INT64_MAX ? (int64_t)limit : INT64_MAX);
    tw_json_set_int(page, "offset", (int64_t)offset);
    give_back(store, cache);
    return page;
}

static const char *find_newest(struct tw_store *store, struct tw_index *index,
                               const char *scheduler_id)
{
    for (size_t i = 0; i < index->count; i++) {
        if (scheduler_id && strcmp(index->entries[i].scheduler_id, scheduler_id) != 0)
            continue;
        /* Putting this second in exact order may bring another of its jobs to the front. */
        long long second = index->entries[i].started;
        while (i > 0 && index->entries[i - 1].started == second)
            i--;
        for (; i < index->count && index->entries[i].started == second; i++) {
            const struct tw_index_entry *entry = tw_index_at(index, i);
            if ((!scheduler_id || strcmp(entry->scheduler_id, scheduler_id) == 0) &&
                tw_store_count_nodes(store, entry->id, NULL) > 0)
                return entry->id;
        }
        i--;
    }
    return NULL;
}

static const char *find(struct tw_store *store, struct tw_index *index, const char *job,
                        struct tw_error *error)
{
    bool latest = strcmp(job, "latest") == 0;
    const char *found = *job ? find_newest(store, index, latest ? NULL : job) : NULL;
    if (found)
        return found;
    for (size_t i = 0; *job && !latest && i < index->count; i++) {
        const char *id = index->entries[i].id;
        if (strncmp(id, job, strlen(job)) != 0)
            continue;
        if (found) {
            errno = EINVAL;
            tw_fail(error, "'%s' could be job %s or %s; give more of the id", job, found, id);
            return NULL;
        }
        found = id;
    }
    errno = ENOENT;
    if (!found && latest)
        tw_fail(error, "no job yet in %s; start one with 'typewatch run -- mpiexec -n 2 ./app'",
                store->root);
    else if (!found)
        tw_fail(error, "no job '%s' in %s; 'typewatch jobs' lists them", job, store->root);
    return found;
}

int tw_store_resolve(struct tw_store *store, const char *job, char id[TW_JOB_ID_MAX + 1],
                     struct tw_error *error)
{
    if (tw_store_count_nodes(store, job, NULL) > 0) {
        snprintf(id, TW_JOB_ID_MAX + 1, "%s", job);
        return 0;
    }
    struct cache *cache = borrow(store, error);
    const char *found = cache ? find(store, &cache->index, job, error) : NULL;
    if (found)
        snprintf(id, TW_JOB_ID_MAX + 1, "%s", found);
    give_back(store, cache);
    return found ? 0 : -1;
}

/* `before` is the time since which the job must have been quiet. */
static bool may_remove(const char *directory, double before)
{
    json_object *job = tw_stored_job_load(directory, TW_DETAIL_LIVE, NULL, NULL);
    struct stat status;
    /* What cannot be read may be a newer release's running job, or one that is being written. */
    bool removable =
        job ? !tw_json_is(job, "state", "running") && tw_json_time(job, "updated") < before
            : stat(directory, &status) == 0 && (double)status.st_mtime < before &&
                  (double)status.st_mtime < tw_clock_now() - SECONDS_A_DAY;
    json_object_put(job);
    return removable;
}

int tw_store_prune(struct tw_store *store, size_t keep_jobs, double keep_days,
                   struct tw_error *error)
{
    struct tw_index index = {.root = store->root};
    if (tw_index_refresh(&index, error) != 0)
        return -1;
    double oldest = keep_days > 0 ? tw_clock_now() - keep_days * SECONDS_A_DAY : -1;
    int removed = 0;
    for (size_t i = 0; i < index.count; i++) {
        bool surplus = keep_jobs > 0 && i >= keep_jobs;
        if (!surplus && (double)index.entries[i].started >= oldest)
            continue;
        const struct tw_index_entry *entry = tw_index_at(&index, i);
        struct tw_path directory = tw_store_job_directory(store, entry->id);
        if (may_remove(directory.text, surplus ? INFINITY : oldest) &&
            tw_stored_job_remove(directory.text) == 0) {
            tw_index_unmark(store->root, entry);
            removed++;
        }
    }
    tw_index_remove_spare_markers(&index);
    tw_index_clear(&index);
    return removed;
}
