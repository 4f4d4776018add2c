#include "store/index.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/job.h"

enum {
    SETTLE_SECONDS = 2 /* some file systems keep whole seconds only */
};

static int compare_timespecs(struct timespec a, struct timespec b)
{
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

bool tw_time_is_settled(time_t changed)
{
    return time(NULL) - changed > SETTLE_SECONDS;
}

/* Returns true if `path` is as it was when `stamp` was last passed; updates `stamp`. */
static bool stamp_holds(struct tw_stamp *stamp, const char *path)
{
    struct stat status;
    if (tw_file_stat(path, &status) != 0) {
        stamp->settled = false;
        return false;
    }
    bool holds = stamp->settled && compare_timespecs(stamp->modified, status.st_mtim) == 0;
    *stamp = (struct tw_stamp){status.st_mtim, tw_time_is_settled(status.st_mtime)};
    return holds;
}

static struct tw_path marker_path(const char *root, const struct tw_index_entry *entry)
{
    return tw_path("%s/index/%lld+%s+%s%s%s", root, entry->started, entry->id, entry->scheduler_id,
                   *entry->scheduler_alias ? "+" : "", entry->scheduler_alias);
}

static bool parse_marker(const char *name, struct tw_index_entry *entry)
{
    char *rest;
    *entry = (struct tw_index_entry){.started = strtoll(name, &rest, 10)};
    return sscanf(rest, "+%64[^+]+%64[^+\n]+%64[^\n]", entry->id, entry->scheduler_id,
                  entry->scheduler_alias) >= 1;
}

static void copy_if_file_name(char field[TW_JOB_ID_MAX + 1], const char *text)
{
    if (!strpbrk(text, "/\n"))
        snprintf(field, TW_JOB_ID_MAX + 1, "%s", text);
}

static void describe(struct tw_index_entry *entry, const json_object *document)
{
    struct tm fields = {0};
    /* Not tw_json_time: every node must arrive at the same name, whatever its clock has done. */
    if (strptime(tw_json_text(document, "started"), "%Y-%m-%dT%H:%M:%SZ", &fields))
        entry->started = timegm(&fields);
    copy_if_file_name(entry->scheduler_id, tw_json_text(document, "scheduler_id"));
    if (*entry->scheduler_id)
        copy_if_file_name(entry->scheduler_alias, tw_json_text(document, "scheduler_alias"));
}

static void create_marker(const char *root, const struct tw_index_entry *entry)
{
    tw_file_make_directories(tw_path("%s/index", root).text, 0700, NULL);
    int fd = open(marker_path(root, entry).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    /* The kernel's own time stamps move only every few milliseconds. */
    struct timespec times[2];
    clock_gettime(CLOCK_REALTIME, &times[0]);
    times[1] = times[0];
    futimens(fd, times);
    close(fd);
}

void tw_index_mark(const char *root, const json_object *document)
{
    struct tw_index_entry entry = {0};
    snprintf(entry.id, sizeof entry.id, "%s", tw_json_text(document, "id"));
    describe(&entry, document);
    create_marker(root, &entry);
}

void tw_index_unmark(const char *root, const struct tw_index_entry *entry)
{
    unlink(marker_path(root, entry).text);
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp(((const struct tw_index_entry *)left)->id,
                  ((const struct tw_index_entry *)right)->id);
}

static int compare_ages(const void *left, const void *right)
{
    const struct tw_index_entry *a = left, *b = right;
    if (a->started != b->started)
        return a->started > b->started ? -1 : 1;
    int order = compare_timespecs(b->marked, a->marked);
    return order ? order : compare_ids(left, right);
}

static int is_job(const struct dirent *entry)
{
    return tw_job_id_is_valid(entry->d_name) && entry->d_type != DT_REG;
}

/* Fills `entries` with the ids alone, sorted by id. */
static int list_jobs(struct tw_index *index, const char *path)
{
    struct tw_list names;
    if (tw_file_list(path, &names) != 0)
        return errno == ENOENT ? 0 : -1;
    index->entries = calloc(names.count + 1, sizeof *index->entries);
    for (size_t i = 0; index->entries && i < names.count; i++) {
        const struct dirent *name = names.items[i];
        if (is_job(name)) {
            struct tw_index_entry *entry = &index->entries[index->count++];
            snprintf(entry->id, sizeof entry->id, "%.64s", name->d_name);
            entry->started = -1;
        }
    }
    tw_list_clear(&names, free);
    if (!index->entries)
        return -1;
    qsort(index->entries, index->count, sizeof *index->entries, compare_ids);
    return 0;
}

/* Nodes start a job at different times, and an id may be used again: the last start counts. */
static void apply_marker(struct tw_index *index, const struct tw_index_entry *marker)
{
    struct tw_index_entry *entry =
        index->count ? bsearch(marker, index->entries, index->count, sizeof *entry, compare_ids)
                     : NULL;
    if (!entry)
        entry = tw_list_add(&index->spare_markers, sizeof *entry);
    else if (marker->started < entry->started ||
             (marker->started == entry->started && !*marker->scheduler_id))
        return;
    if (entry)
        *entry = *marker;
}

static void read_markers(struct tw_index *index, const char *path)
{
    struct tw_list names;
    tw_file_list(path, &names);
    struct tw_index_entry marker;
    for (size_t i = 0; i < names.count; i++)
        if (parse_marker(((const struct dirent *)names.items[i])->d_name, &marker))
            apply_marker(index, &marker);
    tw_list_clear(&names, free);
}

/* For a job that was copied here. One that cannot be read is as old as its directory. */
static void adopt(const char *root, struct tw_index_entry *entry)
{
    struct tw_path path = tw_path("%s/jobs/%s", root, entry->id);
    struct stat status;
    entry->started = tw_file_stat(path.text, &status) == 0 ? status.st_mtime : 0;
    json_object *job = tw_stored_job_load(path.text, TW_DETAIL_LIVE, NULL, NULL);
    if (job) {
        describe(entry, job);
        create_marker(root, entry);
    }
    json_object_put(job);
}

int tw_index_refresh(struct tw_index *index, struct tw_error *error)
{
    struct tw_path jobs = tw_path("%s/jobs", index->root),
                   markers = tw_path("%s/index", index->root);
    bool same_jobs = stamp_holds(&index->jobs_stamp, jobs.text);
    if (stamp_holds(&index->markers_stamp, markers.text) && same_jobs)
        return 0;
    tw_index_clear(index);
    if (list_jobs(index, jobs.text) != 0) {
        index->jobs_stamp.settled = false;
        return tw_fail(error, "cannot read %s: %s; check TYPEWATCH_STATE_DIR", jobs.text,
                       strerror(errno));
    }
    read_markers(index, markers.text);
    for (size_t i = 0; i < index->count; i++)
        if (index->entries[i].started < 0)
            adopt(index->root, &index->entries[i]);
    if (index->count > 1)
        qsort(index->entries, index->count, sizeof *index->entries, compare_ages);
    return 0;
}

struct timespec tw_index_marked(const struct tw_index *index, const struct tw_index_entry *entry)
{
    struct stat status;
    return tw_file_stat(marker_path(index->root, entry).text, &status) == 0
               ? status.st_mtim
               : (struct timespec){1, 0};
}

const struct tw_index_entry *tw_index_at(struct tw_index *index, size_t position)
{
    struct tw_index_entry *entries = index->entries;
    if (entries[position].marked.tv_sec)
        return &entries[position];
    size_t first = position, end = position + 1;
    while (first > 0 && entries[first - 1].started == entries[position].started)
        first--;
    while (end < index->count && entries[end].started == entries[position].started)
        end++;
    for (size_t i = first; end - first > 1 && i < end; i++)
        entries[i].marked = tw_index_marked(index, &entries[i]);
    qsort(entries + first, end - first, sizeof *entries, compare_ages);
    return &entries[position];
}

void tw_index_remove_spare_markers(struct tw_index *index)
{
    for (size_t i = 0; i < index->spare_markers.count; i++) {
        /* The job may have come between the two listings. */
        const struct tw_index_entry *marker = index->spare_markers.items[i];
        if (access(tw_path("%s/jobs/%s", index->root, marker->id).text, F_OK) != 0)
            tw_index_unmark(index->root, marker);
    }
    tw_list_clear(&index->spare_markers, free);
}

void tw_index_clear(struct tw_index *index)
{
    free(index->entries);
    index->entries = NULL;
    index->count = 0;
    tw_list_clear(&index->spare_markers, free);
}
