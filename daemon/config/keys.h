/* keys.h: the name of each setting, and what it takes. Flags, variables and the INI file all store
 * their values through here, so each is checked in one way. */
#ifndef TW_CONFIG_KEYS_H
#define TW_CONFIG_KEYS_H

#include "config/settings.h"

/* Checks `value` and stores it, or adds it to its list. An empty value unsets a text. Relative
 * paths are taken from `directory`. The error begins with `origin`, such as the flag. */
int tw_keys_set(struct tw_settings *settings, const char *key, const char *origin,
                const char *value, const char *directory, struct tw_error *error);

/* Stores what an INI file's text has for `reader`, and checks the rest. `path` is absolute. */
int tw_keys_read_ini(struct tw_settings *settings, enum tw_settings_reader reader, const char *path,
                     const char *text, size_t size, struct tw_error *error);

/* For a flag that takes what a key in seconds does: 30, 2.5 or 1m. */
int tw_keys_parse_seconds(const char *value, double *seconds, struct tw_error *error);

#endif
