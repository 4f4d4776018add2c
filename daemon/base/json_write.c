#include "base/json_write.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"

enum {
    USUAL_LINE_BYTES = 4096,
    /* A long line grows at once to a size that glibc always maps apart. It then leaves no copies
     * in the heap, and its unused part takes no memory. */
    LONG_LINE_BYTES = 2 << 20,
    MAPPED_BYTES = 32 << 20,
};

static size_t spaces(const struct tw_json_writer *writer)
{
    return writer->flags & JSON_C_TO_STRING_SPACED ? 1 : 0;
}

/* The text goes to a list that holds the row for a moment, and is freed with it. */
void tw_json_write_row(const struct tw_json_writer *writer, json_object *row)
{
    json_object *holder = tw_json_array();
    tw_json_append(holder, json_object_get(row));
    const char *text = tw_json_format(holder, writer->flags);
    size_t length = text ? strlen(text) : 0, bracket = 1 + spaces(writer);
    if (length > 2 * bracket)
        writer->put(writer->out, text + bracket, length - 2 * bracket);
    json_object_put(holder);
}

void tw_json_write_key(const struct tw_json_writer *writer, const char *key)
{
    json_object *name = tw_json_new_string(key);
    tw_json_write_row(writer, name);
    json_object_put(name);
    writer->put(writer->out, ": ", 1 + spaces(writer));
}

static void write_separator(const struct tw_json_writer *writer, bool is_first)
{
    writer->put(writer->out, is_first ? " " : ", ", !is_first + spaces(writer));
}

void tw_json_write(const struct tw_json_writer *writer, json_object *value)
{
    bool is_list = json_object_is_type(value, json_type_array), is_first = true;
    if (!is_list && !json_object_is_type(value, json_type_object)) {
        tw_json_write_row(writer, value);
        return;
    }
    writer->put(writer->out, is_list ? "[" : "{", 1);
    for (struct tw_json_member at = {.object = value}; tw_json_next(&at); is_first = false) {
        write_separator(writer, is_first);
        tw_json_write_key(writer, at.key);
        tw_json_write(writer, at.value);
    }
    json_object *rows = tw_json_open(value);
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        write_separator(writer, i == 0);
        tw_json_write_row(writer, tw_json_at(rows, i));
    }
    json_object_put(rows);
    writer->put(writer->out, " ", spaces(writer));
    writer->put(writer->out, is_list ? "]" : "}", 1);
}

struct line {
    char *text; /* NULL after a failure */
    size_t length, capacity;
};

/* Not a memory stream, which copies and clears its buffer to grow, and so takes up to three times
 * the memory. */
static void add_to_line(void *out, const char *text, size_t length)
{
    struct line *line = out;
    if (line->text && line->length + length >= line->capacity) {
        line->capacity = (line->length + length) * 3 / 2;
        if (line->capacity > LONG_LINE_BYTES)
            line->capacity = MAX(line->capacity, MAPPED_BYTES);
        char *larger = tw_allocated(realloc(line->text, line->capacity));
        if (!larger)
            free(line->text);
        line->text = larger;
    }
    if (line->text) {
        *(char *)mempcpy(line->text + line->length, text, length) = '\0';
        line->length += length;
    }
}

char *tw_json_to_line(json_object *value, size_t *length)
{
    bool failed_earlier = tw_allocation_begin();
    struct line line = {tw_allocated(malloc(USUAL_LINE_BYTES)), 0, USUAL_LINE_BYTES};
    tw_json_write(&(struct tw_json_writer){JSON_C_TO_STRING_PLAIN, add_to_line, &line}, value);
    add_to_line(&line, "\n", 1);
    *length = line.length;
    if (!tw_allocation_end(failed_earlier))
        return line.text;
    free(line.text);
    return NULL;
}
