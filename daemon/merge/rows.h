/* rows.h: one list of the job document, with the rows that mean the same on different nodes
 * added together; and the arithmetic on fields that this takes. */
#ifndef TW_MERGE_ROWS_H
#define TW_MERGE_ROWS_H

#include "base/json.h"
#include "model/ranges.h"

enum tw_row_kind {
    TW_ROWS_SITES,
    TW_ROWS_FINDINGS,
    TW_ROWS_REGIONS,
    TW_ROWS_CALL_PATHS,
    TW_ROW_KINDS
};

/* The key of each list in the document. */
extern const char *const tw_row_lists[TW_ROW_KINDS];

struct tw_rows;

struct tw_rows *tw_rows_create(enum tw_row_kind kind); /* NULL without memory */
void tw_rows_destroy(struct tw_rows *rows);            /* takes NULL */

/* Keeps, and later changes, the rows of `list` that are new. Returns -1 without memory. */
int tw_rows_add(struct tw_rows *rows, json_object *list);

/* A new array, in the order that the document promises. */
json_object *tw_rows_to_json(struct tw_rows *rows);

/* Each combines the field `key` of `from` into `into`, unless `from` lacks it. */
void tw_field_add(json_object *into, const json_object *from, const char *key);
void tw_field_keep_largest(json_object *into, const json_object *from, const char *key);
void tw_field_fill(json_object *into, const json_object *from, const char *key); /* if null */
void tw_field_add_members(json_object *into, const json_object *from, const char *key);

/* The rest take the field as it is in `from`: always; if it comes later in `order`, which ends with
 * NULL; or if it is the later time, or the earlier. The second returns whether it did. */
void tw_field_replace(json_object *into, const json_object *from, const char *key);
bool tw_field_keep_prevailing(json_object *into, const json_object *from, const char *key,
                              const char *const order[]);
void tw_field_keep_time(json_object *into, const json_object *from, const char *key, bool later);

void tw_field_set_ranges(json_object *into, const char *key, const struct tw_ranges *ranges);

#endif
