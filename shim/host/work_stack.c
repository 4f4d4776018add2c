#include "shim/host/work_stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "shim/guest.h"
#include "shim/host/memory.h"
#include "shim/host/race_checker.h"

enum {
    MAX_SPARE = 64,
    VALGRIND_STACK_REGISTER = 0x1501,
};

/* Calls work(data) with the stack pointer at `top`. Its unwind table leads back to the caller.
 * It is only called directly, so it needs no landing pad for BTI. */
__attribute__((visibility("hidden"))) void tw_call_on_stack(void *data, void (*work)(void *),
                                                            void *top);

#define CALL_ON_STACK(instructions)                                                                \
    __asm__(".pushsection .text\n.globl tw_call_on_stack\n.hidden tw_call_on_stack\n"              \
            ".type tw_call_on_stack, %function\n.p2align 4\n"                                      \
            "tw_call_on_stack:\n.cfi_startproc\n" instructions ".cfi_endproc\n"                    \
            ".size tw_call_on_stack, .-tw_call_on_stack\n.popsection\n")

/* In tell_valgrind, the instructions do nothing on a real processor. */
#if defined __x86_64__
CALL_ON_STACK("push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"
              "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
              "mov %rdx, %rsp\ncall *%rsi\nmov %rbp, %rsp\n"
              "pop %rbp\n.cfi_def_cfa %rsp, 8\nret\n");

static void tell_valgrind(const uintptr_t request[6])
{
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
                     "xchg %%rbx, %%rbx"
                     :
                     : "a"(request)
                     : "rdx", "cc", "memory");
}
#elif defined __aarch64__
CALL_ON_STACK(
    "stp x29, x30, [sp, -16]!\n"
    ".cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n.cfi_offset 30, -8\n"
    "mov x29, sp\n.cfi_def_cfa_register 29\n"
    "mov sp, x2\nblr x1\nmov sp, x29\n"
    "ldp x29, x30, [sp], 16\n.cfi_def_cfa 31, 0\n.cfi_restore 29\n.cfi_restore 30\nret\n");

static void tell_valgrind(const uintptr_t request[6])
{
    __asm__ volatile("mov x4, %0\n"
                     "ror x12, x12, 3; ror x12, x12, 13; ror x12, x12, 51; ror x12, x12, 61\n"
                     "orr x10, x10, x10"
                     :
                     : "r"(request)
                     : "x3", "x4", "memory");
}
#else
/* Other processors do the work on the caller's stack. */
void tw_call_on_stack(void *data, void (*work)(void *), void *top)
{
    (void)top;
    work(data);
}

static void tell_valgrind(const uintptr_t request[6])
{
    (void)request;
}
#endif

/* The exchange that takes a stack pairs with the one that gave it back, after its last use. */
static _Atomic(char *) spare[MAX_SPARE];
static _Thread_local bool is_working;

static char *map_stack(void)
{
    size_t guard = getpagesize();
    char *bytes = tw_map(guard + TW_WORK_STACK_BYTES);
    if (!bytes)
        return NULL;
    tw_mmap(bytes, guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    uintptr_t start = (uintptr_t)bytes + guard;
    /* Valgrind would take the move to a stack nearby for a huge frame, and report false errors. */
    tell_valgrind((uintptr_t[6]){VALGRIND_STACK_REGISTER, start, start + TW_WORK_STACK_BYTES});
    return (char *)start;
}

void *tw_work_stack_borrow(void)
{
    for (size_t i = 0; i < MAX_SPARE; i++) {
        char *stack = spare[i] ? atomic_exchange(&spare[i], NULL) : NULL;
        if (stack)
            return stack;
    }
    return map_stack();
}

void tw_work_stack_return(void *stack)
{
    for (size_t i = 0; i < MAX_SPARE; i++)
        if (!spare[i] && atomic_compare_exchange_strong(&spare[i], &(char *){NULL}, stack))
            return;
    tw_unmap((char *)stack - getpagesize(), getpagesize() + TW_WORK_STACK_BYTES);
}

/* A blocked fault would kill the process without the program's own handler. */
static void block_all_but_faults(sigset_t *before)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

static void run_shielded(void (*work)(void *), void *data)
{
    int cancel_state;
    sigset_t before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    block_all_but_faults(&before);
    is_working = true;
    tw_race_checker_pause();
    char *stack = tw_work_stack_borrow();
    if (stack) {
        tw_call_on_stack(data, work, stack + TW_WORK_STACK_BYTES);
        tw_work_stack_return(stack);
    } else {
        work(data);
    }
    tw_race_checker_resume();
    is_working = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

__attribute__((noinline)) void tw_work_stack_run(void (*work)(void *), void *data)
{
    int saved_errno = errno;
    if (is_working)
        work(data);
    else
        run_shielded(work, data);
    errno = saved_errno;
}
