#include "shim/core/lock.h"

enum {
    SPINS = 200,
    FIRST_NAP_NS = 20000,
    LONGEST_NAP_NS = 2000000,
};

_Alignas(64) struct tw_spin_lock tw_main_lock;
_Thread_local char tw_lock_token;

static bool spin(struct tw_spin_lock *lock)
{
    for (unsigned tries = 0; tries < SPINS; tries++) {
        if (!atomic_load_explicit(&lock->holder, memory_order_relaxed) && tw_spin_lock_try(lock))
            return true;
#ifdef __x86_64__
        __builtin_ia32_pause();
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
