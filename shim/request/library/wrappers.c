/* All of libtypewatch-requests.so. Programs make these calls millions of times a second, so nearly
 * all of them go straight to MPI, with their arguments where they are, and the shim hears
 * afterwards. */
#include "shim/request/link.h"

#define COPY_OF_ARGUMENTS ((const uintptr_t[]){TW_LIST_13(TW_ELEMENT)})

static struct tw_request_link shim = {.stamp = {TW_REQUEST_STAMP}};

/* The wrappers use the static name, which costs no look-up. */
extern TW_EXPORT struct tw_request_link typewatch_requests __attribute__((alias("shim")));

static TW_INLINE int invoke(tw_routine_f *routine, size_t arity, const uintptr_t *arguments)
{
    return arity <= 3 ? TW_INVOKE(3) : arity <= 7 ? TW_INVOKE(7) : TW_INVOKE(13);
}

static TW_INLINE int make(enum tw_call call, struct tw_target *target, size_t arity,
                          const uintptr_t *arguments, struct tw_caller caller)
{
    tw_routine_f *routine = tw_target_direct(target);
    uintptr_t variable = arguments[arity - 1];
    if (TW_UNLIKELY(!routine || !variable))
        return shim.make(call, target, COPY_OF_ARGUMENTS, caller);
    int result = invoke(routine, arity, arguments);
    shim.made(call, variable, result, caller);
    return result;
}

static TW_INLINE int use_one_of_width(tw_routine_f *routine, const uintptr_t *arguments,
                                      bool is_wide)
{
    uintptr_t before = tw_request_at(arguments[0], 0, is_wide);
    int result = TW_INVOKE(3);
    if (TW_UNLIKELY(tw_request_at(arguments[0], 0, is_wide) != before))
        shim.changed(arguments[0], before);
    return result;
}

/* Inlined, as the next is, so TW_RETURN is the wrapper's, and is read only where it is needed. */
static TW_INLINE int use_one(struct tw_target *target, const uintptr_t *arguments)
{
    tw_routine_f *routine = tw_target_direct(target);
    if (TW_UNLIKELY(!routine || !arguments[0]))
        return shim.use_one(arguments[0], arguments[1], arguments[2], target, TW_RETURN);
    /* Open MPI polls the fastest, so its width gets the straight path. */
    return TW_LIKELY(tw_target_is_wide(target)) ? use_one_of_width(routine, arguments, true)
                                                : use_one_of_width(routine, arguments, false);
}

static TW_INLINE int use_many(struct tw_target *target, const uintptr_t *arguments)
{
    tw_routine_f *routine = tw_target_direct(target);
    size_t length = (uint32_t)arguments[0];
    if (TW_UNLIKELY(!routine || length > TW_FEW_REQUESTS || !arguments[1]))
        return shim.use_many(target, COPY_OF_ARGUMENTS, TW_RETURN);
    union tw_few_requests before;
    /* Volatile, or the compiler would call memcpy, which is slow for a request or two. */
    if (tw_target_is_wide(target))
        for (size_t i = 0; i < length; i++)
            before.wide[i] = ((const volatile uintptr_t *)arguments[1])[i];
    else
        for (size_t i = 0; i < length; i++)
            before.narrow[i] = ((const volatile uint32_t *)arguments[1])[i];
    int result = tw_invoke(routine, 5, arguments);
    shim.used(arguments[1], &before, length);
    return result;
}

/* clang-format off */
#define WRAP_MAKER(number, name, arity) \
    TW_WRAP_HIDDEN(name, arity, make(number, &next, arity, TW_ARGUMENTS(arity), TW_CALLER))
/* These pass on as many arguments as the longest has, which are all in registers. */
#define WRAP_ONE(name) TW_WRAP_HIDDEN(name, 3, use_one(&next, TW_ARGUMENTS(3)))
#define WRAP_MANY(name) TW_WRAP_HIDDEN(name, 5, use_many(&next, TW_ARGUMENTS(5)))
/* clang-format on */

TW_REQUEST_CALLS(WRAP_MAKER)
TW_REQUEST_USES(WRAP_ONE, WRAP_MANY)
