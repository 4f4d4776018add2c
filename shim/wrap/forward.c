#include "shim/wrap/forward.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "shim/mpi/arguments.h"

static bool fits_int(int64_t number)
{
    return number >= INT_MIN && number <= INT_MAX;
}

static int *narrow_array(const int64_t *wide, int64_t length)
{
    int saved_errno = errno;
    int *narrow = fits_int(length) ? malloc(length * sizeof *narrow) : NULL;
    errno = saved_errno;
    for (int64_t i = 0; narrow && i < length; i++) {
        narrow[i] = (int)wide[i];
        if (!fits_int(wide[i])) {
            free(narrow);
            return NULL;
        }
    }
    return narrow;
}

static void free_arrays(int *const *arrays, size_t count)
{
    int saved_errno = errno;
    while (count > 0)
        free(arrays[--count]);
    errno = saved_errno;
}

static int call_narrowly(const struct tw_target *target, tw_routine_f *older,
                         const uintptr_t *arguments)
{
    const char *from = tw_calls[target->call].signature;
    const char *to = tw_calls[target->older_call].signature;
    int64_t length = tw_arguments_length(target->call, arguments);
    uintptr_t narrow[TW_CALL_MAX_ARGUMENTS];
    int *copies[TW_CALL_MAX_ARGUMENTS];
    size_t copy_count = 0;
    bool fits = true;
    memcpy(narrow, arguments, sizeof narrow);
    for (size_t i = 0; from[i] && fits; i++) {
        if (from[i] == 'c' && to[i] == 'i')
            fits = fits_int((int64_t)arguments[i]);
        if (from[i] == 'C' && to[i] == 'I' && length > 0 && arguments[i]) {
            copies[copy_count] = narrow_array((const int64_t *)arguments[i], length);
            narrow[i] = (uintptr_t)copies[copy_count++];
            fits = narrow[i] != 0;
        }
    }
    int result = fits ? tw_invoke(older, TW_CALL_MAX_ARGUMENTS, narrow) : TW_MPI_ERR_COUNT;
    free_arrays(copies, copy_count);
    return result;
}

static uintptr_t at_most_int(uintptr_t capacity)
{
    return (int64_t)capacity > INT_MAX ? INT_MAX : capacity;
}

/* No type of such a library has large counts, so that array stays empty. */
static int decode_narrowly(tw_routine_f *older, const uintptr_t *wide)
{
    const uintptr_t narrow[TW_CALL_MAX_ARGUMENTS] = {
        wide[0], at_most_int(wide[1]), at_most_int(wide[2]), at_most_int(wide[4]), wide[5], wide[6],
        wide[8]};
    return tw_invoke(older, TW_CALL_MAX_ARGUMENTS, narrow);
}

/* Out of line, or its arrays would take the caller's stack in every call. */
static __attribute__((noinline)) int
forward_narrowly(const struct tw_target *target, tw_routine_f *older, const uintptr_t *arguments)
{
    return target->call == TW_CALL_Type_get_contents_c ? decode_narrowly(older, arguments)
                                                       : call_narrowly(target, older, arguments);
}

int tw_forward(const struct tw_target *target, struct tw_route route, const uintptr_t *arguments)
{
    if (TW_UNLIKELY(!route.routine))
        return TW_MPI_ERR_TYPE;
    if (TW_UNLIKELY(route.is_narrower))
        return forward_narrowly(target, route.routine, arguments);
    return tw_invoke(route.routine, TW_CALL_MAX_ARGUMENTS, arguments);
}
