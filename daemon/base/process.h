/* process.h: the processes and users of this node, and our own descriptors. */
#ifndef TW_BASE_PROCESS_H
#define TW_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A zombie is gone, and so is a process whose pid another has taken: give its start time (field 22
 * of /proc/PID/stat) to tell, or 0. One that /proc hides from us is taken to be there. */
bool tw_process_is_gone(pid_t pid, uint64_t start_ticks);

/* Whether any of its threads runs, waits for a core or waits for a disk. */
bool tw_process_is_busy(pid_t pid);

enum {
    TW_USER_NAME_SIZE = 64
};

/* May wait for a directory service. A user without a name gets the uid in digits. */
void tw_user_name(uid_t uid, char name[TW_USER_NAME_SIZE]);

/* The running program's absolute path, even if its file has been replaced. Static; "" if unknown.
 */
const char *tw_process_program(void);

/* Starts a helper in a process group of its own, so that the terminal's signals pass it by and one
 * kill ends all of it. It ignores the signals that we do, unless it is a user's command. `output`
 * is both its stdout and its stderr, or -1 for /dev/null. Returns an errno. */
int tw_process_spawn(pid_t *pid, const char *path, char *const argv[], char *const environment[],
                     int input, int output, bool is_users);

/* Closes every descriptor above stderr but `kept`, which may be -1. Needs a single thread. */
void tw_process_close_descriptors(int kept);

#endif
