/* unwind.h: the plain unwinder, which takes microseconds. It reads only what a tw_reader allows, so
 * a stack that ends in rubbish is cut short. The compiler's own unwinder would crash there. */
#ifndef TW_STACK_UNWIND_H
#define TW_STACK_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/wire.h"
#include "shim/stack/processor.h"

/* Where a stack begins: at the caller of the function that uses TW_CALLER. The stack cache takes
 * two uses in one function for two functions. */
struct tw_caller {
    const void *frame; /* TW_OWN_FRAME */
    const void *return_address;
};

#define TW_CALLER ((struct tw_caller){TW_OWN_FRAME, __builtin_return_address(0)})

enum tw_stack_end {
    TW_STACK_WHOLE,      /* its last address is a first frame's, or a coroutine's dummy */
    TW_STACK_TOO_DEEP,   /* the outermost frames are missing */
    TW_STACK_NO_TABLES,  /* its last address is in code that cannot be unwound */
    TW_STACK_UNREADABLE, /* the next address could not be read; with the same ones it might be */
};

struct tw_backtrace {
    size_t depth; /* at least 1 */
    enum tw_stack_end end;
    /* Innermost first. A signal frame's is 1 too high, and the last may be 0. */
    uintptr_t addresses[TW_WIRE_MAX_FRAMES];
};

/* On a work stack, after tw_modules_sweep. */
void tw_unwind(struct tw_caller caller, struct tw_backtrace *backtrace);

#endif
