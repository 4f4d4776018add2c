/* lock.h: the one lock over the journal, the sites and the ledger. It is held for nanoseconds, and
 * never while MPI, Python or the dynamic linker is called. It keeps errno. */
#ifndef TW_SHIM_LOCK_H
#define TW_SHIM_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool tw_lock_taken;

void tw_lock_wait(void);

/* Half the atomic operations of a mutex, which is a tenth of what a watched call costs. */
static inline void tw_lock(void)
{
    if (__builtin_expect(atomic_exchange_explicit(&tw_lock_taken, true, memory_order_acquire), 0))
        tw_lock_wait();
}

static inline void tw_unlock(void)
{
    atomic_store_explicit(&tw_lock_taken, false, memory_order_release);
}

#endif
