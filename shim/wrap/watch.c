#include "shim/wrap/watch.h"

#include "shim/arguments.h"

enum {
    EXACT_CALLS = 64,  /* so many calls from each site are all timed */
    SAMPLE_EVERY = 128 /* on average: a fixed period could fall in step with the program's loop */
};

_Thread_local struct tw_thread tw_thread;

static bool is_constructor(enum tw_call call)
{
    return call < TW_CALL_Type_get_contents;
}

bool tw_watch_is_repeat(enum tw_call call, const uintptr_t *arguments, uintptr_t handle,
                        struct tw_caller caller)
{
    struct tw_active *active = &tw_thread.active;
    /* An error handler may have left that call by longjmp or an exception. */
    if ((uintptr_t)active->frame <= (uintptr_t)caller.frame) {
        active->frame = NULL;
        return false;
    }
    if (is_constructor(call) && is_constructor(active->call))
        return tw_arguments_match(call, arguments, active->call, active->arguments);
    return call == active->call && handle == active->handle;
}

void tw_watch_begin(struct tw_watch *watch, struct tw_site *cached, enum tw_call call,
                    const uintptr_t *arguments, struct tw_caller caller)
{
    *watch = (struct tw_watch){.call = call,
                               .arguments = arguments,
                               .frame = caller.frame,
                               .site = tw_capture(cached, call, arguments, caller),
                               .late = tw_rank_is_finalized};
    if (watch->site)
        watch->ticket = tw_trace_before(call, arguments, watch->site->id);
    if (watch->late)
        tw_watch_suspect(watch, TW_FINDING_CALL_AFTER_FINALIZE, "MPI was already finalized");
}

static uint32_t next_interval(void)
{
    tw_thread.random = tw_thread.random * 1664525 + 1013904223;
    return (tw_thread.random >> 16) % (2 * SAMPLE_EVERY - 1);
}

static void start_clock_if_due(struct tw_watch *watch)
{
    bool sampled = tw_thread.until_sample-- == 0;
    if (sampled)
        tw_thread.until_sample = next_interval();
    watch->weight = !watch->site->routine ? 1 : sampled ? SAMPLE_EVERY : 0;
    if (watch->weight || tw_journal_event_count() < TW_JOURNAL_EVENTS)
        watch->started_ns = tw_nanoseconds(CLOCK_MONOTONIC);
}

bool tw_watch_call(struct tw_watch *watch, struct tw_target *target, uintptr_t handle)
{
    struct tw_active outer = tw_thread.active;
    tw_thread.active =
        (struct tw_active){.frame = watch->frame, .handle = handle, .call = watch->call};
    if (is_constructor(watch->call))
        tw_thread.active.arguments = watch->arguments;
    if (watch->site)
        start_clock_if_due(watch);
    watch->result = tw_forward(target, watch->arguments);
    if (watch->started_ns)
        watch->ended_ns = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_thread.active = outer;
    tw_trace_after(watch->ticket, watch->call, watch->arguments, watch->result);
    return tw_rank_mode == TW_RANK_COUNTING;
}

static void book_time(const struct tw_watch *watch, uintptr_t handle)
{
    struct tw_site *site = watch->site;
    tw_lock();
    site->total->nanoseconds += (watch->ended_ns - watch->started_ns) * watch->weight;
    if (site->total->calls >= EXACT_CALLS)
        atomic_store_explicit(&site->routine, true, memory_order_relaxed);
    tw_journal_touch(&site->changing);
    tw_book_event(site, watch->result, handle, watch->started_ns);
    tw_journal.calm =
        tw_journal_event_count() == TW_JOURNAL_EVENTS && !tw_rank_is_finalized && !tw_trace_on;
    tw_unlock();
}

void tw_watch_accuse(struct tw_watch *watch, struct tw_misuse misuse, bool provisionally)
{
    if (!watch->site || watch->accused)
        return;
    misuse.site = watch->site;
    watch->finding = tw_finding_add(&misuse);
    watch->accused = true;
    watch->provisionally = provisionally;
}

void tw_watch_suspect(struct tw_watch *watch, enum tw_finding_kind kind, const char *fault)
{
    if (fault)
        tw_watch_accuse(watch, (struct tw_misuse){.kind = kind, .detail = fault}, true);
}

void tw_watch_suspect_stale(struct tw_watch *watch, uintptr_t handle)
{
    tw_lock();
    struct tw_release past = tw_ledger_recall(&tw_datatypes, handle);
    tw_unlock();
    if (past.outcome == TW_RELEASE_REPEATED)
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

int tw_watch_end(const struct tw_watch *watch, uintptr_t handle)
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
