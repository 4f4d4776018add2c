/* forward.h: defines a routine under its MPI_ and its PMPI_ name, and calls the next definition of
 * the same name, so that a second tool sees every call on whichever side of the shim it is. */
#ifndef TW_WRAP_FORWARD_H
#define TW_WRAP_FORWARD_H

#include "shim/common/calls.h"
#include "shim/guest.h"
#include "shim/mpi/library.h"
#include "shim/stack/unwind.h"
#include "shim/wrap/route.h"

/* clang-format off */
#define TW_LIST_0(item) void
#define TW_LIST_1(item) item(0)
#define TW_LIST_2(item) TW_LIST_1(item), item(1)
#define TW_LIST_3(item) TW_LIST_2(item), item(2)
#define TW_LIST_4(item) TW_LIST_3(item), item(3)
#define TW_LIST_5(item) TW_LIST_4(item), item(4)
#define TW_LIST_6(item) TW_LIST_5(item), item(5)
#define TW_LIST_7(item) TW_LIST_6(item), item(6)
#define TW_LIST_8(item) TW_LIST_7(item), item(7)
#define TW_LIST_9(item) TW_LIST_8(item), item(8)
#define TW_LIST_10(item) TW_LIST_9(item), item(9)
#define TW_LIST_11(item) TW_LIST_10(item), item(10)
#define TW_LIST_12(item) TW_LIST_11(item), item(11)
#define TW_LIST_13(item) TW_LIST_12(item), item(12)
#define TW_PARAMETER(n) uintptr_t argument##n
#define TW_ARGUMENT(n) argument##n
#define TW_ELEMENT(n) ((n) < TW_CALL_MAX_ARGUMENTS ? arguments[n] : 0)
#define TW_INVOKE(count) ((int (*)(TW_LIST_##count(TW_PARAMETER)))routine)(TW_LIST_##count(TW_ELEMENT))

#define TW_ARGUMENTS(count) ((const uintptr_t[TW_CALL_MAX_ARGUMENTS]){TW_LIST_##count(TW_ARGUMENT)})
#define TW_NO_ARGUMENTS ((const uintptr_t[TW_CALL_MAX_ARGUMENTS]){0})
#define TW_RETURN __builtin_return_address(0)

#define TW_WRAP_AS(function, text, count, body)           \
    TW_EXPORT int function(TW_LIST_##count(TW_PARAMETER)) \
    {                                                     \
        static struct tw_target next = {.name = (text)};  \
        return body;                                      \
    }

/* `body` is an expression that may use `next`, `argument0` and so on, TW_ARGUMENTS, TW_RETURN and
 * TW_CALLER. */
#define TW_WRAP(name, count, body)                     \
    TW_WRAP_AS(MPI_##name, "MPI_" #name, count, body)  \
    TW_WRAP_AS(PMPI_##name, "PMPI_" #name, count, body)

/* The same for a whole name that is optional. Link-time optimization would lose its version. */
#define TW_WRAP_HIDDEN_AS(symbol, count, body)                                \
    __asm__(".symver tw_hidden_" #symbol ", " #symbol "@TYPEWATCH_OPTIONAL"); \
    TW_WRAP_AS(tw_hidden_##symbol, #symbol, count, body)
#define TW_WRAP_HIDDEN(symbol, count, body) \
    TW_WRAP_HIDDEN_AS(symbol, count, body)  \
    TW_WRAP_HIDDEN_AS(P##symbol, count, body)
/* clang-format on */

_Static_assert(TW_CALL_MAX_ARGUMENTS <= 13, "the lists above are as long as MPI's longest");

/* `arguments` has TW_CALL_MAX_ARGUMENTS elements, here and in all that follows from a wrapper.
 * Extra arguments do no harm in the calling conventions of Linux, so a few arities will do. */
static TW_INLINE int tw_invoke(tw_routine_f *routine, size_t arity, const uintptr_t *arguments)
{
    if (arity <= 5)
        return arity == 1 ? TW_INVOKE(1) : TW_INVOKE(5);
    return arity <= 10 ? TW_INVOKE(10) : TW_INVOKE(13);
}

/* Makes the real call, through the older routine if the route says so. */
int tw_forward(const struct tw_target *target, struct tw_route route, const uintptr_t *arguments);

#endif
