/* finish.h: what `run` does when COMMAND has ended. */
#ifndef TW_CLI_RUN_FINISH_H
#define TW_CLI_RUN_FINISH_H

#include "cli/run/session.h"

/* Warns before the job, while there is time to start it again, if --report cannot be written. */
void tw_finish_check_report(const struct tw_plan *plan);

/* Ends the job and, if this `run` leads, reports on it. Returns the status to exit with. */
int tw_finish(struct tw_session *session, int exit_status);

/* A launcher kills every rank's `run` when one rank aborts. This leaves a process behind that
 * finishes the job then. Needs a single thread. Returns a descriptor for tw_finish_dismiss. */
int tw_finish_appoint_deputy(struct tw_session *session);
void tw_finish_dismiss(int deputy);

/* Gets a job's final document, over all of its nodes, whatever befell the daemon. `ending` is the
 * answer of tw_session_end, and `error` its error if that is NULL. Waits a bounded time for the
 * other ranks and nodes. NULL only without memory. */
json_object *tw_outcome_fetch(const struct tw_session *session, const json_object *ending,
                              int exit_status, struct tw_error *error);

#endif
