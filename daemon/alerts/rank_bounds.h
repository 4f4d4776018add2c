/* rank_bounds.h: what is left of each rank's figures once more sites are ignored. A document has no
 * counts by rank and site, so some figures can only be bounded. The rank's row then has the upper
 * bound as its figure, and both in `bounds`, by the metric's name: {"live": [2, 40]}. */
#ifndef TW_ALERTS_RANK_BOUNDS_H
#define TW_ALERTS_RANK_BOUNDS_H

#include "base/json.h"
#include "base/list.h"
#include "rules/rule.h"

struct tw_bounds {
    double least, most;
};

/* The two are equal where the figure is known, as it is in any row but a rank's. */
struct tw_bounds tw_bounds_of(const json_object *row, enum tw_metric metric);

/* Takes `accepted`, which are rows of the block's sites and findings, out of its ranks' figures.
 * Those rows are marked as ignored, but they and the job's launches still say that they grow. */
void tw_rank_bounds_narrow(const json_object *job, json_object *block,
                           const struct tw_list *accepted);

#endif
