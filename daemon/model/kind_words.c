#include "model/kind_words.h"

struct tw_phrase tw_kinds_words(uint32_t kinds, const char *separator)
{
    struct tw_phrase words = {""};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind))
            words = tw_text_phrase("%s%s%s", words.text, *words.text ? separator : "",
                                   tw_kinds[kind].name);
    return words;
}

struct tw_phrase tw_kinds_plurals(uint32_t kinds)
{
    struct tw_phrase words = {""};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const char *separator = !*words.text ? "" : kinds >> kind == 1 ? " and " : ", ";
        if (kinds & TW_KIND_BIT(kind))
            words = tw_text_phrase("%s%s%s", words.text, separator, tw_kinds[kind].plural);
    }
    return words;
}
