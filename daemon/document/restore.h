/* restore.h: takes up a job from this node's stored document, after a restart or when its id comes
 * back for another launch. */
#ifndef TW_DOCUMENT_RESTORE_H
#define TW_DOCUMENT_RESTORE_H

#include "base/json.h"
#include "model/job.h"

/* `job` has no ranks or sites yet, and stays running. What makes no sense is passed over. */
void tw_job_restore(struct tw_job *job, const json_object *document);

#endif
