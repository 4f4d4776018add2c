/* limit_rows.h: the document's `limits`, to and from the model. */
#ifndef TW_DOCUMENT_LIMIT_ROWS_H
#define TW_DOCUMENT_LIMIT_ROWS_H

#include "document/fields.h"
#include "model/job.h"

enum {
    TW_NEAR_SECONDS = 7 * 86400 /* a limit that is further off is no news */
};

json_object *tw_limits_to_json(const struct tw_job *job, enum tw_extent extent);
void tw_limits_restore(struct tw_job *job, const json_object *rows);

/* Takes the age of a checkpoint off its forecasts. */
void tw_limits_age(json_object *rows, double seconds);

/* For a job that no longer runs, whatever its last checkpoint said: nothing is forecast. */
void tw_limits_end(json_object *rows);

/* How much of a row's limit is used, from 0 to 1; 0 if the limit is unknown. */
double tw_limit_share(const json_object *row);

/* Orders rows: those that were reached, then by level, by the time left, and by that share. */
double tw_limit_nearness(const json_object *row);

/* "412 of 2,046", "3.1 GiB of 4.0 GiB", or without a known limit "412". */
struct tw_phrase tw_limit_use_words(const json_object *row);

#endif
