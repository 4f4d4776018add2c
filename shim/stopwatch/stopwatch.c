#include "shim/stopwatch/stopwatch.h"

#include <string.h>

#include "shim/common/hash.h"
#include "shim/core/journal.h"
#include "shim/core/lock.h"
#include "shim/guest.h"
#include "shim/host/race_checker.h"
#include "shim/mpi/library.h"
#include "shim/rank.h"
#include "shim/typewatch.h"

enum {
    MAX_DEPTH = 32,
    BUCKETS = 256,
};

struct reading {
    uint64_t created, freed, nanoseconds;
};

/* A name under one parent. It counts for the whole process while any thread is inside. */
struct region {
    struct tw_changing changing;
    struct tw_wire_region *record;
    struct region *parent, *next_in_bucket;
    unsigned depth, threads_inside;
    struct reading counted; /* up to where `record` has been brought */
};

struct name {
    const char *text; /* has no terminator */
    size_t length;
};

/* Under tw_lock. */
static struct {
    struct region regions[TW_WIRE_MAX_REGIONS];
    struct region *buckets[BUCKETS];
    unsigned count;
} stopwatch;

static _Thread_local struct region *innermost;
static _Thread_local uint64_t unrecorded; /* open regions inside `innermost` that met a limit */

static const struct tw_journal_kind *const datatypes = &tw_journal.kinds[TW_KIND_DATATYPE];

static struct reading take_reading(void)
{
    return (struct reading){datatypes->created, datatypes->freed, tw_nanoseconds(CLOCK_MONOTONIC)};
}

static void count_up_to(struct region *region, struct reading now)
{
    region->record->created += now.created - region->counted.created;
    region->record->freed += now.freed - region->counted.freed;
    region->record->nanoseconds += now.nanoseconds - region->counted.nanoseconds;
    region->counted = now;
}

static bool is_named(struct name name, const char *text)
{
    return strncmp(text, name.text, name.length) == 0 && text[name.length] == '\0';
}

static const char *name_of(const struct region *region)
{
    return (const char *)(region->record + 1);
}

static struct region *add_region(struct name name)
{
    size_t size = sizeof(struct tw_wire_region) + name.length + 1;
    unsigned depth = innermost ? innermost->depth + 1 : 1;
    struct tw_wire_region *record = stopwatch.count < TW_WIRE_MAX_REGIONS && depth <= MAX_DEPTH
                                        ? tw_journal_reserve(size)
                                        : NULL;
    if (!record)
        return NULL;
    record->id = stopwatch.count;
    record->parent = innermost ? innermost->record->id : TW_WIRE_NONE;
    memcpy(record + 1, name.text, name.length);
    tw_journal_publish(&record->header, TW_WIRE_REGION, TW_KIND_DATATYPE, size);
    struct region *region = &stopwatch.regions[stopwatch.count++];
    *region = (struct region){
        .changing.record = &record->header, .record = record, .parent = innermost, .depth = depth};
    return region;
}

/* The region of this name inside the thread's innermost one; NULL past a limit. */
static struct region *obtain_region(struct name name)
{
    uint64_t hash = tw_hash_number(TW_HASH_START, (uintptr_t)innermost);
    struct region **link =
        &stopwatch.buckets[tw_hash_bytes(hash, name.text, name.length) % BUCKETS];
    while (*link && ((*link)->parent != innermost || !is_named(name, name_of(*link))))
        link = &(*link)->next_in_bucket;
    if (!*link && !(*link = add_region(name)))
        tw_journal_note_gap(TW_GAP_REGION_LIMIT);
    return *link;
}

static void begin(struct name name)
{
    struct region *region = unrecorded ? NULL : obtain_region(name);
    if (!region) {
        unrecorded++;
        return;
    }
    if (region->threads_inside++ == 0)
        region->counted = take_reading();
    region->record->entries++;
    tw_journal_touch(&region->changing);
    innermost = region;
}

static void end(struct name name)
{
    if (unrecorded) {
        unrecorded--;
        return;
    }
    struct region *region = innermost;
    while (region && !is_named(name, name_of(region)))
        region = region->parent;
    if (region) {
        for (struct reading now = take_reading(); innermost != region->parent;
             innermost = innermost->parent) {
            count_up_to(innermost, now);
            innermost->threads_inside--;
            tw_journal_touch(&innermost->changing);
        }
    } else if ((region = obtain_region(name))) {
        region->record->unmatched_ends++;
        tw_journal_touch(&region->changing);
    }
}

/* "live", or with a kind before it, "communicator live". */
static long long count(struct name name)
{
    int kind = TW_KIND_DATATYPE;
    const char *blank = memchr(name.text, ' ', name.length);
    if (blank) {
        size_t length = (size_t)(blank - name.text);
        kind = tw_kind_find(name.text, length);
        name = (struct name){blank + 1, name.length - length - 1};
    }
    if (kind < 0 || !tw_journal_watches(kind))
        return -1;
    const struct tw_journal_kind *all = &tw_journal.kinds[kind];
    if (is_named(name, "live"))
        return (long long)(all->created - all->freed);
    if (is_named(name, "created"))
        return (long long)all->created;
    return is_named(name, "freed") ? (long long)all->freed : -1;
}

/* What typewatch.h and the Fortran and Python modules look for. */
TW_EXPORT long long typewatch_stopwatch_v1(int operation, const char *text, size_t length)
{
    tw_rank_start();
    if (!text || !tw_rank_is_counting() ||
        (operation != TYPEWATCH_COUNT && !tw_journal_watches(TW_KIND_DATATYPE)))
        return -1;
    struct name name = {text,
                        strnlen(text, length < TW_WIRE_MAX_NAME ? length : TW_WIRE_MAX_NAME - 1)};
    tw_lock();
    tw_race_checker_pause();
    if (operation == TYPEWATCH_BEGIN)
        begin(name);
    else if (operation == TYPEWATCH_END)
        end(name);
    long long answer = operation == TYPEWATCH_COUNT ? count(name) : -1;
    tw_race_checker_resume();
    tw_unlock();
    return answer;
}

void tw_stopwatch_settle(void)
{
    tw_lock();
    struct reading now = take_reading();
    for (unsigned i = 0; i < stopwatch.count; i++) {
        struct region *region = &stopwatch.regions[i];
        if (region->threads_inside == 0)
            continue;
        /* Time alone is no news: an idle rank sends nothing. */
        if (now.created != region->counted.created || now.freed != region->counted.freed)
            tw_journal_touch(&region->changing);
        count_up_to(region, now);
    }
    tw_unlock();
}
