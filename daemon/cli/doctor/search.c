#include "cli/doctor/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tw_doctor_search(const char *name, char path[PATH_MAX])
{
    bool is_bare = !strchr(name, '/');
    const char *list = is_bare ? getenv("PATH") : NULL;
    struct stat status;
    for (size_t length; list && *(list += strspn(list, ":")); list += length) {
        length = strcspn(list, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", (int)length, list, name);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return true;
    }
    snprintf(path, PATH_MAX, "%s%s", is_bare ? "./" : "", name);
    return stat(path, &status) == 0;
}
