#include "report/store_job.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "report/merge.h"
#include "report/store_file.h"
#include "report/summary.h"

#define DOCUMENT ".json"
#define SUMMARY ".summary" /* so that *.json names each node once */

enum {
    MISSED_CHECKPOINTS = 4,
    USUAL_CHECKPOINT_SECONDS = 30,
    SLACK_SECONDS = 60, /* for nodes' clocks, and for the caches of a network file system */
    NODE_NAME_MAX = 200,
};

struct node_name {
    char text[NODE_NAME_MAX + 1];
};

/* A host's name as it stands in file names. */
static struct node_name node_name(const char *host)
{
    struct node_name name;
    snprintf(name.text, sizeof name.text, "%s", *host ? host : "_");
    for (char *at = name.text; *at; at++)
        if (*at == '/' || (*at == '.' && at == name.text))
            *at = '_';
    return name;
}

static json_object *own_host(const json_object *document)
{
    return tw_json_at(tw_json_get(document, "hosts"), 0);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static int write_json(const char *directory, const char *node, const char *suffix,
                      json_object *value, struct tw_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", directory, node, suffix);
    const char *text = value ? tw_json_dump(value) : NULL;
    if (!text)
        return tw_fail(error, "no memory left to write %s", path);
    return tw_file_replace(path, text, strlen(text), 0600, error);
}

int tw_stored_job_write(const char *directory, json_object *document, struct tw_error *error)
{
    struct node_name node = node_name(tw_json_text(own_host(document), "host"));
    if (tw_file_make_directories(directory, 0700, error) != 0 ||
        write_json(directory, node.text, DOCUMENT, document, error) != 0)
        return -1;
    json_object *summary = tw_summary_of_node(document);
    int result = write_json(directory, node.text, SUMMARY, summary, error);
    json_object_put(summary);
    if (result != 0) {
        /* An old summary would hide the new document. */
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s" SUMMARY, directory, node.text);
        unlink(path);
    }
    return result;
}

json_object *tw_stored_job_read_node(const char *directory, const char *host,
                                     struct tw_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s" DOCUMENT, directory, node_name(host).text);
    return tw_report_read(path, error);
}

static bool is_this_host(const char *host)
{
    char name[HOST_NAME_MAX + 1] = "";
    return gethostname(name, sizeof name - 1) == 0 && strcmp(name, host) == 0;
}

/* In a container without an init process, a dead daemon stays a zombie. */
static bool is_gone(pid_t pid)
{
    if (kill(pid, 0) != 0)
        return errno == ESRCH;
    char path[32];
    size_t size;
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    char *status = tw_file_read(path, 4096, &size, NULL);
    const char *after_name = status ? strrchr(status, ')') : NULL;
    bool zombie = after_name && strncmp(after_name, ") Z", 3) == 0;
    free(status);
    return zombie;
}

static bool is_abandoned(const json_object *document)
{
    json_object *host = own_host(document);
    int64_t pid = tw_json_int(host, "daemon_pid");
    double interval = tw_json_double(host, "checkpoint_seconds");
    double patience =
        MISSED_CHECKPOINTS * (interval > 0 ? interval : USUAL_CHECKPOINT_SECONDS) + SLACK_SECONDS;
    if (tw_clock_now() - tw_json_time(document, "updated") > patience)
        return true;
    return pid > 0 && pid <= INT_MAX && is_this_host(tw_json_text(host, "host")) && is_gone(pid);
}

static void mark_lost(json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (tw_json_is(tw_json_at(rows, i), "state", "running"))
            tw_json_set_string(tw_json_at(rows, i), "state", "lost");
}

static json_object *read_node(struct tw_memo *memo, const char *document_path,
                              enum tw_detail detail, struct tw_error *error)
{
    json_object *document = NULL;
    if (detail == TW_DETAIL_LIVE) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s" SUMMARY, (int)(strlen(document_path) - strlen(DOCUMENT)),
                 document_path);
        document = tw_report_read_next(memo, path, NULL);
    }
    if (!document)
        document = tw_report_read_next(memo, document_path, error);
    if (tw_json_is(document, "state", "running") && is_abandoned(document)) {
        tw_json_set_string(document, "state", "lost");
        mark_lost(tw_json_get(document, "hosts"));
        mark_lost(tw_json_get(document, "ranks"));
    }
    return document;
}

static int is_document(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ends_with(entry->d_name, DOCUMENT);
}

static bool is_document_of(const struct dirent *entry, const char *host)
{
    char name[NODE_NAME_MAX + sizeof DOCUMENT];
    if (!host)
        return false;
    snprintf(name, sizeof name, "%s" DOCUMENT, node_name(host).text);
    return strcmp(entry->d_name, name) == 0;
}

/* Returns the errno of the last file that could not be merged, or 0. */
static int merge_files(struct tw_merge *merge, const char *directory, enum tw_detail detail,
                       const char *except_host, struct tw_error *problem)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_document, versionsort), failure = 0;
    if (count < 0) {
        tw_fail(problem, "cannot read %s: %s", directory, strerror(errno));
        return errno;
    }
    struct tw_memo memo = {0};
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", directory, entries[i]->d_name);
        if (!is_document_of(entries[i], except_host)) {
            json_object *document = read_node(count > 1 ? &memo : NULL, path, detail, problem);
            if (!document || tw_merge_add(merge, document, path, problem) != 0) {
                failure = errno;
                tw_merge_add_failure(merge, problem->text);
            }
        }
        free(entries[i]);
    }
    free(entries);
    tw_memo_clear(&memo);
    return failure;
}

json_object *tw_stored_job_load(const char *directory, enum tw_detail detail, json_object *fresh,
                                struct tw_error *error)
{
    struct tw_error problem;
    struct tw_merge *merge = tw_merge_create();
    if (!merge) {
        json_object_put(fresh);
        tw_fail(error, "no memory left to read %s", directory);
        return NULL;
    }
    struct node_name fresh_node = node_name(tw_json_text(own_host(fresh), "host"));
    if (fresh)
        tw_merge_add(merge, fresh, "this node's daemon", NULL);
    tw_fail(&problem, "%s holds no report; a job's directory has a HOST.json from each node",
            directory);
    int failure = merge_files(merge, directory, detail, fresh ? fresh_node.text : NULL, &problem);
    json_object *job = tw_merge_finish(merge);
    if (!job) {
        errno = failure ? failure : ENOENT;
        tw_fail(error, "%s", problem.text);
    }
    return job;
}

size_t tw_stored_job_count_nodes(const char *directory, const char *except_host)
{
    size_t count = 0;
    DIR *listing = opendir(directory);
    if (!listing)
        return 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        count += is_document(entry) && !is_document_of(entry, except_host);
    closedir(listing);
    return count;
}

int tw_stored_job_remove(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return -1;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (ends_with(entry->d_name, DOCUMENT) || ends_with(entry->d_name, SUMMARY) ||
            ends_with(entry->d_name, ".tmp"))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    return rmdir(directory);
}
