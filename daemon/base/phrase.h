/* phrase.h: short pieces of text for people, safe to show on a terminal. */
#ifndef TW_BASE_PHRASE_H
#define TW_BASE_PHRASE_H

#include "base/text.h"

/* Returned by value, for use inside one printf: tw_text_plural(n, "site").text. What does not fit
 * is cut short with "...". */
struct tw_phrase {
    char text[512];
};

struct tw_phrase tw_text_phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes one line of any length, and its newline. */
void tw_text_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds `item` to a list that commas separate; "" adds nothing. */
void tw_text_append(struct tw_phrase *list, const char *item);

struct tw_phrase tw_text_clip(const char *text, size_t width);    /* at most `width` bytes */
struct tw_phrase tw_text_plural(int64_t count, const char *noun); /* "1 site", "1,200 sites" */
struct tw_formatted tw_text_rate(double per_minute);              /* 1,440 or 0.5 */
struct tw_phrase tw_text_growth(double per_minute);               /* "+1,440/min" */
struct tw_formatted tw_text_span(double seconds);                 /* "<1s", "3s", "2h04m" */

/* Estimates, to two figures at most: "about 40 s", "about 3.5 h"; "about 9 MiB". */
struct tw_phrase tw_text_about_span(double seconds);
struct tw_phrase tw_text_about_bytes(double bytes);

#endif
