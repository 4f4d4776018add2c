/* watch.h: what happens around every watched call, whatever it does to its handles.
 *
 * One call of the program may reach the shim twice: under its PMPI_ name from a second tool, or
 * under a newer name from the library. The outer one counts, and the inner one is only forwarded.
 */
#ifndef TW_WRAP_WATCH_H
#define TW_WRAP_WATCH_H

#include "shim/books.h"
#include "shim/capture.h"
#include "shim/findings.h"
#include "shim/lock.h"
#include "shim/rank.h"
#include "shim/trace/trace.h"
#include "shim/wrap/forward.h"

enum {
    TW_WATCH_EXACT_CALLS = 64, /* so many calls from each site are all timed; later ones sampled */
};

/* The innermost call that this thread has inside MPI. */
struct tw_active {
    const uintptr_t *arguments; /* NULL for none */
    uintptr_t handle;           /* that it works on; 0 in a constructor */
    enum tw_call call;
};

struct tw_thread {
    struct tw_active active;
    uintptr_t last_created; /* by the program, since the active constructor began */
    uint32_t until_sample, random;
};

extern _Thread_local struct tw_thread tw_thread;

struct tw_watch {
    enum tw_call call;
    const uintptr_t *arguments;
    struct tw_site *site;        /* NULL if the call is the library's own */
    bool late;                   /* MPI has been finalized */
    bool accused, provisionally; /* a finding is counted; until the call succeeds */
    struct tw_finding *finding;
    uint64_t started_ns, ended_ns; /* 0 unless timed */
    unsigned weight;               /* how many calls this one's time stands for */
    uint64_t ticket;               /* the trace's */
    int result;
};

/* Out of line, for the rare cases. */
bool tw_watch_matches_active(enum tw_call call, const uintptr_t *arguments, uintptr_t handle);
void tw_watch_start_clock(struct tw_watch *watch);
void tw_watch_book_time(const struct tw_watch *watch, uintptr_t handle);
void tw_watch_judge(const struct tw_watch *watch);

/* Records a finding before the call, unless it has one or is the library's. */
void tw_watch_accuse(struct tw_watch *watch, struct tw_misuse misuse, bool provisionally);

/* The same for a call that MPI is expected to refuse. Does nothing if `fault` is NULL. */
void tw_watch_suspect(struct tw_watch *watch, enum tw_finding_kind kind, const char *fault);

static inline bool tw_watch_is_repeat(enum tw_call call, const uintptr_t *arguments,
                                      uintptr_t handle)
{
    return TW_UNLIKELY(tw_thread.active.arguments) &&
           tw_watch_matches_active(call, arguments, handle);
}

static inline __attribute__((always_inline)) void tw_watch_begin(struct tw_watch *watch,
                                                                 enum tw_call call,
                                                                 const uintptr_t *arguments,
                                                                 struct tw_caller caller)
{
    watch->call = call;
    watch->arguments = arguments;
    watch->site = tw_capture(call, arguments, caller);
    watch->ticket = TW_LIKELY(watch->site) ? tw_trace_before(call, arguments, watch->site->id) : 0;
    watch->accused = false;
    watch->started_ns = 0;
    watch->late = atomic_load_explicit(&tw_rank_is_finalized, memory_order_relaxed);
    if (TW_UNLIKELY(watch->late))
        tw_watch_suspect(watch, TW_FINDING_CALL_AFTER_FINALIZE, "MPI was already finalized");
}

/* Makes the real call. Returns false in the child of a fork that a callback made meanwhile. */
static inline __attribute__((always_inline)) bool
tw_watch_call(struct tw_watch *watch, struct tw_target *target, uintptr_t handle)
{
    struct tw_active outer = tw_thread.active;
    if (TW_LIKELY(watch->site) && TW_UNLIKELY(tw_thread.until_sample-- == 0 ||
                                              tw_site_calls(watch->site) <= TW_WATCH_EXACT_CALLS ||
                                              tw_journal_event_count() < TW_JOURNAL_EVENTS))
        tw_watch_start_clock(watch);
    tw_thread.active = (struct tw_active){watch->arguments, handle, watch->call};
    watch->result = tw_forward(target, watch->arguments);
    tw_thread.active = outer;
    if (TW_UNLIKELY(watch->started_ns))
        watch->ended_ns = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_trace_after(watch->ticket, watch->call, watch->arguments, watch->result);
    return TW_LIKELY(tw_rank_mode == TW_RANK_COUNTING);
}

/* Without tw_lock, once the call is booked. Returns its result. */
static inline int tw_watch_end(const struct tw_watch *watch, uintptr_t handle)
{
    if (TW_UNLIKELY(watch->started_ns))
        tw_watch_book_time(watch, handle);
    if (TW_UNLIKELY(watch->result != TW_MPI_SUCCESS || watch->accused))
        tw_watch_judge(watch);
    return watch->result;
}

#endif
