/* outage_rows.h: what the job document says of the times that were not measured. */
#ifndef TW_DOCUMENT_OUTAGE_ROWS_H
#define TW_DOCUMENT_OUTAGE_ROWS_H

#include "base/json.h"
#include "model/job.h"

/* `outages` and `trends_from`, in both directions. */
void tw_outages_to_document(const struct tw_job *job, json_object *document, double now);
void tw_outages_restore(struct tw_job *job, const json_object *document);

#endif
