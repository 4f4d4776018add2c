/* snapshot.h: a job as it stands, quick to take, from which a document can be built at leisure
 * while the job goes on. It has no tallies and no events, and nothing may change it. */
#ifndef TW_MODEL_SNAPSHOT_H
#define TW_MODEL_SNAPSHOT_H

#include "model/job.h"

/* It shares what never changes, such as stacks, so `job` must outlive it. Of the sites, launches
 * and regions that its parts point to, read only ids, names and stacks. tw_job_destroy ends it.
 * NULL once this thread has noted a lack of memory. */
struct tw_job *tw_snapshot_take(const struct tw_job *job);

#endif
