#include "shim/core/counters.h"

struct tw_ledger tw_ledgers[TW_KIND_COUNT];

struct tw_release tw_count_free(enum tw_kind kind, uintptr_t handle, struct tw_site *at)
{
    struct tw_release release = tw_ledger_release(&tw_ledgers[kind], handle, at);
    if (release.outcome == TW_RELEASED)
        tw_count_freed(kind, release.site);
    return release;
}

void tw_count_free_undone(enum tw_kind kind, uintptr_t handle, struct tw_release release)
{
    if (!tw_ledger_restore(&tw_ledgers[kind], handle, release))
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
    if (release.outcome == TW_RELEASED) {
        release.site->total->freed--;
        tw_journal.kinds[kind].freed--;
        tw_count_touch(&tw_journal.kinds[kind], release.site);
    }
}

void tw_count_event(const struct tw_site *site, int result, uintptr_t handle, uint64_t time_ns)
{
    unsigned count = tw_journal_event_count();
    if (count == TW_JOURNAL_EVENTS)
        return;
    struct tw_wire_header header = {sizeof *tw_journal.events, TW_WIRE_EVENT,
                                    TW_WIRE_HANDLE(site->kind)};
    tw_journal.events[count] = (struct tw_wire_event){header, site->id, result, handle, time_ns};
    atomic_store_explicit(&tw_journal.event_count, count + 1, memory_order_relaxed);
}
