#include "shim/stack/maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0)
        text[length - suffix_length] = '\0';
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool parse(char *line, uintptr_t address, char *path, size_t size, uint64_t *inode)
{
    char *at;
    if (address < strtoumax(line, &at, 16) || address >= strtoumax(at + 1, &at, 16))
        return false;
    char *name = strchr(at, '/');
    for (int field = 0; at && field < 3; field++)
        at = strchr(at + 1, ' ');
    if (!name || !at)
        return false;
    cut_suffix(name, " (deleted)");
    snprintf(path, size, "%s", name);
    *inode = strtoumax(at, NULL, 10);
    return true;
}

bool tw_maps_find(uintptr_t address, char *path, size_t size, uint64_t *inode)
{
    char text[PATH_MAX + 256];
    int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = false;
    ssize_t got;
    for (size_t used = 0; !found && (got = read(fd, text + used, sizeof text - used)) > 0;) {
        char *line = text, *end = text + used + got;
        for (char *next; !found && (next = memchr(line, '\n', end - line)); line = next + 1) {
            *next = '\0';
            found = parse(line, address, path, size, inode);
        }
        used = end - line;
        memmove(text, line, used);
    }
    close(fd);
    return found;
}
