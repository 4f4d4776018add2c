#include "views/text_rows.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "merge/sum.h"
#include "views/text_launches.h"
#include "views/text_ranks.h"
#include "views/text_words.h"

struct tw_list tw_text_sort_rows(const json_object *rows, double (*score)(const json_object *))
{
    struct tw_list sorted = {0};
    double *scores = tw_json_scores(rows, score);
    size_t *order = tw_order_by_score(scores, tw_json_length(rows));
    for (size_t i = 0; order && i < tw_json_length(rows); i++)
        tw_list_append(&sorted, tw_json_at(rows, order[i]));
    free(order);
    free(scores);
    return sorted;
}

json_object *tw_text_sorted(json_object *rows, double (*score)(const json_object *))
{
    struct tw_list order = tw_text_sort_rows(rows, score);
    json_object *sorted = tw_json_array();
    for (size_t i = 0; i < order.count; i++)
        tw_json_append(sorted, json_object_get(order.items[i]));
    tw_list_clear(&order, NULL);
    json_object_put(rows);
    return sorted;
}

int64_t tw_text_total(const json_object *job, const char *key)
{
    int64_t total = 0;
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        total += tw_json_get(block, key) ? tw_json_int(block, key) : tw_json_count(block, key);
    return total;
}

static json_object *copy_as(const json_object *row, const char *handle)
{
    json_object *copy = tw_json_copy(row);
    tw_json_set_string(copy, "handle", handle);
    return copy;
}

static double harm_of(const json_object *row)
{
    return tw_json_bool(row, "leads") ? DBL_MAX : tw_site_harm(row);
}

static double created_of(const json_object *row)
{
    return (double)tw_json_count(row, "created");
}

json_object *tw_text_kinds(const json_object *job, const char *only)
{
    json_object *kinds = tw_json_array();
    struct tw_block block;
    for (size_t i = 0; (block = tw_block_at(job, i)).json; i++) {
        bool is_used = created_of(block.json) > 0 || tw_json_int(block.json, "finding_count") > 0;
        if (is_used && (!only || strcmp(only, block.handle) == 0))
            tw_json_set_bool(tw_json_append(kinds, copy_as(block.json, block.handle)), "leads",
                             tw_json_is(tw_json_get(job, "headline"), "handle", block.handle));
    }
    return tw_text_sorted(tw_text_sorted(kinds, created_of), harm_of);
}

static json_object *gather(const json_object *job, const char *only, const char *list)
{
    json_object *kinds = tw_text_kinds(job, only), *all = tw_json_array();
    for (size_t i = 0; i < tw_json_length(kinds); i++) {
        const json_object *kind = tw_json_at(kinds, i), *rows = tw_json_get(kind, list);
        for (size_t k = 0; k < tw_json_length(rows); k++)
            tw_json_append(all, copy_as(tw_json_at(rows, k), tw_json_text(kind, "handle")));
    }
    json_object_put(kinds);
    return all;
}

json_object *tw_text_sites(const json_object *job, const char *only)
{
    const char *culprit = tw_json_string(tw_json_get(job, "headline"), "site_id");
    json_object *all = gather(job, only, "sites"), *sites = tw_json_array();
    /* The site without a line is no place in the program, so it matters only by what it holds. */
    for (size_t i = 0; i < tw_json_length(all); i++) {
        json_object *site = tw_json_at(all, i);
        if (tw_text_holds_or_grew(site) || !tw_call_has_no_line(tw_json_text(site, "call")))
            tw_json_append(sites, json_object_get(site));
    }
    json_object_put(all);
    for (size_t i = 0; culprit && i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i);
        /* What used up a limit is to blame even if it has freed everything since. */
        if (tw_json_is(site, "id", culprit) &&
            (tw_text_holds_or_grew(site) || tw_json_is(job, "condition", "exhausted")))
            tw_json_set_bool(site, "leads", true);
    }
    tw_text_blame_sites(job, sites);
    return tw_text_sorted(sites, harm_of);
}

static struct tw_phrase hex(uint64_t hash)
{
    return tw_text_phrase("%" PRIx64, hash);
}

json_object *tw_text_sum_rows(const json_object *rows, const struct tw_field *fields,
                              uint64_t (*key)(const json_object *row),
                              void (*add)(json_object *sum, const json_object *row))
{
    json_object *sums = tw_sum_rows(rows, fields, key), *by_key = tw_json_object();
    for (size_t i = 0; i < tw_json_length(sums); i++)
        tw_json_set(by_key, hex(key(tw_json_at(sums, i))).text,
                    json_object_get(tw_json_at(sums, i)));
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        json_object *row = tw_json_at(rows, i), *sum = tw_json_get(by_key, hex(key(row)).text);
        tw_text_add_blamed(sum, row);
        if (add)
            add(sum, row);
    }
    json_object_put(by_key);
    return sums;
}

/* Which calls a library chose is not the user's to fix, so those tell no sites apart. */
static struct tw_phrase look_of(const json_object *site, size_t width)
{
    uint64_t hash = tw_hash_string(tw_hash_string(TW_HASH_START, tw_json_text(site, "handle")),
                                   tw_text_site_place(site, width).text);
    return hex(*tw_json_text(site, "via") ? hash : tw_hash_string(hash, tw_text_site_call(site)));
}

/* A site that leaks stays apart from one that does not, which its facts show. */
static uint64_t entry_key(const json_object *site)
{
    uint64_t hash = tw_hash_string(TW_HASH_START, tw_json_text(site, "id"));
    hash = tw_hash_number(tw_hash_number(hash, tw_json_bool(site, "growing")), tw_judged_of(site));
    return tw_hash_number(tw_hash_number(hash, tw_json_count(site, "live") > 0),
                          tw_json_bool(site, "ignored"));
}

static void add_to_entry(json_object *entry, const json_object *site)
{
    if (!tw_json_get(entry, "sites")) {
        tw_json_set(entry, "sites", tw_json_array());
        tw_json_set(entry, "call_names", tw_json_array());
    }
    tw_json_append(tw_json_get(entry, "sites"), json_object_get((json_object *)site));
    tw_sentences_add(tw_json_get(entry, "call_names"), tw_json_text(site, "call"));
    tw_json_set_int(entry, "peaks", tw_json_int(entry, "peaks") + tw_json_int(site, "peak"));
    if (tw_json_bool(site, "leads"))
        tw_json_set_bool(entry, "leads", true);
    /* One site's arguments and name must not stand for those of another. */
    for (const char *const *key = (const char *[]){"example", "type_name", NULL}; *key; key++)
        if (!tw_json_is(site, *key, tw_json_text(entry, *key)))
            tw_json_set(entry, *key, NULL);
}

json_object *tw_text_entry(const json_object *group)
{
    json_object *sums = tw_text_sum_rows(group, tw_site_fields, entry_key, add_to_entry);
    json_object *entry = json_object_get(tw_json_at(sums, 0));
    json_object_put(sums);
    return entry;
}

static double harm_of_group(const json_object *group)
{
    json_object *entry = tw_text_entry(group);
    double harm = harm_of(entry);
    json_object_put(entry);
    return harm;
}

json_object *tw_text_site_groups(const json_object *job, const char *only, size_t width)
{
    json_object *sites = tw_text_sites(job, only), *site;
    json_object *groups = tw_json_array(), *by_key = tw_json_object();
    for (size_t i = 0; (site = tw_json_at(sites, i)); i++) {
        tw_json_set_string(site, "id", look_of(site, width).text);
        struct tw_phrase key = hex(entry_key(site));
        json_object *group = tw_json_get(by_key, key.text);
        if (!group && (group = tw_json_append(groups, tw_json_array())))
            tw_json_set(by_key, key.text, json_object_get(group));
        tw_json_append(group, json_object_get(site));
    }
    json_object_put(by_key);
    json_object_put(sites);
    return tw_text_sorted(groups, harm_of_group);
}

json_object *tw_text_entries(const json_object *job, const char *only, size_t width)
{
    json_object *groups = tw_text_site_groups(job, only, width), *entries = tw_json_array();
    for (size_t i = 0; i < tw_json_length(groups); i++)
        tw_json_append(entries, tw_text_entry(tw_json_at(groups, i)));
    json_object_put(groups);
    return entries;
}

json_object *tw_text_findings(const json_object *job, const char *only)
{
    json_object *findings = gather(job, only, "findings");
    tw_text_blame_findings(job, findings);
    return tw_text_sorted(findings, tw_row_harm);
}

/* As unsigned, the ranks without a number come last. */
static double lowest_number(const json_object *rank)
{
    return -(double)(uint32_t)tw_rank_number_of(rank);
}

static double earliest_launch(const json_object *rank)
{
    return tw_json_double(rank, "launch_order");
}

static struct tw_phrase process_of(const json_object *rank)
{
    return tw_text_phrase("%d %" PRId64 " %" PRId64 " %s", tw_rank_number_of(rank),
                          tw_json_int(rank, "pid"), tw_json_int(rank, "start_ticks"),
                          tw_json_text(rank, "host"));
}

bool tw_text_is_same_process(const json_object *rank, const json_object *other)
{
    return strcmp(process_of(rank).text, process_of(other).text) == 0;
}

json_object *tw_text_rank_rows(const json_object *job, const char *only)
{
    json_object *all = tw_text_sorted(gather(job, only, "ranks"), tw_site_harm);
    json_object *rows = tw_json_array(), *seen = tw_json_object();
    /* Only the top level lists the ranks of a node that used none of these kinds. */
    const json_object *ranks = only ? NULL : tw_json_get(job, "ranks");
    for (size_t i = 0; i < tw_json_length(ranks); i++)
        tw_json_append(all, copy_as(tw_json_at(ranks, i), NULL));
    for (size_t i = 0; i < tw_json_length(all); i++) {
        json_object *rank = tw_json_at(all, i);
        if (tw_json_get(seen, process_of(rank).text))
            continue;
        tw_json_set_bool(seen, process_of(rank).text, true);
        tw_json_append(rows, json_object_get(rank));
    }
    json_object_put(seen);
    json_object_put(all);
    tw_text_name_ranks(job, rows);
    tw_text_tie_ranks(job, only, rows);
    return tw_text_sorted(tw_text_sorted(rows, lowest_number), earliest_launch);
}

/* A copy of `row` that holds `live` of `kind`, which may be NULL for none. */
static json_object *copy_holding(const json_object *row, const json_object *kind, int64_t live)
{
    json_object *copy = copy_as(row, tw_json_string(kind, "handle"));
    tw_json_set(copy, "live", NULL);
    tw_json_set(copy, "partial", NULL); /* a job's is about its number of sites */
    tw_json_set_int(tw_json_set(copy, "counts", tw_json_object()), "live", live);
    return copy;
}

/* What has a node's growth and verdict for one kind. */
static const json_object *growth_on(const json_object *host, const json_object *kind)
{
    const char *handle = tw_json_text(kind, "handle");
    return tw_kind_named(handle) == TW_KIND_DATATYPE
               ? host
               : tw_json_get(tw_json_get(host, "handles"), handle);
}

static int64_t live_on(const json_object *host, const json_object *kind)
{
    return tw_json_int(tw_json_get(host, "live"), tw_json_text(kind, "handle"));
}

/* A node that holds only ignored handles is "clean". */
static int guilt_on(const json_object *host, const json_object *kind)
{
    const json_object *growth = growth_on(host, kind);
    if (tw_trend_of(growth).growing)
        return 3;
    return live_on(host, kind) <= 0 ? 0 : tw_json_is(growth, "verdict", "clean") ? 1 : 2;
}

static json_object *node_row(const json_object *host, const json_object *kinds)
{
    size_t worst = 0, count = tw_json_length(kinds);
    for (size_t k = 1; k < count; k++)
        if (guilt_on(host, tw_json_at(kinds, k)) > guilt_on(host, tw_json_at(kinds, worst)))
            worst = k;
    int guilt = guilt_on(host, tw_json_at(kinds, worst));
    const json_object *kind = guilt > 0 ? tw_json_at(kinds, worst) : NULL;
    json_object *row = copy_holding(host, kind, live_on(host, kind));
    tw_json_set_string(row, "verdict",
                       kind ? tw_json_string(growth_on(host, kind), "verdict")
                       : tw_json_is(host, "verdict", "unseen") ? "unseen"
                                                               : "clean");
    tw_json_set_double(row, "growth_per_minute",
                       tw_json_double(growth_on(host, kind), "growth_per_minute"));
    bool is_down = tw_json_is(host, "state", "lost") || tw_json_is(host, "state", "died");
    tw_json_set_int(row, "concern", (4 * is_down + guilt) * (int64_t)(count + 1) - (int64_t)worst);
    return row;
}

static double concern_of(const json_object *node)
{
    return tw_json_double(node, "concern");
}

static double amount_of(const json_object *node)
{
    struct tw_trend trend = tw_trend_of(node);
    return trend.growing ? trend.growth_per_minute : (double)tw_json_count(node, "live");
}

json_object *tw_text_node_rows(const json_object *job, const char *only)
{
    json_object *kinds = tw_text_kinds(job, only), *rows = tw_json_array();
    const json_object *hosts = tw_json_get(job, "hosts");
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        tw_json_append(rows, node_row(tw_json_at(hosts, i), kinds));
    json_object_put(kinds);
    return tw_text_sorted(tw_text_sorted(rows, amount_of), concern_of);
}

json_object *tw_text_job_rows(const json_object *jobs)
{
    json_object *rows = tw_json_array();
    for (size_t i = 0; i < tw_json_length(jobs); i++) {
        const json_object *job = tw_json_at(jobs, i), *kind;
        json_object *kinds = tw_text_kinds(job, NULL);
        for (size_t k = 0; (kind = tw_json_at(kinds, k)) && !tw_text_holds_or_grew(kind);)
            k++;
        json_object *row = copy_holding(job, kind, tw_json_count(kind, "live"));
        tw_json_set(row, "handles", NULL);
        if (tw_json_get(kind, "bytes"))
            tw_json_set_int(row, "bytes", tw_figures_of(kind).bytes);
        tw_json_set_int(tw_json_append(rows, row), "misuse_count",
                        tw_text_total(job, "misuse_count"));
        json_object_put(kinds);
    }
    return rows;
}
