#include "shim/core/lock.h"

enum {
    SPINS = 200,
    FIRST_NAP_NS = 20000,
    LONGEST_NAP_NS = 2000000,
};

_Alignas(64) struct tw_spin_lock tw_main_lock;
_Thread_local char tw_lock_token;

/* The relaxed load only spares the cache line; the try does the ordering. */
static bool spin(struct tw_spin_lock *lock)
{
    for (unsigned tries = 0; tries < SPINS; tries++) {
        if (!atomic_load_explicit(&lock->holder, memory_order_relaxed) && tw_spin_lock_try(lock))
            return true;
#ifdef __x86_64__
        __builtin_ia32_pause();
#elif defined __aarch64__
        __asm__ volatile("isb"); /* YIELD takes no time on cores that run one thread */
#endif
    }
    return false;
}

__attribute__((cold)) void tw_spin_lock_wait(struct tw_spin_lock *lock)
{
    /* The holder may be waiting for this very core. */
    for (long nap = FIRST_NAP_NS; !spin(lock); nap += nap < LONGEST_NAP_NS ? nap / 2 : 0)
        tw_nap(nap);
}
