/* capture.h: finds the site of the call that is being made. Keeps errno. Hold no lock. */
#ifndef TW_SHIM_CAPTURE_H
#define TW_SHIM_CAPTURE_H

#include "shim/guest.h"
#include "shim/sites.h"
#include "shim/stack/cache.h"

/* The rest of tw_capture, for all but a cached native stack. */
struct tw_site *tw_capture_slowly(struct tw_site *cached, enum tw_call call,
                                  const uintptr_t *arguments, struct tw_caller caller);

/* NULL if the call is the MPI library's own. */
static inline struct tw_site *tw_capture(enum tw_call call, const uintptr_t *arguments,
                                         struct tw_caller caller)
{
    struct tw_site *site = tw_stack_cache_find(call, caller);
    return TW_LIKELY(site && site->total) ? site : tw_capture_slowly(site, call, arguments, caller);
}

/* Never NULL: for a call that came from the library and turned out to be a callback's. */
struct tw_site *tw_capture_callback(enum tw_call call, const uintptr_t *arguments,
                                    struct tw_caller caller);

#endif
