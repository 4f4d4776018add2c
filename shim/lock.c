#include "shim/lock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 200,
    NAP_NS = 20000,
};

_Alignas(64) _Atomic(const char *) tw_lock_holder;
_Thread_local char tw_lock_token;

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

__attribute__((cold)) void tw_lock_wait(void)
{
    int saved_errno = errno;
    for (unsigned tries = 0; !tw_lock_try(); tries++) {
        /* The holder may be waiting for this very core. A raw call is no cancellation point. */
        if (tries < SPINS)
            relax();
        else
            syscall(SYS_nanosleep, &(struct timespec){0, NAP_NS}, NULL);
    }
    errno = saved_errno;
}
