/* frame_rule.h: how a frame leads to its caller's, read from the unwind tables. On a work stack,
 * without tw_lock. */
#ifndef TW_STACK_FRAME_RULE_H
#define TW_STACK_FRAME_RULE_H

#include <stdbool.h>
#include <stdint.h>

/* Registers have the numbers of the processor's DWARF supplement. */
enum tw_register {
#ifdef __x86_64__
    TW_FRAME_POINTER = 6,
    TW_STACK_POINTER = 7,
    TW_RETURN_ADDRESS = 16,
    TW_REGISTERS = 17,
#else /* aarch64; no other processor's tables are read */
    TW_FRAME_POINTER = 29,
    TW_RETURN_ADDRESS = 30,
    TW_STACK_POINTER = 31,
    TW_REGISTERS = 32,
#endif
    TW_FRAME_TOP = TW_REGISTERS, /* the caller's stack pointer, which DWARF calls the CFA */
    TW_NO_REGISTER,              /* the value is undefined, or has a form that is not understood */
};

/* A register of this frame plus an offset; or, if `is_stored`, the word at that address. */
struct tw_value_rule {
    uint8_t base; /* enum tw_register */
    bool is_stored;
    int64_t offset : 48; /* rules are copied a lot, so each is one word */
};

struct tw_frame_rule {
    struct tw_value_rule top, caller[TW_REGISTERS];
    bool is_signal; /* the caller was interrupted, and made no call */
};

/* The rule of the frame that `return_address` returns into. False if there is none. */
bool tw_frame_rule_at(uintptr_t return_address, struct tw_frame_rule *rule);

#endif
