#include "shim/wrap/call.h"

#include <string.h>

#include "shim/mpi/arguments.h"

enum {
    EXACT_CALLS = 64,  /* so many calls from each site are all timed */
    SAMPLE_EVERY = 128 /* on average: a fixed period could fall in step with the program's loop */
};

_Thread_local struct tw_thread tw_thread;

static bool is_constructor(enum tw_call call)
{
    return call < TW_CALL_Type_get_contents;
}

static uintptr_t handle_of(enum tw_call call, uintptr_t first)
{
    char letter = tw_calls[call].signature[0];
    if (letter == 'p')
        return first ? tw_mpi_handle_at(first, 0) : 0;
    return letter == 't' ? tw_mpi_handle(first) : first;
}

static bool is_repeat(const struct tw_wrapped_call *watch, struct tw_caller caller)
{
    if (tw_thread.active && !tw_capture_is_nested(caller))
        tw_thread.active = 0;
    return watch->digest == tw_thread.active;
}

bool tw_watch_begin(struct tw_wrapped_call *watch, struct tw_target *target, struct tw_site *cached,
                    enum tw_call call, const uintptr_t *arguments, struct tw_caller caller)
{
    const char *signature = tw_calls[call].signature;
    *watch = (struct tw_wrapped_call){.call = call,
                                      .arguments = arguments,
                                      .target = target,
                                      .route = tw_route_of(target, caller.return_address)};
    if (!watch->route.is_watched || !tw_rank_is_counting())
        return false;
    if (is_constructor(call)) {
        watch->digest = tw_arguments_digest(signature, strlen(signature), arguments);
    } else {
        watch->handle = handle_of(call, arguments[0]);
        watch->digest = tw_watch_digest(call, watch->handle);
    }
    if (is_repeat(watch, caller))
        return false;
    watch->site = tw_capture(cached, call, arguments, caller);
    watch->late = tw_rank_is_finalized;
    if (watch->site)
        watch->ticket = tw_trace_before(call, arguments, watch->site->id);
    if (watch->late)
        tw_watch_suspect(watch, TW_FINDING_CALL_AFTER_FINALIZE, "MPI was already finalized");
    return true;
}

static uint32_t next_interval(void)
{
    tw_thread.random = tw_thread.random * 1664525 + 1013904223;
    return (tw_thread.random >> 16) % (2 * SAMPLE_EVERY - 1);
}

static void start_clock_if_due(struct tw_wrapped_call *watch)
{
    bool sampled = tw_thread.until_sample-- == 0;
    if (sampled)
        tw_thread.until_sample = next_interval();
    watch->weight = !watch->site->routine ? 1 : sampled ? SAMPLE_EVERY : 0;
    if (watch->weight || tw_journal_event_count() < TW_JOURNAL_EVENTS)
        watch->started_ns = tw_nanoseconds(CLOCK_MONOTONIC);
}

bool tw_watch_call(struct tw_wrapped_call *watch)
{
    uint64_t outer = tw_thread.active;
    tw_thread.active = watch->digest;
    if (watch->site)
        start_clock_if_due(watch);
    watch->result = tw_watch_forward(watch);
    if (watch->started_ns)
        watch->ended_ns = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_thread.active = outer;
    tw_trace_after(watch->ticket, watch->call, watch->arguments, watch->result);
    return tw_rank_mode == TW_RANK_COUNTING;
}

static void book_time(const struct tw_wrapped_call *watch, uintptr_t handle)
{
    struct tw_site *site = watch->site;
    tw_lock();
    site->total->nanoseconds += (watch->ended_ns - watch->started_ns) * watch->weight;
    if (site->total->calls >= EXACT_CALLS)
        atomic_store_explicit(&site->routine, true, memory_order_relaxed);
    tw_journal_touch(&site->changing);
    tw_count_event(site, watch->result, handle, watch->started_ns);
    tw_journal.fast_path =
        tw_journal_event_count() == TW_JOURNAL_EVENTS && !tw_rank_is_finalized && !tw_trace_on;
    tw_unlock();
}

void tw_watch_accuse(struct tw_wrapped_call *watch, struct tw_misuse misuse, bool provisionally)
{
    if (!watch->site || watch->accused)
        return;
    misuse.site = watch->site;
    watch->finding = tw_finding_add(&misuse);
    watch->accused = true;
    watch->provisionally = provisionally;
}

void tw_watch_suspect(struct tw_wrapped_call *watch, enum tw_finding_kind kind, const char *fault)
{
    if (fault)
        tw_watch_accuse(watch, (struct tw_misuse){.kind = kind, .detail = fault}, true);
}

bool tw_watch_ledger_is_whole(void)
{
    tw_rank_check_bypass();
    tw_lock();
    bool whole = !(tw_journal.process->gaps & (TW_GAP_NO_MEMORY | TW_GAP_BYPASSED));
    tw_unlock();
    return whole;
}

void tw_watch_suspect_stale(struct tw_wrapped_call *watch, uintptr_t handle)
{
    tw_lock();
    struct tw_release past = tw_ledger_recall(&tw_datatypes, handle);
    tw_unlock();
    if (past.outcome == TW_RELEASE_REPEATED && tw_watch_ledger_is_whole())
        tw_watch_accuse(watch,
                        (struct tw_misuse){.kind = TW_FINDING_FAILED_CALL,
                                           .detail = "the datatype was already freed",
                                           .created_at = past.site,
                                           .freed_at = past.freed_at},
                        true);
}

void tw_watch_note_failure(const struct tw_site *site)
{
    tw_finding_add(&(struct tw_misuse){
        .kind = TW_FINDING_FAILED_CALL, .detail = "MPI returned an error", .site = site});
}

int tw_watch_end(const struct tw_wrapped_call *watch, uintptr_t handle)
{
    if (watch->started_ns)
        book_time(watch, handle);
    if (watch->result == TW_MPI_SUCCESS) {
        if (watch->provisionally)
            tw_finding_withdraw(watch->finding);
        if (watch->late && watch->site)
            tw_rank_resumed();
    } else if (watch->site && !watch->accused) {
        tw_watch_note_failure(watch->site);
    }
    return watch->result;
}
