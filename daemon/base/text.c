#include "base/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* Returns the length of the UTF-8 sequence at `text`, or 0 if it is malformed. The C library
 * decodes only in a UTF-8 locale, which a compute node need not have. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

size_t tw_text_character_length(const char *text)
{
    return decode(text, &(uint32_t){0});
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void replace_bad(char *text, bool controls_too)
{
    while (*text) {
        uint32_t code;
        size_t length = decode(text, &code);
        if (length == 0 || (controls_too && is_control(code))) {
            length = length ? length : 1;
            memset(text, '?', length);
        }
        text += length;
    }
}

char *tw_text_clean(const char *text, size_t limit)
{
    char *copy = text ? tw_allocated(strndup(text, limit)) : NULL;
    if (copy)
        replace_bad(copy, false);
    return copy;
}

void tw_text_replace(char **field, const char *text, size_t limit)
{
    char *clean = tw_text_clean(text, limit);
    if (!clean)
        return;
    free(*field);
    *field = clean;
}

void tw_text_disarm(char *text)
{
    replace_bad(text, true);
}

FILE *tw_buffer_open(struct tw_buffer *buffer)
{
    buffer->text = NULL;
    return buffer->out = tw_allocated(open_memstream(&buffer->text, &buffer->size));
}

char *tw_buffer_close(struct tw_buffer *buffer)
{
    if (buffer->out && (ferror(buffer->out) | fclose(buffer->out))) {
        free(buffer->text);
        buffer->text = NULL;
    }
    buffer->out = NULL;
    return tw_allocated(buffer->text);
}

const char *tw_text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct tw_formatted tw_format_count(int64_t count)
{
    struct tw_formatted result = {""};
    char digits[24], *out = result.text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        *out++ = digits[i];
        if (digits[i] != '-' && i + 1 < length && (length - i) % 3 == 1)
            *out++ = ',';
    }
    return result;
}

struct tw_formatted tw_format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    struct tw_formatted result;
    double value = (double)bytes;
    int unit = 0;
    for (; unit < 4 && value >= 1024; unit++)
        value /= 1024;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, value, units[unit]);
    return result;
}
