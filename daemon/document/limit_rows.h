/* limit_rows.h: the document's `limits`, to and from the model. */
#ifndef TW_DOCUMENT_LIMIT_ROWS_H
#define TW_DOCUMENT_LIMIT_ROWS_H

#include "base/json.h"
#include "model/job.h"

json_object *tw_limits_to_json(const struct tw_job *job);
void tw_limits_restore(struct tw_job *job, const json_object *rows);

/* How much of a row's limit is used, from 0 to 1. The second puts those that were reached first. */
double tw_limit_share(const json_object *row);
double tw_limit_nearness(const json_object *row);

#endif
