#include "merge/summary.h"

#include <stdlib.h>
#include <string.h>

#include "merge/series.h"

/* A live view reads every node's summary, so the more nodes a job has, the less each may say. */
struct allowance {
    size_t sites, ranks, findings, alerts, regions, series, functions;
};
static const struct allowance few_nodes = {100, 256, 50, 100, 100, 120, 100};
static const struct allowance many_nodes = {6, 4, 3, 16, 8, 12, 0};
enum {
    FEW_NODES = 16
};

static json_object *copy_without(json_object *document, const char *const keys[])
{
    json_object *copy = json_object_new_object();
    struct json_object_iter field;
    if (!copy || !json_object_is_type(document, json_type_object))
        return copy;
    json_object_object_foreachC(document, field)
        tw_json_set(copy, field.key, json_object_get(field.val));
    for (; *keys; keys++)
        json_object_object_del(copy, *keys);
    return copy;
}

json_object *tw_summary_without_lists(json_object *document)
{
    json_object *brief = copy_without(
        document, (const char *[]){"ranks", "sites", "findings", "alerts", "regions", "profile",
                                   "call_paths", "series", "resume", "cut", NULL});
    tw_json_set(brief, "cut", json_object_new_object());
    return brief;
}

/* How much a row deserves its place: whatever grows or fires, then whatever is largest. */
static double urgency(const json_object *row)
{
    bool urgent = tw_json_bool(row, "growing") || tw_json_is(row, "state", "firing");
    double size = (double)(tw_json_count(row, "live") + tw_json_int(row, "count"));
    return tw_json_bool(row, "ignored") ? -1 : urgent ? 0x1p54 + size : size;
}

struct candidate {
    size_t index;
    double urgency;
};

static int compare_indexes(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_urgencies(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->urgency != b->urgency)
        return a->urgency > b->urgency ? -1 : 1;
    return compare_indexes(left, right);
}

/* Keeps the `limit` most urgent rows, in their old order. */
static void shorten(json_object *summary, const char *key, size_t limit)
{
    json_object *list = tw_json_get(summary, key);
    size_t length = tw_json_length(list);
    struct candidate *rows = length > limit ? calloc(length, sizeof *rows) : NULL;
    if (!rows)
        return;
    for (size_t i = 0; i < length; i++)
        rows[i] = (struct candidate){i, urgency(tw_json_at(list, i))};
    qsort(rows, length, sizeof *rows, compare_urgencies);
    qsort(rows, limit, sizeof *rows, compare_indexes);
    json_object *kept = json_object_new_array();
    for (size_t i = 0; i < limit; i++)
        tw_json_append(kept, json_object_get(tw_json_at(list, rows[i].index)));
    free(rows);
    tw_json_set(summary, key, kept);
    tw_json_set_int(tw_json_get(summary, "cut"), key, (int64_t)length);
}

static void thin_series(json_object *summary, size_t limit)
{
    struct tw_series_sum sum = {0};
    size_t length = tw_json_length(tw_json_get(summary, "series"));
    if (length > limit && tw_series_sum_add(&sum, tw_json_get(summary, "series")) == 0) {
        tw_json_set(summary, "series", tw_series_sum_to_json(&sum, limit));
        tw_json_set_int(tw_json_get(summary, "cut"), "series", (int64_t)length);
    }
    tw_series_sum_clear(&sum);
}

static void shorten_profile(json_object *summary, size_t limit)
{
    json_object *whole = tw_json_get(summary, "profile"),
                *functions = tw_json_get(whole, "functions");
    if (tw_json_length(functions) <= limit)
        return;
    tw_json_set_int(tw_json_get(summary, "cut"), "profile", (int64_t)tw_json_length(functions));
    json_object *profile = copy_without(whole, (const char *[]){NULL});
    json_object *kept = tw_json_set(profile, "functions", json_object_new_array());
    for (size_t i = 0; i < limit; i++)
        tw_json_append(kept, json_object_get(tw_json_at(functions, i)));
    tw_json_set(summary, "profile", profile);
}

json_object *tw_summary_of_node(json_object *document)
{
    bool few =
        tw_json_int(document, "world_size") <= FEW_NODES * tw_json_int(document, "rank_count");
    const struct allowance *allowed = few ? &few_nodes : &many_nodes;
    json_object *summary = copy_without(document, (const char *[]){"resume", NULL});
    tw_json_set(summary, "cut", json_object_new_object());
    shorten(summary, "sites", allowed->sites);
    shorten(summary, "ranks", allowed->ranks);
    shorten(summary, "findings", allowed->findings);
    shorten(summary, "alerts", allowed->alerts);
    shorten(summary, "regions", allowed->regions);
    shorten(summary, "call_paths", 0);
    shorten_profile(summary, allowed->functions);
    thin_series(summary, allowed->series);
    return summary;
}
