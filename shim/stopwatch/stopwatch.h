/* stopwatch.h: the shim's side of the regions in typewatch.h. Any thread. */
#ifndef TW_STOPWATCH_STOPWATCH_H
#define TW_STOPWATCH_STOPWATCH_H

/* Adds what has happened so far to the regions that are still open, so that a long one shows its
 * counts while it runs. Call it before each batch, with none of the shim's locks held. */
void tw_stopwatch_settle(void);

#endif
