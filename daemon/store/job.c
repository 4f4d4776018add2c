#include "store/job.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "document/limit_rows.h"
#include "merge/merge.h"
#include "store/file.h"
#include "store/marker.h"

enum {
    MISSED_CHECKPOINTS = 4,
    USUAL_CHECKPOINT_SECONDS = 30,
    SLACK_SECONDS = 60, /* for nodes' clocks, and for the caches of a network file system */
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

static void mark_lost(json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (tw_json_is(tw_json_at(rows, i), "state", "running"))
            tw_json_set_string(tw_json_at(rows, i), "state", "lost");
}

static json_object *read_node(struct tw_stack_cache *cache, const char *document_path,
                              enum tw_detail detail, struct tw_error *error)
{
    json_object *document = NULL;
    if (detail == TW_DETAIL_LIVE) {
        struct tw_path path =
            tw_path("%.*s" TW_SUMMARY_SUFFIX,
                    (int)(strlen(document_path) - strlen(TW_DOCUMENT_SUFFIX)), document_path);
        document = tw_report_read(cache, path.text, NULL);
    }
    if (!document)
        document = tw_report_read(cache, document_path, error);
    if (tw_json_is(document, "state", "running") && is_abandoned(document)) {
        tw_json_set_string(document, "state", "lost");
        mark_lost(tw_json_get(document, "hosts"));
        mark_lost(tw_json_get(document, "ranks"));
        tw_limits_end(tw_json_get(document, "limits"));
    }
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

/* Returns the errno of the last file that could not be merged, or 0. */
static int merge_files(struct tw_merge *merge, const char *directory, enum tw_detail detail,
                       const struct tw_fresh_part *fresh, struct tw_error *problem)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_document, versionsort), failure = 0;
    if (count < 0) {
        tw_fail(problem, "cannot read %s: %s", directory, strerror(errno));
        return errno;
    }
    struct tw_stack_cache cache = {0};
    for (int i = 0; i < count; i++) {
        struct tw_path path = tw_path("%s/%s", directory, entries[i]->d_name);
        if (!is_document_of(entries[i], fresh->name.text)) {
            json_object *document =
                read_node(count > 1 ? &cache : NULL, path.text, detail, problem);
            if (is_same_part(document, fresh->document)) {
                json_object_put(document);
            } else if (!document || tw_merge_add(merge, document, path.text, problem) != 0) {
                failure = errno;
                tw_merge_add_failure(merge, problem->text);
            }
        }
        free(entries[i]);
    }
    free(entries);
    tw_stack_cache_clear(&cache);
    return failure;
}

json_object *tw_stored_job_load(const char *directory, enum tw_detail detail,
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
    int failure = merge_files(&merge, directory, detail, fresh, &problem);
    json_object_put(fresh->document);
    json_object *job = tw_merge_finish(&merge);
    if (!job) {
        errno = failure ? failure : ENOENT;
        tw_fail(error, "%s", problem.text);
    }
    return job;
}

size_t tw_stored_job_count_nodes(const char *directory, const char *except)
{
    size_t count = 0;
    DIR *listing = opendir(directory);
    if (!listing && errno == ENOMEM)
        tw_allocated(NULL);
    if (!listing)
        return 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        count += is_document(entry) && !is_document_of(entry, except);
    closedir(listing);
    return count;
}

int tw_stored_job_remove(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return -1;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (ends_with(entry->d_name, TW_DOCUMENT_SUFFIX) ||
            ends_with(entry->d_name, TW_SUMMARY_SUFFIX) ||
            ends_with(entry->d_name, TW_MARKER_SUFFIX) || ends_with(entry->d_name, ".tmp"))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    return rmdir(directory);
}
