/* limit_metrics.h: the metrics that have a `resource`. Under the node's lock. */
#ifndef TW_API_LIMIT_METRICS_H
#define TW_API_LIMIT_METRICS_H

#include <stdio.h>

#include "node/tracked_job.h"

/* The jobs must have different ids. */
void tw_limit_metrics_write(FILE *out, struct tw_tracked_job *const *jobs, size_t count);

#endif
