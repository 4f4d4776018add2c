/* json.h: short forms over json-c. Getters take NULL, a missing key or a value of the wrong type,
 * and then give 0, NULL or false, so a damaged document cannot crash its reader. */
#ifndef TW_BASE_JSON_H
#define TW_BASE_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

json_object *tw_json_get(const json_object *object, const char *key); /* borrowed */
const char *tw_json_string(const json_object *object, const char *key);
const char *tw_json_text(const json_object *object, const char *key); /* "" in place of NULL */
bool tw_json_is(const json_object *object, const char *key, const char *text);
bool tw_json_bool(const json_object *object, const char *key);
double tw_json_double(const json_object *object, const char *key); /* always finite */
double tw_json_time(const json_object *object, const char *key);
/* Held within +-2^53, so that sums of a thousand of them cannot overflow. */
int64_t tw_json_int(const json_object *object, const char *key);
/* One field of the object's "counts". */
int64_t tw_json_count(const json_object *object, const char *field);

size_t tw_json_length(const json_object *array);
json_object *tw_json_at(const json_object *array, size_t index); /* borrowed */
const char *tw_json_string_at(const json_object *array, size_t index);

/* Each row's score, or 0 if `score` is NULL. malloc'd; NULL without memory. */
double *tw_json_scores(const json_object *array, double (*score)(const json_object *row));

/* For tw_json_next. Set `object`, which may be anything, and zero the rest. */
struct tw_json_member {
    const json_object *object;
    const char *key;
    json_object *value;
    struct lh_entry *entry;
};

/* Moves to the object's next member; false after the last. */
bool tw_json_next(struct tw_json_member *member);

/* For a loop over more rows than the processor's cache holds: starts to load the members of one of
 * the rows after `index`, which would otherwise be waited for one by one. */
void tw_json_prefetch(const json_object *array, size_t index);

/* A new object that shares its members' values with `object`. json-c's counts of references are
 * not atomic, so both stay on one thread. */
json_object *tw_json_copy(const json_object *object);

/* Saves memory: where `other` has an equal member that is no list, `row` takes that one. */
void tw_json_share(json_object *row, const json_object *other);

/* These, and those below that add to a value, note their failures with tw_allocated. */
json_object *tw_json_object(void);
json_object *tw_json_object_for(size_t members); /* takes no more room than so many need */
json_object *tw_json_array(void);
json_object *tw_json_new_string(const char *text); /* null for NULL */
/* For text from outside: tw_text_clean, as a string. */
json_object *tw_json_new_clean(const char *text, size_t limit);
json_object *tw_json_new_int(int64_t number);
json_object *tw_json_number(double number); /* written with 9 digits; null unless finite */

/* Before adding `more` members to one of many rows, which would else double in size. */
void tw_json_make_room(json_object *object, size_t more);

/* These take over `value`, and return it borrowed. */
json_object *tw_json_set(json_object *object, const char *key, json_object *value);
json_object *tw_json_append(json_object *array, json_object *value);

/* Rows share their keys. The first gives the one lasting copy of a key that looks like a field's
 * name, on any thread; NULL for another key, such as an id, or if it holds too many. The second is
 * tw_json_set for such a copy. */
const char *tw_json_field_name(const char *key, size_t length);
json_object *tw_json_set_field(json_object *object, const char *name, json_object *value);

void tw_json_set_string(json_object *object, const char *key, const char *text); /* NULL: null */
void tw_json_set_int(json_object *object, const char *key, int64_t number);
void tw_json_set_bool(json_object *object, const char *key, bool value);
void tw_json_set_double(json_object *object, const char *key, double number);
void tw_json_set_time(json_object *object, const char *key, double time); /* 0: null */

/* Strict: one value, valid UTF-8, nothing after it. NULL and an error otherwise. */
json_object *tw_json_parse(const char *text, size_t length, struct tw_error *error);

/* The same for text that stands at `offset` in a longer one, from whose start errors count. */
json_object *tw_json_parse_part(const char *text, size_t length, size_t offset,
                                struct tw_error *error);

/* Text that `value` owns, or NULL without memory. The second is compact. For a whole
 * document, see json_write.h. */
const char *tw_json_format(json_object *value, int flags);
const char *tw_json_dump(json_object *value);

#endif
