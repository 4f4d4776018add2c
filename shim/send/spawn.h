/* spawn.h: starts a daemon on a node that has none, unnoticed by the job: it gets no SIGCHLD, and
 * its wait calls find no child of ours. */
#ifndef TW_SEND_SPAWN_H
#define TW_SEND_SPAWN_H

#include <stdbool.h>

/* Once, on a thread of the program: copies the environment, which is unsafe to read from others. */
void tw_spawn_prepare(void);

/* Whether `run` has set TYPEWATCH_SPAWN. */
bool tw_spawn_is_allowed(void);

/* Only if so, and from a thread that blocks all signals. Returns whether it could be started. */
bool tw_spawn_daemon(void);

#endif
