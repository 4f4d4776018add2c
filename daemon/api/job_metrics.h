/* job_metrics.h: the metrics of jobs and their handles. Under the node's lock. */
#ifndef TW_API_JOB_METRICS_H
#define TW_API_JOB_METRICS_H

#include <stdio.h>

#include "node/tracked_job.h"

/* The jobs must have different ids. */
void tw_job_metrics_write(FILE *out, struct tw_tracked_job *const *jobs, size_t count);

#endif
