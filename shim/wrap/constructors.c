/* The calls that make one new datatype. */
#include <string.h>

#include "shim/mpi/arguments.h"
#include "shim/wrap/call.h"

/* `out` is where the new handle went. Returns the handle, or 0. */
static TW_INLINE uintptr_t book(struct tw_site *site, int result, uintptr_t out)
{
    uintptr_t handle = TW_LIKELY(result == TW_MPI_SUCCESS && out) ? tw_mpi_handle_at(out, 0) : 0;
    tw_lock();
    /* A tool may have made the type by another constructor, which has then booked it. */
    if (TW_LIKELY(handle && handle != tw_thread.last_created))
        tw_count_created(site, tw_ledger_create(&tw_datatypes, handle, site));
    if (TW_LIKELY(site))
        tw_count_call(site);
    tw_unlock();
    return handle;
}

static __attribute__((noinline)) int construct(struct tw_target *target, const uintptr_t *arguments,
                                               struct tw_caller caller, enum tw_call call,
                                               struct tw_site *cached)
{
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, cached, call, arguments, caller))
        return tw_watch_forward(&watch);
    if (watch.site)
        tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, tw_arguments_fault(call, arguments));
    const char *signature = tw_calls[call].signature, *old_type = strchr(signature, 't');
    if (watch.site && old_type)
        tw_watch_suspect_stale(&watch, tw_mpi_handle(arguments[old_type - signature]));
    uintptr_t earlier = tw_thread.last_created;
    tw_thread.last_created = 0;
    if (!tw_watch_call(&watch))
        return watch.result;
    uintptr_t handle = book(watch.site, watch.result, arguments[strlen(signature) - 1]);
    tw_thread.last_created = watch.site ? handle : earlier;
    return tw_watch_end(&watch, handle);
}

static TW_INLINE __attribute__((nonnull)) int finish_routine(struct tw_site *site, int result,
                                                             uintptr_t out)
{
    if (tw_watch_leave_routine() && TW_UNLIKELY(!book(site, result, out)))
        tw_watch_note_failure(site);
    return result;
}

/* For what is seldom called, so that a routine call's arguments can stay in registers. */
#define COPY_OF(a)                                                                                 \
    ((const uintptr_t[TW_CALL_MAX_ARGUMENTS]){a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],      \
                                              a[8], a[9]})

/* Compiled into each wrapper, where all but the arguments' values are constants. */
static TW_INLINE int dispatch(struct tw_target *target, const uintptr_t *arguments,
                              struct tw_caller caller, enum tw_call call, const char *signature,
                              size_t count)
{
    struct tw_site *site = tw_watch_peek(call, caller.frame);
    tw_routine_f *routine = tw_watch_routine(site, target);
    if (TW_UNLIKELY(!routine) ||
        (TW_UNLIKELY(tw_arguments_need_check(signature, count, arguments)) &&
         tw_arguments_fault(call, COPY_OF(arguments))))
        return construct(target, COPY_OF(arguments), caller, call, site);
    tw_thread.last_created = 0;
    tw_watch_enter_routine(tw_arguments_digest(signature, count, arguments));
    return finish_routine(site, tw_invoke_with(count, routine, arguments), arguments[count - 1]);
}

/* Each of these gives the same handle for the same arguments, and it must never be freed. */
static int look_up_f90(struct tw_target *target, const uintptr_t *arguments, uintptr_t out,
                       const void *return_address)
{
    struct tw_route route = tw_route_of(target, return_address);
    int result = tw_forward(target, route, arguments);
    if (result == TW_MPI_SUCCESS && route.is_watched && tw_rank_is_counting()) {
        tw_lock();
        tw_ledger_make_permanent(&tw_datatypes, tw_mpi_handle_at(out, 0));
        tw_unlock();
    }
    return result;
}

/* clang-format off */
#define CONSTRUCTOR(name, count)                                                                   \
    _Static_assert(sizeof signature_of_##name == count + 1, "the arity of " #name);                \
    TW_WRAP(name, count, dispatch(&next, TW_ARGUMENTS(count), TW_CALLER, TW_CALL_##name,           \
                                  signature_of_##name, count))

#define SIGNATURE(name, signature, length) static const char signature_of_##name[] = signature;
TW_CONSTRUCTORS(SIGNATURE)

CONSTRUCTOR(Type_contiguous, 3)
CONSTRUCTOR(Type_vector, 5)
CONSTRUCTOR(Type_create_hvector, 5)
CONSTRUCTOR(Type_indexed, 5)
CONSTRUCTOR(Type_create_hindexed, 5)
CONSTRUCTOR(Type_create_indexed_block, 5)
CONSTRUCTOR(Type_create_hindexed_block, 5)
CONSTRUCTOR(Type_create_struct, 5)
CONSTRUCTOR(Type_create_subarray, 7)
CONSTRUCTOR(Type_create_darray, 10)
CONSTRUCTOR(Type_create_resized, 4)
CONSTRUCTOR(Type_dup, 2)
CONSTRUCTOR(Type_hvector, 5)
CONSTRUCTOR(Type_hindexed, 5)
CONSTRUCTOR(Type_struct, 5)
CONSTRUCTOR(Type_contiguous_c, 3)
CONSTRUCTOR(Type_vector_c, 5)
CONSTRUCTOR(Type_create_hvector_c, 5)
CONSTRUCTOR(Type_indexed_c, 5)
CONSTRUCTOR(Type_create_hindexed_c, 5)
CONSTRUCTOR(Type_create_indexed_block_c, 5)
CONSTRUCTOR(Type_create_hindexed_block_c, 5)
CONSTRUCTOR(Type_create_struct_c, 5)
CONSTRUCTOR(Type_create_subarray_c, 7)
CONSTRUCTOR(Type_create_darray_c, 10)
CONSTRUCTOR(Type_create_resized_c, 4)

TW_WRAP(Type_create_f90_real, 3, look_up_f90(&next, TW_ARGUMENTS(3), argument2, TW_RETURN))
TW_WRAP(Type_create_f90_complex, 3, look_up_f90(&next, TW_ARGUMENTS(3), argument2, TW_RETURN))
TW_WRAP(Type_create_f90_integer, 2, look_up_f90(&next, TW_ARGUMENTS(2), argument1, TW_RETURN))
