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
#include "store/job_name.h"
#include "store/job_page.h"

enum {
    INDEXES = 4,
    SECONDS_A_DAY = 86400,
};

struct tw_store {
    char root[PATH_MAX];
    double checkpoint_seconds;
    struct tw_catalog *catalog;
    /* What earlier calls have read. A call borrows one, so none waits for another's files. */
    struct tw_index *_Atomic indexes[INDEXES];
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

static void destroy_index(struct tw_index *index)
{
    if (index)
        tw_index_clear(index);
    free(index);
}

static void give_back(struct tw_store *store, struct tw_index *index)
{
    for (int i = 0; i < INDEXES && index; i++)
        index = atomic_exchange(&store->indexes[i], index);
    destroy_index(index);
}

/* An index that is up to date; NULL if that failed. */
static struct tw_index *borrow(struct tw_store *store, struct tw_error *error)
{
    struct tw_index *index = NULL;
    for (int i = 0; i < INDEXES && !index; i++)
        index = atomic_exchange(&store->indexes[i], NULL);
    tw_fail(error, "no memory left to list %s", store->root);
    if (!index && !(index = tw_allocated(calloc(1, sizeof *index))))
        return NULL;
    index->root = store->root;
    if (tw_index_refresh(index, error) == 0)
        return index;
    give_back(store, index);
    return NULL;
}

struct tw_store *tw_store_create(const char *root, double checkpoint_seconds)
{
    struct tw_store *store = calloc(1, sizeof *store);
    if (!store || !(store->catalog = tw_catalog_create())) {
        free(store);
        return NULL;
    }
    snprintf(store->root, sizeof store->root, "%s", root);
    store->checkpoint_seconds = checkpoint_seconds;
    return store;
}

void tw_store_destroy(struct tw_store *store)
{
    if (!store)
        return;
    for (int i = 0; i < INDEXES; i++)
        destroy_index(store->indexes[i]);
    tw_catalog_destroy(store->catalog);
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
    tw_catalog_note_write(store->catalog, id);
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

struct tw_catalog *tw_store_catalog(const struct tw_store *store)
{
    return store->catalog;
}

static json_object *head_of(const struct tw_candidate *candidate, void *context)
{
    struct tw_store *store = context;
    json_object *head = tw_catalog_head(store->catalog, candidate->job);
    if (head)
        return head;
    json_object *job =
        tw_store_load(store, candidate->job->texts[TW_LISTED_ID], TW_DETAIL_LIVE, NULL, NULL);
    head = job ? tw_summary(job, TW_EXTENT_HEAD) : NULL;
    json_object_put(job);
    tw_catalog_keep_head(store->catalog, candidate->job, head);
    return head;
}

static int refresh_catalog(struct tw_store *store, struct tw_error *error)
{
    double began = tw_clock_now();
    struct tw_index *index = borrow(store, error);
    if (!index)
        return -1;
    tw_catalog_refresh(store->catalog, index, began);
    give_back(store, index);
    return 0;
}

json_object *tw_store_search(struct tw_store *store, const struct tw_job_query *query,
                             struct tw_error *error)
{
    if (refresh_catalog(store, error) != 0)
        return NULL;
    struct tw_list jobs = tw_catalog_jobs(store->catalog), candidates = {0};
    for (size_t i = 0; i < jobs.count; i++) {
        struct tw_listed *job = jobs.items[i];
        tw_candidates_add(&candidates, job, job->started, NULL);
    }
    tw_list_clear(&jobs, tw_listed_release);
    json_object *page = tw_job_page(query, &candidates, head_of, store);
    tw_candidates_clear(&candidates);
    return page;
}

json_object *tw_store_list(struct tw_store *store, size_t limit, size_t offset,
                           struct tw_error *error)
{
    if (limit == 0)
        return refresh_catalog(store, error) == 0 ? tw_json_object() : NULL;
    return tw_store_search(store, &(struct tw_job_query){.limit = limit, .offset = offset}, error);
}

static struct tw_job_ids ids_of(const struct tw_index_entry *entry)
{
    return (struct tw_job_ids){entry->id, entry->scheduler_id, entry->scheduler_alias};
}

static const struct tw_index_entry *find_newest(struct tw_store *store, struct tw_index *index,
                                                const char *name, enum tw_fit fit)
{
    for (size_t i = 0; i < index->count; i++) {
        if (tw_job_name_fit(name, ids_of(&index->entries[i])) != fit)
            continue;
        /* Putting this second in exact order may bring another of its jobs to the front. */
        long long second = index->entries[i].started;
        while (i > 0 && index->entries[i - 1].started == second)
            i--;
        for (; i < index->count && index->entries[i].started == second; i++) {
            const struct tw_index_entry *entry = tw_index_at(index, i);
            /* A job that has no part yet must not hide an older one. */
            if (tw_job_name_fit(name, ids_of(entry)) == fit &&
                (fit == TW_FITS_PREFIX || tw_store_count_nodes(store, entry->id, NULL) > 0))
                return entry;
        }
        i--;
    }
    return NULL;
}

static int check_for_rivals(const struct tw_index *index, const char *name, enum tw_fit fit,
                            const struct tw_index_entry *found, struct tw_error *error)
{
    const char *meaning = tw_job_name_meaning(fit, ids_of(found));
    for (size_t i = 0; *meaning && i < index->count; i++) {
        struct tw_job_ids other = ids_of(&index->entries[i]);
        if (tw_job_name_fit(name, other) == fit &&
            strcmp(meaning, tw_job_name_meaning(fit, other)) != 0)
            return tw_job_name_refuse(name, fit, meaning, tw_job_name_meaning(fit, other), error);
    }
    return 0;
}

static const char *find(struct tw_store *store, struct tw_index *index, const char *job,
                        struct tw_error *error)
{
    for (enum tw_fit fit = TW_FITS_LATEST; fit > TW_NO_FIT; fit--) {
        const struct tw_index_entry *found = find_newest(store, index, job, fit);
        if (found)
            return check_for_rivals(index, job, fit, found, error) == 0 ? found->id : NULL;
    }
    errno = ENOENT;
    if (strcmp(job, "latest") == 0)
        tw_fail(error, "no job yet in %s; start one with 'typewatch run -- mpiexec -n 2 ./app'",
                store->root);
    else
        tw_fail(error, "no job '%s' in %s; 'typewatch jobs' lists them", job, store->root);
    return NULL;
}

int tw_store_resolve(struct tw_store *store, const char *job, char id[TW_JOB_ID_MAX + 1],
                     struct tw_error *error)
{
    if (tw_store_count_nodes(store, job, NULL) > 0) {
        snprintf(id, TW_JOB_ID_MAX + 1, "%s", job);
        return 0;
    }
    struct tw_index *index = borrow(store, error);
    const char *found = index ? find(store, index, job, error) : NULL;
    if (found)
        snprintf(id, TW_JOB_ID_MAX + 1, "%s", found);
    give_back(store, index);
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
