/* text.h: users' text made safe, and numbers as people read them. */
#ifndef TW_BASE_TEXT_H
#define TW_BASE_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* A malloc'd copy of at most `limit` bytes that is valid UTF-8: bad bytes become '?'. NULL for
 * NULL. Text from outside passes through here once, before it can reach JSON or metrics. */
char *tw_text_clean(const char *text, size_t limit);

/* The length of the UTF-8 sequence at `text`, or 0 if it is malformed. */
size_t tw_text_character_length(const char *text);

/* Puts such a copy in place of the malloc'd *field, unless it is NULL. */
void tw_text_replace(char **field, const char *text, size_t limit);

/* Replaces, in place, whatever a terminal would obey (controls, direction overrides) by '?'. */
void tw_text_disarm(char *text);

/* Text that is written to `out`. Closing returns `text`, which the caller frees, or NULL if any of
 * it is missing; both note a lack of memory with tw_allocated. */
struct tw_buffer {
    FILE *out;
    char *text;
    size_t size;
};
FILE *tw_buffer_open(struct tw_buffer *buffer);
char *tw_buffer_close(struct tw_buffer *buffer);

/* What follows the last slash. */
const char *tw_text_basename(const char *path);

/* Returned by value, for use inside one printf: tw_format_count(n).text */
struct tw_formatted {
    char text[40];
};
struct tw_formatted tw_format_count(int64_t count); /* 178,572 */
struct tw_formatted tw_format_bytes(int64_t bytes); /* 49.6 MiB */

#endif
