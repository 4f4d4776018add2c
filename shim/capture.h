/* capture.h: finds the site of the call that is being made. Keeps errno. Hold no lock. */
#ifndef TW_SHIM_CAPTURE_H
#define TW_SHIM_CAPTURE_H

#include "shim/core/sites.h"
#include "shim/stack/cache.h"

enum tw_moment {
    TW_BEFORE_CALL,
    TW_BEFORE_OR_AFTER_CALL, /* the answer may be &tw_site_to_come: ask again after the call */
    TW_AFTER_CALL,
    TW_IN_CALLBACK, /* the call came from the library, and turned out to be a callback's */
};

extern struct tw_site tw_site_to_come;

/* NULL if the call is the MPI library's own, but never in a callback. `cached` is the stack cache's
 * answer, if known. */
struct tw_site *tw_capture(struct tw_site *cached, enum tw_call call, const uintptr_t *arguments,
                           struct tw_caller caller, enum tw_moment moment);

/* Whether another of the shim's wrappers is on the stack that this call comes from. */
bool tw_capture_is_nested(struct tw_caller caller);

#endif
