/* document.h: one node's job document, from the model. */
#ifndef TW_DOCUMENT_DOCUMENT_H
#define TW_DOCUMENT_DOCUMENT_H

#include "base/json.h"
#include "document/fields.h"
#include "model/job.h"

enum {
    TW_DOCUMENT_SCHEMA = 1
};

/* `extent` is not a summary's. Takes over `alerts`, which may be NULL for none. */
json_object *tw_document_build(const struct tw_job *job, enum tw_extent extent, json_object *alerts,
                               double now);

/* The profile of one kind, cut to `limit` rows. The document's `profile` is that of datatypes. */
json_object *tw_document_profile(const struct tw_job *job, enum tw_kind kind, size_t limit,
                                 double now);

/* From its `rank_ranges` and `world_size`. */
void tw_document_set_missing_ranks(json_object *document);

/* Adds to a document of an earlier release the fields that came since. */
void tw_document_upgrade(json_object *document);

#endif
