/* rank.h: the life of a watched process, from its first watched call to its end. Any thread. */
#ifndef TW_SHIM_RANK_H
#define TW_SHIM_RANK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "shim/core/lock.h"

enum tw_rank_mode {
    TW_RANK_UNSTARTED,
    TW_RANK_OFF,        /* disabled, out of memory, or the child of a fork */
    TW_RANK_FORWARDING, /* the daemon hears of it, but its MPI is unknown */
    TW_RANK_COUNTING,
};

/* Stored after the journal and tw_mpi are set up. A load that pairs with that store lets a thread
 * read their fixed parts without the lock. */
extern _Atomic enum tw_rank_mode tw_rank_mode;

/* A call is on its way to this MPI library (see loader/mpi_objects.h), or to 0 for none. The first
 * library starts the rank. Returns whether it is the one that the rank watches. On a work stack. */
bool tw_rank_meet(uintptr_t library);

/* The same for a library that may have been in use without the shim's knowing. */
void tw_rank_meet_late(uintptr_t library);

/* Meets whichever library is loaded, unless the rank has started. Keeps errno. */
void tw_rank_start(void);

/* The library that it watches, which may have been unloaded; or 0. */
uintptr_t tw_rank_library(void);

/* Whether that library is in use, and not yet finalized. */
bool tw_rank_is_active(void);

/* Whether calls are counted. The journal may be used only if so. */
static inline bool tw_rank_is_counting(void)
{
    return tw_rank_mode == TW_RANK_COUNTING && !tw_lock_is_mine();
}

/* Whether MPI has been finalized, as far as the shim knows: it does not see sessions begin. */
extern atomic_bool tw_rank_is_finalized;

/* Before MPI_Finalize. Gives the daemon a head start: a scheduler may kill it with the job. */
void tw_rank_finalizing(void);

/* After MPI_Init, MPI_Finalize and MPI_Session_finalize have succeeded. */
void tw_rank_initialized(void);
void tw_rank_finalized(void);
void tw_rank_session_closed(void);

/* A call has succeeded although MPI seemed finalized, so a session is open. */
void tw_rank_resumed(void);

/* The process may be about to end: gives the daemon a short, bounded chance to hear of it. */
void tw_rank_last_words(void);

/* The process is about to end: the same, and a bounded wait until its counts are stored. */
void tw_rank_leaving(void);

#endif
