/* ceilings.h: the most handles that a rank can hold, and whether a call has failed for that. No MPI
 * tells its limits, so they come from a table, or from TYPEWATCH_LIMITS. */
#ifndef TW_MPI_CEILINGS_H
#define TW_MPI_CEILINGS_H

#include "shim/core/journal.h"

/* Writes the limits of tw_mpi into the journal. Takes tw_lock. */
void tw_ceilings_publish(void);

/* Does so again for a kind of which a handle has just been counted, off the fast path: some limits
 * are known only once MPI runs, or depend on what the program holds. Takes tw_lock. */
void tw_ceilings_review(enum tw_kind kind);

/* A constructor of a kind with TW_TRAIT_CONTEXT begins, or has returned. If the rank dies in
 * between, the daemon sees that in the journal. Hold tw_lock. */
static TW_INLINE void tw_ceilings_count_pending(enum tw_kind kind, int change)
{
    tw_journal.kinds[kind].record->pending += change;
}

/* After a constructor has failed: whether that was for a limit, which is then on record. Takes
 * tw_lock, and keeps errno. */
bool tw_ceilings_explain_failure(enum tw_kind kind);

#endif
