#include "store/part.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_write.h"
#include "base/process.h"
#include "base/text.h"
#include "merge/summary.h"
#include "store/file.h"

enum {
    MAX_NAMES = 8 /* that one write tries */
};

/* Containers and Slurm give jobs a /tmp of their own, so one path may be two sockets. A service's
 * own folder is made anew at each start, so only the sticky folder above it counts. */
void tw_part_daemon_id(const char *socket, char id[TW_ID_SIZE])
{
    char given[PATH_MAX], folder[PATH_MAX];
    struct stat status;
    snprintf(given, sizeof given, "%s", socket);
    if (!realpath(dirname(given), folder))
        snprintf(folder, sizeof folder, "/");
    uint64_t hash = tw_hash_string(tw_hash_string(TW_HASH_START, folder), tw_text_basename(socket));
    for (char *at = folder; stat(at, &status) == 0 && at[1]; at = dirname(at))
        if (status.st_mode & S_ISVTX) {
            hash = tw_hash_number(tw_hash_number(hash, status.st_dev), status.st_ino);
            break;
        }
    tw_hash_to_id(hash, id);
}

struct tw_part tw_part_create(const char *daemon_id)
{
    static atomic_uint made;
    struct tw_part part = {0};
    char own[TW_ID_SIZE];
    uint64_t hash = tw_hash_number(tw_hash_number(TW_HASH_START, getpid()), made++);
    tw_hash_to_id(tw_hash_number(hash, (uint64_t)(tw_clock_now() * 1e6)), own);
    snprintf(part.id, sizeof part.id, "%.12s-%s", daemon_id, own);
    return part;
}

struct tw_part_name tw_part_first_name(const char *host)
{
    struct tw_part_name name;
    snprintf(name.text, sizeof name.text, "%.200s", *host ? host : "_");
    for (char *at = name.text; *at; at++)
        if (*at == '/' || (*at == '.' && at == name.text))
            *at = '_';
    return name;
}

json_object *tw_part_host(const json_object *document)
{
    return tw_json_at(tw_json_get(document, "hosts"), 0);
}

const char *tw_part_id_of(const json_object *document)
{
    const char *id = tw_json_string_at(tw_json_get(tw_part_host(document), "parts"), 0);
    return id ? id : "";
}

void tw_part_set_id(const struct tw_part *part, json_object *document)
{
    tw_json_append(tw_json_set(tw_part_host(document), "parts", tw_json_array()),
                   tw_json_new_string(part->id));
}

static bool is_same_daemon(const char *id, const char *other)
{
    return strncmp(id, other, TW_ID_SIZE) == 0;
}

/* A file without an id does not say whose it is. It need only be taken up if ranks may come back to
 * it, and then its daemon has gone. */
static bool is_own(const struct tw_part *part, const json_object *document)
{
    const char *id = tw_part_id_of(document);
    int64_t pid = tw_json_int(tw_part_host(document), "daemon_pid");
    if (*id)
        return is_same_daemon(id, part->id) && strlen(id) < sizeof part->id;
    return tw_json_get(document, "resume") &&
           (pid <= 0 || pid > INT_MAX || pid == getpid() || tw_process_is_gone((pid_t)pid, 0));
}

struct search {
    const char *directory;
    struct tw_part fresh, found;
    json_object *document;
    struct tw_error *error;
};

/* Returns whether there is such a file. */
static bool consider(struct search *search, struct tw_part_name name)
{
    struct tw_path path = tw_path("%s/%s" TW_DOCUMENT_SUFFIX, search->directory, name.text);
    struct tw_error cause;
    struct stat status;
    if (tw_file_stat(path.text, &status) != 0 &&
        (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return false;
    json_object *document = tw_report_read(path.text, &cause);
    if (!document) {
        search->found.has_missed_counts = true;
        tw_fail(search->error, "%s", cause.text);
    } else if (is_own(&search->fresh, document) && !tw_json_get(search->document, "resume")) {
        snprintf(search->found.id, sizeof search->found.id, "%s", tw_part_id_of(document));
        search->found.name = name;
        search->found.file = status;
        json_object_put(search->document);
        search->document = json_object_get(document);
    }
    json_object_put(document);
    return true;
}

json_object *tw_part_take_up(struct tw_part *part, const char *directory, const char *host,
                             struct tw_error *error)
{
    struct search search = {.directory = directory, .fresh = *part, .error = error};
    struct tw_part_name name = tw_part_first_name(host);
    char prefix[sizeof name.text + TW_ID_SIZE + 1];
    snprintf(prefix, sizeof prefix, "%s~%.*s", name.text, TW_ID_SIZE, part->id);
    memcpy(search.found.id, part->id, sizeof part->id);
    struct tw_list entries = {0};
    if (consider(&search, name))
        tw_file_list(directory, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        const char *suffix = strrchr(entry->d_name, '.');
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 || !suffix ||
            strcmp(suffix, TW_DOCUMENT_SUFFIX) != 0)
            continue;
        snprintf(name.text, sizeof name.text, "%.*s", (int)(suffix - entry->d_name), entry->d_name);
        consider(&search, name);
    }
    tw_list_clear(&entries, free);
    *part = search.found;
    return search.document;
}

static bool has_process(const json_object *document, const json_object *process)
{
    const json_object *ranks = tw_json_get(document, "ranks");
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        const json_object *rank = tw_json_at(ranks, i);
        if (tw_json_int(rank, "pid") == tw_json_int(process, "pid") &&
            tw_json_int(rank, "start_ticks") == tw_json_int(process, "start_ticks"))
            return true;
    }
    return false;
}

/* For a file that the part has not read or written as it now is. Where that could not be taken up
 * in time, its ranks have told us everything again, and keeping it would count them twice. */
static bool may_replace(struct tw_part *part, const char *path, const json_object *document)
{
    json_object *stored = tw_report_read(path, NULL), *ranks = tw_json_get(stored, "ranks");
    const char *id = tw_part_id_of(stored);
    bool is_kin = stored && (!*id || !*part->id || is_same_daemon(id, part->id));
    size_t count = is_kin ? tw_json_length(ranks) : 0, shared = 0;
    for (size_t i = 0; i < count; i++)
        shared += has_process(document, tw_json_at(ranks, i));
    bool may = is_kin && (shared > 0 || (*id && count == 0) || strcmp(id, part->id) == 0);
    part->has_missed_counts |= may && shared < count;
    json_object_put(stored);
    return may;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static void put_text(void *out, const char *text, size_t length)
{
    fwrite_unlocked(text, 1, length, out);
}

static int write_value(FILE *out, void *value)
{
    tw_json_write(&(struct tw_json_writer){JSON_C_TO_STRING_PLAIN, put_text, out}, value);
    return value && !tw_allocation_failed() ? 0 : -1;
}

static int write_json(const char *path, json_object *value, enum tw_file_put how,
                      struct tw_error *error)
{
    return tw_file_put_from(path, write_value, value, 0600, how, error);
}

/* Fails with EEXIST if the name is another's. */
static int write_document(struct tw_part *part, const char *path, json_object *document,
                          struct tw_error *error)
{
    struct stat status;
    bool exists = tw_file_stat(path, &status) == 0;
    if (exists && !is_same_file(&status, &part->file) && !may_replace(part, path, document)) {
        errno = EEXIST;
        return tw_fail(error, "%s is not this daemon's to replace", path);
    }
    if (write_json(path, document, exists ? TW_FILE_REPLACE : TW_FILE_CREATE, error) != 0)
        return -1;
    tw_file_stat(path, &part->file);
    return 0;
}

static int write_summary(const char *path, json_object *document, struct tw_error *error)
{
    json_object *summary = tw_summary_of_node(document);
    int result = write_json(path, summary, TW_FILE_REFRESH, error);
    json_object_put(summary);
    if (result != 0)
        unlink(path); /* an old summary would hide the new document */
    return result;
}

int tw_part_write(struct tw_part *part, const char *directory, json_object *document,
                  struct tw_error *error)
{
    struct tw_part_name first = tw_part_first_name(tw_json_text(tw_part_host(document), "host"));
    struct tw_part_name name = part->name.text[0] ? part->name : first;
    if (tw_file_make_directories(directory, 0700, error) != 0)
        return -1;
    for (int tries = 1; write_document(
             part, tw_path("%s/%s" TW_DOCUMENT_SUFFIX, directory, name.text).text, document, error);
         tries++) {
        if (errno != EEXIST || tries == MAX_NAMES)
            return -1;
        snprintf(name.text, sizeof name.text, tries == 1 ? "%.200s~%s" : "%.200s~%s-%d", first.text,
                 part->id, tries);
    }
    part->name = name;
    return write_summary(tw_path("%s/%s" TW_SUMMARY_SUFFIX, directory, name.text).text, document,
                         error);
}
