#include "shim/common/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t tw_proc_read(const char *path, char *text, size_t size)
{
    size_t used = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        for (ssize_t got; used < size - 1 && (got = read(fd, text + used, size - 1 - used)) > 0;)
            used += (size_t)got;
        close(fd);
    }
    text[used] = '\0';
    return used;
}

/* `state` points to field 3. */
static uint64_t field(const char *state, unsigned number)
{
    for (unsigned at = 3; state && at < number; at++)
        state = strchr(state + 1, ' ');
    return state ? strtoull(state, NULL, 10) : 0;
}

struct tw_proc_stat tw_proc_stat_at(const char *path)
{
    char text[1024];
    tw_proc_read(path, text, sizeof text);
    /* The second field is the program's name, which may hold spaces and brackets. */
    const char *name_end = strrchr(text, ')');
    if (!name_end || name_end[1] != ' ' || !name_end[2])
        return (struct tw_proc_stat){0};
    const char *state = name_end + 2;
    return (struct tw_proc_stat){.state = *state,
                                 .parent = (int)field(state, 4),
                                 .has_terminal = field(state, 7) != 0,
                                 .threads = field(state, 20),
                                 .start_ticks = field(state, 22),
                                 .resident_pages = field(state, 24)};
}

struct tw_proc_stat tw_proc_stat_of(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return tw_proc_stat_at(path);
}

bool tw_proc_is_stopped(int pid)
{
    char state = tw_proc_stat_of(pid).state;
    return state == 'T' || state == 't';
}
