/* locate.h: finds the shim that was installed with this program, wherever the two were moved. */
#ifndef TW_CLIENT_LOCATE_H
#define TW_CLIENT_LOCATE_H

#include <limits.h>

#include "base/error.h"

#define TW_SHIM_NAME "libtypewatch.so"

/* Gives its absolute path. */
int tw_locate_shim(char path[PATH_MAX], struct tw_error *error);

#endif
