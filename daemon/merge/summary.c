#include "merge/summary.h"

#include <stdlib.h>

#include "document/vocabulary.h"
#include "merge/series.h"

static json_object *cut_rows(const json_object *rows, const struct tw_field *field, size_t limit,
                             enum tw_extent extent)
{
    size_t length = tw_json_length(rows);
    double *harms = tw_json_scores(rows, field->harm ? field->harm : tw_row_harm);
    bool *kept = tw_cut_choose(harms, length, limit, extent);
    json_object *shorter = tw_json_array();
    for (size_t i = 0; i < length; i++)
        if (kept ? kept[i] : i < limit)
            tw_json_append(shorter, json_object_get(tw_json_at(rows, i)));
    free(harms);
    free(kept);
    return shorter;
}

static json_object *thin_series(const json_object *series, size_t limit)
{
    struct tw_series_sum sum = {0};
    tw_series_sum_add(&sum, series);
    return tw_series_sum_finish(&sum, limit);
}

/* Cuts the profile's functions, and each one's callers and callees. */
static json_object *cut_profile(const json_object *whole, size_t limit)
{
    json_object *copy = tw_json_copy(whole);
    for (const char *const *key = (const char *[]){"functions", "callers", "callees", NULL}; *key;
         key++) {
        const json_object *rows = tw_json_get(whole, *key);
        json_object *kept = rows ? tw_json_set(copy, *key, tw_json_array()) : NULL;
        for (size_t i = 0; i < tw_json_length(rows) && i < limit; i++)
            tw_json_append(kept, cut_profile(tw_json_at(rows, i), limit));
    }
    return copy;
}

static void cut_field(json_object *owner, const struct tw_field *field, size_t limit,
                      enum tw_extent extent)
{
    json_object *value = tw_json_get(owner, field->name), *cut = tw_json_get(owner, "cut");
    bool is_profile = field->merge == TW_MERGE_PROFILE;
    size_t length = tw_json_length(is_profile ? tw_json_get(value, "functions") : value);
    if (length <= limit)
        return;
    /* The API's profile has its own `function_count`. */
    if (!tw_json_get(cut, field->name) && (!is_profile || extent != TW_EXTENT_CUT))
        tw_json_set_int(cut, field->name, (int64_t)length);
    tw_json_set(owner, field->name,
                is_profile                        ? cut_profile(value, limit)
                : field->merge == TW_MERGE_SERIES ? thin_series(value, limit)
                                                  : cut_rows(value, field, limit, extent));
}

static json_object *shorten(const json_object *whole, const struct tw_field *fields,
                            enum tw_extent extent)
{
    json_object *copy = tw_json_copy(whole);
    json_object *cut = tw_json_set(copy, "cut", tw_json_copy(tw_json_get(whole, "cut")));
    for (const struct tw_field *field = fields; cut && field->name; field++) {
        if (field->merge == TW_MERGE_BLOCKS) {
            json_object *blocks = tw_json_set(copy, field->name, tw_json_object());
            for (struct tw_json_member at = {.object = tw_json_get(whole, field->name)};
                 tw_json_next(&at);)
                tw_json_set(blocks, at.key, shorten(at.value, field->members, extent));
        } else if (field->kept && (extent == TW_EXTENT_HEAD || field->kept[extent] == TW_NO_LIST)) {
            json_object_object_del(copy, field->name);
            json_object_object_del(cut, field->name);
        } else if (field->kept) {
            cut_field(copy, field, (size_t)field->kept[extent], extent);
        }
    }
    return copy;
}

json_object *tw_summary(const json_object *document, enum tw_extent extent)
{
    json_object *summary = shorten(document, tw_job_fields, extent);
    json_object *launches = json_object_get(tw_json_get(summary, "launches"));
    json_object *shorter = launches ? tw_json_set(summary, "launches", tw_json_array()) : NULL;
    for (size_t i = 0; i < tw_json_length(launches); i++)
        tw_json_append(shorter, shorten(tw_json_at(launches, i), tw_launch_fields, extent));
    json_object_put(launches);
    const json_object *whole = tw_json_get(document, "limits");
    json_object *limits =
        extent == TW_EXTENT_HEAD ? tw_json_set(summary, "limits", tw_json_array()) : NULL;
    for (size_t i = 0; limits && i < tw_json_length(whole); i++)
        tw_json_set(tw_json_append(limits, tw_json_copy(tw_json_at(whole, i))), "series", NULL);
    return summary;
}

json_object *tw_summary_of_node(const json_object *document)
{
    bool few =
        tw_json_int(document, "world_size") <= TW_FEW_NODES * tw_json_int(document, "rank_count");
    return tw_summary(document, few ? TW_EXTENT_FEW_NODES : TW_EXTENT_MANY_NODES);
}
