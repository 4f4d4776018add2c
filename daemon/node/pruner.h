/* pruner.h: the thread that removes old jobs from the state directory. That can take many seconds,
 * in which the checkpointer must go on reading and storing. */
#ifndef TW_NODE_PRUNER_H
#define TW_NODE_PRUNER_H

#include "node/account.h"

double tw_pruner_step(struct tw_node *node); /* for tw_worker_start */

/* Under the lock. */
void tw_pruner_ask(struct tw_node *node, struct tw_account *account);

#endif
