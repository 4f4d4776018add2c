/* launch_rows.h: the job document's `launches`, to and from the model. */
#ifndef TW_DOCUMENT_LAUNCH_ROWS_H
#define TW_DOCUMENT_LAUNCH_ROWS_H

#include "base/phrase.h"
#include "document/fields.h"
#include "model/job.h"

/* Sets `launch_count`, `program_count` and `launches`. The document must have its `cut`. */
void tw_launches_to_document(const struct tw_job *job, json_object *document,
                             enum tw_extent extent);

/* After the ranks, sites and findings have been restored. */
void tw_launches_restore(struct tw_job *job, const json_object *document);

/* Sets a site's or a finding's `launch`. */
void tw_json_set_launch(json_object *row, const struct tw_job_launch *launch);

bool tw_job_has_launches(const json_object *job); /* more than one */

/* The name of the first listed launch that was judged so at a site, or NULL. */
const char *tw_launch_judged(const json_object *job, const char *site_id, enum tw_judged judged);

/* A launch's name within a sentence: in quotes, and cut short. */
struct tw_phrase tw_text_launch(const char *name);

/* How bad a row of a launch's `sites` is, and a launch: as bad as the worst of them. */
double tw_leftover_row_harm(const json_object *row);
double tw_launch_row_harm(const json_object *launch);

#endif
