/* keeper.h: the thread that reads and writes the state directory, so that a slow file
 * system delays nothing else. */
#ifndef TW_NODE_KEEPER_H
#define TW_NODE_KEEPER_H

#include "node/node.h"

int tw_keeper_start(struct tw_node *node, struct tw_error *error);

/* Under the lock. Waits until all news is stored, and returns whether that was in time. */
bool tw_keeper_flush(struct tw_node *node, double deadline);

#endif
