#include "base/json.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/json_deferred.h"
#include "base/text.h"

enum {
    USUAL_MEMBERS = JSON_OBJECT_DEF_HASH_ENTRIES * 2 / 3, /* a new object has room for them */
    MOST_FITTED_MEMBERS = 64,
    NAMES_A_LENGTH = 128,
    LONGEST_FIELD_NAME = 24,
    NAME_TRIES = 8,
};

json_object *tw_json_get(const json_object *object, const char *key)
{
    json_object *value = NULL;
    return json_object_object_get_ex(object, key, &value) ? value : NULL;
}

static const char *as_string(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

const char *tw_json_string(const json_object *object, const char *key)
{
    return as_string(tw_json_get(object, key));
}

const char *tw_json_text(const json_object *object, const char *key)
{
    const char *text = tw_json_string(object, key);
    return text ? text : "";
}

bool tw_json_is(const json_object *object, const char *key, const char *text)
{
    const char *found = tw_json_string(object, key);
    return found && strcmp(found, text) == 0;
}

bool tw_json_bool(const json_object *object, const char *key)
{
    json_object *value = tw_json_get(object, key);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

double tw_json_double(const json_object *object, const char *key)
{
    json_object *value = tw_json_get(object, key);
    if (!json_object_is_type(value, json_type_double) && !json_object_is_type(value, json_type_int))
        return 0;
    double number = json_object_get_double(value);
    return isfinite(number) ? number : 0;
}

double tw_json_time(const json_object *object, const char *key)
{
    return tw_clock_parse(tw_json_string(object, key));
}

int64_t tw_json_int(const json_object *object, const char *key)
{
    const double limit = 0x1p53;
    return (int64_t)fmax(-limit, fmin(limit, tw_json_double(object, key)));
}

int64_t tw_json_count(const json_object *object, const char *field)
{
    return tw_json_int(tw_json_get(object, "counts"), field);
}

size_t tw_json_length(const json_object *array)
{
    if (!json_object_is_type(array, json_type_array))
        return 0;
    size_t length = json_object_array_length(array);
    return length == 0 && tw_json_expand(array) ? json_object_array_length(array) : length;
}

json_object *tw_json_at(const json_object *array, size_t index)
{
    return index < tw_json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *tw_json_string_at(const json_object *array, size_t index)
{
    return as_string(tw_json_at(array, index));
}

double *tw_json_scores(const json_object *array, double (*score)(const json_object *row))
{
    double *scores = tw_allocated(calloc(tw_json_length(array) + 1, sizeof *scores));
    for (size_t i = 0; scores && score && i < tw_json_length(array); i++)
        scores[i] = score(tw_json_at(array, i));
    return scores;
}

bool tw_json_next(struct tw_json_member *member)
{
    struct lh_table *table = json_object_get_object(member->object);
    member->entry = member->entry ? member->entry->next : table ? table->head : NULL;
    if (member->entry) {
        member->key = lh_entry_k(member->entry);
        member->value = lh_entry_v(member->entry);
    }
    return member->entry != NULL;
}

void tw_json_prefetch(const json_object *array, size_t index)
{
    /* Each step needs what the one before has loaded, when that row was further ahead. */
    __builtin_prefetch(json_object_array_get_idx(array, index + 4));
    __builtin_prefetch(json_object_get_object(json_object_array_get_idx(array, index + 3)));
    const struct lh_table *table =
        json_object_get_object(json_object_array_get_idx(array, index + 2));
    for (int i = 0; table && i < table->size; i++)
        __builtin_prefetch(&table->table[i]);
    table = json_object_get_object(json_object_array_get_idx(array, index + 1));
    for (const struct lh_entry *entry = table ? table->head : NULL; entry; entry = entry->next)
        __builtin_prefetch(entry->v);
}

json_object *tw_json_object(void)
{
    return tw_allocated(json_object_new_object());
}

/* json-c doubles an object's table once that is two thirds full. */
static int table_size_for(size_t members)
{
    return (int)MIN(members, MOST_FITTED_MEMBERS) * 3 / 2 + 1;
}

json_object *tw_json_object_for(size_t members)
{
    json_object *object = tw_json_object();
    if (object && members > 0 && (members < USUAL_MEMBERS / 2 || members > USUAL_MEMBERS + 1))
        lh_table_resize(json_object_get_object(object), table_size_for(members));
    return object;
}

void tw_json_make_room(json_object *object, size_t more)
{
    struct lh_table *table = json_object_get_object(object);
    if (table && table->count + more <= MOST_FITTED_MEMBERS &&
        table->size < table_size_for(table->count + more))
        lh_table_resize(table, table_size_for(table->count + more));
}

json_object *tw_json_array(void)
{
    return tw_allocated(json_object_new_array());
}

json_object *tw_json_new_string(const char *text)
{
    return text ? tw_allocated(json_object_new_string(text)) : NULL;
}

json_object *tw_json_new_clean(const char *text, size_t limit)
{
    char *clean = tw_text_clean(text, limit);
    json_object *string = tw_json_new_string(clean);
    free(clean);
    return string;
}

json_object *tw_json_new_int(int64_t number)
{
    return tw_allocated(json_object_new_int64(number));
}

json_object *tw_json_copy(const json_object *object)
{
    const struct lh_table *table = json_object_get_object(object);
    json_object *copy = tw_json_object_for(table ? table->count + 1 : 0);
    for (struct tw_json_member at = {.object = object}; tw_json_next(&at);)
        tw_json_set(copy, at.key, json_object_get(at.value));
    return copy;
}

void tw_json_share(json_object *row, const json_object *other)
{
    for (struct tw_json_member at = {.object = row}; other && tw_json_next(&at);) {
        json_object *same = tw_json_get(other, at.key);
        if (same && !json_object_is_type(same, json_type_array) &&
            json_object_equal(at.value, same))
            tw_json_set(row, at.key, json_object_get(same));
    }
}

static bool looks_like_field(const char *key, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((key[i] < 'a' || key[i] > 'z') && key[i] != '_')
            return false;
    return true;
}

const char *tw_json_field_name(const char *key, size_t length)
{
    /* By length, so that a comparison needs no terminator. */
    static char *_Atomic names[LONGEST_FIELD_NAME][NAMES_A_LENGTH];
    if (length == 0 || length > LONGEST_FIELD_NAME)
        return NULL;
    size_t hash = (unsigned char)key[0] * 7U + (unsigned char)key[length - 1];
    for (size_t i = 0; i < NAME_TRIES; i++) {
        char *_Atomic *place = &names[length - 1][(hash + i) % NAMES_A_LENGTH];
        char *name = *place;
        if (!name) {
            char *copy = looks_like_field(key, length) ? strndup(key, length) : NULL;
            if (!copy || atomic_compare_exchange_strong(place, &name, copy))
                return copy;
            free(copy);
        }
        if (memcmp(name, key, length) == 0)
            return name;
    }
    return NULL;
}

static json_object *set_member(json_object *object, const char *key, json_object *value,
                               unsigned flags)
{
    if (json_object_is_type(object, json_type_object) &&
        tw_allocated(json_object_object_add_ex(object, key, value, flags) == 0 ? object : NULL))
        return value;
    json_object_put(value);
    return NULL;
}

json_object *tw_json_set_field(json_object *object, const char *name, json_object *value)
{
    return set_member(object, name, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
}

json_object *tw_json_set(json_object *object, const char *key, json_object *value)
{
    const char *name = tw_json_field_name(key, strlen(key));
    return name ? tw_json_set_field(object, name, value) : set_member(object, key, value, 0);
}

json_object *tw_json_append(json_object *array, json_object *value)
{
    tw_json_expand(array);
    if (json_object_is_type(array, json_type_array) &&
        tw_allocated(json_object_array_add(array, value) == 0 ? array : NULL))
        return value;
    json_object_put(value);
    return NULL;
}

void tw_json_set_string(json_object *object, const char *key, const char *text)
{
    tw_json_set(object, key, tw_json_new_string(text));
}

void tw_json_set_int(json_object *object, const char *key, int64_t number)
{
    tw_json_set(object, key, tw_json_new_int(number));
}

void tw_json_set_bool(json_object *object, const char *key, bool value)
{
    tw_json_set(object, key, tw_allocated(json_object_new_boolean(value)));
}

/* It is formatted only when it is written: a merge makes a thousand sums for each that it keeps. */
json_object *tw_json_number(double number)
{
    json_object *value = isfinite(number) ? tw_allocated(json_object_new_double(number)) : NULL;
    if (value)
        json_object_set_serializer(value, json_object_double_to_json_string, "%.9g", NULL);
    return value;
}

void tw_json_set_double(json_object *object, const char *key, double number)
{
    tw_json_set(object, key, tw_json_number(number));
}

void tw_json_set_time(json_object *object, const char *key, double time)
{
    tw_json_set_string(object, key, time > 0 ? tw_clock_format(time).text : NULL);
}

json_object *tw_json_parse(const char *text, size_t length, struct tw_error *error)
{
    return tw_json_parse_part(text, length, 0, error);
}

/* How many of the first bytes are UTF-8. json-c cannot check that before 0.14. */
static size_t valid_length(const char *text, size_t length)
{
    size_t at = 0;
    for (size_t bytes = 1; bytes > 0 && at < length; at += bytes) {
        bytes = 1;
        if ((unsigned char)text[at] >= 0x80) {
            char character[4] = ""; /* the text need not be terminated */
            memcpy(character, text + at, MIN(sizeof character, length - at));
            bytes = tw_text_character_length(character);
        }
    }
    return at;
}

json_object *tw_json_parse_part(const char *text, size_t length, size_t offset,
                                struct tw_error *error)
{
    json_tokener *tokener = length <= INT_MAX ? json_tokener_new() : NULL;
    if (!tokener) {
        tw_fail(error, "too large to read");
        return NULL;
    }
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    size_t valid = valid_length(text, length);
    json_object *value = json_tokener_parse_ex(tokener, text, (int)valid);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = tokener->char_offset; /* its getter came with json-c 0.14 */
    json_tokener_free(tokener);
    while (value && end < length && isspace((unsigned char)text[end]))
        end++;
    if (value && end == length)
        return value;
    json_object_put(value);
    if (status == json_tokener_continue && valid < length)
        tw_fail(error, "invalid UTF-8 at byte %zu", offset + valid);
    else if (status == json_tokener_continue)
        tw_fail(error, "the JSON ends early, after %zu bytes", offset + length);
    else if (status == json_tokener_success)
        tw_fail(error, "unexpected text at byte %zu", offset + end);
    else
        tw_fail(error, "%s at byte %zu", json_tokener_error_desc(status), offset + end);
    return NULL;
}

/* Where its buffer cannot grow, json-c leaves pieces out and does not say so. malloc may also set
 * errno on its way to succeeding, but then the second try finds the buffer large enough. */
const char *tw_json_format(json_object *value, int flags)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        errno = 0;
        const char *text =
            json_object_to_json_string_ext(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
        if (text && errno != ENOMEM)
            return text;
    }
    return tw_allocated(NULL);
}

const char *tw_json_dump(json_object *value)
{
    return tw_json_format(value, JSON_C_TO_STRING_PLAIN);
}
