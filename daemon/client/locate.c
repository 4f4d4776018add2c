#include "client/locate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

int tw_locate_shim(char path[PATH_MAX], struct tw_error *error)
{
    static const char *const places[] = {TW_BIN_TO_LIB, "../lib", "../lib64", "."};
    const char *program = tw_process_program();
    int bin_length = (int)(tw_text_basename(program) - program);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        struct tw_path guess = tw_path("%.*s%s/" TW_SHIM_NAME, bin_length, program, places[i]);
        if (realpath(guess.text, path) && access(path, R_OK) == 0)
            return 0;
    }
    return tw_fail(error, "cannot find %.*s%s/" TW_SHIM_NAME "; install typewatch again",
                   bin_length, program, places[0]);
}

bool tw_locate_preloaded(const char *name, char path[PATH_MAX])
{
    const char *list = getenv("LD_PRELOAD");
    for (size_t length; list && *(list += strspn(list, ": ")); list += length) {
        length = strcspn(list, ": ");
        snprintf(path, PATH_MAX, "%.*s", (int)length, list);
        if (strstr(path, name))
            return true;
    }
    return false;
}

struct tw_path tw_locate_requests(const char *shim)
{
    return tw_path("%.*s" TW_REQUESTS_NAME, (int)(tw_text_basename(shim) - shim), shim);
}

bool tw_locate_program(const char *name, char path[PATH_MAX])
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

enum tw_abi tw_locate_launcher_family(const char *name)
{
    char found[PATH_MAX], real[PATH_MAX];
    if (!tw_locate_program(name, found) || !realpath(found, real))
        return TW_ABI_UNKNOWN;
    const char *program = tw_text_basename(real);
    return strstr(program, "hydra")    ? TW_ABI_MPICH
           : strstr(program, "rterun") ? TW_ABI_OPEN_MPI
                                       : TW_ABI_UNKNOWN;
}
