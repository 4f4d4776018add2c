/* search.h: finds a program as a shell or a launcher would. */
#ifndef TW_CLI_DOCTOR_SEARCH_H
#define TW_CLI_DOCTOR_SEARCH_H

#include <limits.h>
#include <stdbool.h>

/* A name without a slash is looked for on PATH, then in the working directory. The result always
 * has a slash. Sets errno if there is no such file. */
bool tw_doctor_search(const char *name, char path[PATH_MAX]);

#endif
