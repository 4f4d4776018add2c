#include "shim/wrap/call.h"

#include <sys/param.h>

#include "shim/host/work_stack.h"
#include "shim/loader/bypass.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/ceilings.h"
#include "shim/trace/trace.h"

/* A site's first calls are all timed. Then one in a period is, and the period grows with the calls,
 * since the samples so far already give a good mean. */
enum {
    EXACT_CALLS = 64,
    SHORTEST_PERIOD = 128,
    LONGEST_PERIOD = 1024,
    PERIODS_BEHIND = 16, /* the calls so far, over the period */
};

struct timing {
    uint64_t started_ns, ended_ns; /* 0 unless timed */
    bool is_sample;                /* else it is timed only to be sent as an event */
};

_Thread_local struct tw_thread tw_thread;

/* How many calls the last of these stands for, if it is a sample. */
static unsigned period_at(uint64_t calls)
{
    if (calls <= EXACT_CALLS)
        return 1;
    return MAX(SHORTEST_PERIOD, MIN(calls / PERIODS_BEHIND, LONGEST_PERIOD));
}

/* It varies, because a fixed one could fall in step with the program's loop. */
static unsigned next_interval(unsigned period)
{
    tw_thread.random = tw_thread.random * 1664525 + 1013904223;
    return (tw_thread.random >> 16) % (2 * period - 1);
}

static struct timing start_clock_if_due(struct tw_site *site)
{
    struct timing timing = {.is_sample = tw_site_is_due(site)};
    if (!timing.is_sample)
        tw_site_count_down(site);
    if (timing.is_sample || tw_journal_event_count() < TW_JOURNAL_EVENTS)
        timing.started_ns = tw_nanoseconds(CLOCK_MONOTONIC);
    return timing;
}

void tw_wrapped_call_add_event(const struct tw_site *site, int result, uintptr_t handle,
                               uint64_t time_ns)
{
    tw_count_event(site, result, handle, time_ns);
    tw_journal.fast_path =
        tw_journal_event_count() == TW_JOURNAL_EVENTS && !tw_rank_is_finalized && !tw_trace_on;
}

static void count_time(const struct tw_wrapped_call *wrapped, struct timing timing)
{
    struct tw_site *site = wrapped->site;
    tw_lock();
    if (timing.is_sample) {
        uint64_t calls = site->total->calls;
        site->total->nanoseconds += (timing.ended_ns - timing.started_ns) * period_at(calls);
        atomic_store_explicit(&site->until_sample, next_interval(period_at(calls + 1)),
                              memory_order_relaxed);
    }
    tw_journal_touch(&site->changing);
    tw_wrapped_call_add_event(site, wrapped->result, wrapped->handle, timing.started_ns);
    tw_unlock();
}

void tw_wrapped_call_count(const struct tw_wrapped_call *wrapped)
{
    tw_lock();
    tw_count_call(wrapped->site);
    tw_unlock();
}

void tw_wrapped_call_accuse(struct tw_wrapped_call *wrapped, struct tw_misuse misuse,
                            bool provisionally)
{
    if (!wrapped->site || wrapped->accused)
        return;
    misuse.site = wrapped->site;
    wrapped->finding = tw_finding_add(&misuse);
    wrapped->accused = true;
    wrapped->provisionally = provisionally;
}

bool tw_ledger_is_whole(enum tw_kind kind, bool is_for_unknown)
{
    /* Scripts rely on a datatype's double free being found, whatever else went unseen. */
    uint32_t spared = kind == TW_KIND_DATATYPE && !is_for_unknown ? TW_KIND_GAP_UNSEEN : 0;
    tw_work_stack_run(tw_bypass_check, NULL); /* the sender may not have looked yet */
    tw_lock();
    bool whole = !(tw_journal.process->gaps & (TW_GAP_NO_MEMORY | TW_GAP_BYPASSED)) &&
                 !(tw_journal.kinds[kind].record->gaps & ~spared);
    tw_unlock();
    return whole;
}

void tw_wrapped_call_suspect(struct tw_wrapped_call *wrapped, const char *fault)
{
    struct tw_misuse misuse = {.type = TW_FINDING_FAILED_CALL, .detail = fault};
    if (!fault) {
        tw_lock();
        struct tw_release past = tw_ledger_recall(&tw_ledgers[wrapped->kind], wrapped->handle);
        tw_unlock();
        if (past.outcome != TW_RELEASE_REPEATED || !tw_ledger_is_whole(wrapped->kind, false))
            return;
        misuse.detail = tw_handle_faults[wrapped->kind].freed;
        misuse.created_at = past.site;
        misuse.freed_at = past.freed_at;
    }
    tw_wrapped_call_accuse(wrapped, misuse, true);
}

void tw_wrapped_call_check(struct tw_wrapped_call *wrapped)
{
    tw_wrapped_call_suspect(wrapped, tw_arguments_fault(wrapped->call, wrapped->arguments));
}

void tw_wrapped_call_note_failure(enum tw_call call, const struct tw_site *site)
{
    const struct tw_call_info *row = &tw_calls[call];
    /* The call that meets a limit is seldom the one to blame. */
    if ((row->creates && tw_ceilings_explain_failure(row->kind)) || row->role == TW_ROLE_OPEN)
        return;
    tw_finding_add(&(struct tw_misuse){
        .type = TW_FINDING_FAILED_CALL, .detail = "MPI returned an error", .site = site});
}

/* Finds the handle that the call is given, and returns the call's digest. */
static uint64_t identify(struct tw_wrapped_call *wrapped)
{
    const struct tw_call_info *row = &tw_calls[wrapped->call];
    size_t at = 0;
    while (at < row->arity && row->signature[at] != 't' && row->signature[at] != 'p')
        at++;
    if (at < row->arity)
        wrapped->handle = tw_argument_handle(row->kind, row->signature[at], wrapped->arguments[at]);
    if (TW_ROLE_MAKES_ONE(row->role))
        return tw_arguments_digest(row, wrapped->arguments);
    return tw_wrapped_call_digest(row, at < row->arity ? wrapped->handle : wrapped->arguments[0]);
}

static bool is_repeat(uint64_t digest, struct tw_caller caller)
{
    if (tw_thread.active && !tw_capture_is_nested(caller))
        tw_thread.active = 0;
    return digest == tw_thread.active;
}

static void begin(struct tw_wrapped_call *wrapped, const struct tw_target *target,
                  struct tw_site *cached)
{
    static const struct tw_misuse too_late = {.type = TW_FINDING_CALL_AFTER_FINALIZE,
                                              .detail = "MPI was already finalized"};
    wrapped->late = tw_rank_is_finalized;
    bool can_wait = tw_calls[wrapped->call].creates && !wrapped->late;
    wrapped->site = tw_capture(cached, wrapped->call, wrapped->arguments, wrapped->caller,
                               can_wait ? TW_BEFORE_OR_AFTER_CALL : TW_BEFORE_CALL);
    /* A callback that ends in its MPI call leaves no frame. But inside a dup, a library makes its
     * own handles by their PMPI_ names, if by public names at all. */
    if (!wrapped->site && tw_calls[wrapped->call].creates && tw_thread.active & TW_DIGEST_COPIES &&
        target->name[0] != 'P')
        wrapped->site =
            tw_capture(NULL, wrapped->call, wrapped->arguments, wrapped->caller, TW_IN_CALLBACK);
    if ((wrapped->is_site_to_come = wrapped->site == &tw_site_to_come))
        wrapped->site = NULL;
    if (wrapped->site)
        wrapped->ticket = tw_trace_before(wrapped->call, wrapped->arguments, wrapped->site->id);
    if (wrapped->late)
        tw_wrapped_call_accuse(wrapped, too_late, true);
}

static void end(const struct tw_wrapped_call *wrapped, struct timing timing)
{
    if (timing.started_ns)
        count_time(wrapped, timing);
    if (wrapped->result == TW_MPI_SUCCESS) {
        if (wrapped->provisionally)
            tw_finding_withdraw(wrapped->finding);
        if (wrapped->late && wrapped->site && !(tw_kinds[wrapped->kind].traits & TW_TRAIT_ANY_TIME))
            tw_rank_resumed();
    } else if (wrapped->site && !wrapped->accused) {
        tw_wrapped_call_note_failure(wrapped->call, wrapped->site);
    }
}

__attribute__((noinline)) int tw_wrapped_call_run(const struct tw_steps *steps, enum tw_call call,
                                                  struct tw_target *target,
                                                  const uintptr_t *arguments,
                                                  struct tw_caller caller, struct tw_site *cached)
{
    struct tw_route route = tw_route_of(target, caller.return_address);
    if (!route.is_watched || !tw_rank_is_counting() || !tw_journal_watches(tw_calls[call].kind))
        return tw_forward(target, route, arguments);
    struct tw_wrapped_call wrapped = {
        .call = call, .kind = tw_calls[call].kind, .arguments = arguments, .caller = caller};
    uint64_t digest = identify(&wrapped);
    if (is_repeat(digest, caller))
        return tw_forward(target, route, arguments);
    begin(&wrapped, target, cached);
    steps->before(&wrapped);

    uint64_t outer = tw_thread.active;
    tw_thread.active = digest;
    /* Most calls for requests are not seen until they have returned, so none is timed. */
    bool is_timed = wrapped.site && wrapped.kind != TW_KIND_REQUEST;
    struct timing timing = is_timed ? start_clock_if_due(wrapped.site) : (struct timing){0};
    wrapped.result = tw_forward(target, route, arguments);
    if (timing.started_ns)
        timing.ended_ns = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_thread.active = outer;
    tw_trace_after(wrapped.ticket, call, arguments, wrapped.result);

    /* A callback may have forked meanwhile, and the child counts nothing. */
    if (tw_rank_mode == TW_RANK_COUNTING) {
        if (wrapped.is_site_to_come)
            wrapped.site = tw_capture(cached, call, arguments, caller, TW_AFTER_CALL);
        steps->after(&wrapped);
        end(&wrapped, timing);
    }
    return wrapped.result;
}
