/* memory_rises.h: runs the leak detector over each running rank's resident memory, and writes the
 * rank's rise of it. */
#ifndef TW_ALERTS_MEMORY_RISES_H
#define TW_ALERTS_MEMORY_RISES_H

#include "model/job.h"

/* Zeroed, it is ready. */
struct tw_memory_rises {
    struct tw_list curves;
    size_t ranks_seen;
    double last_tick;
};

void tw_memory_rises_tick(struct tw_memory_rises *rises, struct tw_job *job, double now);

/* Goes on from the rises that a checkpoint has put into the job. */
void tw_memory_rises_resume(struct tw_memory_rises *rises, struct tw_job *job, double now);

void tw_memory_rises_clear(struct tw_memory_rises *rises);

#endif
