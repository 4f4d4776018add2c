/* make.h: counts the calls that make a request. */
#ifndef TW_REQUEST_MAKE_H
#define TW_REQUEST_MAKE_H

#include "shim/wrap/call.h"

/* These two are members of tw_request_link. */
int tw_request_make(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                    struct tw_caller caller);
void tw_request_made(enum tw_call call, uintptr_t variable, int result, struct tw_caller caller);

/* For a communicator's row that is an idup, and so makes both. */
int tw_request_make_with_communicator(enum tw_call call, struct tw_target *target,
                                      const uintptr_t *arguments, struct tw_caller caller);

/* Adds a request that MPI keeps memory for to its site's bytes, or takes one off. Hold tw_lock. */
static TW_INLINE void tw_request_weigh(struct tw_site *site, int change)
{
    site->total->extra_units += change * site->units_each;
}

#endif
