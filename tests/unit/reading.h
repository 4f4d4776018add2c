/* reading.h: the streaming reader and writer, compared with json-c on any text. */
#ifndef TW_TESTS_READING_H
#define TW_TESTS_READING_H

#include <stdlib.h>
#include <string.h>

#include "base/json_read.h"
#include "base/json_write.h"
#include "base/text.h"

static inline json_object *read_text(const char *text, size_t size, json_object *spare,
                                     struct tw_error *error)
{
    FILE *in = fmemopen((char *)text, size, "r");
    json_object *value = tw_json_read_into(in, spare, error);
    fclose(in);
    return value;
}

static inline void put_text(void *out, const char *text, size_t length)
{
    fwrite(text, 1, length, out);
}

static inline bool is_written_as(json_object *value, json_object *expected, int flags)
{
    struct tw_buffer text;
    tw_json_write(&(struct tw_json_writer){flags, put_text, tw_buffer_open(&text)}, value);
    bool is_same = strcmp(tw_buffer_close(&text), tw_json_format(expected, flags)) == 0;
    free(text.text);
    return is_same;
}

/* Whether both give the same value, or the same error. `*spare` is used, and replaced. */
static inline bool reads_as_json_c_does(const char *text, size_t size, json_object **spare)
{
    struct tw_error wanted = {""}, got = {""};
    json_object *expected = tw_json_parse(text, size, &wanted);
    json_object *value = *spare = read_text(text, size, *spare, &got);
    bool is_same = !value == !expected && strcmp(wanted.text, got.text) == 0 &&
                   is_written_as(value, expected, JSON_C_TO_STRING_PLAIN) &&
                   is_written_as(value, expected, JSON_C_TO_STRING_SPACED);
    if (!is_same)
        fprintf(stderr, "json-c: %s\nreader: %s\n", wanted.text, got.text);
    json_object_put(expected);
    return is_same;
}

#endif
