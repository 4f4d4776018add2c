/* locate.h: finds the shim and other programs. */
#ifndef TW_CLIENT_LOCATE_H
#define TW_CLIENT_LOCATE_H

#include <limits.h>
#include <stdbool.h>

#include "base/file.h"
#include "shim/common/abi.h"
#include "shim/common/paths.h"

/* Gives the absolute path of the one installed with this program, wherever the two were moved. */
int tw_locate_shim(char path[PATH_MAX], struct tw_error *error);

/* The entry of LD_PRELOAD that has this file name, if there is one. */
bool tw_locate_preloaded(const char *name, char path[PATH_MAX]);

/* The library for requests that belongs to this shim. It may not exist. */
struct tw_path tw_locate_requests(const char *shim);

/* A name without a slash is looked for on PATH, then in the working directory. The result always
 * has a slash. Sets errno if there is no such file. */
bool tw_locate_program(const char *name, char path[PATH_MAX]);

/* Whose mpiexec this is, told from the name that its links lead to. */
enum tw_abi tw_locate_launcher_family(const char *name);

#endif
