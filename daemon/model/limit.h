/* limit.h: how near a job is to the most handles that a rank can hold, and who holds them. */
#ifndef TW_MODEL_LIMIT_H
#define TW_MODEL_LIMIT_H

#include "model/job.h"

/* The rank that has reached the kind's limit, or else is nearest to it. `limit` is 0 where none is
 * known, or where the job has used none of it. */
struct tw_limit tw_job_limit(const struct tw_job *job, enum tw_kind kind);

/* The site that held the most of what counts toward that limit, or NULL. */
const struct tw_site *tw_limit_holder(const struct tw_job *job, enum tw_kind kind,
                                      const struct tw_limit *limit);

#endif
