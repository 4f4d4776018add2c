/* life.h: when this rank's use of MPI began and ended, and each site's curve over that time. The
 * curves are read off the totals by the sender, so a call pays nothing for them. Hold tw_lock. */
#ifndef TW_CORE_LIFE_H
#define TW_CORE_LIFE_H

#include "shim/core/sites.h"

/* Publishes the LAUNCH record. Only at the start, and without the lock. */
void tw_life_open(const char *launch_id, const char *test, uint64_t now);

/* MPI_Init has returned. The time that it took is no part of the life. */
void tw_life_begin(uint64_t now);

/* The program is about to finalize MPI, or has used it again afterwards. */
void tw_life_end(uint64_t now);
void tw_life_resume(void);

bool tw_life_has_ended(void);

/* Adds a changed record to its site's curve, if it is a total. */
void tw_life_sample(struct tw_changing *changing, uint64_t now);

/* How long until the curves' next window opens, and they need a sample; UINT64_MAX for never. */
uint64_t tw_life_wait(uint64_t now);

/* For a changed record that is about to be sent. A sample resets a total's `low`, so this sets it
 * to the fewest since the last batch again. Call the second once the record has been copied. */
void tw_life_before_sending(struct tw_changing *changing, uint64_t now);
void tw_life_after_sending(struct tw_changing *changing);

#endif
