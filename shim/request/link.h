/* link.h: how libtypewatch-requests.so reaches the shim. That library has only wrappers, whose
 * names are all optional (see loader/optional.h). So nothing calls them until the shim has found
 * it, filled in this table and shown the names, and without the shim it does nothing at all. */
#ifndef TW_REQUEST_LINK_H
#define TW_REQUEST_LINK_H

#include "shim/wrap/forward.h"

#define TW_REQUEST_LINK_NAME "typewatch_requests"

/* So many are copied into a wrapper's frame. */
enum {
    TW_FEW_REQUESTS = 64
};

union tw_few_requests {
    uint32_t narrow[TW_FEW_REQUESTS];
    uintptr_t wide[TW_FEW_REQUESTS];
};

/* The fast paths are compiled for each width, which is then a constant. */
static TW_INLINE uintptr_t tw_request_at(uintptr_t array, size_t index, bool is_wide)
{
    return is_wide ? ((const uintptr_t *)array)[index] : ((const uint32_t *)array)[index];
}

/* The two libraries fit only if these are equal. */
struct tw_request_stamp {
    char version[16];
    uint32_t call_count, link_size;
};
#define TW_REQUEST_STAMP TW_VERSION, TW_CALL_COUNT, sizeof(struct tw_request_link)

struct tw_request_link {
    struct tw_request_stamp stamp;
    /* These three make the real call, for a target that has no direct routine. */
    int (*make)(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                struct tw_caller caller);
    int (*use_one)(uintptr_t variable, uintptr_t second, uintptr_t third, struct tw_target *target,
                   const void *return_address);
    int (*use_many)(struct tw_target *target, const uintptr_t *arguments,
                    const void *return_address);
    /* These follow a direct call. The second is for one that has changed the request in a variable,
     * and the third for up to TW_FEW_REQUESTS in an array. Both are given what was there before. */
    void (*made)(enum tw_call call, uintptr_t variable, int result, struct tw_caller caller);
    void (*changed)(uintptr_t variable, uintptr_t before);
    void (*used)(uintptr_t array, const void *before, size_t length);
};

/* Finds the library, if the job has asked for requests and it is loaded. Returns whether it did.
 * On a work stack, or in the shim's constructor. */
bool tw_request_link_open(void);

#endif
