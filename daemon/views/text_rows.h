/* text_rows.h: a job's lists with all kinds of handle together, worst first. Each is a new array,
 * whose rows name their kind in "handle". `only` narrows a list to one kind, or is NULL. */
#ifndef TW_VIEWS_TEXT_ROWS_H
#define TW_VIEWS_TEXT_ROWS_H

#include "base/json.h"
#include "base/list.h"
#include "document/fields.h"

/* The blocks of the kinds that the job used, the headline's first. */
json_object *tw_text_kinds(const json_object *job, const char *only);

/* The headline's site comes first, and is marked "leads". Sites and findings have their "blamed",
 * as in text_launches.h. */
json_object *tw_text_sites(const json_object *job, const char *only);

/* The same, with the sites added up that `width` columns of their stacks do not tell apart, such
 * as those that a library has for one line of the user's. An entry has an `id` of its own, its
 * "sites", their calls in "call_names", and the sum of their peaks in "peaks". */
json_object *tw_text_entries(const json_object *job, const char *only, size_t width);

/* The same one at a time, which takes far less memory: a list for each entry, with its sites, and
 * the new entry that such a list adds up to, or NULL for NULL. */
json_object *tw_text_site_groups(const json_object *job, const char *only, size_t width);
json_object *tw_text_entry(const json_object *group);

json_object *tw_text_findings(const json_object *job, const char *only);

/* tw_sum_rows for sites or findings, which also joins their "blamed". It calls `add`, unless that
 * is NULL, with each row and its sum. A sum must have the same `key` as its rows. */
json_object *tw_text_sum_rows(const json_object *rows, const struct tw_field *fields,
                              uint64_t (*key)(const json_object *row),
                              void (*add)(json_object *sum, const json_object *row));

/* A row for each rank, by launch and number, with the figures of the kind that is worst on it. */
json_object *tw_text_rank_rows(const json_object *job, const char *only);

bool tw_text_is_same_process(const json_object *rank, const json_object *other);

/* A row for each node, with the `counts.live`, growth and verdict of the job's worst kind that
 * leaks there, or else that it holds. Those that died or are lost come first, then the leaks. */
json_object *tw_text_node_rows(const json_object *job, const char *only);

/* A row for each job of a listing's array, with the count and `bytes` of its worst kind. */
json_object *tw_text_job_rows(const json_object *jobs);

/* A number of each block, or of its "counts", added up over the kinds. */
int64_t tw_text_total(const json_object *job, const char *key);

/* The rows of a JSON array, by `score` with the highest first and ties in their old order. The
 * caller clears the list, whose items are borrowed. `score` may be NULL. */
struct tw_list tw_text_sort_rows(const json_object *rows, double (*score)(const json_object *));

/* The same as a new array. Takes over `rows`. */
json_object *tw_text_sorted(json_object *rows, double (*score)(const json_object *));

#endif
