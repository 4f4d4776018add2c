/* arguments.h: reads a watched call's raw arguments by its signature. */
#ifndef TW_MPI_ARGUMENTS_H
#define TW_MPI_ARGUMENTS_H

#include "shim/common/calls.h"
#include "shim/guest.h"
#include "shim/mpi/library.h"

static inline bool tw_argument_is_array(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* For the letters i, a and c. */
static inline int64_t tw_argument_number(char letter, uintptr_t argument)
{
    return letter == 'i' ? (int)argument : (int64_t)argument;
}

/* For the letters I, A and C. */
static inline int64_t tw_argument_element(char letter, uintptr_t array, int64_t index)
{
    return letter == 'I' ? ((const int *)array)[index] : ((const int64_t *)array)[index];
}

static inline size_t tw_argument_element_size(char letter)
{
    return letter == 'I' || (letter == 'T' && !tw_mpi.wide_handles) ? sizeof(int) : sizeof(int64_t);
}

/* How many elements each of a constructor's arrays has. May be negative. */
static inline int64_t tw_arguments_length(enum tw_call call, const uintptr_t *arguments)
{
    const struct tw_call_info *info = &tw_calls[call];
    return tw_argument_number(info->signature[info->length_argument],
                              arguments[info->length_argument]);
}

/* False if tw_arguments_fault is sure to find nothing. With a literal signature it compiles to a
 * few comparisons. */
static TW_INLINE bool tw_arguments_need_check(const char *signature, size_t count,
                                              const uintptr_t *arguments)
{
    bool odd = false;
#pragma GCC unroll 10
    for (size_t i = 0; i < count; i++) {
        if (signature[i] == 'i' || signature[i] == 'c')
            odd |= tw_argument_number(signature[i], arguments[i]) < 0;
        else if (signature[i] == 't')
            odd |= (uint32_t)arguments[i] == (uint32_t)tw_mpi.null_datatype || !(int)arguments[i];
        else if (signature[i] == 'o')
            odd |= arguments[i] == 0;
        else
            odd |= tw_argument_is_array(signature[i]);
    }
    return odd;
}

/* Why MPI will refuse this constructor, or NULL. MPI's default is to abort inside the call, so
 * this is the only chance to say where it was made. */
const char *tw_arguments_fault(enum tw_call call, const uintptr_t *arguments);

/* The same for one datatype argument. */
const char *tw_handle_fault(uintptr_t handle);

/* Never 0, and the same for two constructors that ask for the same type, wherever they want it put.
 * Going by signatures pairs the MPI-1 names with those that replaced them. */
static TW_INLINE uint64_t tw_arguments_digest(const char *signature, size_t count,
                                              const uintptr_t *arguments)
{
    uint64_t letters = 0, values = 0;
#pragma GCC unroll 10
    for (size_t i = 0; i < count - 1; i++) {
        bool may_be_int = signature[i] == 'i' || signature[i] == 't';
        letters = letters * 131 + signature[i];
        values = values * 0x61c88647 + (may_be_int ? (uint32_t)arguments[i] : arguments[i]);
    }
    return (values + (uint32_t)letters / 2) | UINT64_C(1) << 63;
}

#endif
