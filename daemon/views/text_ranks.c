/* The sites of a rank, and the one that sets it apart from the other ranks. */
#include <math.h>
#include <stdlib.h>

#include "document/holding_rows.h"
#include "model/ranges.h"
#include "views/text_parts.h"

/* What stands out is what does on the page: see web/js/outliers.js. */
enum {
    LEAST_ODD_GAP = 5,
    ODD_SPREADS = 6,
};

static bool leaks_on_few(const json_object *job, const json_object *site)
{
    int64_t leaking = tw_ranges_count_text(tw_json_string(site, "growing_ranks"));
    return leaking > 0 && 2 * leaking <= tw_json_int(job, "rank_count");
}

/* A new object with a kind's listed sites under their ids. */
static json_object *sites_by_id(const json_object *kind)
{
    const json_object *sites = tw_json_get(kind, "sites");
    json_object *by_id = tw_json_object();
    for (size_t i = 0; i < tw_json_length(sites); i++)
        tw_json_set(by_id, tw_json_text(tw_json_at(sites, i), "id"),
                    json_object_get(tw_json_at(sites, i)));
    return by_id;
}

static double held_by(const json_object *rank)
{
    return (double)(tw_json_count(rank, "live") - tw_json_int(rank, "ignored_live"));
}

static int ascending(const void *a, const void *b)
{
    return tw_descending(*(const double *)b, *(const double *)a);
}

static double lower_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

struct usual {
    double median, margin;
};

static struct usual usual_of(const json_object *job, const json_object *kind)
{
    const json_object *ranks = tw_json_get(kind, "ranks");
    /* A kind does not list the ranks of a node that never used it. Those hold none. */
    size_t count = tw_json_length(
        tw_json_get(tw_json_get(kind, "cut"), "ranks") ? ranks : tw_json_get(job, "ranks"));
    double *values = count > 0 ? tw_allocated(calloc(count, sizeof *values)) : NULL;
    if (!values)
        return (struct usual){0, INFINITY};
    for (size_t i = 0; i < count; i++)
        values[i] = held_by(tw_json_at(ranks, i));
    double median = lower_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    double spread = lower_median(values, count);
    free(values);
    return (struct usual){median, fmax(fmax(ODD_SPREADS * spread, median / 2), LEAST_ODD_GAP)};
}

/* The site at which a rank is furthest above the mean of the others; NULL if there is none. */
static json_object *site_of_excess(const json_object *job, const json_object *by_id,
                                   const json_object *rank)
{
    json_object *found = NULL;
    double most = 0, others = fmax(1, tw_json_double(job, "rank_count") - 1);
    for (struct tw_json_member at = {.object = tw_json_get(rank, "top_sites")};
         tw_json_next(&at);) {
        json_object *site = tw_json_get(by_id, at.key);
        double own = tw_json_double(at.object, at.key);
        double excess = own - ((double)tw_json_count(site, "live") - own) / others;
        if (site && !tw_json_bool(site, "ignored") && excess > most) {
            found = site;
            most = excess;
        }
    }
    return found;
}

static json_object *add_odd(json_object *odds, json_object *site, const json_object *kind)
{
    json_object *odd = tw_json_set(odds, tw_json_text(site, "id"), tw_json_object());
    tw_json_set(odd, "site", json_object_get(site));
    tw_json_set_string(odd, "handle", tw_json_text(kind, "handle"));
    return odd;
}

static void add_holder(json_object *odd, const json_object *rank, double median)
{
    json_object *holders = tw_json_get(odd, "holders");
    tw_json_append(holders ? holders : tw_json_set(odd, "holders", tw_json_array()),
                   tw_json_copy(rank));
    tw_json_set_int(odd, "most", (int64_t)fmax(tw_json_double(odd, "most"), held_by(rank)));
    tw_json_set_int(odd, "median", (int64_t)median);
}

static void name_holders(json_object *odd)
{
    const json_object *holders = tw_json_get(odd, "holders"), *rank;
    struct tw_ranges ranks = {0};
    for (size_t i = 0; (rank = tw_json_at(holders, i)); i++)
        tw_ranges_add(&ranks, tw_rank_number_of(rank), tw_rank_number_of(rank));
    if (holders)
        tw_json_set(odd, "rank_ranges", tw_ranges_json(&ranks));
    tw_ranges_clear(&ranks);
}

/* `odds` holds each row under its site's id. */
static void add_odds_of(json_object *odds, const json_object *job, const json_object *kind)
{
    json_object *by_id = sites_by_id(kind);
    struct tw_ranges leaking = {0};
    for (struct tw_json_member at = {.object = by_id}; tw_json_next(&at);) {
        if (!leaks_on_few(job, at.value))
            continue;
        json_object *odd = add_odd(odds, at.value, kind);
        tw_json_set_bool(odd, "leak", true);
        tw_json_set_string(odd, "rank_ranges", tw_json_string(at.value, "growing_ranks"));
        tw_ranges_add_text(&leaking, tw_json_string(at.value, "growing_ranks"));
    }
    const json_object *ranks = tw_json_get(kind, "ranks"), *rank;
    struct usual usual = usual_of(job, kind);
    for (size_t i = 0; (rank = tw_json_at(ranks, i)); i++) {
        int32_t number = tw_rank_number_of(rank);
        bool is_odd = number >= 0 && held_by(rank) - usual.median >= usual.margin &&
                      !tw_ranges_have(&leaking, number);
        json_object *site = is_odd ? site_of_excess(job, by_id, rank) : NULL;
        json_object *odd = tw_json_get(odds, tw_json_text(site, "id"));
        if (site && !tw_json_bool(odd, "leak") && !tw_site_is_in_use(site))
            add_holder(odd ? odd : add_odd(odds, site, kind), rank, usual.median);
    }
    tw_ranges_clear(&leaking);
    json_object_put(by_id);
}

static double harm_of(const json_object *odd)
{
    return tw_site_harm(tw_json_get(odd, "site"));
}

static double leaks(const json_object *odd)
{
    return tw_json_bool(odd, "leak");
}

json_object *tw_text_odd_ranks(const json_object *job, const char *only)
{
    json_object *kinds = tw_job_has_launches(job) ? NULL : tw_text_kinds(job, only);
    json_object *by_site = tw_json_object(), *odds = tw_json_array();
    for (size_t i = 0; i < tw_json_length(kinds); i++)
        add_odds_of(by_site, job, tw_json_at(kinds, i));
    for (struct tw_json_member at = {.object = by_site}; tw_json_next(&at);)
        name_holders(tw_json_append(odds, json_object_get(at.value)));
    json_object_put(by_site);
    json_object_put(kinds);
    return tw_text_sorted(tw_text_sorted(odds, harm_of), leaks);
}

struct tw_phrase tw_text_oddity(const json_object *odd)
{
    const json_object *site = tw_json_get(odd, "site");
    bool is_one = tw_ranges_count_text(tw_json_string(odd, "rank_ranges")) == 1;
    if (tw_json_bool(odd, "leak"))
        return tw_text_phrase("%s %ss, %s",
                              tw_judged_of(site) == TW_JUDGED_HOARD ? "hoard of" : "leak of",
                              tw_json_text(odd, "handle"), tw_text_growth_of(site).text);
    return tw_text_phrase(
        "%s%s, against a median of %s%s", is_one ? "" : "up to ",
        tw_text_plural(tw_json_int(odd, "most"), tw_json_text(odd, "handle")).text,
        tw_format_count(tw_json_int(odd, "median")).text,
        tw_json_bool(site, "growing") ? "" : ", no leak");
}

/* A rank that leaks is never tied to a site that does not. */
static void tie_to_odd(json_object *ranks, const json_object *odd)
{
    json_object *site = tw_json_get(odd, "site"), *rank;
    struct tw_ranges numbers = {0};
    tw_ranges_add_text(&numbers, tw_json_string(odd, "rank_ranges"));
    for (size_t i = 0; (rank = tw_json_at(ranks, i)); i++)
        if (tw_ranges_have(&numbers, tw_rank_number_of(rank)) && !tw_json_get(rank, "site") &&
            tw_json_is(rank, "handle", tw_json_text(odd, "handle")) &&
            (!tw_json_bool(rank, "growing") || tw_json_bool(site, "growing")))
            tw_json_set(rank, "site", json_object_get(site));
    tw_ranges_clear(&numbers);
}

void tw_text_tie_ranks(const json_object *job, const char *only, json_object *ranks)
{
    json_object *odds = tw_text_odd_ranks(job, only), *by_kind = tw_json_object(), *rank;
    for (size_t i = 0; i < tw_json_length(odds); i++)
        tie_to_odd(ranks, tw_json_at(odds, i));
    struct tw_block block;
    for (size_t i = 0; (block = tw_block_at(job, i)).json; i++)
        tw_json_set(by_kind, block.handle, sites_by_id(block.json));
    for (size_t i = 0; (rank = tw_json_at(ranks, i)); i++) {
        /* A rank lists its leaks first. */
        struct tw_json_member first = {.object = tw_json_get(rank, "top_sites")};
        const json_object *sites = tw_json_get(by_kind, tw_json_text(rank, "handle"));
        if (tw_json_bool(rank, "growing") && !tw_json_get(rank, "site") && tw_json_next(&first))
            tw_json_set(rank, "site", json_object_get(tw_json_get(sites, first.key)));
    }
    json_object_put(by_kind);
    json_object_put(odds);
}

/* Other launches have ranks of the same number, so only the process's own list tells what is its.
 */
static json_object *sites_of_process(const json_object *kind, const json_object *process)
{
    const json_object *ranks = tw_json_get(kind, "ranks"), *row;
    for (size_t i = 0; (row = tw_json_at(ranks, i)) && !tw_text_is_same_process(row, process);)
        i++;
    json_object *block = tw_json_object(), *own = tw_json_object(), *by_id = sites_by_id(kind);
    json_object *sites = tw_json_set(block, "sites", tw_json_array());
    tw_json_append(tw_json_set(block, "ranks", tw_json_array()), tw_json_copy(process));
    for (struct tw_json_member at = {.object = tw_json_get(row, "top_sites")}; tw_json_next(&at);) {
        if (!tw_json_get(by_id, at.key))
            continue;
        json_object *site = tw_json_append(sites, tw_json_copy(tw_json_get(by_id, at.key)));
        if (!tw_json_bool(row, "growing"))
            tw_json_set(site, "growing_ranks", NULL);
        tw_json_set(site, "growth_per_minute", NULL);
        tw_json_set(
            tw_json_set(tw_json_set(own, at.key, tw_json_object()), "counts", tw_json_object()),
            "live", json_object_get(at.value));
    }
    json_object *rows = tw_sites_of_rank(block, tw_rank_number_of(process), own);
    json_object_put(by_id);
    json_object_put(own);
    json_object_put(block);
    return rows;
}

static double guilt_of(const json_object *site)
{
    return tw_json_bool(site, "ignored")
               ? -1
               : tw_json_bool(site, "growing") + tw_json_bool(site, "odd");
}

json_object *tw_text_rank_sites(const json_object *job, const char *only,
                                const json_object *process, const json_object *answers)
{
    json_object *kinds = tw_text_kinds(job, only), *all = tw_json_array(), *kind;
    int32_t number = tw_rank_number_of(process);
    for (size_t i = 0; (kind = tw_json_at(kinds, i)); i++) {
        json_object *answer = tw_json_get(answers, tw_json_text(kind, "handle"));
        json_object *sites = tw_job_has_launches(job) || number < 0
                                 ? sites_of_process(kind, process)
                             : answer ? json_object_get(tw_json_get(answer, "sites"))
                                      : tw_sites_of_rank(kind, number, NULL);
        for (size_t k = 0; k < tw_json_length(sites); k++) {
            json_object *site = tw_json_append(all, tw_json_copy(tw_json_at(sites, k)));
            tw_json_set_bool(site, "odd", tw_json_bool(site, "growing") && leaks_on_few(job, site));
        }
        json_object_put(sites);
    }
    json_object_put(kinds);
    return tw_text_sorted(all, guilt_of);
}
