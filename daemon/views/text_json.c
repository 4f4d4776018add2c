/* JSON with one line for each row of a list, written a row at a time: json-c would hold the whole
 * text in memory, and its indented form gives a large job millions of lines. */
#include <string.h>

#include "views/text.h"

/* json-c escapes the ASCII controls, but not DEL and U+0080 to U+009F, which terminals obey. */
static void write_escaped(FILE *out, const char *text, const char *end)
{
    for (const unsigned char *at = (const unsigned char *)text; (const char *)at < end; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", *++at);
        else if (*at == 0x7f)
            fputs("\\u007f", out);
        else
            putc_unlocked(*at, out);
    }
}

/* json-c keeps a value's text for as long as the value, so the text goes to a short-lived one. */
static void write_value(FILE *out, json_object *value)
{
    json_object *holder = tw_json_array();
    tw_json_append(holder, json_object_get(value));
    const char *text = tw_json_format(holder, JSON_C_TO_STRING_SPACED);
    if (text && strlen(text) >= 4)
        write_escaped(out, text + 2, text + strlen(text) - 2); /* less "[ " and " ]" */
    json_object_put(holder);
}

static void write_field(FILE *out, const char *key, json_object *value)
{
    json_object *name = tw_json_new_string(key);
    write_value(out, name);
    json_object_put(name);
    fputs(": ", out);
    if (!json_object_is_type(tw_json_at(value, 0), json_type_object)) {
        write_value(out, value);
        return;
    }
    for (size_t i = 0; i < tw_json_length(value); i++) {
        fputs(i == 0 ? "[\n    " : ",\n    ", out);
        write_value(out, tw_json_at(value, i));
    }
    fputs("\n  ]", out);
}

void tw_text_write_json(FILE *out, json_object *object)
{
    const char *before = "\n  ";
    fputc('{', out);
    for (struct tw_json_member field = {.object = object}; tw_json_next(&field);) {
        fputs(before, out);
        write_field(out, field.key, field.value);
        before = ",\n  ";
    }
    fputs("\n}\n", out);
}
