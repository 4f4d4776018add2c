/* signal_rows.h: the document's `signals`, with a row for each time that `run --signal` was due. */
#ifndef TW_DOCUMENT_SIGNAL_ROWS_H
#define TW_DOCUMENT_SIGNAL_ROWS_H

#include "base/json.h"
#include "model/job.h"

json_object *tw_signals_to_json(const struct tw_job *job);

/* For a job whose ranks have been restored. */
void tw_signals_restore(struct tw_job *job, const json_object *rows);

#endif
