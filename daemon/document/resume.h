/* resume.h: a checkpoint's "resume" member. It holds each running rank's share of the job, under
 * the rank's own ids. When that rank reconnects to a restarted daemon and sends its totals again,
 * only what is new is added. */
#ifndef TW_DOCUMENT_RESUME_H
#define TW_DOCUMENT_RESUME_H

#include "base/json.h"
#include "model/job.h"

void tw_resume_write(const struct tw_job *job, json_object *document);

/* For a job that holds the rest of `document` already. Retires the ranks that have no share. */
void tw_resume_read(struct tw_job *job, const json_object *document);

#endif
