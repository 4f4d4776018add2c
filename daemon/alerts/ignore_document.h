/* ignore_document.h: ignores sites after the fact, in a whole job document. The document then says
 * what it would have said had they been ignored all along, as far as its figures can tell. */
#ifndef TW_ALERTS_IGNORE_DOCUMENT_H
#define TW_ALERTS_IGNORE_DOCUMENT_H

#include "base/json.h"
#include "base/list.h"

/* Is asked once about each row of `sites` and `findings` that is not ignored yet. */
typedef bool tw_row_filter_f(const json_object *row, void *context);

/* Marks the accepted rows as ignored, in every block, and works out again what depends on that,
 * the headline included. It may be called repeatedly. What can no longer be known is marked in the
 * rows of ranks and alerts, where tw_rule_judge finds it. */
void tw_document_ignore_rows(json_object *job, tw_row_filter_f *is_accepted, void *context);

/* The same for the rows with a frame that one of `globs` (char *) matches. */
void tw_document_ignore(json_object *job, const struct tw_list *globs);

/* Logs a warning for each pattern that matches no frame of a site, a call path or a finding. */
void tw_ignores_warn_unmatched(const struct tw_list *globs, const json_object *const jobs[],
                               size_t count);

#endif
