#include "merge/sum.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/json_read.h"
#include "document/profile.h"
#include "document/vocabulary.h"
#include "merge/series.h"
#include "merge/steps.h"

struct rows {
    void *by_key; /* a tsearch tree of the sums */
    struct tw_list sums;
};

/* One field so far. Which members are in use depends on its rule. */
struct slot {
    bool is_present;
    int64_t cut_count; /* how many of the lists that were added had been cut */
    double precedence;
    int64_t length; /* of its list, before any was cut */
    json_object *value;
    union {
        struct tw_series_sum series;
        struct tw_trend trend;
        struct tw_ranges ranks;
        struct rows rows;
        struct tw_steps_sum steps;
        struct tw_profile *profile;
    };
};

struct tw_sum {
    uint64_t key; /* first, so that the tree can be searched with a bare key */
    int64_t count;
    int64_t cut_count;   /* of a row: how many cut lists had it */
    struct tw_life life; /* of the outermost sum: that of all that was added */
    json_object *name;   /* of a block */
    const struct tw_field *fields;
    struct slot slots[];
};

struct tw_sum *tw_sum_create(const struct tw_field *fields)
{
    size_t count = 0;
    while (fields[count].name)
        count++;
    struct tw_sum *sum = tw_allocated(calloc(1, sizeof *sum + count * sizeof *sum->slots));
    if (sum)
        sum->fields = fields;
    return sum;
}

/* The document that an object is in. */
struct origin {
    struct tw_life life;
    json_object *(*keep)(json_object *value); /* shares or copies */
};

static void add_object(struct tw_sum *sum, const json_object *object, const struct origin *origin);
/* `life` is that of the document which the sum will be in. */
static json_object *finish_object(struct tw_sum *sum, struct tw_life life);

static struct tw_sum *add_row(struct rows *rows, const struct tw_field *fields, uint64_t key,
                              const json_object *row, const struct origin *origin)
{
    struct tw_sum **found = tfind(&key, &rows->by_key, tw_compare_keys);
    struct tw_sum *sum = found ? *found : tw_list_adopt(&rows->sums, tw_sum_create(fields));
    if (!sum)
        return NULL;
    sum->key = key;
    if (!found)
        tw_allocated(tsearch(sum, &rows->by_key, tw_compare_keys));
    add_object(sum, row, origin);
    return sum;
}

static double number_of(const json_object *value)
{
    bool is_number = json_object_is_type(value, json_type_int) ||
                     json_object_is_type(value, json_type_double) ||
                     json_object_is_type(value, json_type_boolean);
    return is_number ? json_object_get_double(value) : 0;
}

/* Returns a new reference to the sum, which is `sum` itself where that could be changed. */
static json_object *add_numbers(json_object *sum, json_object *value)
{
    json_type type = json_object_get_type(value);
    if (type == json_type_int && !json_object_is_type(sum, json_type_double)) {
        const int64_t most = INT64_C(1) << 53; /* as tw_json_int reads it */
        int64_t more = MAX(-most, MIN(most, json_object_get_int64(value)));
        return json_object_int_inc(sum, more) ? json_object_get(sum) : tw_json_new_int(more);
    }
    if (type == json_type_int || type == json_type_double) {
        double total = number_of(sum) + number_of(value);
        return isfinite(total) && json_object_set_double(sum, total) ? json_object_get(sum)
                                                                     : tw_json_number(total);
    }
    if (type != json_type_object && type != json_type_array)
        return json_object_get(sum);
    sum = json_object_is_type(sum, type) ? json_object_get(sum)
          : type == json_type_array      ? tw_json_array()
                                         : tw_json_object();
    for (struct tw_json_member at = {.object = value}; tw_json_next(&at);)
        tw_json_set(sum, at.key, add_numbers(tw_json_get(sum, at.key), at.value));
    for (size_t i = 0; sum && i < tw_json_length(value); i++)
        json_object_array_put_idx(sum, i, add_numbers(tw_json_at(sum, i), tw_json_at(value, i)));
    return sum;
}

/* Times in the document sort as text. */
static bool is_more(json_object *a, json_object *b)
{
    if (json_object_is_type(a, json_type_string) && json_object_is_type(b, json_type_string))
        return strcmp(json_object_get_string(a), json_object_get_string(b)) > 0;
    return number_of(a) > number_of(b);
}

static void replace(json_object **value, json_object *taken)
{
    json_object_put(*value);
    *value = taken;
}

static json_object *list_of(struct slot *slot)
{
    return slot->value = slot->value ? slot->value : tw_json_array();
}

static void add_to_top(struct slot *slot, const struct tw_field *field, const json_object *items,
                       const struct origin *origin)
{
    json_object *first = tw_json_at(items, 0), *last = tw_json_at(slot->value, TW_TOP_COUNT - 1);
    if (first && last && field->order(&first, &last) >= 0)
        return;
    for (size_t i = 0; i < tw_json_length(items); i++)
        tw_json_append(list_of(slot), origin->keep(tw_json_at(items, i)));
    size_t length = tw_json_length(list_of(slot));
    if (length <= TW_TOP_COUNT)
        return;
    json_object_array_sort(slot->value, field->order);
    json_object_array_del_idx(slot->value, TW_TOP_COUNT, length - TW_TOP_COUNT);
}

static int64_t uncut_length(const json_object *owner, const struct tw_field *field)
{
    return field->kept ? tw_json_int(tw_json_get(owner, "cut"), field->name) : 0;
}

static void add_rows(struct slot *slot, const struct tw_field *field, const json_object *rows,
                     bool is_cut, const struct origin *origin)
{
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        tw_json_prefetch(rows, i);
        struct tw_sum *sum =
            add_row(&slot->rows, field->members, tw_row_key(field->members, row), row, origin);
        if (sum)
            sum->cut_count += is_cut;
    }
}

static void add_value(struct slot *slot, const struct tw_field *field, const json_object *owner,
                      json_object *value, const struct origin *origin)
{
    switch (field->merge) {
    case TW_MERGE_FIRST:
    case TW_MERGE_KEY:
    case TW_MERGE_MOST:
    case TW_MERGE_LEAST:
        if (!slot->value || (field->merge == TW_MERGE_MOST && is_more(value, slot->value)) ||
            (field->merge == TW_MERGE_LEAST && is_more(slot->value, value)))
            replace(&slot->value, origin->keep(value));
        break;
    case TW_MERGE_SUM:
        replace(&slot->value, add_numbers(slot->value, value));
        break;
    case TW_MERGE_TREND:
        tw_trend_add(&slot->trend, tw_trend_of(owner));
        break;
    case TW_MERGE_RANKS:
        tw_ranges_add_text(&slot->ranks, tw_json_string(owner, field->name));
        break;
    case TW_MERGE_WORDS:
        tw_sentences_add_all(list_of(slot), value);
        break;
    case TW_MERGE_JOIN: /* as a list of lists until the end, since a long one is copied as text */
        tw_json_append(list_of(slot), origin->keep(value));
        break;
    case TW_MERGE_TOP:
        add_to_top(slot, field, value = tw_json_open(value), origin);
        json_object_put(value);
        break;
    case TW_MERGE_ROWS:
        add_rows(slot, field, value, uncut_length(owner, field) > 0, origin);
        break;
    case TW_MERGE_BLOCKS:
        for (struct tw_json_member at = {.object = value}; tw_json_next(&at);) {
            struct tw_sum *block = add_row(&slot->rows, field->members,
                                           tw_hash_string(TW_HASH_START, at.key), at.value, origin);
            if (block)
                replace(&block->name, tw_json_new_string(at.key));
        }
        break;
    case TW_MERGE_STEPS:
        tw_steps_sum_add(&slot->steps, value, origin->life);
        break;
    case TW_MERGE_SERIES:
        tw_series_sum_add(&slot->series, value);
        break;
    case TW_MERGE_PROFILE:
        slot->profile = slot->profile ? slot->profile : tw_profile_create();
        tw_profile_merge(slot->profile, value);
        break;
    case TW_MERGE_ANEW:
        break;
    }
}

/* Rows that were cut cannot be matched, so unless lists are joined this is only the least. */
static void add_length(struct slot *slot, const struct tw_field *field, const json_object *owner)
{
    int64_t whole = uncut_length(owner, field);
    int64_t length = whole > 0 ? whole : (int64_t)tw_json_length(tw_json_get(owner, field->name));
    slot->cut_count += whole > 0;
    slot->length =
        field->merge == TW_MERGE_JOIN ? slot->length + length : MAX(slot->length, length);
}

static void add_object(struct tw_sum *sum, const json_object *object, const struct origin *origin)
{
    for (size_t i = 0; sum->fields[i].name; i++)
        __builtin_prefetch(sum->slots[i].value);
    for (size_t i = 0; sum->fields[i].name; i++) {
        const struct tw_field *field = &sum->fields[i];
        struct slot *slot = &sum->slots[i];
        json_object *value = NULL;
        if (field->kept)
            add_length(slot, field, object);
        if (!json_object_object_get_ex(object, field->name, &value))
            continue;
        double precedence = field->precedence ? field->precedence(object) : 0;
        if (slot->is_present && precedence < slot->precedence)
            continue;
        if (precedence > slot->precedence) {
            replace(&slot->value, NULL);
            if (field->merge == TW_MERGE_RANKS)
                tw_ranges_clear(&slot->ranks);
        }
        slot->is_present = true;
        slot->precedence = precedence;
        if (value)
            add_value(slot, field, object, value, origin);
    }
    sum->count++;
}

void tw_sum_add(struct tw_sum *sum, const json_object *object, bool copies)
{
    struct tw_life life = {tw_json_time(object, "started"), tw_json_time(object, "updated")};
    if (!sum)
        return;
    sum->life.started = sum->count > 0 ? MIN(sum->life.started, life.started) : life.started;
    sum->life.updated = MAX(sum->life.updated, life.updated);
    add_object(sum, object, &(struct origin){life, copies ? tw_json_clone : json_object_get});
}

/* Into an array, or into an object by their names. A row is partial unless it was in each of the
 * `cut_count` lists that were cut. */
static json_object *finish_rows(struct rows *rows, json_object *result, int64_t cut_count,
                                bool says_count, struct tw_life life)
{
    tdestroy(rows->by_key, tw_keep_item);
    for (size_t i = 0; i < rows->sums.count; i++) {
        struct tw_sum *sum = rows->sums.items[i];
        json_object *name = sum->name;
        int64_t count = sum->count;
        bool is_partial = sum->cut_count < cut_count;
        json_object *row = finish_object(sum, life);
        if (is_partial)
            tw_json_set_bool(row, "partial", true);
        if (says_count && count > 1)
            tw_json_set_int(row, "rows", count);
        if (name)
            tw_json_set(result, json_object_get_string(name), row);
        else
            tw_json_append(result, row);
        json_object_put(name);
    }
    tw_list_clear(&rows->sums, NULL);
    return result;
}

/* Takes over `lists`, which may be NULL. */
static json_object *finish_join(json_object *lists)
{
    json_object *joined = lists ? tw_json_array() : NULL;
    for (size_t i = 0; i < tw_json_length(lists); i++)
        for (size_t k = 0; k < tw_json_length(tw_json_at(lists, i)); k++)
            tw_json_append(joined, json_object_get(tw_json_at(tw_json_at(lists, i), k)));
    json_object_put(lists);
    return joined;
}

static json_object *finish_ranks(struct tw_ranges *ranks)
{
    json_object *text = tw_ranges_json(ranks);
    tw_ranges_clear(ranks);
    return text;
}

static json_object *finish_profile(const struct slot *slot, const json_object *owner)
{
    json_object *profile =
        tw_profile_to_json(slot->profile, tw_json_double(owner, "rank_seconds"), SIZE_MAX);
    const json_object *functions = tw_json_get(profile, "functions");
    for (size_t i = 0; slot->cut_count > 0 && i < tw_json_length(functions); i++)
        tw_json_set_bool(tw_json_at(functions, i), "partial", true);
    tw_profile_destroy(slot->profile);
    return profile;
}

static json_object *finish_value(struct slot *slot, const struct tw_field *field,
                                 const json_object *owner, struct tw_life life)
{
    json_object *value = slot->value;
    if (field->merge == TW_MERGE_TREND)
        value = tw_json_number(slot->trend.growth_per_minute);
    else if (field->merge == TW_MERGE_JOIN)
        value = finish_join(value);
    else if (field->merge == TW_MERGE_RANKS)
        value = finish_ranks(&slot->ranks);
    else if (field->merge == TW_MERGE_ROWS)
        value = finish_rows(&slot->rows, tw_json_array(), slot->cut_count, false, life);
    else if (field->merge == TW_MERGE_BLOCKS)
        value = finish_rows(&slot->rows, tw_json_object(), 0, false, life);
    else if (field->merge == TW_MERGE_SERIES) /* twice, as nodes' entries may interleave */
        value = tw_series_sum_finish(&slot->series, 2 * slot->series.longest);
    else if (field->merge == TW_MERGE_STEPS)
        value = tw_json_pack(tw_steps_sum_finish(&slot->steps, life));
    else if (field->merge == TW_MERGE_PROFILE)
        value = finish_profile(slot, owner);
    if (field->order && tw_json_length(value) > 1)
        json_object_array_sort(value, field->order);
    return value;
}

static json_object *finish_object(struct tw_sum *sum, struct tw_life life)
{
    size_t present = 0;
    for (size_t i = 0; sum->fields[i].name; i++)
        present += sum->slots[i].is_present;
    json_object *result = tw_json_object_for(present), *cut = NULL;
    for (size_t i = 0; sum->fields[i].name; i++) {
        const struct tw_field *field = &sum->fields[i];
        struct slot *slot = &sum->slots[i];
        if (strcmp(field->name, "cut") == 0)
            cut = tw_json_set(result, "cut", tw_json_object());
        else if (slot->is_present && field->merge != TW_MERGE_ANEW)
            tw_json_set(result, field->name, finish_value(slot, field, result, life));
        if (slot->cut_count > 0)
            tw_json_set_int(
                cut, field->name,
                MAX(slot->length, (int64_t)tw_json_length(tw_json_get(result, field->name))));
    }
    free(sum);
    return result;
}

json_object *tw_sum_finish(struct tw_sum *sum)
{
    return sum ? finish_object(sum, sum->life) : NULL;
}

json_object *tw_sum_rows(const json_object *rows, const struct tw_field *fields,
                         uint64_t (*key)(const json_object *row))
{
    struct rows groups = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++)
        add_row(&groups, fields, key(tw_json_at(rows, i)), tw_json_at(rows, i),
                &(struct origin){.keep = json_object_get});
    return finish_rows(&groups, tw_json_array(), 0, true, (struct tw_life){0});
}
