/* json-c's tokener can only build a whole tree, and is too slow for a thousand nodes' files. So
 * this file follows the brackets and takes the plain tokens. json-c reads every other token, such
 * as a text with escapes, and says what is wrong wherever the reading stops. */
#include "base/json_read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <endian.h>
#include <stdatomic.h>

#include "base/json_deferred.h"
#include "base/text.h"

enum {
    CHUNK_BYTES = 64 << 10,
    LOOK_AHEAD = 8, /* holds any one character, or a uint64_t */
    PLAIN_DIGITS = 18,   /* fit into an int64_t */
    TOKEN_BYTES = 36, /* a longer one is not shared */
    MOST_RECENT = 1024,  /* values that are remembered, to be shared */
    BYTES_A_RECENT = 64, /* of a deferred list's text, since a short list has little to share */
    /* Early in the text, and so in most nodes' files, time matters more than memory, and a short
     * list is not deferred. */
    SMALL_TEXT_BYTES = 1 << 20,
    SHORT_LIST_BYTES = 512,
    MOST_DEPTH = JSON_TOKENER_DEFAULT_DEPTH,
};

struct recent {
    json_object *value;
    const char *text; /* in `token`, or a deferred list's own */
    size_t length;
    int depth; /* further in, the same list may be nested too deeply */
    char token[TOKEN_BYTES];
};

struct reader {
    FILE *in;     /* NULL once all of the text is in the window */
    char *window; /* of the text, with LOOK_AHEAD NULs at `end` */
    const char *at, *end;
    const char *kept; /* the start of the list that is being deferred, or NULL */
    size_t capacity, dropped;
    size_t most_items; /* of a deferred list that is being built; else 0 */
    int depth, open_lists;
    char brackets[MOST_DEPTH];
    size_t sizes[MOST_DEPTH]; /* of the last object at each depth, since rows are alike */
    struct recent *recents;
    size_t recent_count; /* a power of two */
    void *mark; /* of the spare objects that this reading has taken */
    struct tw_error *error;
};

struct list_text {
    struct tw_json_source source;
    size_t length;
    char text[];
};

/* Drops the text that has been read, and returns whether more has come. */
static bool refill(struct reader *reader)
{
    if (!reader->in)
        return false;
    const char *from = reader->kept ? reader->kept : reader->at;
    size_t held = reader->end - from, done = reader->at - from, wanted = held / 4 + CHUNK_BYTES;
    reader->dropped += from - reader->window;
    memmove(reader->window, from, held);
    char *larger = held + wanted > reader->capacity
                       ? tw_allocated(realloc(reader->window, held + wanted + LOOK_AHEAD))
                       : NULL;
    if (larger) {
        reader->window = larger;
        reader->capacity = held + wanted;
    }
    size_t got = fread(reader->window + held, 1, MIN(wanted, reader->capacity - held), reader->in);
    memset(reader->window + held + got, 0, LOOK_AHEAD);
    reader->in = got > 0 ? reader->in : NULL;
    reader->kept = reader->kept ? reader->window : NULL;
    reader->at = reader->window + done;
    reader->end = reader->window + held + got;
    return got > 0;
}

/* Returns how many of the next `count` bytes there are. */
static size_t look_ahead(struct reader *reader, size_t count)
{
    while ((size_t)(reader->end - reader->at) < count && refill(reader)) {
    }
    return MIN(count, (size_t)(reader->end - reader->at));
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static char skip_blanks(struct reader *reader)
{
    do {
        while (is_blank(*reader->at))
            reader->at++;
    } while (reader->at == reader->end && refill(reader));
    return *reader->at;
}

/* Moves to the next byte that is not blank, and returns it; 0 at the end. */
static inline char peek(struct reader *reader)
{
    return (unsigned char)*reader->at > ' ' ? *reader->at : skip_blanks(reader);
}

/* The first byte is the lowest. */
static inline uint64_t eight_bytes(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes);
}

/* What json-c makes of the next `length` bytes, between two other texts. */
static json_object *parse_between(const struct reader *reader, const char *before, size_t length,
                                  const char *after, struct tw_error *error)
{
    size_t size = strlen(before) + length + strlen(after);
    char *text = tw_allocated(malloc(size + 1));
    if (!text)
        return NULL;
    memcpy(mempcpy(stpcpy(text, before), reader->at, length), after, strlen(after) + 1);
    size_t offset = reader->dropped + (reader->at - reader->window) - strlen(before);
    json_object *value = tw_json_parse_part(text, size, offset, error);
    free(text);
    return value;
}

/* Lets json-c find the fault in the next `length` bytes, or just after them. It is led there
 * through the open brackets, and then by `state`, which stands for the innermost one's text. */
static bool refuse(struct reader *reader, const char *state, size_t length)
{
    char before[(MOST_DEPTH + 2) * sizeof "{\"\":"], *end = before;
    for (int i = 0; i + 1 < reader->depth; i++)
        end = stpcpy(end, reader->brackets[i] == '[' ? "[" : "{\"\":");
    stpcpy(end, state);
    json_object_put(
        parse_between(reader, before, look_ahead(reader, length + LOOK_AHEAD), "", reader->error));
    return false;
}

/* As far as the closing quote, or the end. A plain string stands for exactly its bytes. json-c
 * takes a key in single quotes too. */
static size_t measure_unusual_string(struct reader *reader, size_t length, bool *is_plain)
{
    *is_plain = *reader->at == '"';
    for (size_t there; (there = look_ahead(reader, length + LOOK_AHEAD)) > length;) {
        const char *next = reader->at + length;
        if (*next == *reader->at)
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
        uint64_t bytes = eight_bytes(text);
        uint64_t found = (((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones) |
                          (bytes - ones * ' ') | bytes) &
                         ones * 0x80;
        if (found)
            return text + __builtin_ctzll(found) / 8;
    }
}

static inline size_t measure_string(struct reader *reader, bool *is_plain)
{
    const char *next = *reader->at == '"' ? after_plain_ascii(reader->at + 1) : reader->at + 1;
    *is_plain = *reader->at == '"' && *next == '"';
    return *is_plain ? (size_t)(next + 1 - reader->at)
                     : measure_unusual_string(reader, next - reader->at, is_plain);
}

/* A number, true, false or null. Returns whether one could end where this does. */
static bool measure_word(struct reader *reader, size_t *length)
{
    while (*length = strcspn(reader->at, ",}] \t\r\n"), reader->at + *length == reader->end)
        if (!refill(reader))
            break;
    return *length > 0 && reader->at[*length];
}

static inline const char *after_digits(const char *text)
{
    while (*text >= '0' && *text <= '9')
        text++;
    return text;
}

/* Returns the type of a word that is written as typewatch writes it, and sets `length`; else -1. */
static inline int measure_plain_word(const char *word, size_t *length)
{
    const char *first = word + (*word == '-'), *end = after_digits(first);
    int type = json_type_int;
    if (end == word) {
        type = *word == 'n' ? json_type_null : json_type_boolean;
        end += memcmp(word, "false", 5) == 0                                 ? 5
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
    return has_ended && end > word && *length < TOKEN_BYTES ? type : -1;
}

/* The place for the next `length` bytes among the recent values. It is emptied if it has others. */
static struct recent *recall(const struct reader *reader, size_t length)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = reader->depth;
    size_t at = 0;
    for (; at + sizeof hash < length; at += sizeof hash)
        hash = ((hash << 5 | hash >> 59) ^ eight_bytes(reader->at + at)) * odd;
    hash ^= eight_bytes(reader->at + at) << 8 * (at + sizeof hash - length);
    struct recent *recent = &reader->recents[(hash ^ hash >> 32) * odd >> 40 & (reader->recent_count - 1)];
    if (recent->length != length || recent->depth != reader->depth ||
        memcmp(recent->text, reader->at, length) != 0) {
        json_object_put(recent->value);
        *recent = (struct recent){0};
    }
    return recent;
}

static json_object *build_plain(const struct reader *reader, int type, size_t length)
{
    if (type == json_type_string && length >= TOKEN_BYTES)
        return tw_allocated(json_object_new_string_len(reader->at + 1, (int)length - 2));
    struct recent *recent = recall(reader, length);
    if (recent->value)
        return json_object_get(recent->value);
    const char *token = recent->text = memcpy(recent->token, reader->at, length);
    recent->length = length;
    recent->depth = reader->depth;
    recent->value =
        tw_allocated(type == json_type_string ? json_object_new_string_len(token + 1, (int)length - 2)
                     : type == json_type_int  ? json_object_new_int64(strtoll(token, NULL, 10))
                     : type == json_type_double
                         ? json_object_new_double_s(strtod(token, NULL), token)
                         : json_object_new_boolean(*token == 't'));
    return json_object_get(recent->value);
}

/* The functions that take `value` only check the text if that is NULL. `state` is for refuse. */
static bool read_unusual_token(struct reader *reader, const char *state, size_t length,
                               json_object **value)
{
    json_object *holder = *reader->at == '"' || measure_word(reader, &length)
                              ? parse_between(reader, "[", length, "]", NULL)
                              : NULL;
    if (!holder)
        return refuse(reader, state, length);
    if (value)
        *value = json_object_get(tw_json_at(holder, 0));
    json_object_put(holder);
    reader->at += length;
    return true;
}

static inline bool read_token(struct reader *reader, const char *state, json_object **value)
{
    bool is_plain = false;
    size_t length = *reader->at == '"' ? measure_string(reader, &is_plain) : 0;
    int type = is_plain ? json_type_string : length ? -1 : measure_plain_word(reader->at, &length);
    if (type < 0)
        return read_unusual_token(reader, state, length, value);
    if (value && type != json_type_null)
        *value = build_plain(reader, type, length);
    reader->at += length;
    return true;
}

/* `spare` stood in the same place of the spare document, or is NULL. */
static bool read_brackets(struct reader *reader, json_object *spare, json_object **value);
static bool read_inner_list(struct reader *reader, json_object *spare, json_object **value);

static inline bool read_value(struct reader *reader, const char *state, json_object *spare, json_object **value)
{
    char first = peek(reader);
    if (reader->depth == MOST_DEPTH)
        return refuse(reader, state, 0);
    if (first == '[' && value && reader->open_lists > 0)
        return read_inner_list(reader, spare, value);
    return first == '[' || first == '{' ? read_brackets(reader, spare, value)
                                        : read_token(reader, state, value);
}

/* The key in the next `length` bytes, malloc'd; NULL if it is malformed. */
static char *copy_key(const struct reader *reader, size_t length, bool is_plain)
{
    if (is_plain)
        return tw_allocated(strndup(reader->at + 1, length - 2));
    json_object *holder = parse_between(reader, "{", length, ":0}", NULL);
    struct tw_json_member member = {.object = holder};
    char *key = tw_json_next(&member) ? tw_allocated(strdup(member.key)) : NULL;
    json_object_put(holder);
    return key;
}

/* An object that is being read. */
struct members {
    json_object *object;    /* NULL if the text is only checked */
    struct lh_entry *spare; /* the first of its members that are left from the spare document */
};

static void drop_spare_members(struct members *members)
{
    while (members->spare) {
        const char *key = lh_entry_k(members->spare);
        members->spare = members->spare->next;
        json_object_object_del(members->object, key);
    }
}

static bool read_member(struct reader *reader, const char *state, struct members *members)
{
    json_object *object = members->object, *value = NULL;
    char quote = peek(reader), *key = NULL;
    if (quote != '"' && quote != '\'')
        return refuse(reader, state, 0);
    bool is_plain;
    size_t length = measure_string(reader, &is_plain);
    const char *name = object && is_plain ? tw_json_field_name(reader->at + 1, length - 2) : NULL;
    if (!name && (object || !is_plain) && !(key = copy_key(reader, length, is_plain)))
        return refuse(reader, state, length);
    reader->at += length;
    if (members->spare && lh_entry_k(members->spare) != name)
        drop_spare_members(members);
    json_object *spare = members->spare ? lh_entry_v(members->spare) : NULL;
    bool is_read = peek(reader) == ':' || refuse(reader, "{\"\"", 0);
    reader->at += is_read;
    is_read = is_read && read_value(reader, "{\"\":", spare, object ? &value : NULL);
    if (members->spare) {
        members->spare->v = value;
        members->spare = members->spare->next;
        json_object_put(spare);
    } else if (name) {
        tw_json_set_field(object, name, value);
    } else if (key) {
        tw_json_set(object, key, value);
        free(key);
    }
    return is_read;
}

/* `list` is NULL if the text is only checked. */
static bool read_item(struct reader *reader, size_t index, json_object *spares, json_object *list)
{
    json_object *value = NULL, *spare = spares ? json_object_array_get_idx(spares, index) : NULL;
    if (json_object_is_type(spare, json_type_object))
        tw_json_prefetch(spares, index);
    bool is_read = read_value(reader, index ? "[0," : "[", spare, list ? &value : NULL);
    if (list)
        tw_json_append(list, value);
    return is_read;
}

/* An object that stands in two places of the spare document is taken only once. */
static struct members obtain_object(const struct reader *reader, json_object *spare)
{
    const struct lh_table *table = json_object_get_object(spare);
    if (!table || json_object_get_userdata(spare) == reader->mark)
        return (struct members){tw_json_object_for(reader->sizes[reader->depth]), NULL};
    json_object_set_userdata(spare, reader->mark, NULL);
    return (struct members){json_object_get(spare), table->head};
}

/* Reads an object or a list. `*value` is the caller's even after a failure. */
static bool read_brackets(struct reader *reader, json_object *spare, json_object **value)
{
    bool is_list = *reader->at == '[';
    char closing = is_list ? ']' : '}';
    struct members members = value && !is_list ? obtain_object(reader, spare) : (struct members){0};
    json_object *list = value && is_list ? tw_json_array() : NULL;
    json_object *spares = list && json_object_is_type(spare, json_type_array) ? spare : NULL;
    if (value)
        *value = is_list ? list : members.object;
    reader->brackets[reader->depth++] = *reader->at++;
    reader->open_lists += is_list;
    size_t count = 0;
    for (bool has_more = peek(reader) != closing; has_more; count++) {
        if (!(is_list ? read_item(reader, count, spares, list)
                      : read_member(reader, count ? "{\"\":0," : "{", &members)) ||
            tw_lacks_memory)
            return false;
        if (reader->depth == 1 && count + 1 == reader->most_items)
            return true;
        has_more = peek(reader) == ',';
        if (!has_more && *reader->at != closing)
            return refuse(reader, is_list ? "[0 " : "{\"\":0 ", 0);
        reader->at += has_more;
    }
    reader->at++;
    reader->depth--;
    reader->open_lists -= is_list;
    if (members.object)
        reader->sizes[reader->depth] = count;
    drop_spare_members(&members);
    return true;
}

/* A deferred list has been checked, and may be read only in part. */
static bool read_end(struct reader *reader)
{
    return reader->most_items > 0 || (!peek(reader) && reader->at == reader->end) ||
           refuse(reader, "{}", 0);
}

/* Reads the object or list at the reader's place. NULL for a fault, or without memory. */
static json_object *read_outermost(struct reader *reader, json_object *spare)
{
    json_object *value = NULL;
    bool failed_earlier = tw_allocation_begin();
    reader->recents = tw_allocated(calloc(reader->recent_count, sizeof *reader->recents));
    bool is_read = reader->recents && read_brackets(reader, spare, &value) && read_end(reader);
    for (size_t i = 0; reader->recents && i < reader->recent_count; i++)
        json_object_put(reader->recents[i].value);
    free(reader->recents);
    bool lacks_memory = tw_allocation_end(failed_earlier);
    if (is_read && !lacks_memory)
        return value;
    json_object_put(value);
    errno = lacks_memory ? ENOMEM : EINVAL;
    return NULL;
}

static json_object *build_list(const struct tw_json_source *source, size_t most)
{
    struct list_text *list = (struct list_text *)source;
    struct reader reader = {
        .window = list->text, .at = list->text, .end = list->text + list->length, .most_items = most, .recent_count = 1};
    while (most > 1 && reader.recent_count < MIN(MOST_RECENT, list->length / BYTES_A_RECENT))
        reader.recent_count *= 2;
    return read_outermost(&reader, NULL);
}

/* NULL without memory. */
static struct list_text *copy_list_text(const char *text, size_t length)
{
    struct list_text *list = tw_allocated(malloc(sizeof *list + length + LOOK_AHEAD));
    if (list) {
        *list = (struct list_text){{build_list, free}, length};
        memset(mempcpy(list->text, text, length), 0, LOOK_AHEAD);
    }
    return list;
}

static bool read_inner_list(struct reader *reader, json_object *spare, json_object **value)
{
    const struct list_text *same = (const struct list_text *)tw_json_source_of(spare);
    if (same && same->source.build == build_list &&
        look_ahead(reader, same->length) == same->length &&
        memcmp(same->text, reader->at, same->length) == 0) {
        *value = json_object_get(spare);
        reader->at += same->length;
        return true;
    }
    /* Most lists end at the first closing bracket. A recent one needs no second check. */
    const char *closing = memchr(reader->at, ']', reader->end - reader->at);
    if (closing && closing - reader->at < SHORT_LIST_BYTES && reader->dropped < SMALL_TEXT_BYTES)
        return read_brackets(reader, spare, value);
    struct recent *recent = closing ? recall(reader, closing + 1 - reader->at) : NULL;
    if (recent && recent->value) {
        *value = json_object_get(recent->value);
        reader->at = closing + 1;
        return true;
    }
    reader->kept = reader->at;
    bool is_read = read_brackets(reader, NULL, NULL);
    struct list_text *list = is_read ? copy_list_text(reader->kept, reader->at - reader->kept) : NULL;
    reader->kept = NULL;
    *value = list ? tw_json_defer(&list->source) : NULL;
    if (*value && recent)
        *recent = (struct recent){json_object_get(*value), list->text, list->length, reader->depth, ""};
    return is_read;
}

json_object *tw_json_read_into(FILE *in, json_object *spare, struct tw_error *error)
{
    static atomic_uintptr_t readings;
    char *window = tw_allocated(calloc(1, LOOK_AHEAD));
    struct reader reader = {in, window, window, window, .recent_count = MOST_RECENT, .mark = (void *)++readings, .error = error};
    json_object *value = NULL;
    char first = window ? peek(&reader) : 0;
    if (first == '{' || first == '[') {
        value = read_outermost(&reader, spare);
    } else if (window) {
        value = parse_between(&reader, "", look_ahead(&reader, CHUNK_BYTES), "", error);
        errno = EINVAL;
    }
    int failure = errno;
    if (!value && failure == ENOMEM)
        tw_fail(error, "no memory left");
    free(reader.window);
    json_object_put(spare);
    errno = failure;
    return value;
}

json_object *tw_json_read(FILE *in, struct tw_error *error)
{
    return tw_json_read_into(in, NULL, error);
}

json_object *tw_json_pack(json_object *list)
{
    const char *text = list ? tw_json_dump(list) : NULL;
    struct list_text *packed = text ? copy_list_text(text, strlen(text)) : NULL;
    json_object_put(list);
    return packed ? tw_json_defer(&packed->source) : NULL;
}

json_object *tw_json_clone(json_object *value)
{
    json_object *holder = tw_json_array();
    tw_json_append(holder, json_object_get(value));
    holder = tw_json_pack(holder);
    json_object *copy = json_object_get(tw_json_at(holder, 0));
    json_object_put(holder);
    return copy;
}
