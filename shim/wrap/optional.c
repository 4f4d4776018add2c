/* The wrappers of the calls that not every MPI has. They are seldom called, and take the slow path.
 * This file is built without link-time optimization, which would lose its symbol versions. */
#include "shim/wrap/call.h"
#include "shim/wrap/lifecycle.h"

/* clang-format off */
#define WRAP_HIDDEN_ONE(symbol, count, body)                                   \
    __asm__(".symver tw_hidden_" #symbol ", " #symbol "@TYPEWATCH_OPTIONAL");  \
    TW_WRAP_AS(tw_hidden_##symbol, #symbol, count, body)

#define WRAP_HIDDEN(symbol, count, body) \
    WRAP_HIDDEN_ONE(symbol, count, body) \
    WRAP_HIDDEN_ONE(P##symbol, count, body)

#define WRAP_CONSTRUCTOR(symbol, call, role, arity)                                        \
    _Static_assert(TW_ROLE_MAKES_ONE(role), #symbol " takes the steps of a constructor");  \
    WRAP_HIDDEN(symbol, arity,                                                             \
        tw_wrapped_call_run(&tw_constructor_steps, call, &next, TW_ARGUMENTS(arity), TW_CALLER, NULL))

#define WRAP_OPTIONAL(number, name, kind, role, arity, ...) \
    WRAP_CONSTRUCTOR(MPI_##name, TW_CALL_##name, TW_ROLE_##role, arity)
#define WRAP_EXTENSION(number, name, kind, role, arity, ...) \
    WRAP_CONSTRUCTOR(MPIX_##name, TW_CALL_##name, TW_ROLE_##role, arity)
/* clang-format on */

TW_OPTIONAL_CALLS(WRAP_OPTIONAL)
TW_EXTENSION_CALLS(WRAP_EXTENSION)
WRAP_HIDDEN(MPI_Session_finalize, 1, tw_close_session(&next, TW_ARGUMENTS(1), TW_RETURN))
