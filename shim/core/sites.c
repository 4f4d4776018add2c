#include "shim/core/sites.h"

#include <string.h>

#include "shim/core/lock.h"
#include "shim/host/memory.h"
#include "shim/host/race_checker.h"

enum {
    BUCKETS = 8192,
    SITES_A_BLOCK = 512,
    MAX_SITES = TW_WIRE_MAX_SITES - TW_CALL_COUNT, /* the rest are the overflow sites */
    NAME_ROOM = 128,                               /* MPI_MAX_OBJECT_NAME is no larger */
};

/* Under tw_lock. */
static struct tw_site *buckets[BUCKETS], overflow_sites[TW_CALL_COUNT];
static struct tw_site first_block[SITES_A_BLOCK];
static struct tw_site *block = first_block;
static uint32_t published_count, scripted_count, block_used;

static struct tw_site **bucket_of(uint64_t key)
{
    return &buckets[(key ^ key >> 32) % BUCKETS];
}

static struct tw_site *find(uint64_t key)
{
    struct tw_site *site = *bucket_of(key);
    while (site && site->key != key)
        site = site->next;
    return site;
}

/* The next free site, which is taken only once it is inserted. NULL without memory. */
static struct tw_site *next_free(void)
{
    if (block_used == SITES_A_BLOCK) {
        struct tw_site *another = tw_map(sizeof first_block);
        if (!another)
            return NULL;
        block = another;
        block_used = 0;
    }
    return &block[block_used];
}

static struct tw_site *insert(struct tw_site *site, uint64_t key)
{
    block_used++;
    site->key = key;
    site->next = *bucket_of(key);
    return *bucket_of(key) = site;
}

struct tw_site *tw_site_find(uint64_t key)
{
    tw_lock();
    struct tw_site *site = find(key);
    tw_unlock();
    return site;
}

/* The record's size, with as many of the script's frames as fit. */
static size_t measure(const struct tw_site_description *description, size_t *script_depth)
{
    const struct tw_script *script = description->script;
    size_t size = sizeof(struct tw_wire_site) + description->depth * sizeof(struct tw_wire_frame) +
                  strlen(description->example) + 1;
    size_t room = TW_WIRE_MAX_FRAMES - description->depth, taken = 0;
    for (; script && taken < script->depth && taken < room; taken++) {
        const struct tw_script_frame *frame = &script->frames[taken];
        size_t more =
            sizeof(struct tw_wire_frame) + strlen(frame->function) + strlen(frame->file) + 2;
        if (size + more > TW_WIRE_MAX_PACKET / 2)
            break;
        size += more;
    }
    *script_depth = taken;
    return size;
}

static void fill(struct tw_wire_site *record, const struct tw_site_description *description,
                 size_t script_depth)
{
    const struct tw_script *script = description->script;
    struct tw_wire_frame *frames = (struct tw_wire_frame *)(record + 1);
    record->frame_count = description->depth + script_depth;
    if (description->truncated || (script && (script->truncated || script_depth < script->depth)))
        record->flags = TW_SITE_TRUNCATED;
    for (size_t i = 0; i < description->depth; i++)
        *frames++ = description->frames[i];
    char *strings = stpcpy((char *)(frames + script_depth), description->example) + 1;
    for (size_t i = 0; script && i < script_depth; i++) {
        const struct tw_script_frame *frame = &script->frames[i];
        frames[i] = (struct tw_wire_frame){.module = TW_WIRE_SCRIPT, .line = frame->line};
        strings = stpcpy(stpcpy(strings, frame->function) + 1, frame->file) + 1;
    }
}

/* The room reserved for `record` must hold its total as well. */
static void publish(struct tw_site *site, const struct tw_site_description *description,
                    struct tw_wire_site *record, size_t size)
{
    record->call = description->call;
    record->flags |= TW_SITE_SIZED;
    site->bytes_each = record->bytes_each = description->bytes_each;
    site->elements_each = description->elements_each;
    site->units_each = description->units_each;
    site->id = record->id = published_count++;
    site->kind = tw_calls[record->call].kind;
    tw_journal_publish(&record->header, TW_WIRE_SITE, site->kind, size);
    site->total = (struct tw_wire_total *)((char *)record + record->header.length);
    site->total->site = site->id;
    site->changing.record = &site->total->header;
    tw_journal_publish(&site->total->header, TW_WIRE_TOTAL, site->kind, sizeof *site->total);
}

static struct tw_site *overflow_site(const struct tw_site_description *description)
{
    _Static_assert(sizeof(struct tw_wire_site) + sizeof(struct tw_wire_total) +
                           4 * sizeof(struct tw_wire_header) <=
                       TW_JOURNAL_ESSENTIAL,
                   "the overflow sites always fit");
    struct tw_site *site = &overflow_sites[description->call];
    tw_journal_note_gap(TW_GAP_SITE_LIMIT);
    if (!site->total) {
        size_t size = sizeof(struct tw_wire_site) + 1;
        struct tw_wire_site *record = tw_journal_reserve_essential(size + sizeof *site->total);
        record->flags = TW_SITE_OVERFLOW;
        publish(site, description, record, size);
    }
    return site;
}

struct tw_site *tw_site_add(uint64_t key, const struct tw_site_description *description)
{
    size_t script_depth, size = measure(description, &script_depth);
    tw_lock();
    struct tw_site *site = find(key), *fresh = site ? NULL : next_free();
    struct tw_wire_site *record = fresh && published_count < MAX_SITES
                                      ? tw_journal_reserve(size + sizeof *site->total)
                                      : NULL;
    if (record) {
        fill(record, description, script_depth);
        publish(fresh, description, record, size);
        site = insert(fresh, key);
    } else if (!site) {
        site = overflow_site(description);
    }
    tw_unlock();
    return site;
}

struct tw_site *tw_site_add_scripted(uint64_t key, uint64_t script_key, bool is_mpi4py)
{
    tw_lock();
    struct tw_site *site = find(key), *fresh = site ? NULL : next_free();
    if (fresh && scripted_count < MAX_SITES) {
        scripted_count++;
        fresh->script_key = script_key;
        fresh->is_mpi4py = is_mpi4py;
        site = insert(fresh, key);
    }
    tw_unlock();
    return site;
}

void tw_site_set_name(struct tw_site *site, const char *name)
{
    /* One record with room for any name, whose last byte stays NUL. */
    struct tw_wire_name *record = (struct tw_wire_name *)site->name.record;
    if (!record) {
        if (!(record = tw_journal_reserve(sizeof *record + NAME_ROOM)))
            return;
        record->site = site->id;
        site->name.record = &record->header;
        tw_journal_publish(&record->header, TW_WIRE_NAME, site->kind, sizeof *record + NAME_ROOM);
    }
    char *text = (char *)(record + 1);
    tw_race_checker_pause();
    if (strncmp(text, name, NAME_ROOM - 1) != 0) {
        strncpy(text, name, NAME_ROOM - 1);
        tw_journal_touch(&site->name);
    }
    tw_race_checker_resume();
}
