#include "shim/common/limit_list.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define SEPARATORS TW_KINDS_SEPARATORS ";"
#define DIGITS "0123456789"

enum {
    MOST_DIGITS = 15, /* JSON's numbers hold so many exactly */
    MOST_QUOTED = 60,
};

static struct tw_limit_list refuse(const char *start, const char *end, const char *cause)
{
    struct tw_limit_list list = {0};
    int length = end - start < MOST_QUOTED ? (int)(end - start) : MOST_QUOTED;
    snprintf(list.fault, sizeof list.fault, "'%.*s' %s", length, start, cause);
    return list;
}

/* A value takes in any digits that follow a separator, so that "32,766" is not read as 32. */
static const char *end_of_value(const char *value)
{
    for (;;) {
        value += strcspn(value, SEPARATORS);
        const char *next = value + strspn(value, SEPARATORS);
        if (strspn(next, DIGITS) == 0)
            return value;
        value = next;
    }
}

/* Returns what is wrong with the value, or NULL. */
static const char *read_value(const char *value, size_t length, uint64_t *limit)
{
    *limit = 0;
    if (length == strlen("none") && strncasecmp(value, "none", length) == 0)
        return NULL;
    if (length == 0 || strspn(value, DIGITS) != length)
        return "needs a whole number in digits alone, such as 32766, or none";
    if (length > MOST_DIGITS)
        return "is too large; write none for no limit";
    for (size_t i = 0; i < length; i++)
        *limit = *limit * 10 + (uint64_t)(value[i] - '0');
    return *limit ? NULL : "would allow no handle; write none for no limit";
}

struct tw_limit_list tw_limit_list_parse(const char *text)
{
    struct tw_limit_list list = {0};
    for (const char *end; text && *(text += strspn(text, SEPARATORS)); text = end) {
        const char *name_end = text + strcspn(text, SEPARATORS "=");
        const char *value = name_end + strspn(name_end, BLANKS);
        if (*value != '=' || name_end == text)
            return refuse(text, text + strcspn(text, SEPARATORS),
                          "is not KIND=NUMBER; write it like communicators=32766");
        int kind = tw_kind_find(text, (size_t)(name_end - text));
        if (kind < 0)
            return refuse(text, name_end,
                          "is not a kind of handle, such as communicators, files or datatypes");
        value += 1 + strspn(value + 1, BLANKS);
        end = end_of_value(value);
        const char *cause = read_value(value, (size_t)(end - value), &list.limits[kind]);
        if (cause)
            return refuse(text, end, cause);
        list.given |= TW_KIND_BIT(kind);
    }
    return list;
}
