#include "merge/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"

const char *const tw_row_lists[TW_ROW_KINDS] = {"sites", "findings", "regions", "call_paths"};

struct row {
    json_object *json;
    char *key;
    struct tw_ranges holders, others; /* the ranks with live types from this row, and the rest */
};

struct tw_rows {
    enum tw_row_kind kind;
    struct lh_table *by_key;
    struct tw_list all;
};

void tw_field_add(json_object *into, const json_object *from, const char *key)
{
    json_object *value = tw_json_get(from, key), *sum = tw_json_get(into, key);
    if (json_object_is_type(value, json_type_double) || json_object_is_type(sum, json_type_double))
        tw_json_set_double(into, key, tw_json_double(into, key) + tw_json_double(from, key));
    else if (value)
        tw_json_set_int(into, key, tw_json_int(into, key) + tw_json_int(from, key));
}

void tw_field_keep_largest(json_object *into, const json_object *from, const char *key)
{
    if (tw_json_int(from, key) > tw_json_int(into, key))
        tw_json_set_int(into, key, tw_json_int(from, key));
}

void tw_field_fill(json_object *into, const json_object *from, const char *key)
{
    json_object *value = tw_json_get(from, key);
    if (value && !tw_json_get(into, key))
        tw_json_set(into, key, json_object_get(value));
}

void tw_field_add_members(json_object *into, const json_object *from, const char *key)
{
    json_object *members = tw_json_get(from, key), *sums = tw_json_get(into, key);
    if (!json_object_is_type(members, json_type_object))
        return;
    if (!json_object_is_type(sums, json_type_object))
        sums = tw_json_set(into, key, json_object_new_object());
    struct json_object_iter member;
    json_object_object_foreachC(members, member) tw_field_add(sums, members, member.key);
}

void tw_field_replace(json_object *into, const json_object *from, const char *key)
{
    tw_json_set(into, key, json_object_get(tw_json_get(from, key)));
}

bool tw_field_keep_prevailing(json_object *into, const json_object *from, const char *key,
                              const char *const order[])
{
    for (; *order && !tw_json_is(from, key, *order); order++)
        if (tw_json_is(into, key, *order)) {
            tw_field_replace(into, from, key);
            return true;
        }
    return false;
}

/* Times in the document sort as text. */
void tw_field_keep_time(json_object *into, const json_object *from, const char *key, bool later)
{
    const char *ours = tw_json_string(into, key), *theirs = tw_json_string(from, key);
    if (theirs && (!ours || (strcmp(theirs, ours) > 0) == later))
        tw_field_replace(into, from, key);
}

void tw_field_set_ranges(json_object *into, const char *key, const struct tw_ranges *ranges)
{
    char *text = tw_ranges_format(ranges);
    tw_json_set_string(into, key, text ? text : "");
    free(text);
}

static void add_trend(json_object *into, const json_object *from)
{
    json_object *sums = tw_json_get(into, "trend"), *steps = tw_json_get(from, "trend");
    for (size_t i = 0; i < tw_json_length(sums) && i < tw_json_length(steps); i++) {
        json_object *sum = tw_json_at(sums, i), *step = tw_json_at(steps, i);
        if (json_object_is_type(step, json_type_int))
            json_object_int_inc(sum, json_object_get_int64(step));
    }
}

static void combine_sites(json_object *into, const json_object *from)
{
    tw_field_add_members(into, from, "counts");
    tw_field_keep_largest(into, from, "peak");
    tw_field_add(into, from, "growth_per_minute");
    tw_field_fill(into, from, "example");
    tw_field_fill(into, from, "type_name");
    add_trend(into, from);
    if (tw_json_bool(from, "growing"))
        tw_json_set_bool(into, "growing", true);
}

static void combine(enum tw_row_kind kind, json_object *into, const json_object *from)
{
    static const char *const sums[TW_ROW_KINDS][7] = {
        [TW_ROWS_SITES] = {"calls", "seconds"},
        [TW_ROWS_FINDINGS] = {"count"},
        [TW_ROWS_REGIONS] = {"entries", "created", "freed", "net_live", "seconds",
                             "unmatched_ends"},
        [TW_ROWS_CALL_PATHS] = {"calls", "seconds"},
    };
    for (const char *const *key = sums[kind]; *key; key++)
        tw_field_add(into, from, *key);
    if (tw_json_bool(into, "ignored") && !tw_json_bool(from, "ignored"))
        tw_json_set_bool(into, "ignored", false);
    if (kind == TW_ROWS_SITES)
        combine_sites(into, from);
    if (kind == TW_ROWS_FINDINGS) {
        tw_field_fill(into, from, "created_site_id");
        tw_field_fill(into, from, "created_stack");
        tw_field_fill(into, from, "freed_site_id");
        tw_field_fill(into, from, "freed_stack");
    }
}

/* Like a site's id, this leaves out whatever may differ between nodes. */
static void write_stack_key(FILE *key, const json_object *stack)
{
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        json_object *frame = tw_json_at(stack, i);
        long long line = tw_json_int(frame, "line");
        fprintf(key, "\n%s\t%s\t%lld\t%s", tw_json_text(frame, "function"),
                tw_text_basename(tw_json_text(frame, "file")), line,
                line ? "" : tw_json_text(frame, "offset"));
    }
}

static char *key_of(enum tw_row_kind kind, const json_object *row)
{
    if (kind == TW_ROWS_SITES || kind == TW_ROWS_CALL_PATHS)
        return strdup(tw_json_text(row, "id"));
    char *text = NULL;
    size_t size;
    FILE *key = open_memstream(&text, &size);
    if (!key)
        return NULL;
    if (kind == TW_ROWS_FINDINGS) {
        fprintf(key, "%s\t%s\t%s\t%s", tw_json_text(row, "kind"), tw_json_text(row, "handle"),
                tw_json_text(row, "call"), tw_json_text(row, "detail"));
        write_stack_key(key, tw_json_get(row, "stack"));
    } else {
        /* The separator sorts before any letter, which keeps a region with its children. */
        json_object *path = tw_json_get(row, "path");
        for (size_t i = 0; i < tw_json_length(path); i++)
            fprintf(key, "%s\1", tw_json_string_at(path, i) ? tw_json_string_at(path, i) : "");
    }
    fclose(key);
    return text;
}

static void destroy_row(void *item)
{
    struct row *row = item;
    json_object_put(row->json);
    tw_ranges_clear(&row->holders);
    tw_ranges_clear(&row->others);
    free(row->key);
    free(row);
}

struct tw_rows *tw_rows_create(enum tw_row_kind kind)
{
    struct tw_rows *rows = calloc(1, sizeof *rows);
    if (!rows || !(rows->by_key = lh_kchar_table_new(64, NULL))) {
        free(rows);
        return NULL;
    }
    rows->kind = kind;
    return rows;
}

void tw_rows_destroy(struct tw_rows *rows)
{
    if (!rows)
        return;
    lh_table_free(rows->by_key);
    tw_list_clear(&rows->all, destroy_row);
    free(rows);
}

static struct row *find(struct tw_rows *rows, const char *key)
{
    void *row = NULL;
    return lh_table_lookup_ex(rows->by_key, key, &row) ? row : NULL;
}

static struct row *add_row(struct tw_rows *rows, json_object *json)
{
    char *key = key_of(rows->kind, json);
    struct row *row = key ? find(rows, key) : NULL;
    if (row) {
        free(key);
        combine(rows->kind, row->json, json);
        return row;
    }
    if (!key || !(row = calloc(1, sizeof *row)) || tw_list_append(&rows->all, row) != 0) {
        free(row);
        free(key);
        return NULL;
    }
    *row = (struct row){.json = json_object_get(json), .key = key};
    return lh_table_insert(rows->by_key, key, row) == 0 ? row : NULL;
}

int tw_rows_add(struct tw_rows *rows, json_object *list)
{
    for (size_t i = 0; i < tw_json_length(list); i++) {
        json_object *json = tw_json_at(list, i);
        struct row *row = add_row(rows, json);
        if (!row)
            return -1;
        tw_ranges_add_text(tw_json_count(json, "live") > 0 ? &row->holders : &row->others,
                           tw_json_string(json, "rank_ranges"));
    }
    return 0;
}

static double weight(enum tw_row_kind kind, const json_object *row)
{
    if (kind == TW_ROWS_SITES)
        return (double)tw_json_count(row, "live");
    return tw_json_double(row, kind == TW_ROWS_FINDINGS ? "count" : "seconds");
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    enum tw_row_kind kind = *(enum tw_row_kind *)context;
    if (kind == TW_ROWS_REGIONS)
        return strcmp(a->key, b->key);
    double weight_a = weight(kind, a->json), weight_b = weight(kind, b->json);
    return weight_a != weight_b ? (weight_a > weight_b ? -1 : 1) : strcmp(a->key, b->key);
}

json_object *tw_rows_to_json(struct tw_rows *rows)
{
    json_object *list = json_object_new_array();
    if (rows->all.count > 1)
        qsort_r(rows->all.items, rows->all.count, sizeof(void *), compare_rows, &rows->kind);
    for (size_t i = 0; i < rows->all.count; i++) {
        struct row *row = rows->all.items[i];
        bool held = tw_json_count(row->json, "live") > 0;
        if (tw_json_get(row->json, "rank_ranges"))
            tw_field_set_ranges(row->json, "rank_ranges", held ? &row->holders : &row->others);
        tw_json_append(list, json_object_get(row->json));
    }
    return list;
}
