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

/* NULL if the call is the MPI library's own, but never in a callback. `cached` is what the fast
 * path has found, or NULL. */
struct tw_site *tw_capture(struct tw_site *cached, enum tw_call call, const uintptr_t *arguments,
                           struct tw_caller caller, enum tw_moment moment);

/* For the fast path: the site of this thread's Python frames, beyond the native part that the stack
 * cache has found. It is that part again if the frames would have to be read. */
struct tw_site *tw_capture_known_script(struct tw_site *native);

/* Whether another of the shim's wrappers is on the stack that this call comes from. */
bool tw_capture_is_nested(struct tw_caller caller);

#endif
