/* arguments.h: reads a watched call's raw arguments by its signature. */
#ifndef TW_MPI_ARGUMENTS_H
#define TW_MPI_ARGUMENTS_H

#include "shim/common/calls.h"
#include "shim/guest.h"
#include "shim/mpi/library.h"

/* An input array. */
static inline bool tw_argument_is_array(char letter)
{
    return letter == 'I' || letter == 'A' || letter == 'C' || letter == 'T';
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

/* For the letters t and p. A null pointer gives 0. */
static TW_INLINE uintptr_t tw_argument_handle(enum tw_kind kind, char letter, uintptr_t argument)
{
    if (letter == 't')
        return tw_mpi_handle(kind, argument);
    return TW_LIKELY(argument) ? tw_mpi_handle_at(kind, argument, 0) : 0;
}

static inline size_t tw_argument_element_size(enum tw_kind kind, char letter)
{
    return letter == 'I' || (letter == 'T' && !tw_mpi.is_wide[kind]) ? sizeof(int)
                                                                     : sizeof(int64_t);
}

/* How many elements each of a call's input arrays has. May be negative. */
static inline int64_t tw_arguments_length(enum tw_call call, const uintptr_t *arguments)
{
    const struct tw_call_info *info = &tw_calls[call];
    return tw_argument_number(info->signature[info->length_argument],
                              arguments[info->length_argument]);
}

/* False if a constructor's arguments are sure to have no fault. With a constant row it compiles to
 * a few comparisons. */
static TW_INLINE bool tw_arguments_need_check(const struct tw_call_info *row,
                                              const uintptr_t *arguments)
{
    const char *signature = row->signature;
    bool odd = false;
#pragma GCC unroll 16
    for (size_t i = 0; i < row->arity; i++) {
        if (signature[i] == 'i' || signature[i] == 'c')
            odd |= tw_argument_number(signature[i], arguments[i]) < 0;
        else if (signature[i] == 't')
            odd |= (uint32_t)arguments[i] == (uint32_t)tw_mpi.null[row->kind] || !(int)arguments[i];
        else if (signature[i] == 'o' || signature[i] == 's')
            odd |= arguments[i] == 0;
        else
            odd |= tw_argument_is_array(signature[i]) || signature[i] == 'p';
    }
    return odd;
}

/* What is wrong with a handle, in words that name its kind. */
extern const struct tw_handle_faults {
    const char *null, *unset, *freed, *predefined, *unknown;
} tw_handle_faults[TW_KIND_COUNT];

/* The null pointer or the handle for which MPI will refuse this call, or NULL. MPI's default is to
 * abort inside the call, so this is the only chance to say where it was made. */
const char *tw_arguments_fault(enum tw_call call, const uintptr_t *arguments);

/* The same for one handle. */
const char *tw_handle_fault(enum tw_kind kind, uintptr_t handle);

#define TW_DIGEST_COPIES (UINT64_C(1) << 62) /* in the digest of a call that `copies` */

/* Never 0, and the same for two constructors that ask for the same thing, wherever they want it
 * put. Going by signatures pairs the MPI-1 names with those that replaced them. */
static TW_INLINE uint64_t tw_arguments_digest(const struct tw_call_info *row,
                                              const uintptr_t *arguments)
{
    uint64_t letters = row->kind, values = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < row->arity; i++) {
        char letter = row->signature[i];
        bool may_be_int = letter == 'i' || letter == 't' || letter == 'x';
        if (letter == 'o')
            continue;
        letters = letters * 131 + letter;
        values = values * 0x61c88647 + (may_be_int ? (uint32_t)arguments[i] : arguments[i]);
    }
    return ((values + (uint32_t)letters / 2) & ~TW_DIGEST_COPIES) | UINT64_C(1) << 63 |
           (row->copies ? TW_DIGEST_COPIES : 0);
}

#endif
