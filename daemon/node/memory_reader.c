#include "node/memory_reader.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "node/memory_mounts.h"
#include "shim/common/hash.h"
#include "shim/common/proc.h"

enum {
    LARGEST_MOUNTINFO = 64 << 20,
    LARGEST_FILE = 16 << 10, /* of the others */
    NO_LIMIT = -1,
};

/* Version 1 writes "none" as nearly 2^63. */
#define LARGEST_AMOUNT (INT64_C(1) << 60)

/* By a cgroup's version. tmpfs and shared memory cannot be taken back, and are not in these lists.
 */
static const struct {
    const char *limit, *usage;
    const char *reclaimable[3]; /* in memory.stat; only the first must be there */
} files[] = {
    [1] = {"memory.limit_in_bytes",
           "memory.usage_in_bytes",
           {"total_inactive_file", "total_active_file"}},
    [2] = {"memory.max", "memory.current", {"inactive_file", "active_file", "slab_reclaimable"}},
};

struct keyed {
    uint64_t key;
    uint64_t round; /* the last that used it; 0 while it is new */
};

struct table {
    void *tree;
    struct tw_list entries;
};

struct cgroup {
    struct keyed entry;       /* the key is a hash of the directory */
    struct cgroup *parent;    /* NULL at the top of the mount */
    struct tw_memory nearest; /* among it, its ancestors and the node */
    int version;
    bool is_unlimited;
    char directory[];
};

struct process {
    struct keyed entry; /* the key is a hash of the pid and the start time */
    bool is_located;
    struct cgroup *cgroup; /* NULL if only the node limits it */
};

struct tw_memory_reader {
    const char *proc;
    struct tw_list mounts;
    bool has_mounts;
    struct table cgroups, processes;
    uint64_t round;
    struct tw_memory node;
    char text[LARGEST_FILE];
};

/* Finds the entry, or adds one of `size` zeros. NULL without memory. */
static void *obtain(struct table *table, uint64_t key, size_t size)
{
    void **found = tfind(&key, &table->tree, tw_compare_keys);
    struct keyed *entry = found ? *found : tw_list_add(&table->entries, size);
    if (found || !entry)
        return entry;
    entry->key = key;
    return tsearch(entry, &table->tree, tw_compare_keys) ? entry : NULL;
}

static void forget_unused(struct table *table, uint64_t round)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->entries.count; i++) {
        struct keyed *entry = table->entries.items[i];
        if (entry->round == round) {
            table->entries.items[kept++] = entry;
        } else {
            tdelete(entry, &table->tree, tw_compare_keys);
            free(entry);
        }
    }
    table->entries.count = kept;
}

/* The keys spread these readings over the rounds. */
static bool is_due(const struct tw_memory_reader *reader, const struct keyed *entry)
{
    return (entry->key / 2 + reader->round) % TW_MEMORY_RECHECK_ROUNDS == 0;
}

/* The text lasts until the next call. It is "" on failure, and errno says why. */
static char *read_file(struct tw_memory_reader *reader, const char *directory, const char *name)
{
    errno = 0;
    tw_proc_read(tw_path("%s/%s", directory, name).text, reader->text, sizeof reader->text);
    return reader->text;
}

/* -1 unless `text` is a number, then `unit`, and then the end of the line. */
static int64_t amount_in(const char *text, const char *unit)
{
    size_t digits = strspn(text, "0123456789"), length = strlen(unit);
    if (!digits || strncmp(text + digits, unit, length) != 0 || text[digits + length] != '\n')
        return -1;
    int64_t amount = strtoll(text, NULL, 10);
    return MIN(amount, LARGEST_AMOUNT);
}

/* The same for the line that starts with the word `name`. */
static int64_t amount_named(const char *text, const char *name, const char *unit)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, name)); at += length)
        if ((at == text || at[-1] == '\n') && at[length] == ' ')
            return amount_in(at + length + strspn(at + length, " "), unit);
    return -1;
}

static struct tw_memory read_node(struct tw_memory_reader *reader)
{
    const char *text = read_file(reader, reader->proc, "meminfo");
    int64_t total = amount_named(text, "MemTotal:", " kB"),
            available = amount_named(text, "MemAvailable:", " kB");
    if (total <= 0 || total > LARGEST_AMOUNT / 1024 || available < 0)
        return (struct tw_memory){0};
    return (struct tw_memory){total * 1024, MAX(0, total - available) * 1024, .pool = 1};
}

/* 0 if it cannot be read. The file is missing where the memory controller is not in use. */
static int64_t read_limit(struct tw_memory_reader *reader, const struct cgroup *cgroup)
{
    const char *text = read_file(reader, cgroup->directory, files[cgroup->version].limit);
    if ((!*text && errno == ENOENT) || strcmp(text, "max\n") == 0)
        return NO_LIMIT;
    int64_t limit = amount_in(text, "");
    return limit == LARGEST_AMOUNT ? NO_LIMIT : MAX(0, limit);
}

/* -1 if it cannot be read. With the page cache in it, any job that writes files would look full. */
static int64_t read_used(struct tw_memory_reader *reader, const struct cgroup *cgroup)
{
    const char *const *names = files[cgroup->version].reclaimable;
    int64_t used =
        amount_in(read_file(reader, cgroup->directory, files[cgroup->version].usage), "");
    const char *text = read_file(reader, cgroup->directory, "memory.stat");
    if (used < 0 || amount_named(text, names[0], "") < 0)
        return -1;
    for (size_t i = 0; i < sizeof files->reclaimable / sizeof *names && names[i]; i++) {
        int64_t amount = amount_named(text, names[i], "");
        used -= MAX(0, amount);
    }
    return MAX(0, used);
}

/* A limit that cannot be read may be the nearest, so it makes all below it unknown. */
static struct tw_memory nearer(struct tw_memory_reader *reader, struct cgroup *cgroup,
                               struct tw_memory above)
{
    if (cgroup->is_unlimited && !is_due(reader, &cgroup->entry))
        return above;
    int64_t limit = read_limit(reader, cgroup);
    cgroup->is_unlimited = limit == NO_LIMIT;
    if (cgroup->is_unlimited || (above.is_cgroup && !above.limit))
        return above;
    int64_t used = limit ? read_used(reader, cgroup) : -1;
    if (used < 0)
        return (struct tw_memory){.is_cgroup = true};
    bool is_nearer = !above.limit || limit - used < above.limit - above.used;
    return is_nearer ? (struct tw_memory){limit, used, cgroup->entry.key, true} : above;
}

/* Reads those of the cgroup and its ancestors that this round has not, from the top down. */
static struct tw_memory nearest_to(struct tw_memory_reader *reader, struct cgroup *cgroup)
{
    while (cgroup && cgroup->entry.round != reader->round) {
        struct cgroup *top = cgroup;
        while (top->parent && top->parent->entry.round != reader->round)
            top = top->parent;
        top->nearest = nearer(reader, top, top->parent ? top->parent->nearest : reader->node);
        top->entry.round = reader->round;
    }
    return cgroup ? cgroup->nearest : reader->node;
}

/* NULL without memory. */
static struct cgroup *obtain_cgroup(struct tw_memory_reader *reader,
                                    const struct tw_cgroup_place *place)
{
    const char *directory = place->directory.text;
    struct cgroup *parent = NULL;
    for (size_t length = place->top_length;; length += 1 + strcspn(directory + length + 1, "/")) {
        struct cgroup *cgroup =
            obtain(&reader->cgroups, tw_hash_bytes(TW_HASH_START, directory, length),
                   sizeof *cgroup + length + 1);
        if (cgroup && !cgroup->version) {
            memcpy(cgroup->directory, directory, length);
            cgroup->version = place->version;
            cgroup->parent = parent;
        }
        if (!cgroup || !directory[length])
            return cgroup;
        parent = cgroup;
    }
}

/* A process that cannot be read, perhaps because it is ending, stays where it was. */
static void locate(struct tw_memory_reader *reader, struct process *process,
                   const struct tw_memory_query *query)
{
    struct tw_path directory = tw_path("%s/%d", reader->proc, (int)query->pid);
    char *membership = read_file(reader, directory.text, "cgroup");
    if (!*membership && errno != ENOENT) /* a kernel without cgroups has no such file */
        return;
    struct tw_proc_stat stat = tw_proc_stat_at(tw_path("%s/stat", directory.text).text);
    if (!stat.state || stat.state == 'X' || (stat.state == 'Z' && process->is_located) ||
        (query->start_ticks && stat.start_ticks != query->start_ticks))
        return;
    struct tw_cgroup_place place;
    bool is_shown = tw_cgroup_locate(&reader->mounts, membership, &place);
    process->cgroup = is_shown && place.version ? obtain_cgroup(reader, &place) : NULL;
    process->is_located = is_shown && (process->cgroup || !place.version);
}

static struct tw_memory answer(struct tw_memory_reader *reader, const struct tw_memory_query *query)
{
    uint64_t key = tw_hash_number(tw_hash_number(TW_HASH_START, query->pid), query->start_ticks);
    struct process *process = obtain(&reader->processes, key, sizeof *process);
    if (!process)
        return (struct tw_memory){0};
    if (!process->entry.round || is_due(reader, &process->entry))
        locate(reader, process, query);
    process->entry.round = reader->round;
    struct tw_memory nearest = nearest_to(reader, process->cgroup);
    return process->is_located && nearest.limit ? nearest : (struct tw_memory){0};
}

static bool read_mounts(struct tw_memory_reader *reader)
{
    size_t size;
    struct tw_error error;
    char *text = tw_file_read(tw_path("%s/self/mountinfo", reader->proc).text, LARGEST_MOUNTINFO,
                              &size, &error);
    tw_list_clear(&reader->mounts, free);
    bool is_read = text && tw_cgroup_mounts_parse(text, &reader->mounts) == 0;
    free(text);
    return is_read;
}

void tw_memory_read(struct tw_memory_reader *reader, struct tw_memory_query *queries, size_t count)
{
    reader->round++;
    reader->has_mounts = reader->has_mounts || read_mounts(reader);
    reader->node = read_node(reader);
    for (size_t i = 0; i < count; i++)
        queries[i].memory =
            reader->has_mounts ? answer(reader, &queries[i]) : (struct tw_memory){0};
    forget_unused(&reader->processes, reader->round);
    forget_unused(&reader->cgroups, reader->round);
}

struct tw_memory_reader *tw_memory_reader_create(const char *proc)
{
    struct tw_memory_reader *reader = calloc(1, sizeof *reader);
    if (reader)
        reader->proc = proc;
    return reader;
}

static void clear_table(struct table *table)
{
    tdestroy(table->tree, tw_keep_item);
    tw_list_clear(&table->entries, free);
}

void tw_memory_reader_destroy(struct tw_memory_reader *reader)
{
    if (!reader)
        return;
    clear_table(&reader->processes);
    clear_table(&reader->cgroups);
    tw_list_clear(&reader->mounts, free);
    free(reader);
}
