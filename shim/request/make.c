#include "shim/request/make.h"

#include "shim/request/link.h"
#include "shim/request/shared.h"

#define KIND TW_KIND_REQUEST

enum {
    FIRST_CALLS = 16 /* of a site, in which any new value is examined */
};

/* Why a value may be shared, although that is not known. */
enum doubt {
    NO_DOUBT,
    IS_NEW,
    IS_REPEATED, /* it is live already */
};

/* Intel MPI and MPICH 3 share values that look like any other, so only a repeat tells. But a
 * callback may be given a value before its wait has returned, and so may another thread. That
 * mistake only costs the value its bytes. */
static bool is_shared(enum doubt doubt, uintptr_t value, struct tw_caller caller)
{
    if (tw_mpi.is_wide[KIND])
        return tw_shared_examine(value);
    return doubt == IS_REPEATED && tw_mpi.mpich_release < 4 && !tw_capture_is_nested(caller);
}

/* Moves what was counted for a value before it was known to be shared. The last is at `address`. */
static __attribute__((noinline)) void examine(enum doubt doubt, enum tw_call call,
                                              uintptr_t address, struct tw_caller caller)
{
    uintptr_t value = tw_mpi_handle_at(KIND, address, 0);
    struct tw_ledger *ledger = &tw_ledgers[KIND];
    struct tw_site *site;
    if (!is_shared(doubt, value, caller))
        return;
    const void *frame = tw_stack_cache_find(call, caller.frame) ? caller.frame : NULL;
    tw_lock();
    for (bool has_room = tw_shared_learn(value);
         has_room && tw_ledger_release_oldest(ledger, value, &site);) {
        if (site)
            tw_request_weigh(site, -1);
        tw_shared_add(site, tw_ledger_site(ledger, value) ? 0 : address, frame,
                      tw_mpi.is_wide[KIND]);
    }
    tw_unlock();
}

/* Under tw_lock. */
static TW_INLINE enum doubt count_own(struct tw_site *site, uintptr_t value, bool is_wide)
{
    struct tw_ledger *ledger = &tw_ledgers[KIND];
    uint32_t repeats = ledger->repeats, used = ledger->used;
    bool is_entered = tw_ledger_take_over(ledger, value, site);
    tw_count_created(KIND, site, is_entered);
    if (TW_LIKELY(site && is_entered))
        tw_request_weigh(site, 1);
    if (TW_UNLIKELY(ledger->repeats != repeats))
        return IS_REPEATED;
    bool is_new = is_wide && ledger->used != used;
    return is_new && (!site || site->total->calls < FIRST_CALLS) ? IS_NEW : NO_DOUBT;
}

static __attribute__((noinline)) void count_event(const struct tw_site *site, uintptr_t value)
{
    tw_wrapped_call_add_event(site, TW_MPI_SUCCESS, value, tw_nanoseconds(CLOCK_MONOTONIC));
}

/* `is_found` says that the caller's stack has just been found in the cache. */
static TW_INLINE void count(enum tw_call call, struct tw_site *site, uintptr_t address,
                            struct tw_caller caller, bool is_found, bool is_wide)
{
    uintptr_t value = tw_request_at(address, 0, is_wide);
    enum doubt doubt = NO_DOUBT;
    tw_lock();
    if (tw_shared_is_known(value, is_wide)) {
        tw_count_created(KIND, site, true);
        tw_shared_add(site, address, is_found ? caller.frame : NULL, is_wide);
    } else if (TW_LIKELY(value != tw_mpi.null[KIND])) {
        doubt = count_own(site, value, is_wide);
    }
    tw_count_call(site);
    if (TW_UNLIKELY(tw_journal_event_count() < TW_JOURNAL_EVENTS) && site)
        count_event(site, value);
    tw_unlock();
    if (site)
        tw_thread.last_created[KIND] = value;
    if (TW_UNLIKELY(doubt))
        examine(doubt, call, address, caller);
}

static __attribute__((noinline)) void count_slowly(enum tw_call call, struct tw_site *site,
                                                   uintptr_t address, struct tw_caller caller)
{
    bool is_found = tw_stack_cache_find(call, caller.frame);
    count(call, site, address, caller, is_found, tw_mpi.is_wide[KIND]);
}

static __attribute__((noinline)) void made_slowly(enum tw_call call, uintptr_t variable, int result,
                                                  struct tw_caller caller)
{
    if (!tw_rank_is_counting())
        return;
    struct tw_site *site = tw_capture(NULL, call, TW_NO_ARGUMENTS, caller, TW_AFTER_CALL);
    if (result == TW_MPI_SUCCESS) {
        count_slowly(call, site, variable, caller);
    } else if (site) {
        tw_wrapped_call_count(&(struct tw_wrapped_call){.site = site});
        tw_wrapped_call_note_failure(call, site);
    }
}

void tw_request_made(enum tw_call call, uintptr_t variable, int result, struct tw_caller caller)
{
    struct tw_site *site = TW_LIKELY(result == TW_MPI_SUCCESS && tw_rank_is_counting())
                               ? tw_stack_cache_find(call, caller.frame)
                               : NULL;
    /* Those of the library and of Python have no totals of their own. */
    if (TW_UNLIKELY(!site || !site->total))
        made_slowly(call, variable, result, caller);
    else if (tw_mpi.is_wide[KIND])
        count(call, site, variable, caller, true, true);
    else
        count(call, site, variable, caller, true, false);
}

/* A tool may have made the request by another call, which has then counted it. */
static bool is_counted(uintptr_t variable)
{
    return tw_mpi_handle_at(KIND, variable, 0) == tw_thread.last_created[KIND];
}

static uintptr_t variable_of(enum tw_call call, const uintptr_t *arguments)
{
    return arguments[tw_calls[call].arity - 1];
}

static void before_making(struct tw_wrapped_call *wrapped)
{
    if (wrapped->site && !variable_of(wrapped->call, wrapped->arguments))
        tw_wrapped_call_check(wrapped);
    tw_thread.last_created[KIND] = 0;
}

static void after_making(struct tw_wrapped_call *wrapped)
{
    uintptr_t variable = variable_of(wrapped->call, wrapped->arguments);
    if (wrapped->result == TW_MPI_SUCCESS && variable && !is_counted(variable))
        count_slowly(wrapped->call, wrapped->site, variable, wrapped->caller);
    else
        tw_wrapped_call_count(wrapped);
}

int tw_request_make(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                    struct tw_caller caller)
{
    static const struct tw_steps steps = {before_making, after_making};
    return tw_wrapped_call_run(&steps, call, target, arguments, caller, NULL);
}

int tw_request_make_with_communicator(enum tw_call call, struct tw_target *target,
                                      const uintptr_t *arguments, struct tw_caller caller)
{
    enum tw_call twin =
        call == TW_CALL_Comm_idup ? TW_CALL_IDUP_REQUEST : TW_CALL_IDUP_WITH_INFO_REQUEST;
    uintptr_t variable = variable_of(call, arguments);
    tw_thread.last_created[KIND] = 0;
    int result = tw_wrapped_call_run(&tw_constructor_steps, call, target, arguments, caller, NULL);
    if (result == TW_MPI_SUCCESS && tw_rank_is_counting() && tw_journal_watches(KIND) &&
        tw_route_of(target, caller.return_address).is_watched && !is_counted(variable))
        made_slowly(twin, variable, result, caller);
    return result;
}
