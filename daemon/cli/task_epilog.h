/* task_epilog.h: Slurm kills a daemon with the step that started it, as soon as the step's tasks
 * have ended. So `run` names this program as srun's task epilog, which comes between the two and
 * waits until the node's part of the job is stored. */
#ifndef TW_CLI_TASK_EPILOG_H
#define TW_CLI_TASK_EPILOG_H

#include <stdbool.h>

/* For every srun under this process, unless the user has an epilog. -1 without memory. */
int tw_task_epilog_request(void);

/* Slurm passes no arguments. If it is the caller, does the work in silence and returns true. */
bool tw_task_epilog_serve(void);

#endif
