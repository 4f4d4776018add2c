/* memory_mounts.h: finds the directory of a process's memory cgroup, from the mounts that this
 * process sees. */
#ifndef TW_NODE_MEMORY_MOUNTS_H
#define TW_NODE_MEMORY_MOUNTS_H

#include <stdbool.h>

#include "base/file.h"
#include "base/list.h"

struct tw_cgroup_place {
    int version;              /* 1 or 2; 0 if no hierarchy that it is in is mounted */
    struct tw_path directory; /* without a slash at its end */
    size_t top_length;        /* of the part that is the mount point */
};

/* Appends the mounts that may have the memory controller; free() destroys each. `mountinfo` is the
 * text of that file, and is cut up. Returns -1 without memory. */
int tw_cgroup_mounts_parse(char *mountinfo, struct tw_list *mounts);

/* `membership` is the text of /proc/PID/cgroup, and is cut up. False if its hierarchy is mounted,
 * but no mount shows that cgroup. */
bool tw_cgroup_locate(const struct tw_list *mounts, char *membership,
                      struct tw_cgroup_place *place);

#endif
