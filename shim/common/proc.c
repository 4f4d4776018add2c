#include "shim/common/proc.h"

#include <fcntl.h>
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

uint64_t tw_proc_stat_field(const char *path, enum tw_proc_field field)
{
    char text[1024];
    tw_proc_read(path, text, sizeof text);
    /* The second field is the program's name, which may hold spaces and brackets. */
    const char *at = strrchr(text, ')');
    for (unsigned passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}
