#include "store/store.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "merge/summary.h"
#include "store/index.h"
#include "store/job.h"

enum {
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

struct tw_store {
    char *root;
    double checkpoint_seconds;
    _Atomic unsigned writes; /* outside the lock, so that a checkpoint never waits for a listing */

    pthread_mutex_t lock; /* over the rest */
    struct tw_index index;
    struct tw_list listed; /* least recently added first */
};

struct path {
    char text[PATH_MAX];
};

static struct path job_directory(const struct tw_store *store, const char *id)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/jobs/%s", store->root, id);
    return path;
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

struct tw_store *tw_store_create(const char *root, double checkpoint_seconds)
{
    struct tw_store *store = calloc(1, sizeof *store);
    if (!store || !(store->root = strdup(root))) {
        free(store);
        return NULL;
    }
    store->checkpoint_seconds = checkpoint_seconds;
    store->index.root = store->root;
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

void tw_store_destroy(struct tw_store *store)
{
    if (!store)
        return;
    tw_list_clear(&store->listed, destroy_listed);
    tw_index_clear(&store->index);
    pthread_mutex_destroy(&store->lock);
    free(store->root);
    free(store);
}

int tw_store_write(struct tw_store *store, struct tw_part *part, json_object *document,
                   struct tw_error *error)
{
    const char *id = tw_json_text(document, "id");
    if (check_id(id, error) != 0)
        return -1;
    tw_json_set_double(tw_json_at(tw_json_get(document, "hosts"), 0), "checkpoint_seconds",
                       store->checkpoint_seconds);
    if (tw_part_write(part, job_directory(store, id).text, document, error) != 0)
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
    return tw_part_take_up(part, job_directory(store, id).text, host, error);
}

json_object *tw_store_load(struct tw_store *store, const char *id, enum tw_detail detail,
                           const struct tw_fresh_part *fresh, struct tw_error *error)
{
    if (check_id(id, error) == 0)
        return tw_stored_job_load(job_directory(store, id).text, detail, fresh, error);
    json_object_put(fresh ? fresh->document : NULL);
    return NULL;
}

size_t tw_store_count_nodes(struct tw_store *store, const char *id, const char *except)
{
    if (!tw_job_id_is_valid(id))
        return 0;
    return tw_stored_job_count_nodes(job_directory(store, id).text, except);
}

static struct listed *remember(struct tw_store *store, const char *id)
{
    for (size_t i = 0; i < store->listed.count; i++)
        if (strcmp(((struct listed *)store->listed.items[i])->id, id) == 0)
            return store->listed.items[i];
    if (store->listed.count == MAX_REMEMBERED) {
        struct listed *oldest = store->listed.items[0];
        tw_list_remove(&store->listed, oldest);
        destroy_listed(oldest);
    }
    struct listed *listed = calloc(1, sizeof *listed);
    if (!listed || tw_list_append(&store->listed, listed) != 0) {
        free(listed);
        return NULL;
    }
    snprintf(listed->id, sizeof listed->id, "%s", id);
    return listed;
}

static void update(struct tw_store *store, struct listed *listed)
{
    struct path directory = job_directory(store, listed->id);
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
    listed->text = text ? strdup(text) : NULL;
    listed->running = tw_json_is(job, "state", "running");
    json_object_put(brief);
    json_object_put(job);
}

static json_object *list_page(struct tw_store *store, size_t limit, size_t offset)
{
    json_object *page = tw_json_object();
    json_object *jobs = tw_json_set(page, "jobs", tw_json_array());
    json_object *unreadable = tw_json_set(page, "unreadable", tw_json_array());
    size_t total = store->index.count;
    for (size_t i = offset; i < store->index.count && tw_json_length(jobs) < limit; i++) {
        struct listed *listed = remember(store, tw_index_at(&store->index, i)->id);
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
    return page;
}

json_object *tw_store_list(struct tw_store *store, size_t limit, size_t offset,
                           struct tw_error *error)
{
    pthread_mutex_lock(&store->lock);
    json_object *page =
        tw_index_refresh(&store->index, error) == 0 ? list_page(store, limit, offset) : NULL;
    pthread_mutex_unlock(&store->lock);
    return page;
}

static const char *find_newest(struct tw_store *store, const char *scheduler_id)
{
    for (size_t i = 0; i < store->index.count; i++) {
        if (scheduler_id && strcmp(store->index.entries[i].scheduler_id, scheduler_id) != 0)
            continue;
        /* Putting this second in exact order may bring another of its jobs to the front. */
        long long second = store->index.entries[i].started;
        while (i > 0 && store->index.entries[i - 1].started == second)
            i--;
        for (; i < store->index.count && store->index.entries[i].started == second; i++) {
            const struct tw_index_entry *entry = tw_index_at(&store->index, i);
            if ((!scheduler_id || strcmp(entry->scheduler_id, scheduler_id) == 0) &&
                tw_store_count_nodes(store, entry->id, NULL) > 0)
                return entry->id;
        }
        i--;
    }
    return NULL;
}

static const char *find(struct tw_store *store, const char *job, struct tw_error *error)
{
    bool latest = strcmp(job, "latest") == 0;
    const char *found = *job ? find_newest(store, latest ? NULL : job) : NULL;
    if (found)
        return found;
    for (size_t i = 0; *job && !latest && i < store->index.count; i++) {
        const char *id = store->index.entries[i].id;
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
    pthread_mutex_lock(&store->lock);
    const char *found =
        tw_index_refresh(&store->index, error) == 0 ? find(store, job, error) : NULL;
    if (found)
        snprintf(id, TW_JOB_ID_MAX + 1, "%s", found);
    pthread_mutex_unlock(&store->lock);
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
    /* With an index of its own, it keeps no listing waiting. */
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
        struct path directory = job_directory(store, entry->id);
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
