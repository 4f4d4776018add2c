/* link.h: how libtypewatch-requests.so reaches the shim. That library has only wrappers, whose
 * names are all optional (see loader/optional.h). So nothing calls them until the shim has found
 * it, filled in this table and shown the names, and without the shim it does nothing at all. */
#ifndef TW_REQUEST_LINK_H
#define TW_REQUEST_LINK_H

#include "shim/wrap/forward.h"

#define TW_REQUEST_LINK_NAME "typewatch_requests"

/* The two libraries fit only if these are equal. */
struct tw_request_stamp {
    char version[16];
    uint32_t call_count;
};
#define TW_REQUEST_STAMP ((struct tw_request_stamp){TW_VERSION, TW_CALL_COUNT})

struct tw_request_link {
    struct tw_request_stamp stamp;
    const bool *is_wide; /* requests are pointers, not ints */
    /* These three make the real call. */
    int (*make)(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                struct tw_caller caller);
    int (*use_one)(struct tw_target *target, const uintptr_t *arguments,
                   const void *return_address);
    int (*use_many)(struct tw_target *target, const uintptr_t *arguments,
                    const void *return_address);
    /* A direct call has changed the request in this variable, which was `before`. */
    void (*changed)(uintptr_t variable, uintptr_t before);
};

/* Finds the library, if the job has asked for requests and it is loaded. Returns whether it did.
 * On a work stack, or in the shim's constructor. */
bool tw_request_link_open(void);

#endif
