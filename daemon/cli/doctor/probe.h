/* probe.h: asks a question in a child process, which may crash or hang without harm. */
#ifndef TW_CLI_DOCTOR_PROBE_H
#define TW_CLI_DOCTOR_PROBE_H

#include <stdbool.h>

#include "base/list.h"

enum {
    TW_PROBE_SECONDS = 60 /* Python on a busy parallel file system */
};

/* Both append the malloc'd lines of the child's stdout and stderr, and say whether it exited 0. */
bool tw_probe_call(int (*question)(const void *subject), const void *subject,
                   struct tw_list *lines);
bool tw_probe_command(const char *const argv[], struct tw_list *lines);

/* The last line, which is where a failed child says why. */
const char *tw_probe_complaint(const struct tw_list *lines);

#endif
