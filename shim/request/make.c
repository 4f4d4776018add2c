#include "shim/request/make.h"

#include "shim/mpi/ceilings.h"
#include "shim/request/shared.h"

#define KIND TW_KIND_REQUEST

/* What was counted for a value before it was known to be shared. The last one is in `variable`. */
static void move_to_shared(uintptr_t value, struct tw_variable variable)
{
    struct tw_ledger *ledger = &tw_ledgers[KIND];
    struct tw_site *site;
    tw_lock();
    for (bool has_room = tw_shared_learn(value);
         has_room && tw_ledger_release_oldest(ledger, value, &site);) {
        if (site)
            tw_request_weigh(site, -1);
        tw_shared_add(site, tw_ledger_site(ledger, value) ? (struct tw_variable){0} : variable);
    }
    tw_unlock();
}

/* A value that is still live comes again where another thread or a callback is given it before its
 * wait has returned. Or else it is shared, which the slow path also asks of any new value. */
static TW_INLINE void count(struct tw_site *site, uintptr_t address, const void *frame,
                            bool is_slow)
{
    struct tw_ledger *ledger = &tw_ledgers[KIND];
    uintptr_t value = tw_mpi_handle_at(KIND, address, 0);
    bool is_suspect = false;
    if (tw_shared_is_known(value)) {
        struct tw_variable variable = tw_variable_at(address, frame);
        tw_lock();
        tw_count_created(KIND, site, true);
        tw_shared_add(site, variable);
    } else if (TW_LIKELY(value != tw_mpi.null[KIND])) {
        tw_lock();
        uint32_t repeats = ledger->repeats;
        is_suspect = is_slow && tw_ledger_recall(ledger, value).outcome == TW_RELEASE_UNKNOWN;
        bool is_entered = tw_ledger_take_over(ledger, value, site);
        tw_count_created(KIND, site, is_entered);
        if (TW_LIKELY(site && is_entered))
            tw_request_weigh(site, 1);
        is_suspect |= ledger->repeats != repeats;
    } else {
        tw_lock();
    }
    tw_count_call(site);
    tw_unlock();
    if (TW_UNLIKELY(is_suspect) && tw_mpi.is_wide[KIND] && tw_shared_examine(value))
        move_to_shared(value, tw_variable_at(address, frame));
}

/* A tool may have made the request by another call, which has then counted it. */
static void count_slowly(enum tw_call call, struct tw_site *site, uintptr_t address,
                         const void *frame)
{
    uintptr_t value = tw_mpi_handle_at(KIND, address, 0);
    if (value == tw_thread.last_created[KIND])
        return;
    tw_stack_cache_find(call, frame); /* for tw_variable_at */
    count(site, address, frame, true);
    tw_thread.last_created[KIND] = site ? value : 0;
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
    uintptr_t address = variable_of(wrapped->call, wrapped->arguments);
    if (wrapped->result != TW_MPI_SUCCESS || !address) {
        tw_wrapped_call_count(wrapped);
        return;
    }
    wrapped->handle = tw_mpi_handle_at(KIND, address, 0);
    count_slowly(wrapped->call, wrapped->site, address, wrapped->caller.frame);
}

static __attribute__((noinline)) void count_failure(enum tw_call call, struct tw_site *site)
{
    tw_wrapped_call_count(&(struct tw_wrapped_call){.site = site});
    tw_wrapped_call_note_failure(call, site);
}

/* The fast path goes straight to MPI, so no tool can bring the same call here again. */
int tw_request_make(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                    struct tw_caller caller)
{
    static const struct tw_steps steps = {before_making, after_making};
    tw_routine_f *routine = tw_target_direct(target);
    size_t arity = tw_calls[call].arity;
    uintptr_t address = arguments[arity - 1];
    struct tw_site *site = TW_LIKELY(routine && tw_journal.fast_path && !tw_thread.active)
                               ? tw_stack_cache_find(call, caller.frame)
                               : NULL;
    if (TW_UNLIKELY(!site || tw_site_is_due(site) || !address || tw_lock_is_mine()))
        return tw_wrapped_call_run(&steps, call, target, arguments, caller, site);
    tw_site_count_down(site);
    int result = TW_LIKELY(arity <= 7) ? TW_INVOKE(7) : TW_INVOKE(13);
    if (TW_UNLIKELY(tw_rank_mode != TW_RANK_COUNTING))
        return result;
    if (TW_LIKELY(result == TW_MPI_SUCCESS))
        count(site, address, caller.frame, false);
    else
        count_failure(call, site);
    return result;
}

int tw_request_make_with_communicator(enum tw_call call, struct tw_target *target,
                                      const uintptr_t *arguments, struct tw_caller caller)
{
    enum tw_call twin =
        call == TW_CALL_Comm_idup ? TW_CALL_IDUP_REQUEST : TW_CALL_IDUP_WITH_INFO_REQUEST;
    tw_thread.last_created[KIND] = 0;
    int result = tw_wrapped_call_run(&tw_constructor_steps, call, target, arguments, caller, NULL);
    if (result == TW_MPI_SUCCESS && tw_rank_is_counting() && tw_journal_watches(KIND) &&
        tw_route_of(target, caller.return_address).is_watched)
        count_slowly(twin, tw_capture(NULL, twin, arguments, caller, TW_AFTER_CALL),
                     variable_of(call, arguments), caller.frame);
    return result;
}
