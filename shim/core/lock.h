/* lock.h: the one lock over the journal, the sites and the ledger. It is held for nanoseconds, and
 * never while MPI, Python or the dynamic linker is called, or a file is written. It keeps errno. */
#ifndef TW_CORE_LOCK_H
#define TW_CORE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "shim/guest.h"

/* The address of the holder's tw_lock_token, or NULL. */
extern _Atomic(const char *) tw_lock_holder;
extern _Thread_local char tw_lock_token;

void tw_lock_wait(void);

/* Losing a race by nanoseconds misnames the holder for one turn, which only tw_lock_is_mine sees.
 */
static TW_INLINE bool tw_lock_try(void)
{
    return !atomic_load_explicit(&tw_lock_holder, memory_order_relaxed) &&
           !atomic_exchange_explicit(&tw_lock_holder, &tw_lock_token, memory_order_acquire);
}

/* Half the atomic operations of a mutex, which is a tenth of what a watched call costs. */
static TW_INLINE void tw_lock(void)
{
    if (__builtin_expect(!tw_lock_try(), 0))
        tw_lock_wait();
}

static inline void tw_unlock(void)
{
    atomic_store_explicit(&tw_lock_holder, NULL, memory_order_release);
}

/* True in a signal handler that has interrupted the shim. Such handlers often end the program, by
 * way of MPI and of exit handlers, and must not wait for the lock. */
static inline bool tw_lock_is_mine(void)
{
    return atomic_load_explicit(&tw_lock_holder, memory_order_relaxed) == &tw_lock_token;
}

#endif
