/* forward.h: defines a routine under its MPI_ and its PMPI_ name, and calls the next definition of
 * the same name, so that a second tool sees every call on whichever side of the shim it is. */
#ifndef TW_WRAP_FORWARD_H
#define TW_WRAP_FORWARD_H

#include "shim/common/calls.h"
#include "shim/guest.h"
#include "shim/mpi/library.h"
#include "shim/stack/unwind.h"
#include "shim/wrap/route.h"

/* `arguments` has TW_CALL_MAX_ARGUMENTS elements, here and in all that follows from a wrapper. */
static inline int tw_invoke(tw_routine_f *routine, const uintptr_t *a)
{
    return routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
}

/* The same, but quicker where `count` is a constant. */
static inline int tw_invoke_with(size_t count, tw_routine_f *routine, const uintptr_t *a)
{
    typedef int one_f(uintptr_t);
    typedef int five_f(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    void (*untyped)(void) = (void (*)(void))routine;
    if (count == 1)
        return ((one_f *)untyped)(a[0]);
    return count <= 5 ? ((five_f *)untyped)(a[0], a[1], a[2], a[3], a[4]) : tw_invoke(routine, a);
}

int tw_forward_narrowly(const struct tw_target *target, tw_routine_f *older,
                        const uintptr_t *arguments);

static inline int tw_forward(const struct tw_target *target, struct tw_route route,
                             const uintptr_t *arguments)
{
    if (TW_UNLIKELY(!route.routine))
        return TW_MPI_ERR_TYPE;
    return route.is_narrower ? tw_forward_narrowly(target, route.routine, arguments)
                             : tw_invoke(route.routine, arguments);
}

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
#define TW_PARAMETER(n) uintptr_t argument##n
#define TW_ARGUMENT(n) argument##n

#define TW_ARGUMENTS(count) ((const uintptr_t[TW_CALL_MAX_ARGUMENTS]){TW_LIST_##count(TW_ARGUMENT)})
#define TW_NO_ARGUMENTS ((const uintptr_t[TW_CALL_MAX_ARGUMENTS]){0})
#define TW_RETURN __builtin_return_address(0)

#define TW_WRAP_ONE(symbol, count, body)                 \
    TW_EXPORT int symbol(TW_LIST_##count(TW_PARAMETER))  \
    {                                                    \
        static struct tw_target next = {.name = #symbol}; \
        return body;                                     \
    }

/* `body` is an expression that may use `next`, `argument0` and so on, TW_ARGUMENTS, TW_RETURN and
 * TW_CALLER. */
#define TW_WRAP(name, count, body)        \
    TW_WRAP_ONE(MPI_##name, count, body)  \
    TW_WRAP_ONE(PMPI_##name, count, body)
/* clang-format on */

#endif
