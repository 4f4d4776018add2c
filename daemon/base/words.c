#include "base/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

size_t tw_blank_length(const char *text)
{
    if (*text && strchr(" \t\r\n", *text))
        return 1;
    if (strncmp(text, "\u00a0", 2) == 0)
        return 2;
    return strncmp(text, "\u202f", 3) == 0 ? 3 : 0;
}

const char *tw_skip_blanks(const char *text)
{
    for (size_t length; (length = tw_blank_length(text)) > 0;)
        text += length;
    return text;
}

bool tw_take_word(const char **cursor, const char *words)
{
    const char *start = tw_skip_blanks(*cursor);
    while (*words) {
        size_t length = strcspn(words, "|");
        if (strncasecmp(start, words, length) == 0 && !isalpha((unsigned char)start[length])) {
            *cursor = start + length;
            return true;
        }
        words += length + (words[length] == '|');
    }
    return false;
}

bool tw_take_sign(const char **cursor, const char *sign)
{
    const char *start = tw_skip_blanks(*cursor);
    if (strncmp(start, sign, strlen(sign)) != 0)
        return false;
    *cursor = start + strlen(sign);
    return true;
}

int tw_word_index(const char *word, const char *const words[])
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}
