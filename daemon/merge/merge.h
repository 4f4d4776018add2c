/* merge.h: one view of a job from its nodes' documents. They are added one at a time, so memory
 * follows the result and not the input. A job on one node passes through here too, since only the
 * merge knows whether ranks are missing, and it decides the headline. No I/O; one thread at a time.
 */
#ifndef TW_MERGE_MERGE_H
#define TW_MERGE_MERGE_H

#include "base/json.h"

/* All zeros to begin. */
struct tw_merge {
    json_object *id;
    json_object *first;   /* until there is a sum */
    struct tw_sum *sum;   /* from the second document on, so that a job on one node costs nothing */
    json_object *sources; /* host and part -> what its document was called */
    json_object *failures;
    bool copies; /* it then holds on to no part of any document but `first` */
};

/* Takes over `document`, which may itself be merged or cut. Refuses another job's document, or
 * one with a part that has been added before; `name` is what the error calls it. */
int tw_merge_add(struct tw_merge *merge, json_object *document, const char *name,
                 struct tw_error *error);

/* Makes the job incomplete, because a node's document could not be had. */
void tw_merge_add_failure(struct tw_merge *merge, const char *why);

/* Ends the merge and returns the job, without `resume`; NULL if nothing was added. */
json_object *tw_merge_finish(struct tw_merge *merge);

/* Whether a job was merged from several parts whose lists had been cut, so that rows may be
 * partial. */
bool tw_merge_lacks_rows(const json_object *job);

/* A whole merge of one document, which is taken over. */
json_object *tw_merge_one(json_object *document);

#endif
