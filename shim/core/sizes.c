#include "shim/core/sizes.h"

#include <sys/param.h>

#include "shim/core/counters.h"
#include "shim/core/lock.h"
#include "shim/host/memory.h"

enum {
    LARGE_UNITS = 1024 / TW_WIRE_SIZE_UNIT,
    MOST_OUTERS = 16,   /* that are linked to one type at a time, so that sharing takes no memory */
    MOST_SEARCHED = 64, /* of the inner types of one, since the lock is held meanwhile */
    FIRST_CAPACITY = 128,
    MAX_CAPACITY = 1 << 28,
};

/* A word has IS_RECORD and a record's index, or else the elements and the units themselves. */
#define IS_RECORD (UINT32_C(1) << 31)
#define IS_ADDED (UINT32_C(1) << 30) /* to the size of an outer type */
enum {
    UNIT_BITS = 16,
    MOST_UNITS = (1 << UNIT_BITS) - 1,
    MOST_ELEMENTS = (1 << 14) - 1,
};

struct record {
    struct tw_site *site; /* NULL once freed; the units then count in its first outer type's */
    uint64_t units;
    uint32_t elements;
    uint32_t handle; /* its low bits */
    uint32_t outers; /* the first link to one */
    uint32_t inners;
};

struct link {
    uint32_t inner, outer;
    uint32_t next_outer, next_inner; /* links */
};

union slot {
    struct record record;
    struct link link;
    uint32_t next_spare;
};

/* Under tw_lock. Index 0 stands for none. */
static union slot *slots;
static uint32_t capacity, used, spare;

/* The site of records that are being removed. */
static struct tw_site nowhere;

/* Returns 0 without memory. May move the slots. */
static uint32_t allocate(void)
{
    uint32_t index = spare;
    if (index) {
        spare = slots[index].next_spare;
        return index;
    }
    if (used + 1 >= capacity) {
        size_t more = capacity ? 2 * (size_t)capacity : FIRST_CAPACITY;
        void *moved = more <= MAX_CAPACITY
                          ? tw_remap(slots, capacity * sizeof *slots, more * sizeof *slots)
                          : NULL;
        if (!moved)
            return 0;
        slots = moved;
        capacity = more;
    }
    return ++used;
}

static void give_back(uint32_t index)
{
    slots[index].next_spare = spare;
    spare = index;
}

static uint32_t add_record(struct record record)
{
    uint32_t index = allocate();
    if (index)
        slots[index].record = record;
    return index;
}

/* The site keeps the whole sum, so that its total is right again after it has saturated. */
static void charge_site(struct tw_site *site, int64_t units)
{
    site->extra_units += units;
    site->total->extra_units = MIN(site->extra_units, UINT32_MAX);
    tw_journal_touch(&site->changing);
}

/* Adds to a record, and to whatever its units count in. */
static void charge(uint32_t index, int64_t units)
{
    struct record *record = &slots[index].record;
    for (record->units += units; !record->site; record->units += units)
        record = &slots[slots[record->outers].link.outer].record;
    if (record->site != &nowhere)
        charge_site(record->site, units);
}

static uint32_t units_in(uint32_t word)
{
    return word & MOST_UNITS;
}

static uint32_t elements_in(uint32_t word)
{
    if (word & IS_RECORD)
        return MAX(1, slots[word & ~IS_RECORD].record.elements);
    return MAX(1, word >> UNIT_BITS & MOST_ELEMENTS);
}

static void link_to(struct tw_size *size, uint32_t inner)
{
    uint32_t last = 0, count = 0, index;
    for (uint32_t at = slots[inner].record.outers; at; at = slots[last = at].link.next_outer)
        if (slots[at].link.outer == size->record || ++count == MOST_OUTERS)
            return;
    if (!size->record)
        size->record = add_record((struct record){.site = size->site});
    if (!size->record || !(index = allocate()))
        return;
    struct record *outer = &slots[size->record].record;
    slots[index].link = (struct link){inner, size->record, 0, outer->inners};
    outer->inners = index;
    *(last ? &slots[last].link.next_outer : &slots[inner].record.outers) = index;
}

static void add_inner(struct tw_size *size, uintptr_t inner, struct tw_site *site, uint32_t *word)
{
    if (!(*word & IS_RECORD) && units_in(*word) >= LARGE_UNITS) {
        uint32_t index = add_record(
            (struct record){site, units_in(*word), elements_in(*word), (uint32_t)inner, 0, 0});
        *word = index ? IS_RECORD | index : *word;
    }
    if (*word & IS_RECORD) {
        link_to(size, *word & ~IS_RECORD);
    } else if (!(*word & IS_ADDED)) {
        size->bytes += site->bytes_each + (uint64_t)units_in(*word) * TW_WIRE_SIZE_UNIT;
        *word |= IS_ADDED;
    }
}

uint32_t tw_size_add_inner(struct tw_size *size, uintptr_t inner)
{
    struct tw_site *site;
    tw_lock();
    uint32_t *word = tw_ledger_size(&tw_ledgers[TW_KIND_DATATYPE], inner, &site);
    uint32_t elements = word ? MAX(elements_in(*word), site->elements_each) : 0;
    if (word)
        add_inner(size, inner, site, word);
    tw_unlock();
    return elements;
}

/* NULL if the type has none. */
static const struct record *record_of(uintptr_t type)
{
    struct tw_site *site;
    const uint32_t *word = tw_ledger_size(&tw_ledgers[TW_KIND_DATATYPE], type, &site);
    return word && *word & IS_RECORD ? &slots[*word & ~IS_RECORD].record : NULL;
}

void tw_size_add_reference(struct tw_size *size, uintptr_t outer, uintptr_t inner)
{
    tw_lock();
    const struct record *record = record_of(outer);
    uint32_t at = record ? record->inners : 0;
    for (int tried = 0; at && tried < MOST_SEARCHED; tried++, at = slots[at].link.next_inner)
        if (slots[slots[at].link.inner].record.handle == (uint32_t)inner) {
            link_to(size, slots[at].link.inner);
            break;
        }
    tw_unlock();
}

uint32_t tw_size_inner_elements(uintptr_t outer, size_t count)
{
    uint64_t sum = 0, found = 0;
    tw_lock();
    const struct record *record = record_of(outer);
    uint32_t at = record ? record->inners : 0;
    for (; at && found < MOST_SEARCHED; found++, at = slots[at].link.next_inner)
        sum += slots[slots[at].link.inner].record.elements;
    uint32_t elements = found && count ? MIN(sum / found, record->elements / count) : 0;
    tw_unlock();
    return elements;
}

/* Takes a link from among its inner type's. Returns whether nothing holds that type any longer. */
static bool unlink_outer(uint32_t index)
{
    struct record *inner = &slots[slots[index].link.inner].record;
    uint32_t *at = &inner->outers;
    while (*at != index)
        at = &slots[*at].link.next_outer;
    *at = slots[index].link.next_outer;
    if (!inner->site && inner->outers && at == &inner->outers)
        charge(slots[inner->outers].link.outer, (int64_t)inner->units);
    return !inner->site && !inner->outers;
}

/* For a record that nothing holds. Types may be nested to any depth, so the records that are yet
 * to be removed are a list, by their `outers`. */
static void remove_record(uint32_t index)
{
    for (slots[index].record.site = &nowhere; index;) {
        uint32_t waiting = slots[index].record.outers;
        for (uint32_t at = slots[index].record.inners, next; at; at = next) {
            uint32_t inner = slots[at].link.inner;
            next = slots[at].link.next_inner;
            if (unlink_outer(at)) {
                slots[inner].record.site = &nowhere;
                slots[inner].record.outers = waiting;
                waiting = inner;
            }
            give_back(at);
        }
        give_back(index);
        index = waiting;
    }
}

static void drop(struct tw_site *site, uint32_t word)
{
    if (!(word & IS_RECORD)) {
        charge_site(site, -(int64_t)units_in(word));
        return;
    }
    struct record *record = &slots[word & ~IS_RECORD].record;
    charge_site(site, -(int64_t)record->units);
    record->site = NULL;
    record->units += site->bytes_each / TW_WIRE_SIZE_UNIT;
    if (record->outers)
        charge(slots[record->outers].link.outer, (int64_t)record->units);
    else
        remove_record(word & ~IS_RECORD);
}

void tw_size_assign(struct tw_size *size, uintptr_t handle)
{
    uint64_t units = MIN((size->bytes + TW_WIRE_SIZE_UNIT / 2) / TW_WIRE_SIZE_UNIT, UINT32_MAX);
    if (!units && size->elements <= 1 && !size->record)
        return;
    struct tw_site *site;
    uint32_t word = IS_RECORD;
    tw_lock();
    if (!size->record && (units > MOST_UNITS || size->elements > MOST_ELEMENTS))
        size->record = add_record((struct record){.site = size->site});
    if (size->record) {
        word |= size->record;
        slots[size->record].record.elements = size->elements;
        slots[size->record].record.handle = (uint32_t)handle;
        charge(size->record, (int64_t)units);
    } else {
        word = MIN(size->elements, MOST_ELEMENTS) << UNIT_BITS | MIN(units, MOST_UNITS);
        charge_site(size->site, units_in(word));
    }
    uint32_t *own = tw_ledger_size(&tw_ledgers[size->site->kind], handle, &site);
    /* A struct may be put where one of its members was, and has then been taken for that. */
    if (own && site == size->site && !(*own & ~IS_ADDED))
        *own = word;
    else /* the ledger had no memory for it */
        drop(size->site, word);
    tw_unlock();
}

__attribute__((noinline)) void tw_size_drop(struct tw_site *site, uint32_t word)
{
    tw_lock();
    drop(site, word);
    tw_unlock();
}
