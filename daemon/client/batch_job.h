/* batch_job.h: tells the user of the other jobs that a scheduler's id fits. */
#ifndef TW_CLIENT_BATCH_JOB_H
#define TW_CLIENT_BATCH_JOB_H

#include "client/source.h"

/* `job` is what `name` has led to, or NULL. Where the name fits several jobs, this lists them on
 * stderr. If they are launches of one batch job, `job` is the newest and will do. If not, the
 * result is true, and the command should fail with no further word. */
bool tw_batch_job_is_ambiguous(struct tw_source *source, const char *name, const json_object *job);

#endif
