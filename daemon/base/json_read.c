/* json-c's tokener can only build a whole tree, and is too slow for a thousand nodes' files. So
 * this file follows the brackets and takes the plain tokens. json-c reads every other token, such
 * as a text with escapes, and says what is wrong wherever the reading stops. */
#include "base/json_read.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/json_scan.h"

enum {
    TOKEN_BYTES = 36,    /* a longer one is not shared */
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
    struct tw_scan scan;
    size_t most_items; /* of a deferred list that is being built; else 0 */
    int depth, open_lists;
    char brackets[MOST_DEPTH];
    size_t sizes[MOST_DEPTH]; /* of the last object at each depth, since rows are alike */
    struct recent *recents;
    size_t recent_count; /* a power of two */
    void *mark;          /* of the spare objects that this reading has taken */
    struct tw_error *error;
};

struct list_text {
    struct tw_json_source source;
    size_t length;
    char text[];
};

/* Lets json-c find the fault in the next `length` bytes, or just after them. It is led there
 * through the open brackets, and then by `state`, which stands for the innermost one's text. */
static bool refuse(struct reader *reader, const char *state, size_t length)
{
    char before[(MOST_DEPTH + 2) * sizeof "{\"\":"], *end = before;
    for (int i = 0; i + 1 < reader->depth; i++)
        end = stpcpy(end, reader->brackets[i] == '[' ? "[" : "{\"\":");
    stpcpy(end, state);
    json_object_put(tw_scan_parse(&reader->scan, before,
                                  tw_scan_ahead(&reader->scan, length + TW_SCAN_SLACK), "",
                                  reader->error));
    return false;
}

/* The place for the next `length` bytes among the recent values. It is emptied if it has others. */
static struct recent *recall(const struct reader *reader, size_t length)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = reader->depth;
    size_t at = 0;
    for (; at + sizeof hash < length; at += sizeof hash)
        hash = ((hash << 5 | hash >> 59) ^ tw_eight_bytes(reader->scan.at + at)) * odd;
    hash ^= tw_eight_bytes(reader->scan.at + at) << 8 * (at + sizeof hash - length);
    struct recent *recent =
        &reader->recents[(hash ^ hash >> 32) * odd >> 40 & (reader->recent_count - 1)];
    if (recent->length != length || recent->depth != reader->depth ||
        memcmp(recent->text, reader->scan.at, length) != 0) {
        json_object_put(recent->value);
        *recent = (struct recent){0};
    }
    return recent;
}

/* Here and below, `spare` stood in the same place of the spare document, or is NULL. */
static json_object *build_plain(const struct reader *reader, int type, size_t length,
                                json_object *spare)
{
    if (type == json_type_string && length > 2 &&
        (size_t)json_object_get_string_len(spare) == length - 2 &&
        memcmp(json_object_get_string(spare), reader->scan.at + 1, length - 2) == 0)
        return json_object_get(spare);
    if (type == json_type_string && length >= TOKEN_BYTES)
        return tw_allocated(json_object_new_string_len(reader->scan.at + 1, (int)length - 2));
    struct recent *recent = recall(reader, length);
    if (recent->value)
        return json_object_get(recent->value);
    const char *token = recent->text = memcpy(recent->token, reader->scan.at, length);
    recent->length = length;
    recent->depth = reader->depth;
    recent->value = tw_allocated(
        type == json_type_string   ? json_object_new_string_len(token + 1, (int)length - 2)
        : type == json_type_int    ? json_object_new_int64(strtoll(token, NULL, 10))
        : type == json_type_double ? json_object_new_double_s(strtod(token, NULL), token)
                                   : json_object_new_boolean(*token == 't'));
    return json_object_get(recent->value);
}

/* The functions that take `value` only check the text if that is NULL. `state` is for refuse. */
static bool read_unusual_token(struct reader *reader, const char *state, size_t length,
                               json_object **value)
{
    json_object *holder = *reader->scan.at == '"' || tw_scan_word(&reader->scan, &length)
                              ? tw_scan_parse(&reader->scan, "[", length, "]", NULL)
                              : NULL;
    if (!holder)
        return refuse(reader, state, length);
    if (value)
        *value = json_object_get(tw_json_at(holder, 0));
    json_object_put(holder);
    reader->scan.at += length;
    return true;
}

static inline bool read_token(struct reader *reader, const char *state, json_object *spare,
                              json_object **value)
{
    bool is_plain = false;
    size_t length = *reader->scan.at == '"' ? tw_scan_string(&reader->scan, &is_plain) : 0;
    int type = is_plain ? json_type_string
               : length ? -1
                        : tw_scan_plain_word(reader->scan.at, &length);
    if (type < 0 || (type != json_type_string && length >= TOKEN_BYTES))
        return read_unusual_token(reader, state, length, value);
    if (value && type != json_type_null)
        *value = build_plain(reader, type, length, spare);
    reader->scan.at += length;
    return true;
}

static bool read_brackets(struct reader *reader, json_object *spare, json_object **value);
static bool read_inner_list(struct reader *reader, json_object *spare, json_object **value);

static inline bool read_value(struct reader *reader, const char *state, json_object *spare,
                              json_object **value)
{
    char first = tw_scan_peek(&reader->scan);
    if (reader->depth == MOST_DEPTH)
        return refuse(reader, state, 0);
    if (first == '[' && value && reader->open_lists > 0)
        return read_inner_list(reader, spare, value);
    return first == '[' || first == '{' ? read_brackets(reader, spare, value)
                                        : read_token(reader, state, spare, value);
}

/* The key in the next `length` bytes, malloc'd; NULL if it is malformed. */
static char *copy_key(const struct reader *reader, size_t length, bool is_plain)
{
    if (is_plain)
        return tw_allocated(strndup(reader->scan.at + 1, length - 2));
    json_object *holder = tw_scan_parse(&reader->scan, "{", length, ":0}", NULL);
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
    char quote = tw_scan_peek(&reader->scan), *key = NULL;
    if (quote != '"' && quote != '\'')
        return refuse(reader, state, 0);
    bool is_plain;
    size_t length = tw_scan_string(&reader->scan, &is_plain);
    const char *name =
        object && is_plain ? tw_json_field_name(reader->scan.at + 1, length - 2) : NULL;
    if (!name && (object || !is_plain) && !(key = copy_key(reader, length, is_plain)))
        return refuse(reader, state, length);
    reader->scan.at += length;
    if (members->spare && lh_entry_k(members->spare) != name)
        drop_spare_members(members);
    json_object *spare = members->spare ? lh_entry_v(members->spare) : NULL;
    bool is_read = tw_scan_peek(&reader->scan) == ':' || refuse(reader, "{\"\"", 0);
    reader->scan.at += is_read;
    is_read = is_read && read_value(reader, "{\"\":", spare, object ? &value : NULL);
    if (members->spare) {
        members->spare->v = value;
        members->spare = members->spare->next;
        json_object_put(spare);
    } else if (name) {
        tw_json_set_field(object, name, value);
    } else if (key) {
        tw_json_set(object, key, value);
    }
    free(key);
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
    bool is_list = *reader->scan.at == '[';
    char closing = is_list ? ']' : '}';
    struct members members = value && !is_list ? obtain_object(reader, spare) : (struct members){0};
    json_object *list = value && is_list ? tw_json_array() : NULL;
    json_object *spares = list && json_object_is_type(spare, json_type_array) ? spare : NULL;
    if (value)
        *value = is_list ? list : members.object;
    reader->brackets[reader->depth++] = *reader->scan.at++;
    reader->open_lists += is_list;
    size_t count = 0;
    for (bool has_more = tw_scan_peek(&reader->scan) != closing; has_more; count++) {
        if (!(is_list ? read_item(reader, count, spares, list)
                      : read_member(reader, count ? "{\"\":0," : "{", &members)) ||
            tw_lacks_memory)
            return false;
        if (reader->depth == 1 && count + 1 == reader->most_items)
            return true;
        has_more = tw_scan_peek(&reader->scan) == ',';
        if (!has_more && *reader->scan.at != closing)
            return refuse(reader, is_list ? "[0 " : "{\"\":0 ", 0);
        reader->scan.at += has_more;
    }
    reader->scan.at++;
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
    return reader->most_items > 0 ||
           (!tw_scan_peek(&reader->scan) && reader->scan.at == reader->scan.end) ||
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
    return NULL;
}

static json_object *build_list(const struct tw_json_source *source, size_t most)
{
    struct list_text *list = (struct list_text *)source;
    struct reader reader = {.scan = {list->text, list->text, .end = list->text + list->length},
                            .most_items = most,
                            .recent_count = 1};
    while (most > 1 && reader.recent_count < MIN(MOST_RECENT, list->length / BYTES_A_RECENT))
        reader.recent_count *= 2;
    return read_outermost(&reader, NULL);
}

/* NULL without memory. */
static struct list_text *copy_list_text(const char *text, size_t length)
{
    struct list_text *list = tw_allocated(malloc(sizeof *list + length + TW_SCAN_SLACK));
    if (list) {
        *list = (struct list_text){{build_list, free}, length};
        memset(mempcpy(list->text, text, length), 0, TW_SCAN_SLACK);
    }
    return list;
}

static bool read_inner_list(struct reader *reader, json_object *spare, json_object **value)
{
    const struct list_text *same = (const struct list_text *)tw_json_source_of(spare);
    if (same && same->source.build == build_list &&
        tw_scan_ahead(&reader->scan, same->length) == same->length &&
        memcmp(same->text, reader->scan.at, same->length) == 0) {
        *value = json_object_get(spare);
        reader->scan.at += same->length;
        return true;
    }
    /* Most lists end at the first closing bracket. A recent one needs no second check. */
    const char *closing = memchr(reader->scan.at, ']', reader->scan.end - reader->scan.at);
    if (closing && closing - reader->scan.at < SHORT_LIST_BYTES &&
        reader->scan.dropped < SMALL_TEXT_BYTES)
        return read_brackets(reader, spare, value);
    struct recent *recent = closing ? recall(reader, closing + 1 - reader->scan.at) : NULL;
    if (recent && recent->value) {
        *value = json_object_get(recent->value);
        reader->scan.at = closing + 1;
        return true;
    }
    reader->scan.kept = reader->scan.at;
    bool is_read = read_brackets(reader, NULL, NULL);
    struct list_text *list =
        is_read ? copy_list_text(reader->scan.kept, reader->scan.at - reader->scan.kept) : NULL;
    reader->scan.kept = NULL;
    *value = list ? tw_json_defer(&list->source) : NULL;
    if (*value && recent)
        *recent =
            (struct recent){json_object_get(*value), list->text, list->length, reader->depth, ""};
    return is_read;
}

json_object *tw_json_read_into(FILE *in, json_object *spare, struct tw_error *error)
{
    static atomic_uintptr_t readings;
    bool failed_earlier = tw_allocation_begin();
    char *window = tw_allocated(calloc(1, TW_SCAN_SLACK));
    struct reader reader = {.scan = {window, window, window, .in = in},
                            .recent_count = MOST_RECENT,
                            .mark = (void *)++readings,
                            .error = error};
    json_object *value = NULL;
    if (window && (tw_scan_peek(&reader.scan) == '{' || *reader.scan.at == '['))
        value = read_outermost(&reader, spare);
    else if (window)
        value = tw_scan_parse(&reader.scan, "", tw_scan_ahead(&reader.scan, SMALL_TEXT_BYTES), "",
                              error);
    free(reader.scan.window);
    json_object_put(spare);
    errno = tw_allocation_end(failed_earlier) ? ENOMEM : EINVAL;
    if (!value && errno == ENOMEM)
        tw_fail(error, "no memory left");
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
