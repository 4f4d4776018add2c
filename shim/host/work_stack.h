/* work_stack.h: stacks of the shim's own, for all that it does seldom and that needs room. The
 * caller's stack may be a small thread's or a coroutine's, with next to nothing to spare. */
#ifndef TW_HOST_WORK_STACK_H
#define TW_HOST_WORK_STACK_H

enum {
    TW_WORK_STACK_BYTES = 64 * 1024
};

/* Calls `work` on such a stack, and keeps errno. Meanwhile the thread takes no signal and cannot be
 * cancelled, so `work` must not sleep for long. Nor may it run the program's code or Python's,
 * which may check, scan or leave the stack that it is on. It costs two system calls. */
void tw_work_stack_run(void (*work)(void *data), void *data);

/* Lends one of them as a buffer of TW_WORK_STACK_BYTES. NULL without memory. */
void *tw_work_stack_borrow(void);
void tw_work_stack_return(void *stack);

#endif
