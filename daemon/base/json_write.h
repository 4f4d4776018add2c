/* json_write.h: writes a large document a row at a time. json-c would build the whole text, and
 * keep it for as long as the document. The text is what tw_json_format gives for the same `flags`,
 * which are JSON_C_TO_STRING_PLAIN or _SPACED. Failures are noted with tw_allocated. */
#ifndef TW_BASE_JSON_WRITE_H
#define TW_BASE_JSON_WRITE_H

#include "base/json.h"

struct tw_json_writer {
    int flags;
    void (*put)(void *out, const char *text, size_t length); /* gets whole characters */
    void *out;
};

void tw_json_write(const struct tw_json_writer *writer, json_object *value);

/* In one piece, which is quicker for a small value. */
void tw_json_write_row(const struct tw_json_writer *writer, json_object *row);

/* With the colon that follows it. */
void tw_json_write_key(const struct tw_json_writer *writer, const char *key);

/* The compact text and a line break, malloc'd; NULL without memory. */
char *tw_json_to_line(json_object *value, size_t *length);

#endif
