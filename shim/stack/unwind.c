#include "shim/stack/unwind.h"

#include "shim/host/reader.h"
#include "shim/stack/frame_rule.h"
#include "shim/stack/modules.h"

/* Leaves out the shim's frames, up to the one that returns to `first`. False without room. */
static bool add_frame(struct tw_backtrace *backtrace, uintptr_t first, uintptr_t address)
{
    if (backtrace->depth == TW_WIRE_MAX_FRAMES)
        return false;
    if (backtrace->depth > 0 || address == first)
        backtrace->addresses[backtrace->depth++] = address;
    return true;
}

#if TW_HAS_UNWINDER

enum {
    MAX_OWN_FRAMES = 32
};

/* A frame's registers, and after them its top. */
struct registers {
    uintptr_t values[TW_REGISTERS + 1];
    uint64_t known; /* a bit for each */
};

/* Saves the registers that calls preserve, and returns the address where they were read. */
static TW_INLINE uintptr_t capture(struct registers *registers)
{
    uintptr_t here;
#ifdef __x86_64__
    __asm__ volatile("mov %%rbx, 8*3(%1); mov %%rbp, 8*6(%1); mov %%rsp, 8*7(%1)\n"
                     "mov %%r12, 8*12(%1); mov %%r13, 8*13(%1); mov %%r14, 8*14(%1)\n"
                     "mov %%r15, 8*15(%1); 0: lea 0b(%%rip), %0"
                     : "=&a"(here)
                     : "D"(registers->values)
                     : "memory");
    registers->known = 1 << 3 | 3 << 6 | 15 << 12;
#else
    __asm__ volatile("stp x19, x20, [%1, 8*19]; stp x21, x22, [%1, 8*21]\n"
                     "stp x23, x24, [%1, 8*23]; stp x25, x26, [%1, 8*25]\n"
                     "stp x27, x28, [%1, 8*27]; stp x29, x30, [%1, 8*29]\n"
                     "mov %0, sp; str %0, [%1, 8*31]; 0: adr %0, 0b"
                     : "=&r"(here)
                     : "r"(registers->values)
                     : "memory");
    registers->known = UINT64_C(0x1fff) << 19;
#endif
    return here;
}

static bool evaluate(struct tw_value_rule rule, const struct registers *registers,
                     struct tw_reader *reader, uintptr_t *value)
{
    if (!(registers->known >> rule.base & 1))
        return false;
    *value = registers->values[rule.base] + rule.offset;
    return !rule.is_stored || tw_reader_read(reader, *value, value);
}

/* Replaces a frame's registers by its caller's. False if the return address cannot be had. */
static bool leave_frame(const struct tw_frame_rule *rule, struct registers *registers,
                        struct tw_reader *reader)
{
    struct registers caller = {0};
    if (!evaluate(rule->top, registers, reader, &registers->values[TW_FRAME_TOP]))
        return false;
    registers->known |= UINT64_C(1) << TW_FRAME_TOP;
    for (size_t i = 0; i < TW_REGISTERS; i++)
        caller.known |= (uint64_t)evaluate(rule->caller[i], registers, reader, &caller.values[i])
                        << i;
    *registers = caller;
    return caller.known >> TW_RETURN_ADDRESS & 1;
}

/* Coroutines begin with a made-up return address: nowhere, or the very start of a function. */
static bool is_dummy(uintptr_t address)
{
    struct tw_frame_rule rule;
    return !tw_module_at(address - 1).end || tw_frame_rule_at(address + 1, &rule);
}

static __attribute__((noinline)) enum tw_stack_end walk(struct tw_caller caller,
                                                        struct tw_backtrace *backtrace)
{
    struct tw_frame_rule rule;
    struct registers registers = {0};
    struct tw_reader reader = {0};
    tw_reader_at(caller.frame); /* so that the thread's stack is known that far down */
    uintptr_t address = capture(&registers) + 1;
    for (size_t own_frames = 0; backtrace->depth > 0 || own_frames++ < MAX_OWN_FRAMES;) {
        if (!add_frame(backtrace, (uintptr_t)caller.return_address, address))
            return TW_STACK_TOO_DEEP;
        if (!tw_frame_rule_at(address, &rule))
            return is_dummy(address) ? TW_STACK_WHOLE : TW_STACK_NO_TABLES;
        if (rule.caller[TW_RETURN_ADDRESS].base == TW_NO_REGISTER)
            return TW_STACK_WHOLE;
        if (!leave_frame(&rule, &registers, &reader))
            break;
        address = (registers.values[TW_RETURN_ADDRESS] & tw_address_bits()) + rule.is_signal;
    }
    return TW_STACK_UNREADABLE;
}

#else
#include <unwind.h>

struct walk {
    uintptr_t first;
    struct tw_backtrace *backtrace;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    return add_frame(walk->backtrace, walk->first, address + (interrupted != 0))
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

/* Other processors have the compiler's unwinder, which is trusted on a thread's own stack only. */
static enum tw_stack_end walk(struct tw_caller caller, struct tw_backtrace *backtrace)
{
    if (tw_reader_at(caller.frame).start != tw_thread_stack.start)
        return TW_STACK_UNREADABLE;
    _Unwind_Backtrace(visit_frame, &(struct walk){(uintptr_t)caller.return_address, backtrace});
    return backtrace->depth == TW_WIRE_MAX_FRAMES ? TW_STACK_TOO_DEEP : TW_STACK_WHOLE;
}
#endif

void tw_unwind(struct tw_caller caller, struct tw_backtrace *backtrace)
{
    tw_thread_stack_find();
    backtrace->depth = 0;
    backtrace->end = walk(caller, backtrace);
    if (backtrace->depth == 0)
        backtrace->addresses[backtrace->depth++] = (uintptr_t)caller.return_address;
}
