/* ini_file.h: an INI file's entries, with their line numbers. inih finds sections, keys and comment
 * lines. Values are read here, since inih cuts a line at 200 bytes (less than many a webhook's URL)
 * and knows neither quotes nor a closing # comment. */
#ifndef TW_CONFIG_INI_FILE_H
#define TW_CONFIG_INI_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum {
    TW_INI_FORMAT = 1, /* also that of a file which names none */
    TW_INI_MAX_BYTES = 1 << 20,
    TW_INI_MAX_LINE = 8192,
};

struct tw_ini_entry {
    int line;
    const char *section, *key; /* in lower case, with _ for - and spaces */
    const char *value;         /* without its quotes or comment */
    bool cut;                  /* it had no quotes, and a ; or # ended it */
};

/* Returns -1 with the cause to end the reading. */
typedef int tw_ini_entry_f(const struct tw_ini_entry *entry, void *context, struct tw_error *error);

/* `text` has a terminator after its `size` bytes. Errors start "NAME:LINE: ". */
int tw_ini_read(const char *name, const char *text, size_t size, tw_ini_entry_f *take,
                void *context, struct tw_error *error);

#endif
