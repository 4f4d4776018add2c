/* JSON with one line for each row of a list, written a row at a time: json-c would hold the whole
 * text in memory, and its indented form gives a large job millions of lines. */
#include <stdlib.h>
#include <string.h>

#include "views/text.h"

/* json-c escapes the ASCII controls, but not DEL and U+0080 to U+009F, which terminals obey. */
static void write_escaped(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", *++at);
        else if (*at == 0x7f)
            fputs("\\u007f", out);
        else
            putc_unlocked(*at, out);
    }
}

/* json-c keeps a value's text for as long as the value, so the text goes to a short-lived one. */
static int write_value(FILE *out, json_object *value)
{
    json_object *holder = tw_json_array();
    if (!holder)
        return -1;
    tw_json_append(holder, json_object_get(value));
    const char *text = tw_json_format(holder, JSON_C_TO_STRING_SPACED);
    size_t length = text ? strlen(text) : 0;
    char *inner = text && length >= 4 ? strndup(text + 2, length - 4) : NULL; /* less "[ ", " ]" */
    if (inner)
        write_escaped(out, inner);
    int result = inner ? 0 : -1;
    free(inner);
    json_object_put(holder);
    return result;
}

static int write_field(FILE *out, const char *key, json_object *value)
{
    json_object *name = tw_json_new_string(key);
    int result = write_value(out, name);
    json_object_put(name);
    fputs(": ", out);
    if (!json_object_is_type(tw_json_at(value, 0), json_type_object))
        return result | write_value(out, value);
    for (size_t i = 0; i < tw_json_length(value); i++) {
        fputs(i == 0 ? "[\n    " : ",\n    ", out);
        result |= write_value(out, tw_json_at(value, i));
    }
    fputs("\n  ]", out);
    return result;
}

int tw_text_write_json(FILE *out, json_object *object)
{
    int result = 0;
    const char *before = "\n  ";
    fputc('{', out);
    for (struct tw_json_member field = {.object = object}; tw_json_next(&field);) {
        fputs(before, out);
        result |= write_field(out, field.key, field.value);
        before = ",\n  ";
    }
    fputs("\n}\n", out);
    return tw_allocation_failed() ? -1 : result;
}
