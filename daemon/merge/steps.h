/* steps.h: the sum of a site's `trend` over nodes. Each node's steps end at its own checkpoint, so
 * they are moved onto those of the whole job. A node's counts hold after its last step. All zeros
 * is an empty sum. */
#ifndef TW_MERGE_STEPS_H
#define TW_MERGE_STEPS_H

#include "base/json.h"
#include "base/list.h"

/* A document's `started` and `updated`. */
struct tw_life {
    double started, updated;
};

struct tw_steps_sum {
    struct tw_list groups; /* of the nodes whose steps fall at the same times */
};

void tw_steps_sum_add(struct tw_steps_sum *sum, const json_object *steps, struct tw_life node);

/* Frees the sum. NULL if nothing was added. */
json_object *tw_steps_sum_finish(struct tw_steps_sum *sum, struct tw_life job);

#endif
