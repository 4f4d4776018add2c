#include "shim/wrap/forward.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/arguments.h"

/* The MPI library's own version of each large-count call, for libraries that lack the latter. */
static _Atomic(tw_routine_f *) older_routines[TW_CALL_COUNT];

static int older_call(const char *name)
{
    char older[64];
    size_t length = strlen(name);
    if (strcmp(name + length - 2, "_c") != 0)
        return -1;
    snprintf(older, sizeof older, "%.*s", (int)length - 2, name);
    return tw_call_find(older);
}

static tw_routine_f *older_routine(enum tw_call older)
{
    char name[64];
    if (!older_routines[older]) {
        snprintf(name, sizeof name, "P%s", tw_calls[older].name);
        older_routines[older] = tw_mpi_next(name);
    }
    return older_routines[older];
}

static bool fits_int(int64_t number)
{
    return number >= INT_MIN && number <= INT_MAX;
}

static int *narrow_array(const int64_t *wide, int64_t length)
{
    int *narrow = fits_int(length) ? malloc(length * sizeof *narrow) : NULL;
    for (int64_t i = 0; narrow && i < length; i++) {
        narrow[i] = (int)wide[i];
        if (!fits_int(wide[i])) {
            free(narrow);
            return NULL;
        }
    }
    return narrow;
}

static int construct_narrowly(enum tw_call call, enum tw_call older, const uintptr_t *arguments)
{
    const char *from = tw_calls[call].signature, *to = tw_calls[older].signature;
    int64_t length = tw_arguments_length(call, arguments);
    uintptr_t narrow[TW_CALL_MAX_ARGUMENTS];
    int *copies[TW_CALL_MAX_ARGUMENTS] = {0};
    bool fits = true;
    memcpy(narrow, arguments, sizeof narrow);
    for (size_t i = 0; from[i] && fits; i++) {
        if (from[i] == 'c' && to[i] == 'i')
            fits = fits_int((int64_t)arguments[i]);
        if (from[i] == 'C' && to[i] == 'I' && length > 0 && arguments[i]) {
            copies[i] = narrow_array((const int64_t *)arguments[i], length);
            narrow[i] = (uintptr_t)copies[i];
            fits = copies[i] != NULL;
        }
    }
    int result = fits ? tw_invoke(older_routine(older), narrow) : TW_MPI_ERR_COUNT;
    for (size_t i = 0; i < TW_CALL_MAX_ARGUMENTS; i++)
        free(copies[i]);
    return result;
}

static uintptr_t at_most_int(uintptr_t capacity)
{
    return (int64_t)capacity > INT_MAX ? INT_MAX : capacity;
}

/* No type of such a library has large counts, so that array stays empty. */
static int decode_narrowly(const uintptr_t *wide)
{
    const uintptr_t narrow[TW_CALL_MAX_ARGUMENTS] = {
        wide[0], at_most_int(wide[1]), at_most_int(wide[2]), at_most_int(wide[4]), wide[5], wide[6],
        wide[8]};
    return tw_invoke(older_routine(TW_CALL_Type_get_contents), narrow);
}

int tw_forward_slowly(struct tw_target *target, const uintptr_t *arguments)
{
    tw_routine_f *routine = target->missing ? NULL : tw_mpi_next(target->name);
    if (routine) {
        target->routine = routine;
        return tw_invoke(routine, arguments);
    }
    /* A program that tests for a name as a weak symbol finds the shim's, and so must be served. */
    const char *name = target->name + (target->name[0] == 'P');
    int older = older_call(name);
    if (older < 0 || !older_routine(older))
        return TW_MPI_ERR_TYPE;
    target->missing = true;
    return older == TW_CALL_Type_get_contents
               ? decode_narrowly(arguments)
               : construct_narrowly(tw_call_find(name), older, arguments);
}
