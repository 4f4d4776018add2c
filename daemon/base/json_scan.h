/* json_scan.h: a window on JSON text, and where its tokens end. For json_read.c. A function that
 * takes a scan which is not const may move the window, and so `at`. */
#ifndef TW_BASE_JSON_SCAN_H
#define TW_BASE_JSON_SCAN_H

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"

enum {
    TW_SCAN_SLACK = 8 /* holds any one character, or a uint64_t */
};

struct tw_scan {
    char *window; /* with TW_SCAN_SLACK NULs at `end`; malloc'd if there is `in` */
    const char *at, *end;
    FILE *in;         /* NULL once all of the text is in the window */
    const char *kept; /* earlier text that must stay in the window, or NULL */
    size_t capacity, dropped;
};

/* Returns how many of the next `count` bytes there are. */
size_t tw_scan_ahead(struct tw_scan *scan, size_t count);

/* Both move to the next byte that is not blank, and return it; 0 at the end. */
char tw_scan_blanks(struct tw_scan *scan);
static inline char tw_scan_peek(struct tw_scan *scan)
{
    return (unsigned char)*scan->at > ' ' ? *scan->at : tw_scan_blanks(scan);
}

/* The length of the string at `at`, with its quotes. A plain one stands for exactly its bytes. */
size_t tw_scan_string(struct tw_scan *scan, bool *is_plain);

/* The length of a number, true, false or null. Returns whether one could end where this does. */
bool tw_scan_word(struct tw_scan *scan, size_t *length);

/* The same for a word that is written as typewatch writes it. Returns its json_type, or else -1. */
int tw_scan_plain_word(const char *word, size_t *length);

/* What json-c makes of the next `length` bytes, between two other texts. */
json_object *tw_scan_parse(const struct tw_scan *scan, const char *before, size_t length,
                           const char *after, struct tw_error *error);

/* The first byte is the lowest. */
static inline uint64_t tw_eight_bytes(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes);
}

#endif
