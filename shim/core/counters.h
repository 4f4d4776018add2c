/* counters.h: keeps each kind's ledger and the journal's totals in step. Hold tw_lock. A NULL site
 * means the MPI library. On the fast path `kind` is a constant. */
#ifndef TW_CORE_COUNTERS_H
#define TW_CORE_COUNTERS_H

#include "shim/core/ledger.h"
#include "shim/core/sites.h"

extern struct tw_ledger tw_ledgers[TW_KIND_COUNT];

static TW_INLINE void tw_count_call(struct tw_site *site)
{
    if (TW_LIKELY(site)) {
        site->total->calls++;
        tw_journal_touch(&site->changing);
    }
}

/* The datatypes' figures need no touch, since PROCESS closes every batch. */
static TW_INLINE void tw_count_touch(struct tw_journal_kind *all, struct tw_site *site)
{
    tw_journal_touch(&site->changing);
    if (all != &tw_journal.kinds[TW_KIND_DATATYPE])
        tw_journal_touch(&all->changing);
}

/* Counts a handle that the ledger was asked to enter, with the ledger's answer. */
static TW_INLINE void tw_count_created(enum tw_kind kind, struct tw_site *site, bool entered)
{
    if (TW_UNLIKELY(!entered))
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
    if (TW_UNLIKELY(!entered || !site))
        return;
    struct tw_journal_kind *all = &tw_journal.kinds[kind];
    struct tw_wire_total *total = site->total;
    uint64_t live = ++total->created - total->freed;
    if (live > total->peak)
        total->peak = live;
    live = ++all->created - all->freed;
    if (live > *all->peak)
        *all->peak = live;
    tw_count_touch(all, site);
}

static TW_INLINE void tw_count_commit(enum tw_kind kind, uintptr_t handle)
{
    struct tw_site *site = tw_ledger_commit(&tw_ledgers[kind], handle);
    if (TW_LIKELY(site)) {
        site->total->committed++;
        tw_journal_touch(&site->changing);
    }
}

static TW_INLINE void tw_count_several_freed(enum tw_kind kind, struct tw_site *site,
                                             uint64_t count)
{
    struct tw_journal_kind *all = &tw_journal.kinds[kind];
    struct tw_wire_total *total = site->total;
    uint64_t live = total->created - (total->freed += count);
    if (live < total->low)
        total->low = live;
    live = all->created - (all->freed += count);
    if (live < *all->low)
        *all->low = live;
    tw_count_touch(all, site);
}

/* Counts a reference of this site's that the ledger has released. */
static TW_INLINE void tw_count_freed(enum tw_kind kind, struct tw_site *site)
{
    tw_count_several_freed(kind, site, 1);
}

/* Releases and counts. */
struct tw_release tw_count_free(enum tw_kind kind, uintptr_t handle, struct tw_site *at);

/* The free failed. */
void tw_count_free_undone(enum tw_kind kind, uintptr_t handle, struct tw_release release);

/* Adds a single call to the next batch, if that has room. */
void tw_count_event(const struct tw_site *site, int result, uintptr_t handle, uint64_t time_ns);

#endif
