#include "store/catalog.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "merge/summary.h"
#include "shim/common/hash.h"
#include "store/catalog_file.h"
#include "store/job.h"

enum {
    RUNNING_RECHECK_SECONDS = 1,
    ENDED_RECHECK_SECONDS = 10,
    MOST_HEADS = 1024,
    WRITE_COUNTERS = 256,
    READS_WORTH_SAVING = 64,
};

struct tw_catalog {
    _Atomic unsigned writes[WRITE_COUNTERS]; /* by the hash of a job's id */
    _Atomic unsigned unsaved;                /* jobs that were read, and are not in the file */
    pthread_mutex_t lock;                    /* over the rest, and the jobs' heads */
    struct tw_list jobs;
    double began; /* the refresh that `jobs` is from */
    size_t heads; /* at least as many as are kept */
};

struct tw_catalog *tw_catalog_create(void)
{
    struct tw_catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog)
        pthread_mutex_init(&catalog->lock, NULL);
    return catalog;
}

void tw_catalog_destroy(struct tw_catalog *catalog)
{
    if (!catalog)
        return;
    tw_list_clear(&catalog->jobs, tw_listed_release);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

static size_t counter_of(const char *id)
{
    return tw_hash_string(TW_HASH_START, id) % WRITE_COUNTERS;
}

void tw_catalog_note_write(struct tw_catalog *catalog, const char *id)
{
    catalog->writes[counter_of(id)]++;
}

struct tw_list tw_catalog_jobs(struct tw_catalog *catalog)
{
    struct tw_list jobs = {0};
    pthread_mutex_lock(&catalog->lock);
    if (tw_list_reserve(&jobs, catalog->jobs.count) == 0)
        for (size_t i = 0; i < catalog->jobs.count; i++)
            tw_list_append(&jobs, tw_listed_hold(catalog->jobs.items[i]));
    pthread_mutex_unlock(&catalog->lock);
    return jobs;
}

json_object *tw_catalog_head(struct tw_catalog *catalog, const struct tw_listed *listed)
{
    pthread_mutex_lock(&catalog->lock);
    char *text = listed->head ? strdup(listed->head) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    json_object *head = text ? json_tokener_parse(text) : NULL;
    free(text);
    return head;
}

/* When there are too many, all are dropped: those in use soon come back. */
static void make_room_for_head(struct tw_catalog *catalog)
{
    if (catalog->heads++ < MOST_HEADS)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < catalog->jobs.count; i++)
        kept += ((struct tw_listed *)catalog->jobs.items[i])->head != NULL;
    for (size_t i = 0; kept >= MOST_HEADS && i < catalog->jobs.count; i++) {
        struct tw_listed *listed = catalog->jobs.items[i];
        free(listed->head);
        listed->head = NULL;
    }
    catalog->heads = kept >= MOST_HEADS ? 1 : kept + 1;
}

void tw_catalog_keep_head(struct tw_catalog *catalog, struct tw_listed *listed, json_object *head)
{
    const char *text = head ? tw_json_dump(head) : NULL;
    if (!text || tw_allocation_failed())
        return;
    pthread_mutex_lock(&catalog->lock);
    make_room_for_head(catalog);
    if (!listed->head)
        listed->head = strdup(text);
    pthread_mutex_unlock(&catalog->lock);
}

/* Changes with any file in the directory, also one that is overwritten in place, and with the
 * release, which may judge the same files differently. It fits a JSON number. */
static int64_t stamp_files(const char *directory)
{
    struct tw_list entries;
    if (tw_file_list(directory, &entries) != 0)
        return 0;
    uint64_t sum = tw_hash_string(TW_HASH_START, TW_VERSION);
    bool is_settled = true;
    struct stat status;
    for (size_t i = 0; is_settled && i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        if (entry->d_name[0] == '.')
            continue;
        is_settled = tw_file_stat(tw_path("%s/%s", directory, entry->d_name).text, &status) == 0 &&
                     tw_time_is_settled(status.st_ctime);
        if (is_settled)
            sum += tw_hash_number(
                tw_hash_number(tw_hash_string(TW_HASH_START, entry->d_name), status.st_size),
                status.st_ctime);
    }
    tw_list_clear(&entries, free);
    return is_settled ? (int64_t)(sum >> 12) : 0;
}

static struct tw_listed *read_job(struct tw_catalog *catalog, const char *directory, const char *id,
                                  int64_t stamp)
{
    struct tw_error problem;
    json_object *job = tw_stored_job_load(directory, TW_DETAIL_LIVE, NULL, &problem);
    int failure = job ? 0 : errno;
    struct tw_listed *listed =
        tw_listed_create(id, job, job || failure == ENOENT ? "" : problem.text);
    /* Any other failure may pass without a change to the files. */
    if (listed && (job || failure == EINVAL))
        listed->stamp = stamp;
    if (listed && listed->is_running) {
        json_object *head = tw_summary(job, TW_EXTENT_HEAD);
        tw_catalog_keep_head(catalog, listed, head);
        json_object_put(head);
    }
    catalog->unsaved += listed && tw_catalog_file_takes(listed);
    json_object_put(job);
    return listed;
}

/* Returns a reference to `known`, which may be NULL, or to what has taken its place. */
static struct tw_listed *check_job(struct tw_catalog *catalog, const struct tw_index *index,
                                   const struct tw_index_entry *entry, struct tw_listed *known)
{
    unsigned writes = catalog->writes[counter_of(entry->id)];
    double now = tw_clock_now();
    if (known && known->stamp && known->writes == writes &&
        now - known->checked <
            (known->is_running ? RUNNING_RECHECK_SECONDS : ENDED_RECHECK_SECONDS))
        return tw_listed_hold(known);
    struct tw_path directory = tw_path("%s/jobs/%s", index->root, entry->id);
    int64_t stamp = stamp_files(directory.text);
    /* A running job is read even if its files are the same: that is how it becomes lost. */
    bool holds = known && stamp && known->stamp == stamp && !known->is_running;
    struct tw_listed *listed =
        holds ? tw_listed_hold(known) : read_job(catalog, directory.text, entry->id, stamp);
    if (!listed)
        return NULL;
    if (!holds) {
        struct timespec marked = tw_index_marked(index, entry);
        listed->marked = (int64_t)marked.tv_sec * 1000000 + marked.tv_nsec / 1000;
        listed->started = listed->started ? listed->started : (double)entry->started;
    }
    listed->checked = now;
    listed->writes = writes;
    return listed;
}

static int by_id(const void *left, const void *right)
{
    const struct tw_listed *a = *(void *const *)left, *b = *(void *const *)right;
    return strcmp(a->texts[TW_LISTED_ID], b->texts[TW_LISTED_ID]);
}

static struct tw_listed *find(const struct tw_list *jobs, const char *id)
{
    const struct tw_listed wanted = {.texts[TW_LISTED_ID] = id}, *key = &wanted;
    void **found =
        jobs->count ? bsearch(&key, jobs->items, jobs->count, sizeof *found, by_id) : NULL;
    return found ? *found : NULL;
}

void tw_catalog_refresh(struct tw_catalog *catalog, const struct tw_index *index, double began)
{
    struct tw_list known = tw_catalog_jobs(catalog), jobs = {0};
    if (known.count == 0) {
        tw_catalog_file_read(index->root, &known);
        tw_list_sort(&known, by_id);
    }
    bool has_room = tw_list_reserve(&jobs, index->count) == 0;
    for (size_t i = 0; has_room && i < index->count; i++) {
        const struct tw_index_entry *entry = &index->entries[i];
        struct tw_listed *listed = check_job(catalog, index, entry, find(&known, entry->id));
        if (listed)
            tw_list_append(&jobs, listed);
    }
    tw_list_clear(&known, tw_listed_release);
    tw_list_sort(&jobs, by_id);
    if (catalog->unsaved >= READS_WORTH_SAVING) {
        catalog->unsaved = 0;
        tw_catalog_file_write(index->root, &jobs);
    }
    pthread_mutex_lock(&catalog->lock);
    /* A slow refresh must not undo a later one. */
    if (began >= catalog->began && !tw_allocation_failed()) {
        known = catalog->jobs;
        catalog->jobs = jobs;
        catalog->began = began;
        jobs = known;
    }
    pthread_mutex_unlock(&catalog->lock);
    tw_list_clear(&jobs, tw_listed_release);
}
