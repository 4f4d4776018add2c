/* counters.h: keeps the ledger of datatypes and the journal's totals in step. Hold tw_lock. */
#ifndef TW_CORE_COUNTERS_H
#define TW_CORE_COUNTERS_H

#include "shim/core/ledger.h"
#include "shim/core/sites.h"
#include "shim/guest.h"

extern struct tw_ledger tw_datatypes;

static TW_INLINE void tw_count_call(struct tw_site *site)
{
    site->total->calls++;
    tw_journal_touch(&site->changing);
}

/* Counts a handle that the ledger was asked to enter, with the ledger's answer. */
static TW_INLINE void tw_count_created(struct tw_site *site, bool entered)
{
    if (TW_UNLIKELY(!entered))
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
    if (TW_UNLIKELY(!entered || !site))
        return;
    struct tw_wire_total *total = site->total;
    uint64_t live = ++total->created - total->freed;
    if (live > total->peak)
        total->peak = live;
    live = ++tw_journal.created - tw_journal.freed;
    if (live > tw_journal.process->peak)
        tw_journal.process->peak = live;
    tw_journal_touch(&site->changing);
}

static TW_INLINE void tw_count_commit(uintptr_t handle)
{
    struct tw_site *site = tw_ledger_commit(&tw_datatypes, handle);
    if (TW_LIKELY(site)) {
        site->total->committed++;
        tw_journal_touch(&site->changing);
    }
}

/* Counts a reference of this site's that the ledger has released. */
static TW_INLINE void tw_count_freed(struct tw_site *site)
{
    struct tw_wire_total *total = site->total;
    uint64_t live = total->created - ++total->freed;
    if (live < total->low)
        total->low = live;
    live = tw_journal.created - ++tw_journal.freed;
    if (live < tw_journal.process->low)
        tw_journal.process->low = live;
    tw_journal_touch(&site->changing);
}

/* Releases and counts. `at` is NULL for the library. */
struct tw_release tw_count_free(uintptr_t handle, struct tw_site *at);

/* The free failed. */
void tw_count_free_undone(uintptr_t handle, struct tw_release release);

/* Adds a single call to the next batch, if that has room. */
void tw_count_event(const struct tw_site *site, int result, uintptr_t handle, uint64_t time_ns);

#endif
