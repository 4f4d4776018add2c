#include "base/json_scan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    CHUNK_BYTES = 64 << 10,
    PLAIN_DIGITS = 18, /* fit into an int64_t */
};

/* Drops the text that has been read, and returns whether more has come. */
static bool refill(struct tw_scan *scan)
{
    if (!scan->in)
        return false;
    const char *from = scan->kept ? scan->kept : scan->at;
    size_t held = scan->end - from, done = scan->at - from, wanted = held / 4 + CHUNK_BYTES;
    scan->dropped += from - scan->window;
    memmove(scan->window, from, held);
    char *larger = held + wanted > scan->capacity
                       ? tw_allocated(realloc(scan->window, held + wanted + TW_SCAN_SLACK))
                       : NULL;
    if (larger) {
        scan->window = larger;
        scan->capacity = held + wanted;
    }
    size_t got = fread(scan->window + held, 1, MIN(wanted, scan->capacity - held), scan->in);
    memset(scan->window + held + got, 0, TW_SCAN_SLACK);
    scan->in = got > 0 ? scan->in : NULL;
    scan->kept = scan->kept ? scan->window : NULL;
    scan->at = scan->window + done;
    scan->end = scan->window + held + got;
    return got > 0;
}

size_t tw_scan_ahead(struct tw_scan *scan, size_t count)
{
    while ((size_t)(scan->end - scan->at) < count && refill(scan)) {
    }
    return MIN(count, (size_t)(scan->end - scan->at));
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

char tw_scan_blanks(struct tw_scan *scan)
{
    do {
        while (is_blank(*scan->at))
            scan->at++;
    } while (scan->at == scan->end && refill(scan));
    return *scan->at;
}

json_object *tw_scan_parse(const struct tw_scan *scan, const char *before, size_t length,
                           const char *after, struct tw_error *error)
{
    size_t size = strlen(before) + length + strlen(after);
    char *text = tw_allocated(malloc(size + 1));
    if (!text)
        return NULL;
    memcpy(mempcpy(stpcpy(text, before), scan->at, length), after, strlen(after) + 1);
    size_t offset = scan->dropped + (scan->at - scan->window) - strlen(before);
    json_object *value = tw_json_parse_part(text, size, offset, error);
    free(text);
    return value;
}

/* As far as the closing quote, or the end. A plain string stands for exactly its bytes. json-c
 * takes a key in single quotes too. */
static size_t measure_unusual_string(struct tw_scan *scan, size_t length, bool *is_plain)
{
    *is_plain = *scan->at == '"';
    for (size_t there; (there = tw_scan_ahead(scan, length + TW_SCAN_SLACK)) > length;) {
        const char *next = scan->at + length;
        if (*next == *scan->at)
            return length + 1;
        size_t bytes = tw_text_character_length(next);
        *is_plain &= bytes > 0 && *next != '\\' && (unsigned char)*next >= ' ';
        length = MIN(there, length + (*next == '\\' ? 2 : MAX(bytes, 1)));
    }
    *is_plain = false;
    return length;
}

/* The first quote, backslash, control or byte beyond ASCII. It tests eight bytes at once: taking 1
 * from a byte that is 0, or a blank from one that is less, sets its highest bit. */
static inline const char *after_plain_ascii(const char *text)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    for (;; text += sizeof ones) {
        uint64_t bytes = tw_eight_bytes(text);
        uint64_t found = (((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones) |
                          (bytes - ones * ' ') | bytes) &
                         ones * 0x80;
        if (found)
            return text + __builtin_ctzll(found) / 8;
    }
}

size_t tw_scan_string(struct tw_scan *scan, bool *is_plain)
{
    const char *next = *scan->at == '"' ? after_plain_ascii(scan->at + 1) : scan->at + 1;
    *is_plain = *scan->at == '"' && *next == '"';
    return *is_plain ? (size_t)(next + 1 - scan->at)
                     : measure_unusual_string(scan, next - scan->at, is_plain);
}

bool tw_scan_word(struct tw_scan *scan, size_t *length)
{
    while (*length = strcspn(scan->at, ",}] \t\r\n"), scan->at + *length == scan->end)
        if (!refill(scan))
            break;
    return *length > 0 && scan->at[*length];
}

static inline const char *after_digits(const char *text)
{
    while (*text >= '0' && *text <= '9')
        text++;
    return text;
}

int tw_scan_plain_word(const char *word, size_t *length)
{
    const char *first = word + (*word == '-'), *end = after_digits(first);
    int type = json_type_int;
    if (end == word) {
        type = *word == 'n' ? json_type_null : json_type_boolean;
        end += memcmp(word, "false", 5) == 0                                  ? 5
               : memcmp(word, "true", 4) == 0 || memcmp(word, "null", 4) == 0 ? 4
                                                                              : 0;
    } else if (end == first || end - first > PLAIN_DIGITS || (*first == '0' && end > first + 1)) {
        return -1;
    } else if (*end == '.' || *end == 'e') {
        type = json_type_double;
        if (*end == '.' && after_digits(end + 1) > end + 1)
            end = after_digits(end + 1);
        if (*end == 'e' && (end[1] == '-' || end[1] == '+') && after_digits(end + 2) > end + 2)
            end = after_digits(end + 2);
    }
    *length = end - word;
    bool has_ended = *end == ',' || *end == '}' || *end == ']' || is_blank(*end);
    return has_ended && end > word ? type : -1;
}
