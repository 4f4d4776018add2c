/* locate.h: finds the shim and other programs. */
#ifndef TW_CLIENT_LOCATE_H
#define TW_CLIENT_LOCATE_H

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"
#include "shim/common/abi.h"

#define TW_SHIM_NAME "libtypewatch.so"

/* Gives the absolute path of the one installed with this program, wherever the two were moved. */
int tw_locate_shim(char path[PATH_MAX], struct tw_error *error);

/* A name without a slash is looked for on PATH, then in the working directory. The result always
 * has a slash. Sets errno if there is no such file. */
bool tw_locate_program(const char *name, char path[PATH_MAX]);

/* Whose mpiexec this is, told from the name that its links lead to. */
enum tw_abi tw_locate_launcher_family(const char *name);

#endif
