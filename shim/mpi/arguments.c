#include "shim/mpi/arguments.h"

#define FAULTS(number, id, name, plural, mpich_width, other_width, null, ...)                      \
    [number] = {"the " name " is " null, "the " name " was never set",                             \
                "the " name " was already freed", "the " name " is predefined",                    \
                "not a live " name},

const struct tw_handle_faults tw_handle_faults[TW_KIND_COUNT] = {TW_KINDS(FAULTS)};

const char *tw_handle_fault(enum tw_kind kind, uintptr_t handle)
{
    if (handle == tw_mpi.null[kind])
        return tw_handle_faults[kind].null;
    return handle ? NULL : tw_handle_faults[kind].unset;
}

/* Whether MPI goes through a pointer with this letter. */
static bool is_followed(char letter, enum tw_call call, const uintptr_t *arguments)
{
    if (tw_argument_is_array(letter))
        return tw_arguments_length(call, arguments) > 0;
    return letter == 'o' || letter == 'p' || letter == 's';
}

const char *tw_arguments_fault(enum tw_call call, const uintptr_t *arguments)
{
    const enum tw_kind kind = tw_calls[call].kind;
    const char *signature = tw_calls[call].signature, *fault;
    for (size_t i = 0; signature[i]; i++) {
        char letter = signature[i];
        if (TW_UNLIKELY(!arguments[i]) && is_followed(letter, call, arguments))
            return "a null pointer";
        if ((letter == 't' || letter == 'p') &&
            (fault = tw_handle_fault(kind, tw_argument_handle(kind, letter, arguments[i]))))
            return fault;
    }
    return NULL;
}
