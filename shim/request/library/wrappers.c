/* All of libtypewatch-requests.so. */
#include "shim/request/link.h"

#define COPY_OF_ARGUMENTS ((const uintptr_t[]){TW_LIST_13(TW_ELEMENT)})

static struct tw_request_link shim = {.stamp = {TW_VERSION, TW_CALL_COUNT}};

/* The wrappers use the static name, which costs no look-up. */
extern TW_EXPORT struct tw_request_link typewatch_requests __attribute__((alias("shim")));

static TW_INLINE uintptr_t request_in(uintptr_t variable, bool is_wide)
{
    return is_wide ? *(const uintptr_t *)variable : *(const uint32_t *)variable;
}

/* Programs poll, so a call that changes nothing does not even reach the shim. */
static TW_INLINE int use_one(struct tw_target *target, size_t arity, const uintptr_t *arguments,
                             const void *return_address)
{
    tw_routine_f *routine = tw_target_direct(target);
    uintptr_t variable = arguments[0];
    if (TW_UNLIKELY(!routine || !variable))
        return shim.use_one(target, COPY_OF_ARGUMENTS, return_address);
    bool is_wide = *shim.is_wide;
    uintptr_t before = request_in(variable, is_wide);
    int result = tw_invoke(routine, arity, arguments);
    if (request_in(variable, is_wide) != before)
        shim.changed(variable, before);
    return result;
}

/* clang-format off */
#define WRAP_MAKER(number, name, arity) \
    TW_WRAP_HIDDEN(name, arity, shim.make(number, &next, TW_ARGUMENTS(arity), TW_CALLER))
#define WRAP_ONE(name, arity) \
    TW_WRAP_HIDDEN(name, arity, use_one(&next, arity, TW_ARGUMENTS(arity), TW_RETURN))
#define WRAP_MANY(name, arity) \
    TW_WRAP_HIDDEN(name, arity, shim.use_many(&next, TW_ARGUMENTS(arity), TW_RETURN))
/* clang-format on */

TW_REQUEST_CALLS(WRAP_MAKER)
TW_REQUEST_USES(WRAP_ONE, WRAP_MANY)
