/* lock.h: spin locks, which keep errno. tw_lock takes the one over the journal, the sites and the
 * ledgers. That is held for nanoseconds, and never while MPI, Python or the dynamic linker is
 * called, or a file is written. */
#ifndef TW_CORE_LOCK_H
#define TW_CORE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "shim/guest.h"

struct tw_spin_lock {
    _Atomic(const char *) holder; /* the address of that thread's tw_lock_token, or NULL */
};

extern _Thread_local char tw_lock_token;

void tw_spin_lock_wait(struct tw_spin_lock *lock);

/* Its acquire pairs with the release in tw_spin_lock_release. */
static TW_INLINE bool tw_spin_lock_try(struct tw_spin_lock *lock)
{
    return atomic_compare_exchange_strong_explicit(&lock->holder, &(const char *){NULL},
                                                   &tw_lock_token, memory_order_acquire,
                                                   memory_order_relaxed);
}

/* A mutex has twice the atomic operations, which would add a tenth to a watched call's cost. */
static TW_INLINE void tw_spin_lock_take(struct tw_spin_lock *lock)
{
    if (TW_UNLIKELY(!tw_spin_lock_try(lock)))
        tw_spin_lock_wait(lock);
}

static inline void tw_spin_lock_release(struct tw_spin_lock *lock)
{
    atomic_store_explicit(&lock->holder, NULL, memory_order_release);
}

/* True in a signal handler that has interrupted the lock's holder. Such handlers often end the
 * program, by way of MPI and of exit handlers, and must not wait for the lock. Only this thread
 * stores its token, so the load needs no ordering. */
static inline bool tw_spin_lock_is_mine(struct tw_spin_lock *lock)
{
    return atomic_load_explicit(&lock->holder, memory_order_relaxed) == &tw_lock_token;
}

extern struct tw_spin_lock tw_main_lock;
#define tw_lock() tw_spin_lock_take(&tw_main_lock)
#define tw_unlock() tw_spin_lock_release(&tw_main_lock)
#define tw_lock_is_mine() tw_spin_lock_is_mine(&tw_main_lock)

#endif
