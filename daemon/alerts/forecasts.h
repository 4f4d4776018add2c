/* forecasts.h: turns the rises of a job's curves into those of its resources, from which
 * model/limit.h tells the time left. */
#ifndef TW_ALERTS_FORECASTS_H
#define TW_ALERTS_FORECASTS_H

#include "model/job.h"

/* How one kind of handle rises on one rank. */
struct tw_kind_rise {
    struct tw_rise rise;
    double bytes_per_minute;
};

void tw_kind_rise_add(struct tw_kind_rise *sum, const struct tw_rank *rank, enum tw_kind kind,
                      struct tw_rise part, double bytes_each);

/* Sets the rank's `rises` of handles, and its `leaked_bytes_per_minute`. */
void tw_forecasts_set_rises(struct tw_rank *rank, const struct tw_kind_rise rises[TW_KIND_COUNT]);

/* The part of a rank's stored rise that goes with one curve's rate. */
struct tw_rise tw_forecasts_part_of_rise(const struct tw_rank *rank, enum tw_kind kind,
                                         double per_minute);

/* How many more handles of this kind and size would put the rank in danger; 0 if no number would.
 * Call it after tw_memory_rises_tick. */
int64_t tw_forecasts_decisive_rise(const struct tw_rank *rank, enum tw_kind kind,
                                   double bytes_each);

/* Once all rises are set: chooses the job's `memory`, and adds to its `use_histories`. */
void tw_forecasts_conclude(struct tw_job *job, double now);

#endif
