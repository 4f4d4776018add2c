/* rank.h: the life of a watched process, from its first watched call to its end. Any thread. */
#ifndef TW_SHIM_RANK_H
#define TW_SHIM_RANK_H

#include <stdatomic.h>
#include <stdbool.h>

enum tw_rank_mode {
    TW_RANK_UNSTARTED,
    TW_RANK_OFF,        /* disabled, out of memory, or the child of a fork */
    TW_RANK_FORWARDING, /* the daemon hears of it, but its MPI is unknown */
    TW_RANK_COUNTING,
};

extern _Atomic enum tw_rank_mode tw_rank_mode;

/* Starts watching, if MPI is loaded and that has not been done. Keeps errno. */
void tw_rank_start(void);

/* Whether calls are counted. The journal may be used only if so. */
static inline bool tw_rank_is_counting(void)
{
    if (__builtin_expect(tw_rank_mode == TW_RANK_UNSTARTED, 0))
        tw_rank_start();
    return tw_rank_mode == TW_RANK_COUNTING;
}

/* After MPI_Init has succeeded, and after MPI_Finalize has. */
void tw_rank_initialized(void);
void tw_rank_finalized(void);

/* The process may be about to end: gives the daemon a short, bounded chance to hear of it. */
void tw_rank_last_words(void);

#endif
