#include "shim/common/kinds.h"

#include <string.h>
#include <strings.h>

const struct tw_kind_info tw_kinds[TW_KIND_COUNT] = {TW_KINDS(TW_KIND_ROW)};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

int tw_kind_find(const char *word, size_t length)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (is_word(word, length, tw_kinds[kind].name) ||
            is_word(word, length, tw_kinds[kind].plural))
            return kind;
    return -1;
}

bool tw_kind_counts_toward(enum tw_kind kind, enum tw_kind limited)
{
    return kind == limited ||
           (limited == TW_KIND_COMMUNICATOR && tw_kinds[kind].traits & TW_TRAIT_CONTEXT);
}

bool tw_kind_is_near_limit(enum tw_kind limited, int64_t used, int64_t files, int64_t limit)
{
    return limit > 0 && used >= limit - limit / 10 - (limited == TW_KIND_COMMUNICATOR ? files : 0);
}

static uint32_t kinds_of_word(const char *word, size_t length)
{
    int kind = tw_kind_find(word, length);
    if (kind >= 0)
        return TW_KIND_BIT(kind);
    if (is_word(word, length, "default"))
        return TW_DEFAULT_KINDS;
    return is_word(word, length, "all") ? TW_ALL_KINDS : 0;
}

const char *tw_kinds_parse(const char *list, uint32_t *kinds)
{
    uint32_t named = 0;
    for (size_t length; *(list += strspn(list, TW_KINDS_SEPARATORS)); list += length) {
        length = strcspn(list, TW_KINDS_SEPARATORS);
        uint32_t more = kinds_of_word(list, length);
        if (!more)
            return list;
        named |= more;
    }
    if (!named)
        return list;
    *kinds = named;
    return NULL;
}

uint32_t tw_kinds_asked_for(const char *setting, bool *is_wrong)
{
    uint32_t kinds = TW_DEFAULT_KINDS;
    bool has_mistake = setting && *setting && tw_kinds_parse(setting, &kinds);
    if (is_wrong)
        *is_wrong = has_mistake;
    return kinds;
}
