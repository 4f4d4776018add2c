/* document.h: one node's job document, from the model. */
#ifndef TW_DOCUMENT_DOCUMENT_H
#define TW_DOCUMENT_DOCUMENT_H

#include "base/json.h"
#include "model/job.h"

enum {
    TW_DOCUMENT_SCHEMA = 1
};

enum tw_extent {
    TW_EXTENT_HEAD,  /* no lists */
    TW_EXTENT_CUT,   /* the start of each list, as the API gives it */
    TW_EXTENT_WHOLE, /* as it is stored */
};

/* Takes over `alerts`, which may be NULL for none. */
json_object *tw_document_build(const struct tw_job *job, enum tw_extent extent, json_object *alerts,
                               int64_t alert_count, double now);

/* The document's `profile`, cut to `limit` rows. */
json_object *tw_document_profile(const struct tw_job *job, size_t limit, double now);

/* Cuts a whole or merged document to TW_EXTENT_CUT, in place. */
void tw_document_cut(json_object *document);

#endif
