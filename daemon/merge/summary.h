/* summary.h: shorter forms of a job document, as its fields' table has them. Each is a new object
 * that shares its values with the original, as from tw_json_copy. */
#ifndef TW_MERGE_SUMMARY_H
#define TW_MERGE_SUMMARY_H

#include "document/fields.h"

enum {
    TW_FEW_NODES = 16
};

/* At TW_EXTENT_HEAD it has no lists at all, as /api/v1/jobs gives it. Not for TW_EXTENT_WHOLE. */
json_object *tw_summary(const json_object *document, enum tw_extent extent);

/* What a node stores for live views. */
json_object *tw_summary_of_node(const json_object *document);

#endif
