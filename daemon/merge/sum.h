/* sum.h: objects of the job document added up, by the rules of their fields. What is added is
 * never changed, and the result may share values with it, unless it was added with `copies`. */
#ifndef TW_MERGE_SUM_H
#define TW_MERGE_SUM_H

#include "document/fields.h"

struct tw_sum;

struct tw_sum *tw_sum_create(const struct tw_field *fields); /* NULL without memory */
void tw_sum_add(struct tw_sum *sum, const json_object *object, bool copies);

/* Destroys `sum`, and returns a new object. Both take NULL. */
json_object *tw_sum_finish(struct tw_sum *sum);

/* A new array, in which the rows with equal `key` are added up where the first of them stood. A row
 * that stands for several says how many in "rows". */
json_object *tw_sum_rows(const json_object *rows, const struct tw_field *fields,
                         uint64_t (*key)(const json_object *row));

#endif
