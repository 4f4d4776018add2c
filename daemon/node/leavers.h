/* leavers.h: ranks that are about to end, and wait to hear that their counts are safe.
 *
 * A scheduler kills a daemon with the step whose ranks started it, once the last of them has ended.
 * So that last rank is answered only when the job is stored. For the loop's thread, under the
 * node's lock. */
#ifndef TW_NODE_LEAVERS_H
#define TW_NODE_LEAVERS_H

#include <stdbool.h>

#include "base/list.h"

struct tw_tracked_job;

/* Zeroed, it is empty. */
struct tw_leavers {
    struct tw_list waiting; /* oldest first */
    bool has_dying;         /* one is ending without MPI_Finalize, and may take the others along */
    bool has_asked_to_save;
};

/* Takes over the socket of a rank whose last counts have been read. */
void tw_leavers_add(struct tw_tracked_job *tracked, int fd, bool is_finalized, double now);

/* Answers those that may go. Returns when to call it again, if nothing else happens. */
double tw_leavers_settle(struct tw_tracked_job *tracked, double now);

/* Hangs up on all. */
void tw_leavers_clear(struct tw_tracked_job *tracked);

#endif
