#include "shim/core/lock.h"

enum {
    SPINS = 200,
    FIRST_NAP_NS = 20000,
    LONGEST_NAP_NS = 2000000,
};

_Alignas(64) _Atomic(const char *) tw_lock_holder;
_Thread_local char tw_lock_token;

static bool spin(void)
{
    for (unsigned tries = 0; tries < SPINS; tries++) {
        if (tw_lock_try())
            return true;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    return false;
}

__attribute__((cold)) void tw_lock_wait(void)
{
    /* The holder may be waiting for this very core. */
    for (long nap = FIRST_NAP_NS; !spin(); nap += nap < LONGEST_NAP_NS ? nap / 2 : 0)
        tw_nap(nap);
}
