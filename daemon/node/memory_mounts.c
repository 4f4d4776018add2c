#include "node/memory_mounts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel gives both a mount's root and a process's cgroup as seen from the reader's cgroup
 * namespace, so they can be compared. Both start with "/.." if they are outside it. */
struct mount {
    int version;
    const char *root; /* the cgroup that is at `point`; "" for "/" */
    char point[];
};

static bool lists_memory(char *options)
{
    for (const char *option; (option = strsep(&options, ","));)
        if (strcmp(option, "memory") == 0)
            return true;
    return false;
}

/* Undoes mountinfo's escapes, such as \040 for a space. Returns the end of the copy. */
static char *copy_path(char *to, const char *from)
{
    for (from += strcmp(from, "/") == 0; *from; from++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ =
            (char)(is_escape ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += is_escape ? 3 : 0;
    }
    *to = '\0';
    return to;
}

static void drop_covered(struct tw_list *mounts, const struct mount *last)
{
    for (size_t i = mounts->count - 1; i-- > 0;) {
        struct mount *earlier = mounts->items[i];
        if (strcmp(earlier->point, last->point) == 0) {
            tw_list_remove(mounts, earlier);
            free(earlier);
        }
    }
}

/* ID PARENT DEVICE ROOT POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS */
static int add_mount(char *line, struct tw_list *mounts)
{
    char *rest = strstr(line, " - "), *fields[5];
    if (!rest)
        return 0;
    *rest = '\0';
    rest += 3;
    for (size_t i = 0; i < 5; i++)
        fields[i] = strsep(&line, " ");
    const char *type = strsep(&rest, " "), *root = fields[3], *point = fields[4];
    strsep(&rest, " ");
    int version = strcmp(type, "cgroup2") == 0 ? 2 : !strcmp(type, "cgroup") && lists_memory(rest);
    if (!version || !point)
        return 0;
    struct mount *mount = tw_list_add(mounts, sizeof *mount + strlen(point) + strlen(root) + 2);
    if (!mount)
        return -1;
    char *own_root = copy_path(mount->point, point) + 1;
    copy_path(own_root, root);
    mount->root = own_root;
    mount->version = version;
    drop_covered(mounts, mount);
    return 0;
}

int tw_cgroup_mounts_parse(char *mountinfo, struct tw_list *mounts)
{
    for (char *line; (line = strsep(&mountinfo, "\n"));)
        if (add_mount(line, mounts) != 0)
            return -1;
    return 0;
}

/* Lines are NUMBER:CONTROLLERS:PATH. Where both versions are in use, memory is version 1's if that
 * lists it. Returns NULL if neither has the process. */
static const char *find_path(char *membership, int *version)
{
    const char *unified = NULL;
    for (char *line; (line = strsep(&membership, "\n"));) {
        const char *number = strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && strcmp(number, "0") == 0) {
            unified = line;
        } else if (line && lists_memory(controllers)) {
            *version = 1;
            return line;
        }
    }
    *version = 2;
    return unified;
}

/* What follows the mount's root in `path`; NULL if that is not under it. */
static const char *path_under(const struct mount *mount, const char *path)
{
    size_t length = strlen(mount->root);
    if (strncmp(path, mount->root, length) != 0)
        return NULL;
    const char *rest = path + length;
    if (strcmp(rest, "/") == 0)
        return "";
    bool climbs = strcmp(rest, "/..") == 0 || strncmp(rest, "/../", 4) == 0;
    return climbs || (*rest && *rest != '/') ? NULL : rest;
}

bool tw_cgroup_locate(const struct tw_list *mounts, char *membership, struct tw_cgroup_place *place)
{
    int version;
    const char *path = find_path(membership, &version), *longest = NULL;
    const struct mount *best = NULL;
    place->version = 0;
    for (size_t i = 0; path && i < mounts->count; i++) {
        const struct mount *mount = mounts->items[i];
        if (mount->version != version)
            continue;
        place->version = version;
        /* The longest rest shows the most ancestors. */
        const char *rest = path_under(mount, path);
        if (rest && (!longest || strlen(rest) > strlen(longest))) {
            best = mount;
            longest = rest;
        }
    }
    if (!best)
        return place->version == 0;
    place->directory = tw_path("%s%s", best->point, longest);
    place->top_length = strlen(best->point);
    return strlen(place->directory.text) == place->top_length + strlen(longest);
}
