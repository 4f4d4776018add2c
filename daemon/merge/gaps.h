/* gaps.h: what only the whole job can tell: which ranks are missing, and which nodes have
 * stopped reporting. */
#ifndef TW_MERGE_GAPS_H
#define TW_MERGE_GAPS_H

#include "base/json.h"

bool tw_has_several_parts(const json_object *job);

/* Sets `missing_ranks`, and makes the job incomplete with a reason for each gap. */
void tw_gaps_explain(json_object *job);

/* Undoes that, since further nodes may fill the gaps. */
void tw_gaps_forget(json_object *job);

#endif
