/* call.h: what happens around every watched call, whatever it does to its handles.
 *
 * One call of the program may reach the shim twice: under its PMPI_ name from a second tool, or
 * under a newer name from the library. The outer one counts, and the inner one is only forwarded.
 */
#ifndef TW_WRAP_CALL_H
#define TW_WRAP_CALL_H

#include "shim/capture.h"
#include "shim/core/counters.h"
#include "shim/core/findings.h"
#include "shim/core/lock.h"
#include "shim/rank.h"
#include "shim/trace/trace.h"
#include "shim/wrap/forward.h"

struct tw_thread {
    /* A digest of the innermost call that this thread has inside MPI, or 0. An error handler may
     * have jumped out of that call, and its stack may be gone, so this must point to nothing. */
    uint64_t active;
    uintptr_t last_created; /* by the program, since the active constructor began */
    uint32_t until_sample, random;
};

extern _Thread_local struct tw_thread tw_thread;

struct tw_wrapped_call {
    enum tw_call call;
    const uintptr_t *arguments;
    struct tw_target *target;
    struct tw_route route;
    uintptr_t handle; /* that the call works on; 0 for a constructor */
    uint64_t digest;
    struct tw_site *site;        /* NULL if the call is the library's own */
    bool late;                   /* MPI has been finalized */
    bool accused, provisionally; /* a finding is counted; until the call succeeds */
    struct tw_finding *finding;
    uint64_t started_ns, ended_ns; /* 0 unless timed */
    unsigned weight;               /* how many calls this one's time stands for */
    uint64_t ticket;               /* the trace's */
    int result;
};

/* The digest of any call but a constructor. */
static TW_INLINE uint64_t tw_watch_digest(enum tw_call call, uintptr_t handle)
{
    return (uint64_t)handle << 8 | call;
}

/* Nearly every call is routine: the program's own, from a site that it has often used, with nothing
 * to time, trace or report. These two recognise one, which then needs only its booking. */
static TW_INLINE struct tw_site *tw_watch_peek(enum tw_call call, const void *frame)
{
    if (TW_UNLIKELY(!tw_journal.fast_path) || TW_UNLIKELY(tw_thread.active) ||
        TW_UNLIKELY(tw_thread.until_sample == 0))
        return NULL;
    return tw_stack_cache_find(call, frame);
}

/* What to call if it is routine, or else NULL. */
static TW_INLINE tw_routine_f *tw_watch_routine(const struct tw_site *cached,
                                                struct tw_target *target)
{
    if (TW_UNLIKELY(!cached) ||
        TW_UNLIKELY(!atomic_load_explicit(&cached->routine, memory_order_relaxed)))
        return NULL;
    return atomic_load_explicit(&target->routine, memory_order_relaxed);
}

/* Around the real call of a routine one. The second returns false in the child of a fork that a
 * callback made meanwhile. */
static TW_INLINE void tw_watch_enter_routine(uint64_t digest)
{
    tw_thread.until_sample--;
    tw_thread.active = digest;
}

static TW_INLINE bool tw_watch_leave_routine(void)
{
    tw_thread.active = 0;
    return TW_LIKELY(tw_rank_mode == TW_RANK_COUNTING);
}

/* Every other call takes the steps below, in this order. `cached` is what tw_watch_peek gave, or
 * NULL. If this returns false, the call is not to be counted, and takes only tw_watch_forward. */
bool tw_watch_begin(struct tw_wrapped_call *watch, struct tw_target *target, struct tw_site *cached,
                    enum tw_call call, const uintptr_t *arguments, struct tw_caller caller);

static inline int tw_watch_forward(const struct tw_wrapped_call *watch)
{
    return tw_forward(watch->target, watch->route, watch->arguments);
}

/* Records a finding before the call, unless it has one or is the library's. */
void tw_watch_accuse(struct tw_wrapped_call *watch, struct tw_misuse misuse, bool provisionally);

/* The same for a call that MPI is expected to refuse. Does nothing if `fault` is NULL. */
void tw_watch_suspect(struct tw_wrapped_call *watch, enum tw_finding_kind kind, const char *fault);

/* The same if the call uses a datatype that has been freed. */
void tw_watch_suspect_stale(struct tw_wrapped_call *watch, uintptr_t handle);

/* Whether the ledger has seen every call, so that it can prove a misuse. */
bool tw_watch_ledger_is_whole(void);

/* Makes the real call. Returns false as tw_watch_leave_routine does. */
bool tw_watch_call(struct tw_wrapped_call *watch);

/* Without tw_lock, once the call is booked. Returns its result. */
int tw_watch_end(const struct tw_wrapped_call *watch, uintptr_t handle);

/* For a routine call that MPI has refused. */
void tw_watch_note_failure(const struct tw_site *site);

#endif
