#include "config/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "base/words.h"

#define BOM "\xef\xbb\xbf"
#define EXPECTED_ENTRY "expected KEY = VALUE, as in 'alert = live > 10k', or [section]"

enum {
    MAX_NAME = 64
};

struct reading {
    const char *rest;
    int line_number;
    char line[TW_INI_MAX_LINE + 1]; /* whole, and without its indent */
    tw_ini_entry_f *take;
    void *context;
    bool failed;
    struct tw_error cause;
};

static bool has_text_after_section(const char *line)
{
    const char *close = line[0] == '[' ? strchr(line, ']') : NULL;
    return close && !strchr(";#", *tw_skip_blanks(close + 1));
}

/* Without its indent, or inih would take the line for more of the value above. */
static char *next_line(char *buffer, int size, void *stream)
{
    struct reading *reading = stream;
    if (reading->failed || *reading->rest == '\0')
        return NULL;
    const char *start = reading->rest, *end = start + strcspn(start, "\r\n");
    reading->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    reading->line_number++;
    if (strncmp(start, BOM, strlen(BOM)) == 0)
        start += strlen(BOM);
    while (start < end && tw_blank_length(start) > 0)
        start += tw_blank_length(start);
    snprintf(reading->line, sizeof reading->line, "%.*s", (int)(end - start), start);
    if (end - start > TW_INI_MAX_LINE)
        reading->failed = tw_fail(&reading->cause, "the line is over %d bytes", TW_INI_MAX_LINE);
    else if (has_text_after_section(reading->line))
        reading->failed = tw_fail(&reading->cause, "a [section] needs a line of its own");
    snprintf(buffer, size, "%.*s\n", size - 3, reading->line);
    return reading->failed ? NULL : buffer;
}

static void normalize_name(const char *name, char normal[MAX_NAME])
{
    size_t length = 0;
    for (name += strspn(name, "-"); *name && length < MAX_NAME - 1;) {
        size_t gap = *name == '-' || *name == '_' ? 1 : tw_blank_length(name);
        if (gap == 0)
            normal[length++] = (char)tolower((unsigned char)*name);
        else if (length > 0 && normal[length - 1] != '_')
            normal[length++] = '_';
        name += gap ? gap : 1;
    }
    normal[length - (length > 0 && normal[length - 1] == '_')] = '\0';
}

/* Quotes count only around the whole value, so that `"$HOME/my tool" --page` keeps its own. */
static char *unquote(char *value)
{
    char *close = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!close || !strchr(";#", *tw_skip_blanks(close + 1)))
        return NULL;
    *close = '\0';
    return value + 1;
}

/* Trims the end, and returns whether a comment was there. As in a shell, none starts in quotes. */
static bool cut_comment(char *value)
{
    char *end = value, *at = value;
    for (bool after_blank = true; *at && !(after_blank && strchr(";#", *at));) {
        size_t blank = tw_blank_length(at);
        char *close = after_blank && strchr("\"'", *at) ? strchr(at + 1, *at) : NULL;
        at = close ? close + 1 : at + (blank ? blank : 1);
        after_blank = blank > 0;
        end = after_blank ? end : at;
    }
    bool found = *at != '\0';
    *end = '\0';
    return found;
}

static int take_entry(void *user, const char *section, const char *key, const char *value)
{
    struct reading *reading = user;
    char *separator = strpbrk(reading->line, "=:");
    if (!value || !separator)
        return 0;
    char section_name[MAX_NAME], key_name[MAX_NAME];
    normalize_name(section, section_name);
    normalize_name(key, key_name);
    char *whole = (char *)tw_skip_blanks(separator + 1);
    struct tw_ini_entry entry = {reading->line_number, section_name, key_name, unquote(whole),
                                 false};
    if (!entry.value) {
        entry.cut = cut_comment(whole);
        entry.value = whole;
    }
    reading->failed = reading->take(&entry, reading->context, &reading->cause) != 0;
    return !reading->failed;
}

int tw_ini_read(const char *name, const char *text, size_t size, tw_ini_entry_f *take,
                void *context, struct tw_error *error)
{
    if (strlen(text) != size)
        return tw_fail(error, "%s:1: this is UTF-16 or not text at all; save it as UTF-8", name);
    struct reading reading = {.rest = text, .take = take, .context = context};
    int first_fault = ini_parse_stream(next_line, &reading, take_entry, &reading);
    if (reading.failed && (first_fault == 0 || first_fault == reading.line_number))
        return tw_fail(error, "%s:%d: %s", name, reading.line_number, reading.cause.text);
    return first_fault == 0 ? 0 : tw_fail(error, "%s:%d: " EXPECTED_ENTRY, name, first_fault);
}
