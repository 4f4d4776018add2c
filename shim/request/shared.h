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

/* It knows MPICH's built-in requests, and the values that it has learnt. */
bool tw_shared_is_known(uintptr_t value, bool is_wide);

/* Whether a request that is a pointer is shared. It takes microseconds. Without the lock. */
bool tw_shared_examine(uintptr_t value);

/* Makes the value known. Returns false if there is no room. */
bool tw_shared_learn(uintptr_t value);

/* A request that has been counted as created is shared. A NULL site means the MPI library, and the
 * address of its variable may be 0. `frame` is that of the wrapper if its stack has just been found
 * in the cache, and else NULL. */
void tw_shared_add(struct tw_site *site, uintptr_t address, const void *frame, bool is_wide);

/* Frees the request that was put at this address, if it is sure that there is one. */
bool tw_shared_free_at(uintptr_t address, bool is_wide);

/* Frees so many that could not be told apart. Takes tw_lock itself. */
void tw_shared_free_any(uint64_t count);

#endif
