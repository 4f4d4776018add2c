/* checkpointer.h: the thread that reads and writes the state directory, so that a slow file
 * system delays nothing else. */
#ifndef TW_NODE_CHECKPOINTER_H
#define TW_NODE_CHECKPOINTER_H

#include "node/node.h"

/* For tw_worker_start: does the most urgent thing. */
double tw_checkpointer_step(struct tw_node *node);

/* Under the lock. Waits until all news is stored, and returns whether that was in time. */
bool tw_checkpointer_flush(struct tw_node *node, double deadline);

#endif
