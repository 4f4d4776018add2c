#include "store/stack_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define KEY "\"stack\":"

enum {
    MOST_BYTES = 8 << 20 /* of text; later stacks are parsed each time */
};

/* What follows the first bracket outside a string, or NULL. Frames hold no lists. */
static const char *end_of_list(const char *at, const char *end)
{
    for (bool in_string = false; at < end && *at; at++) {
        if (*at == '"')
            in_string = !in_string;
        else if (*at == '\\' && at + 1 < end)
            at++;
        else if (*at == ']' && !in_string)
            return at + 1;
    }
    return NULL;
}

/* Returns -1 for a stack that is not remembered. */
static int64_t number_of(struct tw_stack_cache *cache, const char *text, size_t size)
{
    char *key = strndup(text, size);
    json_object *number = key ? tw_json_get(cache->numbers, key) : NULL;
    if (key && !number && cache->bytes + size <= MOST_BYTES) {
        int64_t next = (int64_t)tw_json_length(cache->stacks);
        json_object *stack = tw_json_parse(text, size, NULL);
        if (stack && tw_json_append(cache->stacks, stack))
            number = tw_json_set(cache->numbers, key, tw_json_new_int(next));
        cache->bytes += size;
    }
    free(key);
    return number ? json_object_get_int64(number) : -1;
}

/* Copies the text with a number in place of each known stack, and returns how many that were. */
static size_t abridge(struct tw_stack_cache *cache, const char *text, const char *end, FILE *out)
{
    size_t count = 0;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), KEY, strlen(KEY)));) {
        const char *list = at + strlen(KEY);
        list += list < end && *list == ' ';
        at = list < end && *list == '[' ? end_of_list(list, end) : list;
        if (!at)
            break;
        int64_t number = at > list ? number_of(cache, list, (size_t)(at - list)) : -1;
        if (number < 0)
            continue;
        fwrite(text, 1, (size_t)(list - text), out);
        fprintf(out, "%lld ", (long long)number);
        text = at;
        count++;
    }
    fwrite(text, 1, (size_t)(end - text), out);
    return count;
}

/* Puts the stacks back in the rows of the lists of a document or a block, and returns how many. */
static size_t restore(const struct tw_stack_cache *cache, const json_object *owner)
{
    size_t count = 0;
    for (struct tw_json_member list = {.object = owner}; tw_json_next(&list);) {
        count += restore(cache, list.value);
        for (size_t i = 0; i < tw_json_length(list.value); i++) {
            json_object *row = tw_json_at(list.value, i), *number = tw_json_get(row, "stack");
            if (!json_object_is_type(number, json_type_int))
                continue;
            tw_json_set(row, "stack",
                        json_object_get(tw_json_at(cache->stacks, json_object_get_uint64(number))));
            count++;
        }
    }
    return count;
}

static json_object *parse_abridged(struct tw_stack_cache *cache, const char *text, size_t size)
{
    struct tw_buffer shorter;
    size_t taken_out =
        tw_buffer_open(&shorter) ? abridge(cache, text, text + size, shorter.out) : 0;
    json_object *document =
        tw_buffer_close(&shorter) ? tw_json_parse(shorter.text, shorter.size, NULL) : NULL;
    free(shorter.text);
    if (restore(cache, document) == taken_out)
        return document;
    json_object_put(document);
    return NULL;
}

json_object *tw_stack_cache_parse(struct tw_stack_cache *cache, const char *text, size_t size,
                                  struct tw_error *error)
{
    if (cache && !cache->numbers)
        *cache = (struct tw_stack_cache){tw_json_object(), tw_json_array(), 0};
    json_object *document = cache ? parse_abridged(cache, text, size) : NULL;
    /* The text as it was settles anything unusual, and gives errors their true position. */
    return document ? document : tw_json_parse(text, size, error);
}

void tw_stack_cache_clear(struct tw_stack_cache *cache)
{
    json_object_put(cache->numbers);
    json_object_put(cache->stacks);
    *cache = (struct tw_stack_cache){0};
}
