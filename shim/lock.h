/* lock.h: the one lock over the journal, the sites and the ledger. It is held for nanoseconds, and
 * never while MPI, Python or the dynamic linker is called. It keeps errno. */
#ifndef TW_SHIM_LOCK_H
#define TW_SHIM_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool tw_lock_taken;
extern _Thread_local volatile bool tw_lock_wanted; /* held or waited for, by this thread */

void tw_lock_wait(void);

/* Half the atomic operations of a mutex, which is a tenth of what a watched call costs. */
static inline void tw_lock(void)
{
    tw_lock_wanted = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(atomic_exchange_explicit(&tw_lock_taken, true, memory_order_acquire), 0))
        tw_lock_wait();
}

static inline void tw_unlock(void)
{
    atomic_store_explicit(&tw_lock_taken, false, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    tw_lock_wanted = false;
}

/* True in a signal handler that has interrupted the shim. Such handlers often end the program, by
 * way of MPI and of exit handlers, and must not wait for the lock. */
static inline bool tw_lock_is_mine(void)
{
    return tw_lock_wanted;
}

#endif
