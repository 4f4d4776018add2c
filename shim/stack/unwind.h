/* unwind.h: the plain unwinder. It works on every processor and takes microseconds. */
#ifndef TW_STACK_UNWIND_H
#define TW_STACK_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/wire.h"

/* Where a stack begins: at the caller of the function that uses TW_CALLER. */
struct tw_caller {
    const void *frame;
    const void *return_address;
};

#define TW_CALLER ((struct tw_caller){__builtin_frame_address(0), __builtin_return_address(0)})

struct tw_backtrace {
    size_t depth; /* at least 1 */
    bool truncated;
    uintptr_t addresses[TW_WIRE_MAX_FRAMES]; /* innermost first; a signal frame's is 1 too high */
};

void tw_unwind(struct tw_caller caller, struct tw_backtrace *backtrace);

#endif
