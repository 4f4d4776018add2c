/* detach.h: starts a daemon that has nothing left of the job that asked for it. */
#ifndef TW_NODE_DETACH_H
#define TW_NODE_DETACH_H

#include "base/error.h"

/* What the new process finds open. It writes why it cannot start to the second, or closes it. */
enum {
    TW_DETACHED_LOCK_FD = 3,
    TW_DETACHED_READY_FD = 4,
};

#define TW_DETACHED_FLAG "is-detached"
#define TW_LOG_SUFFIX ".log"

/* Drops the job's variables and descriptors from this process. Call it before reading settings. */
void tw_detach_shed_job(void);

/* Returns once a daemon answers on `socket`: another's, or the one that it starts as `argv` (the
 * words after the program's name) with TW_DETACHED_FLAG. Needs a single thread. */
int tw_detach_start(const char *socket, char *const argv[], struct tw_error *error);

#endif
