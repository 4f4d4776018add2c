/* kind_words.h: sets of kinds in words. */
#ifndef TW_MODEL_KIND_WORDS_H
#define TW_MODEL_KIND_WORDS_H

#include "base/phrase.h"
#include "shim/common/kinds.h"

/* "datatype, window", with the given separator. */
struct tw_phrase tw_kinds_words(uint32_t kinds, const char *separator);

/* "datatypes, windows and files" */
struct tw_phrase tw_kinds_plurals(uint32_t kinds);

#endif
