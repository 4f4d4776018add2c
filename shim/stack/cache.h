/* cache.h: recognises a stack that this thread has unwound before, at about a cycle a frame.
 *
 * A stack is stored as steps: "if this slot holds that return address, the next slot is so many
 * bytes up". A coroutine's stack may end where an earlier stack went on, so a look-up checks that
 * its slots can be read. Where a stack parts from an earlier one it is linked in, so that the
 * alternatives form a search tree. Frames of varying size are crossed by their frame pointer.
 * Programs repeat themselves, so the stack that came next last time is tried first, and then the
 * one that came next with the wrapper's frame at this address.
 *
 * Signed return addresses are compared without their signatures, which vary with the stack pointer.
 * Stacks with signal frames are not stored, nor any on a processor that lacks the shim's own
 * unwinder. Each thread has a cache of its own. */
#ifndef TW_STACK_CACHE_H
#define TW_STACK_CACHE_H

#include "shim/common/calls.h"
#include "shim/stack/unwind.h"

enum {
    TW_STACK_CACHE_KEYS = 2 * TW_CALL_COUNT + 1 /* see capture.c */
};

/* The value stored for this key and the stack above a tw_caller's frame, or NULL. */
void *tw_stack_cache_find(unsigned key, const void *frame);

/* Only just after a stack has been found for this frame: the first slot above `address` that holds
 * a return address, or 0. */
uintptr_t tw_stack_cache_slot_above(const void *frame, uintptr_t address);

/* Changes whenever code is unloaded. Read it before unwinding. */
unsigned tw_stack_cache_epoch(void);

/* Has `value` found for every stack that begins with these `depth` addresses of the present one.
 * What depth is given must follow from those addresses alone. Returns whether it was stored. On a
 * work stack, after tw_unwind. */
bool tw_stack_cache_add(unsigned key, struct tw_caller caller, const uintptr_t *addresses,
                        size_t depth, unsigned epoch, void *value);

/* Empties every thread's cache, because addresses may come to mean other code. */
void tw_stack_cache_invalidate(void);

#endif
