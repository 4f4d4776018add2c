#include "shim/stack/maps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    cut_suffix(name, "\n");
    cut_suffix(name, " (deleted)");
    snprintf(path, size, "%s", name);
    *inode = strtoumax(at, NULL, 10);
    return true;
}

bool tw_maps_find(uintptr_t address, char *path, size_t size, uint64_t *inode)
{
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && getline(&line, &room, maps) > 0)
        found = parse(line, address, path, size, inode);
    free(line);
    fclose(maps);
    return found;
}
