/* The calls that make one new datatype. */
#include "shim/arguments.h"
#include "shim/wrap/watch.h"

/* `out` is where the new handle goes. */
static int construct(struct tw_target *target, const uintptr_t *arguments, struct tw_caller caller,
                     enum tw_call call, uintptr_t out, bool need_check)
{
    if (tw_watch_is_repeat(call, arguments, 0))
        return tw_forward(target, arguments);
    struct tw_watch watch;
    tw_watch_begin(&watch, call, arguments, caller);
    if (need_check && watch.site)
        tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, tw_arguments_fault(call, arguments));
    uintptr_t earlier = tw_thread.last_created;
    tw_thread.last_created = 0;
    if (!tw_watch_call(&watch, target, 0))
        return watch.result;

    uintptr_t handle = watch.result == TW_MPI_SUCCESS && out ? tw_mpi_handle_at(out, 0) : 0;
    tw_lock();
    /* A tool may have made the type by another constructor, which has then booked it. */
    if (TW_LIKELY(handle && handle != tw_thread.last_created))
        tw_book_created(watch.site, tw_ledger_create(&tw_datatypes, handle, watch.site));
    if (TW_LIKELY(watch.site))
        tw_book_call(watch.site);
    tw_unlock();
    tw_thread.last_created = watch.site ? handle : earlier;
    return tw_watch_end(&watch, handle);
}

/* Each of these gives the same handle for the same arguments, and it must never be freed. */
static int look_up_f90(struct tw_target *target, const uintptr_t *arguments, uintptr_t out)
{
    int result = tw_forward(target, arguments);
    if (result == TW_MPI_SUCCESS && tw_rank_is_counting()) {
        tw_lock();
        tw_ledger_make_permanent(&tw_datatypes, tw_mpi_handle_at(out, 0));
        tw_unlock();
    }
    return result;
}

/* clang-format off */
#define CONSTRUCTOR(name, count)                                                                   \
    _Static_assert(sizeof signature_of_##name == count + 1, "the arity of " #name);                \
    TW_WRAP(name, count,                                                                           \
            tw_rank_is_counting()                                                                  \
                ? construct(target, arguments, TW_CALLER, TW_CALL_##name, arguments[count - 1],    \
                            tw_arguments_need_check(signature_of_##name, count, arguments))        \
                : tw_forward(target, arguments))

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

TW_WRAP(Type_create_f90_real, 3, look_up_f90(target, arguments, arguments[2]))
TW_WRAP(Type_create_f90_complex, 3, look_up_f90(target, arguments, arguments[2]))
TW_WRAP(Type_create_f90_integer, 2, look_up_f90(target, arguments, arguments[1]))
