/* The one call that hands out a communicator without a new reference to it. */
#include "shim/mpi/arguments.h"
#include "shim/wrap/call.h"

#define KIND TW_KIND_COMMUNICATOR

/* The parent is the library's, however often it is asked for, but the program may disconnect it. */
static int look_up_parent(struct tw_target *target, const uintptr_t *arguments,
                          const void *return_address)
{
    struct tw_route route = tw_route_of(target, return_address);
    int result = tw_forward(target, route, arguments);
    if (result != TW_MPI_SUCCESS || !route.is_watched || !tw_rank_is_counting())
        return result;
    uintptr_t parent = tw_argument_handle(KIND, 'p', arguments[0]);
    tw_lock();
    if (parent != tw_mpi.null[KIND])
        tw_count_created(KIND, NULL, tw_ledger_create(&tw_ledgers[KIND], parent, NULL));
    tw_unlock();
    return result;
}

TW_WRAP(Comm_get_parent, 1, look_up_parent(&next, TW_ARGUMENTS(1), TW_RETURN))
