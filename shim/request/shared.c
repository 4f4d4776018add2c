#include "shim/request/shared.h"

#include <sys/param.h>

#include "shim/core/counters.h"
#include "shim/core/lock.h"
#include "shim/host/memory.h"
#include "shim/host/reader.h"
#include "shim/host/work_stack.h"
#include "shim/loader/mpi_objects.h"
#include "shim/mpi/library.h"
#include "shim/stack/cache.h"

#define KIND TW_KIND_REQUEST

enum {
    ENTRY_BITS = 14,
    MOST_VALUES = 16,
};

/* A variable that a request was put in. A stack's addresses are used again, so a variable there is
 * also known by the return address above it, which shows whether its function is still the same.
 * An entry that is pushed out leaves its request without a variable, like a copy. */
struct entry {
    uintptr_t address;
    struct tw_site *site;
    uint32_t to_guard; /* bytes up to that return address; 0 if there is none */
    uint32_t guard;    /* its low bits */
    bool is_live;
};

static uintptr_t values[MOST_VALUES + 1]; /* those found so far, then zeros */
static struct entry *entries;
static struct tw_site *holders; /* by next_holder; some may hold none any more */
static struct tw_site *unplaced;
static uint64_t library_count;

static bool is_builtin_in_mpich(uint32_t handle)
{
    return handle >> 30 == 1;
}

TW_INLINE bool tw_shared_is_known(uintptr_t value, bool is_wide)
{
    if (!is_wide && is_builtin_in_mpich(value))
        return true;
    for (const uintptr_t *known = values; *known; known++)
        if (*known == value)
            return true;
    return false;
}

struct question {
    uintptr_t value;
    bool is_static;
    int (*to_int)(uintptr_t);
};

static void find_object(void *data)
{
    struct question *question = data;
    question->is_static = tw_object_at(question->value) != NULL;
}

static void ask_loader(void *data)
{
    struct question *question = data;
    tw_loader_visit(find_object, question);
    if (question->is_static && !tw_mpi.is_open_mpi)
        question->to_int = tw_mpi_library_symbol(tw_mpi.code, "PMPI_Request_toint");
}

/* Open MPI and its plugins allocate all other requests. MPICH's first few are static as well, but
 * its own handles tell. */
bool tw_shared_examine(uintptr_t value)
{
    struct question question = {.value = value};
    tw_work_stack_run(ask_loader, &question);
    return question.to_int ? is_builtin_in_mpich(question.to_int(value)) : question.is_static;
}

bool tw_shared_learn(uintptr_t value)
{
    for (size_t i = 0; i < MOST_VALUES; i++)
        if (!values[i] || values[i] == value) {
            values[i] = value;
            return true;
        }
    return false;
}

static TW_INLINE bool is_on_own_stack(uintptr_t address)
{
    return address - tw_thread_stack.start < tw_thread_stack.end - tw_thread_stack.start;
}

static __attribute__((noinline)) void describe(struct entry *entry, struct tw_site *site,
                                               uintptr_t address, const void *frame)
{
    uintptr_t slot =
        frame && is_on_own_stack(address) ? tw_stack_cache_slot_above(frame, address) : 0;
    *entry = (struct entry){.address = address, .site = site};
    if (slot && slot - address <= UINT32_MAX) {
        entry->to_guard = slot - address;
        entry->guard = tw_word_at(slot);
    }
}

/* Another thread's stack may be gone, so its guard is not read. */
static TW_INLINE bool holds_request(const struct entry *entry, uintptr_t address)
{
    uintptr_t slot = address + entry->to_guard;
    if (entry->address != address || !entry->is_live)
        return false;
    if (!entry->to_guard || address < tw_thread_stack.start)
        return true;
    return slot < tw_thread_stack.end ? (uint32_t)tw_word_at(slot) == entry->guard
                                      : address >= tw_thread_stack.end;
}

/* The elements of one array never push each other out, unless it is longer than the table. */
static TW_INLINE struct entry *entry_for(uintptr_t address, bool is_wide)
{
    uintptr_t index = address >> (is_wide ? 3 : 2);
    return &entries[(index + (index >> ENTRY_BITS) * 0x2f5) % (1 << ENTRY_BITS)];
}

static TW_INLINE void change_count(struct tw_site *site, int64_t change)
{
    site->shared += change;
    tw_journal.kinds[KIND].record->shared += change;
}

TW_INLINE void tw_shared_add(struct tw_site *site, uintptr_t address, const void *frame,
                             bool is_wide)
{
    if (TW_UNLIKELY(!entries))
        entries = tw_map(sizeof *entries << ENTRY_BITS);
    if (TW_LIKELY(entries && address)) {
        struct entry *entry = entry_for(address, is_wide);
        /* A site is one stack, and so has one guard for an address. */
        if (TW_UNLIKELY(entry->address != address || entry->site != site || !site))
            describe(entry, site, address, frame);
        entry->is_live = true;
    }
    if (TW_UNLIKELY(!site)) {
        library_count++;
        return;
    }
    change_count(site, 1);
    if (TW_UNLIKELY(!site->is_holder)) {
        site->is_holder = true;
        site->next_holder = holders;
        holders = site;
    }
}

static void free_some(struct tw_site *site, uint64_t count)
{
    change_count(site, -(int64_t)count);
    tw_count_several_freed(KIND, site, count);
}

TW_INLINE bool tw_shared_free_at(uintptr_t address, bool is_wide)
{
    struct entry *entry = TW_LIKELY(entries) ? entry_for(address, is_wide) : NULL;
    if (!entry || !holds_request(entry, address))
        return false;
    struct tw_site *site = entry->site;
    entry->is_live = false;
    if (TW_UNLIKELY(!site))
        return library_count && library_count--;
    /* Its site may have had to hand it over. */
    if (TW_UNLIKELY(!site->shared) && !((site = unplaced) && site->shared))
        return false;
    change_count(site, -1);
    tw_count_freed(KIND, site);
    return true;
}

static void hand_over(struct tw_site *site, uint64_t count)
{
    struct tw_wire_total *from = site->total, *to = unplaced->total;
    site->shared -= count;
    from->created -= count;
    from->low = MIN(from->low, from->created - from->freed);
    unplaced->shared += count;
    to->created += count;
    tw_journal_touch(&site->changing);
    tw_journal_touch(&unplaced->changing);
}

/* Of `count` that are freed, this many are a site's for sure, since the others hold too few. */
static uint64_t sure_share(const struct tw_site *site, uint64_t count, uint64_t held)
{
    return count - MIN(count, held - site->shared);
}

/* Returns false, and changes nothing, if that takes the site without a stack and there is none. */
static bool share_out(uint64_t count)
{
    uint64_t held = tw_journal.kinds[KIND].record->shared, left = count;
    for (const struct tw_site *site = holders; site && !unplaced; site = site->next_holder)
        if (sure_share(site, count, held) < MIN(count, site->shared))
            return false;
    for (struct tw_site **link = &holders, *site; (site = *link);) {
        uint64_t sure = sure_share(site, count, held), possible = MIN(count, site->shared);
        if (sure)
            free_some(site, sure);
        if (possible > sure)
            hand_over(site, possible - sure);
        left -= sure;
        site->is_holder = site->shared > 0;
        if (site->is_holder)
            link = &site->next_holder;
        else
            *link = site->next_holder;
    }
    if (unplaced && left)
        free_some(unplaced, left);
    if (unplaced)
        unplaced->total->peak = MAX(unplaced->total->peak, unplaced->shared);
    return true;
}

void tw_shared_free_any(uint64_t count)
{
    for (struct tw_site *fresh = NULL;;) {
        tw_lock();
        unplaced = unplaced ? unplaced : fresh;
        /* The library holds some only during a call, so this wait is its own. */
        uint64_t its_own = MIN(count, library_count), held = tw_journal.kinds[KIND].record->shared;
        library_count -= its_own;
        count -= its_own;
        bool is_done = share_out(MIN(count, held));
        tw_unlock();
        if (is_done) {
            if (count > held)
                tw_journal_note_kind_gaps(TW_KIND_BIT(KIND), TW_KIND_GAP_UNSEEN);
            return;
        }
        fresh = tw_site_add(TW_CALL_UNPLACED,
                            &(struct tw_site_description){.call = TW_CALL_UNPLACED, .example = ""});
    }
}
