/* frame_rule.h: how a frame leads to its caller's, read from the unwind tables. On a work stack,
 * without tw_lock. */
#ifndef TW_STACK_FRAME_RULE_H
#define TW_STACK_FRAME_RULE_H

#include "shim/stack/processor.h"

/* A register of this frame plus an offset; or, if `is_stored`, the word at that address. */
struct tw_value_rule {
    uint8_t base; /* enum tw_register */
    bool is_stored;
    int64_t offset : 48; /* rules are copied a lot, so each is one word */
};

struct tw_frame_rule {
    struct tw_value_rule top, caller[TW_REGISTERS];
    bool is_signal;   /* the caller was interrupted, and made no call */
    bool is_scalable; /* it depends on the length of this thread's SVE vectors */
};

/* The rule of the frame that `return_address` returns into. False if there is none. */
bool tw_frame_rule_at(uintptr_t return_address, struct tw_frame_rule *rule);

#endif
