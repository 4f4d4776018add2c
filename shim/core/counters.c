#include "shim/core/counters.h"

struct tw_ledger tw_datatypes;

struct tw_release tw_count_free(uintptr_t handle, struct tw_site *at)
{
    struct tw_release release = tw_ledger_release(&tw_datatypes, handle, at);
    if (release.outcome == TW_RELEASED)
        tw_count_freed(release.site);
    return release;
}

void tw_count_free_undone(uintptr_t handle, struct tw_release release)
{
    if (!tw_ledger_restore(&tw_datatypes, handle, release))
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
    if (release.outcome == TW_RELEASED) {
        release.site->total->freed--;
        tw_journal.freed--;
        tw_journal_touch(&release.site->changing);
    }
}

void tw_count_event(const struct tw_site *site, int result, uintptr_t handle, uint64_t time_ns)
{
    unsigned count = tw_journal_event_count();
    if (count == TW_JOURNAL_EVENTS)
        return;
    tw_journal.events[count] = (struct tw_wire_event){
        {sizeof(struct tw_wire_event), TW_WIRE_EVENT, TW_WIRE_HANDLE(TW_KIND_DATATYPE)},
        site->id,
        result,
        handle,
        time_ns};
    atomic_store_explicit(&tw_journal.event_count, count + 1, memory_order_relaxed);
}
