/* environment.h: the variables through which users and `run` talk to the shim and the commands. */
#ifndef TW_COMMON_ENVIRONMENT_H
#define TW_COMMON_ENVIRONMENT_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define TW_ENV_SOCKET "TYPEWATCH_SOCKET"
#define TW_ENV_LISTEN "TYPEWATCH_LISTEN"
#define TW_ENV_STATE_DIR "TYPEWATCH_STATE_DIR"
#define TW_ENV_CONFIG "TYPEWATCH_CONFIG"
#define TW_ENV_JOB "TYPEWATCH_JOB"
#define TW_ENV_WATCH "TYPEWATCH_WATCH"
#define TW_ENV_LIMITS "TYPEWATCH_LIMITS"
#define TW_ENV_TEST "TYPEWATCH_TEST"
#define TW_ENV_DISABLE "TYPEWATCH_DISABLE"

/* Set by `run`. A JSON object with the job's name, command, rules and ignores. */
#define TW_ENV_JOB_INFO "TYPEWATCH_JOB_INFO"
/* Set by `run --signal`: "NUMBER@SECONDS", both in digits. Anything else asks for no signal. */
#define TW_ENV_JOB_SIGNAL "TYPEWATCH_JOB_SIGNAL"
/* Set by `run`. The typewatch program: a shim with no daemon runs `PROGRAM serve --detach`. */
#define TW_ENV_SPAWN "TYPEWATCH_SPAWN"
/* Set by `run --trace`. The absolute directory for trace files. */
#define TW_ENV_TRACE "TYPEWATCH_TRACE"
/* Set by the Slurm task prolog, when TYPEWATCH_SOCKET is its choice and not the user's. */
#define TW_ENV_PROLOG "TYPEWATCH_PROLOG"

/* Open MPI carries only OMPI_* variables to other nodes, so `run` sets a copy under that prefix. */
#define TW_ENV_COPY_PREFIX "OMPI_"

/* One of the variables above, or its copy. */
#define tw_getenv(NAME) (getenv(NAME) ? getenv(NAME) : getenv(TW_ENV_COPY_PREFIX NAME))

static inline bool tw_is_disabled(void)
{
    const char *setting = tw_getenv(TW_ENV_DISABLE);
    return setting && setting[0] && strcmp(setting, "0") != 0;
}

#endif
