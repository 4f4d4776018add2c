/* processor.h: what the unwinder and the stack cache must know of x86-64 and aarch64. */
#ifndef TW_STACK_PROCESSOR_H
#define TW_STACK_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "shim/guest.h"

#if defined __x86_64__ || defined __aarch64__
#define TW_HAS_UNWINDER true
#else
#define TW_HAS_UNWINDER false
#endif

/* Registers have the numbers of the processor's DWARF supplement. */
enum tw_register {
#ifdef __x86_64__
    TW_FRAME_POINTER = 6,
    TW_STACK_POINTER = 7,
    TW_RETURN_COLUMN = 16, /* under this number the tables give the return address */
    TW_RETURN_ADDRESS = 16,
#else /* aarch64; no other processor's tables are read */
    TW_FRAME_POINTER = 29,
    TW_RETURN_COLUMN = 30, /* the link register, which has a value of its own in a signal frame */
    TW_STACK_POINTER = 31,
    TW_RETURN_ADDRESS = 32,
#endif
    TW_REGISTERS,
    TW_FRAME_TOP = TW_REGISTERS, /* the caller's stack pointer, which DWARF calls the CFA */
    TW_NO_REGISTER,              /* the value is undefined, or has a form that is not understood */
};

/* On x86-64 a frame pointer points to one of these, just below the frame's top. */
struct tw_frame_record {
    uintptr_t callers_fp, return_address;
};

/* On aarch64 the record may be anywhere in the frame, so a wrapper describes its frame in a local
 * variable. The mark tells wrappers apart, and so settles how far the top is from that variable. */
struct tw_marked_frame {
    uintptr_t top, mark;
    struct tw_frame_record record;
};

/* TW_OWN_FRAME is the address of the one or the other, until the end of the enclosing block. */
#ifdef __aarch64__
#ifdef __clang__
#define TW_OWN_TOP __builtin_sponentry() /* its __builtin_dwarf_cfa() is the frame pointer */
#else
#define TW_OWN_TOP __builtin_dwarf_cfa()
#endif
#define TW_FRAMES_ARE_MARKED true
#define TW_OWN_FRAME                                                                               \
    (&(const struct tw_marked_frame){                                                              \
        (uintptr_t)TW_OWN_TOP,                                                                     \
        tw_code_address(),                                                                         \
        {*(uintptr_t *)__builtin_frame_address(0), (uintptr_t)__builtin_return_address(0)}})

static TW_INLINE uintptr_t tw_code_address(void)
{
    uintptr_t here;
    __asm__ volatile("adr %0, ." : "=r"(here));
    return here;
}

/* The bits of a return address that never hold a signature. They depend on how the kernel was
 * built, so XPACLRI finds them. It is spelt as a hint, which older processors pass over. */
static TW_INLINE uintptr_t tw_address_bits(void)
{
    uintptr_t bits = ~(UINT64_C(1) << 55); /* the signature's bits become copies of this one */
    __asm__("mov x30, %0; hint 7; mov %0, x30" : "+r"(bits) : : "x30");
    return bits;
}
#else
#define TW_FRAMES_ARE_MARKED false
#define TW_OWN_FRAME __builtin_frame_address(0)

static TW_INLINE uintptr_t tw_address_bits(void)
{
    return UINTPTR_MAX;
}
#endif

#endif
