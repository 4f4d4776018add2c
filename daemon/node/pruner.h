/* pruner.h: the thread that removes old jobs from the state directory. That can take many seconds,
 * in which the checkpointer must go on reading and storing. */
#ifndef TW_NODE_PRUNER_H
#define TW_NODE_PRUNER_H

#include "node/account.h"

int tw_pruner_start(struct tw_node *node, struct tw_error *error);

/* Under the lock. */
void tw_pruner_ask(struct tw_node *node, struct tw_account *account);

#endif
