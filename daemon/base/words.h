/* words.h: reading typed text from left to right, in any letter case and spacing. */
#ifndef TW_BASE_WORDS_H
#define TW_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the blank at `text`, or 0. No-break spaces count: they come with pasted text. */
size_t tw_blank_length(const char *text);
const char *tw_skip_blanks(const char *text);

/* If blanks and then the whole of one of `words` ("min|minute") come next, moves past them. */
bool tw_take_word(const char **cursor, const char *words);

/* The same for a sign such as ">=", which anything may follow. */
bool tw_take_sign(const char **cursor, const char *sign);

/* The index of `word` among `words`, which end with NULL; or -1. */
int tw_word_index(const char *word, const char *const words[]);

#endif
