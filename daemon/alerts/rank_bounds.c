#include "alerts/rank_bounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "alerts/measure.h"
#include "document/vocabulary.h"

/* One rank, while one of its figures is worked out. */
struct rank {
    json_object *row;
    int32_t number;
    const json_object *launch;       /* if it has ended, and the job has several */
    bool has_any;                    /* of that figure, so that it may have a share of a row's */
    bool is_member;                  /* of the row in hand */
    struct tw_bounds kept, accepted; /* sums of its shares */
    bool is_touched, grows;          /* by an accepted row, and at a kept site */
};

struct ranks {
    struct rank *items;
    size_t count;
    enum tw_metric metric;
    bool has_finished;
    json_object *launches; /* by id, if the job has several */
};

struct tw_bounds tw_bounds_of(const json_object *row, enum tw_metric metric)
{
    const json_object *pair = tw_json_get(tw_json_get(row, "bounds"), tw_metrics[metric].name);
    if (tw_json_length(pair) == 2)
        return (struct tw_bounds){json_object_get_double(tw_json_at(pair, 0)),
                                  json_object_get_double(tw_json_at(pair, 1))};
    double value =
        tw_measure(metric, &(struct tw_readings){tw_figures_of(row),
                                                 .rss_bytes = tw_json_int(row, "rss_bytes")});
    return (struct tw_bounds){value, value};
}

/* A row's figure, whether or not it is ignored. */
static double total_of(const json_object *row, enum tw_metric metric)
{
    static const char *const keys[TW_METRIC_COUNT] = {[TW_METRIC_PEAK] = "peak",
                                                      [TW_METRIC_GROWTH] = "growth_per_minute",
                                                      [TW_METRIC_FINDINGS] = "count",
                                                      [TW_METRIC_BYTES] = "bytes"};
    return keys[metric] ? tw_json_double(row, keys[metric]) : (double)tw_json_count(row, "live");
}

/* The ranks that have a share in a row's figure; NULL if any may have. A site that holds handles
 * names only the ranks that hold them. */
static const char *members_of(const json_object *row, enum tw_metric metric)
{
    if (metric == TW_METRIC_GROWTH && tw_json_bool(row, "growing"))
        return tw_row_blamed_ranks(row);
    bool is_of_past = metric == TW_METRIC_PEAK || metric == TW_METRIC_GROWTH;
    return is_of_past && tw_json_count(row, "live") > 0 && tw_json_count(row, "freed") > 0
               ? NULL
               : tw_json_text(row, "rank_ranges");
}

/* Marks the row's members, and returns the share of each. Rank numbers repeat over launches, and
 * then no one process is known to have any. */
static struct tw_bounds share_out(const struct ranks *ranks, const json_object *row)
{
    const enum tw_metric metric = ranks->metric;
    const char *text = members_of(row, metric);
    struct tw_ranges named = {0};
    double members = 0, numbers = (double)tw_ranges_count_text(text), total = total_of(row, metric);
    bool are_named = text;
    tw_ranges_add_text(&named, text);
    for (struct rank *rank = ranks->items; rank < ranks->items + ranks->count; rank++) {
        rank->is_member =
            rank->has_any && (!text || rank->number < 0 || tw_ranges_have(&named, rank->number));
        members += rank->is_member;
        are_named &= !rank->is_member || rank->number >= 0;
    }
    tw_ranges_clear(&named);
    double most_left = ranks->has_finished ? tw_json_double(row, "most_left") : 0;
    if (metric == TW_METRIC_PEAK)
        return (struct tw_bounds){members == 1 ? total : 0, fmax(total, most_left)};
    if (members == 1)
        return (struct tw_bounds){total, total};
    if (metric != TW_METRIC_LIVE && metric != TW_METRIC_FINDINGS)
        return (struct tw_bounds){fmin(0, total), fmax(0, total)};
    double least = are_named && members == numbers, most = total - least * (members - 1);
    most = metric == TW_METRIC_LIVE && most_left > 0 ? fmin(most, most_left) : most;
    return (struct tw_bounds){fmax(least, total - most * (members - 1)), most};
}

/* A site has only the rate and the ranks of the launch in which it leaked most. */
static struct tw_bounds share_of_leak(struct rank *rank, const json_object *site)
{
    const json_object *left = tw_block_site(rank->launch, tw_json_text(site, "id"));
    double rate = tw_json_double(left, "growth_per_minute");
    bool is_alone = !strpbrk(tw_json_text(left, "rank_ranges"), ",-");
    rank->is_member = tw_json_bool(left, "growing") && tw_row_has_rank(left, rank->number);
    return (struct tw_bounds){is_alone ? rate : 0, rate};
}

static void add_shares(const struct ranks *ranks, const json_object *row, bool is_accepted)
{
    const enum tw_metric metric = ranks->metric;
    bool is_growing = tw_json_bool(row, "growing");
    if (total_of(row, metric) == 0 && !(metric == TW_METRIC_GROWTH && is_growing))
        return;
    struct tw_bounds usual = share_out(ranks, row);
    for (struct rank *rank = ranks->items; rank < ranks->items + ranks->count; rank++) {
        struct tw_bounds share = metric == TW_METRIC_GROWTH && is_growing && rank->launch
                                     ? share_of_leak(rank, row)
                                     : usual;
        if (!rank->is_member)
            continue;
        struct tw_bounds *sum = is_accepted ? &rank->accepted : &rank->kept;
        rank->is_touched |= is_accepted;
        /* As in tw_trend_add: once a site grows, the rates of the others are left out. */
        if (metric == TW_METRIC_GROWTH && !is_accepted && is_growing != rank->grows) {
            if (!is_growing)
                continue;
            *sum = (struct tw_bounds){0};
            rank->grows = true;
        }
        /* Sites need not have had their peaks at the same time. */
        sum->least =
            metric == TW_METRIC_PEAK ? fmax(sum->least, share.least) : sum->least + share.least;
        sum->most += share.most;
    }
}

/* `unlisted` is the part of the block's figure that no row has. */
static struct tw_bounds narrow(const struct rank *rank, enum tw_metric metric, double unlisted)
{
    if (metric == TW_METRIC_GROWTH)
        return rank->kept;
    struct tw_bounds before = tw_bounds_of(rank->row, metric),
                     after = {fmax(rank->kept.least, before.least - rank->accepted.most),
                              fmin(rank->kept.most + unlisted, before.most)};
    if (metric == TW_METRIC_PEAK) {
        after.least = fmax(after.least, tw_bounds_of(rank->row, TW_METRIC_LIVE).least);
        after.most = fmax(after.most, tw_bounds_of(rank->row, TW_METRIC_LIVE).most);
    } else {
        after.most = fmin(after.most, before.most - rank->accepted.least);
    }
    return (struct tw_bounds){after.least, fmax(after.least, after.most)};
}

static void write_bounds(json_object *row, enum tw_metric metric, struct tw_bounds bounds)
{
    static const char *const keys[TW_METRIC_COUNT] = {[TW_METRIC_LIVE] = "ignored_live",
                                                      [TW_METRIC_PEAK] = "peak_not_ignored",
                                                      [TW_METRIC_FINDINGS] = "finding_count",
                                                      [TW_METRIC_BYTES] = "ignored_bytes"};
    bool is_rest = metric == TW_METRIC_LIVE || metric == TW_METRIC_BYTES;
    double figure = is_rest ? total_of(row, metric) - bounds.most : bounds.most;
    if (keys[metric])
        tw_json_set_int(row, keys[metric], (int64_t)fmax(0, fmin(figure, 0x1p53)));
    else
        tw_json_set_double(row, "growth_per_minute", figure);
    json_object *all = tw_json_get(row, "bounds");
    if (!json_object_is_type(all, json_type_object))
        all = bounds.least < bounds.most ? tw_json_set(row, "bounds", tw_json_object()) : NULL;
    if (bounds.least < bounds.most) {
        json_object *pair = tw_json_set(all, tw_metrics[metric].name, tw_json_array());
        tw_json_append(pair, keys[metric] ? tw_json_new_int((int64_t)fmin(bounds.least, 0x1p53))
                                          : tw_json_number(bounds.least));
        tw_json_append(pair, keys[metric] ? tw_json_new_int((int64_t)fmin(bounds.most, 0x1p53))
                                          : tw_json_number(bounds.most));
    } else if (all) {
        json_object_object_del(all, tw_metrics[metric].name);
    }
}

static void narrow_metric(const struct ranks *ranks, const json_object *block,
                          const struct tw_list *accepted)
{
    const enum tw_metric metric = ranks->metric;
    const bool of_findings = metric == TW_METRIC_FINDINGS;
    const json_object *rows = tw_json_get(block, of_findings ? "findings" : "sites");
    for (size_t i = 0; i < ranks->count; i++) {
        json_object *row = tw_json_at(tw_json_get(block, "ranks"), i);
        double own = metric == TW_METRIC_PEAK || metric == TW_METRIC_GROWTH
                         ? (double)tw_json_count(row, "created")
                     : of_findings ? tw_bounds_of(row, metric).most
                                   : total_of(row, metric);
        const char *launch_id =
            tw_json_is(row, "state", "running") ? "" : tw_json_text(row, "launch_id");
        ranks->items[i] =
            (struct rank){row, tw_rank_number_of(row), tw_json_get(ranks->launches, launch_id),
                          .has_any = own > 0};
    }
    enum tw_metric summed = metric == TW_METRIC_PEAK ? TW_METRIC_LIVE : metric;
    double unlisted = tw_bounds_of(block, summed).most;
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (!tw_json_bool(tw_json_at(rows, i), "ignored")) {
            add_shares(ranks, tw_json_at(rows, i), false);
            unlisted -= total_of(tw_json_at(rows, i), summed);
        }
    for (size_t i = 0; i < accepted->count; i++)
        if (!tw_json_get(accepted->items[i], "counts") == of_findings)
            add_shares(ranks, accepted->items[i], true);
    for (struct rank *rank = ranks->items; rank < ranks->items + ranks->count; rank++) {
        if (!rank->is_touched)
            continue;
        write_bounds(rank->row, metric, narrow(rank, metric, fmax(0, unlisted)));
        if (metric == TW_METRIC_GROWTH)
            tw_json_set_bool(rank->row, "growing", rank->grows);
    }
}

void tw_rank_bounds_narrow(const json_object *job, json_object *block,
                           const struct tw_list *accepted)
{
    /* The peak's bounds build on those of `live`. */
    static const enum tw_metric metrics[] = {TW_METRIC_LIVE, TW_METRIC_PEAK, TW_METRIC_BYTES,
                                             TW_METRIC_FINDINGS, TW_METRIC_GROWTH};
    struct ranks ranks = {.count = tw_json_length(tw_json_get(block, "ranks")),
                          .has_finished = tw_json_is(job, "state", "finished"),
                          .launches = tw_json_object()};
    const json_object *launches = tw_json_get(job, "launches");
    for (size_t i = 0; tw_json_length(launches) > 1 && i < tw_json_length(launches); i++)
        tw_json_set(ranks.launches, tw_json_text(tw_json_at(launches, i), "id"),
                    json_object_get(tw_json_at(launches, i)));
    ranks.items = tw_allocated(calloc(ranks.count + 1, sizeof *ranks.items));
    for (size_t i = 0; ranks.items && i < sizeof metrics / sizeof *metrics; i++) {
        ranks.metric = metrics[i];
        narrow_metric(&ranks, block, accepted);
    }
    json_object_put(ranks.launches);
    free(ranks.items);
}
