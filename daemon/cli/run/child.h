/* child.h: runs COMMAND as if `run` were not there: same descriptors, signals and ending. */
#ifndef TW_CLI_RUN_CHILD_H
#define TW_CLI_RUN_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Catches a mistyped name before a job is opened for it. Returns 0, or says why and returns the
 * status that a shell would. */
int tw_child_check(const char *program);

/* Call it before anything is written: a stderr that is closed, or past `ulimit -f`, must not keep
 * the job from running. */
void tw_child_shield(void);

/* Call it before tw_child_start, while the process has one thread. From here on, the signals that
 * are meant for COMMAND wait to be passed on. */
void tw_child_prepare(void);

/* Returns -1, having said why, with *exit_status as a shell would set it. */
pid_t tw_child_start(char *const command[], int *exit_status);

/* Passes on signals until it ends, and returns its status as waitpid gives it. */
int tw_child_wait(pid_t child);

/* 128 + N for signal N. */
int tw_child_exit_status(int wait_status);

/* Sleeps, and returns whether a signal has asked us to end. */
bool tw_child_pause(double seconds);

/* Returns unless COMMAND was ended by a signal, in which case that signal ends us too. */
void tw_child_imitate(int wait_status);

#endif
