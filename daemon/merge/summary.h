/* summary.h: shorter forms of a job document. Each is a new object that shares its values with the
 * original; json-c's counts of references are not atomic, so both stay on one thread. */
#ifndef TW_MERGE_SUMMARY_H
#define TW_MERGE_SUMMARY_H

#include "base/json.h"

/* What a node stores for live views: the totals, the alerts, and the top of each list. */
json_object *tw_summary_of_node(json_object *document);

/* The job without its lists, as /api/v1/jobs gives it. */
json_object *tw_summary_without_lists(json_object *document);

#endif
