/* outcome.h: gets a job's final document, over all of its nodes, whatever befell the daemon. */
#ifndef TW_CLI_RUN_OUTCOME_H
#define TW_CLI_RUN_OUTCOME_H

#include "cli/run/session.h"

/* `ending` is the answer of tw_session_end, and `error` its error if that is NULL. Waits a bounded
 * time for the other ranks and nodes. NULL only without memory. */
json_object *tw_outcome_fetch(const struct tw_session *session, const json_object *ending,
                              int exit_status, struct tw_error *error);

#endif
