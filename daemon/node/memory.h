/* memory.h: keeps `memory` up to date in every running rank. For the loop's thread. */
#ifndef TW_NODE_MEMORY_H
#define TW_NODE_MEMORY_H

#include "node/memory_reader.h"
#include "node/node.h"

/* Starts as all zeros. */
struct tw_node_memory {
    struct tw_memory_reader *reader; /* NULL while no rank runs */
    double next_round;
};

/* Call once a tick, under the node's lock. It releases the lock while it reads. */
void tw_node_memory_update(struct tw_node_memory *memory, struct tw_node *node, double now);

void tw_node_memory_clear(struct tw_node_memory *memory);

#endif
