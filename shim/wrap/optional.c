/* The wrappers of the calls that not every MPI has. They are seldom called, and take the slow path.
 * This file is built without link-time optimization, which would lose its symbol versions. */
#include "shim/request/make.h"
#include "shim/wrap/lifecycle.h"

static TW_INLINE int construct(enum tw_call call, struct tw_target *target,
                               const uintptr_t *arguments, struct tw_caller caller)
{
    if (call == TW_CALL_Comm_idup_with_info)
        return tw_request_make_with_communicator(call, target, arguments, caller);
    return tw_wrapped_call_run(&tw_constructor_steps, call, target, arguments, caller, NULL);
}

/* clang-format off */
#define WRAP_CONSTRUCTOR(symbol, call, role, arity)                                        \
    _Static_assert(TW_ROLE_MAKES_ONE(role), #symbol " takes the steps of a constructor");  \
    TW_WRAP_HIDDEN(symbol, arity, construct(call, &next, TW_ARGUMENTS(arity), TW_CALLER))

#define WRAP_OPTIONAL(number, name, kind, role, arity, ...) \
    WRAP_CONSTRUCTOR(MPI_##name, TW_CALL_##name, TW_ROLE_##role, arity)
#define WRAP_EXTENSION(number, name, kind, role, arity, ...) \
    WRAP_CONSTRUCTOR(MPIX_##name, TW_CALL_##name, TW_ROLE_##role, arity)
/* clang-format on */

TW_OPTIONAL_CALLS(WRAP_OPTIONAL)
TW_EXTENSION_CALLS(WRAP_EXTENSION)
TW_WRAP_HIDDEN(MPI_Session_finalize, 1, tw_close_session(&next, TW_ARGUMENTS(1), TW_RETURN))
