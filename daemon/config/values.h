/* values.h: checks and conversions for the kinds of value that settings take. */
#ifndef TW_CONFIG_VALUES_H
#define TW_CONFIG_VALUES_H

#include <stdbool.h>

#include "base/error.h"

/* Malloc'd and absolute: "~/x" is under the home directory, and "x" under `directory`. */
char *tw_value_path(const char *value, const char *directory, struct tw_error *error);

int tw_value_switch(const char *value, bool *on, struct tw_error *error);

int tw_value_check_listen(const char *value, struct tw_error *error);
int tw_value_check_host(const char *value, struct tw_error *error);
/* The error never quotes the URL, which may hold a secret. */
int tw_value_check_webhook(const char *value, struct tw_error *error);

#endif
