/* use.h: counts what the routines of TW_REQUEST_USES have done. A request is freed if the call has
 * nulled it, whatever it returns. No lock is held during the call. */
#ifndef TW_REQUEST_USE_H
#define TW_REQUEST_USE_H

#include "shim/wrap/forward.h"

/* These are members of tw_request_link. */
int tw_request_use_one(uintptr_t variable, uintptr_t second, uintptr_t third,
                       struct tw_target *target, const void *return_address);
int tw_request_use_many(struct tw_target *target, const uintptr_t *arguments,
                        const void *return_address);
void tw_request_changed(uintptr_t variable, uintptr_t before);
void tw_request_used(uintptr_t array, const void *before, size_t length);

#endif
