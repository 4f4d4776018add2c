/* limit_rows.h: the document's `limits`, to and from the model. */
#ifndef TW_DOCUMENT_LIMIT_ROWS_H
#define TW_DOCUMENT_LIMIT_ROWS_H

#include "base/json.h"
#include "model/job.h"

json_object *tw_limits_to_json(const struct tw_job *job);
void tw_limits_restore(struct tw_job *job, const json_object *rows);

/* The share of a row's limit that is used; above 1 if it was reached, and else at most 1. */
double tw_limit_nearness(const json_object *row);

#endif
