/* session.h: one `run`'s dealings with its node's daemon. */
#ifndef TW_CLI_RUN_SESSION_H
#define TW_CLI_RUN_SESSION_H

#include <pthread.h>

#include "cli/run/plan.h"
#include "cli/run/signal_lines.h"
#include "cli/run/squeue.h"
#include "cli/run/welcome.h"
#include "notify/alert_dedup.h"
#include "notify/notifier.h"

struct tw_session {
    const struct tw_plan *plan;
    char **daemon_environment; /* ours, before the job's variables */
    double started;
    int64_t daemon_pid; /* of the last that answered, or 0 */
    bool daemon_changed, daemon_is_frozen;
    bool daemon_was_old;         /* the first one could not read this release's ranks */
    struct tw_alert_dedup dedup; /* without `notify`, no alerts are passed on */
    struct tw_notifier *notifier;
    json_object *unprinted; /* the alerts of the present poll, or NULL */
    struct tw_signal_lines signal_lines;
    struct tw_squeue squeue;
    struct tw_welcome welcome;

    pthread_t thread;
    int dismissal_fd; /* an eventfd, or -1 if there is no thread */
};

/* Starts a daemon if there is none, opens the job, and says where to watch it. If that fails it
 * warns; the session still works, and tries again. Returns -1 if no daemon can be started. */
int tw_session_open(struct tw_session *session, const struct tw_plan *plan);

/* Passes on the job's alerts and signals, and replaces a daemon that dies, on a thread of its own.
 */
void tw_session_follow(struct tw_session *session);

/* Tells the daemon that COMMAND has ended. Returns its answer, or NULL. */
json_object *tw_session_end(struct tw_session *session, int exit_status, struct tw_error *error);

/* Passes on the last alerts of the job's final document, and waits a while for their delivery. */
void tw_session_conclude(struct tw_session *session, const json_object *job);

void tw_session_close(struct tw_session *session);

#endif
