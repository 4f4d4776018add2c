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

enum {
    STAT_SIZE = 1024,
    STATE_FIELD = 3,
};

/* The space before a field, or NULL. */
static const char *find_field(const char *path, char text[STAT_SIZE], unsigned field)
{
    tw_proc_read(path, text, STAT_SIZE);
    /* The second field is the program's name, which may hold spaces and brackets. */
    const char *at = strrchr(text, ')');
    for (unsigned passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at;
}

uint64_t tw_proc_stat_field(const char *path, enum tw_proc_field field)
{
    char text[STAT_SIZE];
    const char *at = find_field(path, text, field);
    return at ? strtoull(at, NULL, 10) : 0;
}

char tw_proc_state(const char *path)
{
    char text[STAT_SIZE];
    const char *at = find_field(path, text, STATE_FIELD);
    return at ? at[1] : '\0';
}

char tw_proc_process_state(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return tw_proc_state(path);
}

bool tw_proc_is_stopped(int pid)
{
    char state = tw_proc_process_state(pid);
    return state == 'T' || state == 't';
}
