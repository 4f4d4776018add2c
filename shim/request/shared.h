/* shared.h: the requests that were complete when they were made. MPI gives them all one value, or
 * one of a few, and keeps nothing for them. So their number is exact, but only the variable that a
 * wait is given can tell whose request it frees.
 *
 * Where it cannot, as for a copy, every site that may have lost one hands one over to a site
 * without a stack. A site's live count is thus what it certainly holds. Hold tw_lock unless told
 * not to. */
#ifndef TW_REQUEST_SHARED_H
#define TW_REQUEST_SHARED_H

#include "shim/core/sites.h"
#include "shim/mpi/library.h"

enum {
    TW_SHARED_VALUES = 16
};

/* Those found so far, then zeros. They only guard a count, and so are read relaxed. */
extern _Atomic uintptr_t tw_shared_values[TW_SHARED_VALUES];

static inline bool tw_is_builtin_in_mpich(uint32_t handle)
{
    return handle >> 30 == 1;
}

/* Needs no lock. */
static TW_INLINE bool tw_shared_is_known(uintptr_t value, bool is_wide)
{
    if (!is_wide)
        return tw_is_builtin_in_mpich(value);
    uintptr_t known = 1;
    for (size_t i = 0; i < TW_SHARED_VALUES && known; i++)
        if ((known = atomic_load_explicit(&tw_shared_values[i], memory_order_relaxed)) == value)
            return true;
    return false;
}

/* Whether a request that is a pointer is shared. It takes microseconds. Without the lock. */
bool tw_shared_examine(uintptr_t value);

/* Makes the value known. Returns false if there is no room. */
bool tw_shared_learn(uintptr_t value);

/* Where a request was put. A stack's addresses are used again, so a variable there is also known by
 * the return address above it, which shows whether its function is still the same. */
struct tw_variable {
    uintptr_t address; /* 0 if unknown */
    uint32_t to_guard; /* bytes up to that return address; 0 if there is none */
    uint32_t guard;    /* its low bits */
};

/* `frame` is that of a wrapper whose stack has just been found in the cache, or NULL. Needs no
 * lock. */
struct tw_variable tw_variable_at(uintptr_t address, const void *frame);

/* A request that has been counted as created is shared. A NULL site means the MPI library. */
void tw_shared_add(struct tw_site *site, struct tw_variable variable, bool is_wide);

/* Frees the request that was put at this address, if it is sure that there is one. */
bool tw_shared_free_at(uintptr_t address, bool is_wide);

/* Frees so many that could not be told apart. Takes tw_lock itself. */
void tw_shared_free_any(uint64_t count);

#endif
