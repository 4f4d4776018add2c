#include "store/job.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "document/limit_rows.h"
#include "document/lost.h"
#include "merge/gaps.h"
#include "merge/summary.h"
#include "store/file.h"
#include "store/marker.h"
#include "store/merge_cache.h"
#include "store/node_files.h"

enum {
    MISSED_CHECKPOINTS = 4,
    USUAL_CHECKPOINT_SECONDS = 30,
    SLACK_SECONDS = 60, /* for nodes' clocks, and for the caches of a network file system */
    MERGE_REST = 10,
    QUEUE_SECONDS = 60,
};

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool is_this_host(const char *host)
{
    char name[HOST_NAME_MAX + 1] = "";
    return gethostname(name, sizeof name - 1) == 0 && strcmp(name, host) == 0;
}

static bool is_abandoned(const json_object *document)
{
    json_object *host = tw_part_host(document);
    int64_t pid = tw_json_int(host, "daemon_pid");
    double interval = tw_json_double(host, "checkpoint_seconds");
    double patience =
        MISSED_CHECKPOINTS * (interval > 0 ? interval : USUAL_CHECKPOINT_SECONDS) + SLACK_SECONDS;
    if (tw_clock_now() - tw_json_time(document, "updated") > patience)
        return true;
    return pid > 0 && pid <= INT_MAX && is_this_host(tw_json_text(host, "host")) &&
           tw_process_is_gone(pid, 0);
}

static json_object *read_node(const char *document_path, json_object *spare, enum tw_detail detail,
                              struct tw_error *error)
{
    json_object *document = NULL;
    if (detail == TW_DETAIL_LIVE) {
        struct tw_path path =
            tw_path("%.*s" TW_SUMMARY_SUFFIX,
                    (int)(strlen(document_path) - strlen(TW_DOCUMENT_SUFFIX)), document_path);
        document = tw_report_read_into(path.text, spare, NULL);
        spare = NULL;
    }
    if (!document)
        document = tw_report_read_into(document_path, spare, error);
    if (tw_json_is(document, "state", "running") && is_abandoned(document))
        tw_document_mark_lost(document);
    tw_limits_age(tw_json_get(document, "limits"),
                  tw_clock_now() - tw_json_time(document, "updated"));
    return document;
}

static int is_document(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ends_with(entry->d_name, TW_DOCUMENT_SUFFIX);
}

/* `name` may be NULL. */
static bool is_document_of(const struct dirent *entry, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    return length > 0 && strncmp(entry->d_name, name, length) == 0 &&
           strcmp(entry->d_name + length, TW_DOCUMENT_SUFFIX) == 0;
}

/* A daemon learns its file's name a moment after the file has appeared. */
static bool is_same_part(const json_object *document, const json_object *fresh)
{
    return fresh && document && strcmp(tw_part_id_of(document), tw_part_id_of(fresh)) == 0 &&
           tw_json_is(tw_part_host(document), "host", tw_json_text(tw_part_host(fresh), "host"));
}

struct wish {
    enum tw_detail detail;
    const struct tw_fresh_part *fresh;
    bool may_use_threads;
};

static json_object *read_other_node(const char *path, json_object *spare, const void *context,
                                    struct tw_error *error)
{
    const struct wish *wish = context;
    json_object *document = read_node(path, spare, wish->detail, error);
    if (!is_same_part(document, wish->fresh->document))
        return document;
    json_object_put(document);
    errno = 0;
    return NULL;
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Returns the errno of the last file that could not be merged, or 0. */
static int merge_files(struct tw_merge *merge, const char *directory, const struct wish *wish,
                       struct tw_error *problem)
{
    struct tw_list entries, paths = {0};
    if (tw_file_list(directory, &entries) != 0) {
        tw_fail(problem, "cannot read %s: %s", directory, strerror(errno));
        return errno;
    }
    for (size_t i = 0; i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        if (is_document(entry) && !is_document_of(entry, wish->fresh->name.text))
            tw_list_add_text(&paths, tw_path("%s/%s", directory, entry->d_name).text);
    }
    tw_list_clear(&entries, free);
    tw_list_sort(&paths, compare_paths);
    struct tw_node_files files = {(char **)paths.items, paths.count, read_other_node, wish,
                                  .may_use_threads = wish->may_use_threads};
    int failure = tw_node_files_add(&files, merge, problem);
    tw_list_clear(&paths, free);
    return failure;
}

/* Sets errno to that of a file that could not be merged, or to 0. */
static json_object *load(const char *directory, enum tw_detail detail, bool may_use_threads,
                         const struct tw_fresh_part *fresh, struct tw_error *error)
{
    static const struct tw_fresh_part none;
    fresh = fresh ? fresh : &none;
    struct tw_error problem;
    struct tw_merge merge = {0};
    if (fresh->document)
        tw_merge_add(&merge, json_object_get(fresh->document), "this node's daemon", NULL);
    tw_fail(&problem, "%s holds no report; a job's directory has a HOST.json from each node",
            directory);
    int failure =
        merge_files(&merge, directory, &(struct wish){detail, fresh, may_use_threads}, &problem);
    json_object_put(fresh->document);
    json_object *job = tw_merge_finish(&merge);
    if (!job) {
        errno = failure ? failure : ENOENT;
        tw_fail(error, "%s", problem.text);
        return NULL;
    }
    errno = failure;
    return job;
}

/* A file is never changed in place, but its inode may be used again. */
static struct tw_merge_key key_of(const char *directory, enum tw_extent extent, bool has_fresh_part)
{
    struct tw_merge_key key = {
        tw_hash_number(tw_hash_string(TW_HASH_START, directory), has_fresh_part), 0, extent};
    struct stat status;
    struct tw_list entries;
    tw_file_list(directory, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        if (!is_document(entry) ||
            tw_file_stat(tw_path("%s/%s", directory, entry->d_name).text, &status) != 0)
            continue;
        uint64_t hash = tw_hash_number(tw_hash_string(TW_HASH_START, entry->d_name), status.st_ino);
        hash = tw_hash_number(tw_hash_number(hash, status.st_ctim.tv_sec), status.st_ctim.tv_nsec);
        key.files += tw_hash_number(hash, status.st_size);
    }
    tw_list_clear(&entries, free);
    return key;
}

static struct tw_merge_key uncut(struct tw_merge_key key)
{
    key.extent = TW_EXTENT_WHOLE;
    return key;
}

/* Takes over `whole`, which may be NULL. */
static json_object *cut_and_keep(json_object *whole, struct tw_merge_key key, double until)
{
    if (!whole || key.extent == TW_EXTENT_WHOLE)
        return whole;
    json_object *job = tw_summary(whole, key.extent);
    json_object_put(whole);
    tw_merge_cache_keep(key, job, until);
    return job;
}

static json_object *recall(struct tw_merge_key key)
{
    double until = 0;
    json_object *job = tw_merge_cache_find(key, &until);
    if (job)
        return job;
    job = tw_merge_cache_find(uncut(key), &until);
    return cut_and_keep(job, key, until);
}

json_object *tw_stored_job_recall(const char *directory, enum tw_extent extent, bool has_fresh_part)
{
    return recall(key_of(directory, extent, has_fresh_part));
}

static json_object *merge_and_keep(const char *directory, struct tw_merge_key key,
                                   const struct tw_fresh_part *fresh, struct tw_error *error)
{
    double began = tw_clock_thread_seconds();
    json_object *job = load(directory, TW_DETAIL_FULL, false, fresh, error);
    if (!job)
        return NULL;
    bool is_final = errno == 0 && !fresh && !tw_json_is(job, "state", "running");
    double until =
        is_final ? INFINITY : tw_clock_now() + MERGE_REST * (tw_clock_thread_seconds() - began);
    /* One part's file is read again as quickly as a copy of it would be. */
    if (tw_has_several_parts(job))
        tw_merge_cache_keep(uncut(key), job, until);
    return cut_and_keep(job, key, until);
}

/* A thousand nodes take seconds and much memory, so such merges take turns, and those who waited
 * mostly find their job merged. They poll, since a reader that uses no CPU is taken to be stuck. */
static bool wait_for_turn(pthread_mutex_t *turn)
{
    for (double end = tw_clock_now() + QUEUE_SECONDS; tw_clock_now() < end; tw_clock_sleep(0.05))
        if (pthread_mutex_trylock(turn) == 0)
            return true;
    return false;
}

json_object *tw_stored_job_merge(const char *directory, enum tw_extent extent,
                                 const struct tw_fresh_part *fresh, struct tw_error *error)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    bool has_turn =
        tw_stored_job_count_nodes(directory, NULL) > TW_FEW_NODES && wait_for_turn(&turn);
    struct tw_merge_key key = key_of(directory, extent, fresh != NULL);
    json_object *job = recall(key);
    if (!job)
        job = merge_and_keep(directory, key, fresh, error);
    else if (fresh)
        json_object_put(fresh->document);
    if (has_turn)
        pthread_mutex_unlock(&turn);
    return job;
}

json_object *tw_stored_job_load(const char *directory, enum tw_detail detail,
                                const struct tw_fresh_part *fresh, struct tw_error *error)
{
    /* What is polled keeps to one core. */
    json_object *job = load(directory, detail, detail == TW_DETAIL_FULL, fresh, error);
    if (detail == TW_DETAIL_FULL || (fresh && fresh->document) || !tw_merge_lacks_rows(job))
        return job;
    json_object *exact = tw_stored_job_count_nodes(directory, NULL) <= TW_FEW_NODES
                             ? tw_stored_job_merge(directory, TW_EXTENT_FEW_NODES, NULL, NULL)
                             : tw_stored_job_recall(directory, TW_EXTENT_FEW_NODES, false);
    json_object_put(exact ? job : NULL);
    return exact ? exact : job;
}

size_t tw_stored_job_count_nodes(const char *directory, const char *except)
{
    size_t count = 0;
    struct tw_list entries;
    if (tw_file_list(directory, &entries) != 0 && errno == ENOMEM)
        tw_allocated(NULL);
    for (size_t i = 0; i < entries.count; i++)
        count += is_document(entries.items[i]) && !is_document_of(entries.items[i], except);
    tw_list_clear(&entries, free);
    return count;
}

int tw_stored_job_remove(const char *directory)
{
    struct tw_list entries;
    if (tw_file_list(directory, &entries) != 0)
        return -1;
    for (size_t i = 0; i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        if (ends_with(entry->d_name, TW_DOCUMENT_SUFFIX) ||
            ends_with(entry->d_name, TW_SUMMARY_SUFFIX) ||
            ends_with(entry->d_name, TW_MARKER_SUFFIX) || ends_with(entry->d_name, ".tmp"))
            unlink(tw_path("%s/%s", directory, entry->d_name).text);
    }
    tw_list_clear(&entries, free);
    return rmdir(directory);
}
