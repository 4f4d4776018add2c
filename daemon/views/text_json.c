/* JSON with one line for each row of a list: json-c's indented form gives a large job millions of
 * lines. */
#include "base/json_write.h"
#include "views/text.h"

/* json-c escapes the ASCII controls, but not DEL and U+0080 to U+009F, which terminals obey. */
static void write_escaped(void *out, const char *text, size_t length)
{
    const char *end = text + length;
    for (const unsigned char *at = (const unsigned char *)text; (const char *)at < end; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", *++at);
        else if (*at == 0x7f)
            fputs("\\u007f", out);
        else
            putc_unlocked(*at, (FILE *)out);
    }
}

static void write_field(FILE *out, const char *key, json_object *value)
{
    const struct tw_json_writer writer = {JSON_C_TO_STRING_SPACED, write_escaped, out};
    tw_json_write_key(&writer, key);
    if (!json_object_is_type(tw_json_at(value, 0), json_type_object)) {
        tw_json_write(&writer, value);
        return;
    }
    for (size_t i = 0; i < tw_json_length(value); i++) {
        fputs(i == 0 ? "[\n    " : ",\n    ", out);
        tw_json_write_row(&writer, tw_json_at(value, i));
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
