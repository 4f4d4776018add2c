/* frame_rule.h: how an x86-64 frame leads to its caller's, read from the unwind tables. Only the
 * forms that compilers emit for ordinary functions are understood. */
#ifndef TW_STACK_FRAME_RULE_H
#define TW_STACK_FRAME_RULE_H

#include <stdbool.h>
#include <stdint.h>

/* A frame's top is the address just above its own return address. */
enum tw_frame_top {
    TW_TOP_UNKNOWN,
    TW_TOP_FROM_SP,    /* rsp + top_offset: the frame has a fixed size */
    TW_TOP_FROM_FP,    /* rbp + top_offset */
    TW_TOP_THROUGH_FP, /* stored at rbp + top_offset: gcc's realigned frames */
};

/* Where the caller's rbp is. */
enum tw_saved_fp {
    TW_FP_UNTOUCHED,
    TW_FP_BELOW_TOP, /* at top + fp_offset */
    TW_FP_AT_FP,     /* where this frame's rbp points */
    TW_FP_UNKNOWN,
};

struct tw_frame_rule {
    enum tw_frame_top top;
    enum tw_saved_fp fp;
    int64_t top_offset, fp_offset;
};

/* The rule of the frame that `return_address` returns into. */
struct tw_frame_rule tw_frame_rule_at(uintptr_t return_address);

#endif
