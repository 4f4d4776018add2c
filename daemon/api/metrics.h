/* metrics.h: a node's jobs and its daemon's health, in Prometheus's text format. */
#ifndef TW_API_METRICS_H
#define TW_API_METRICS_H

#include <stdio.h>

#include "node/tracked_job.h"

#define TW_METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

enum {
    TW_METRICS_MAX_JOBS = 64
};

/* Pass every tracked job that the caller may see, under the lock that guards them, and a memory
 * stream. It leaves out those that ended long ago, and reads the process's own memory and CPU. */
void tw_metrics_write(FILE *out, const struct tw_list *jobs, const struct tw_health *health,
                      double now);

#endif
