#include "document/holding_rows.h"

#include <math.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/json_read.h"
#include "document/vocabulary.h"
#include "model/holdings.h"
#include "model/site.h"

void tw_json_set_top_ranks(json_object *row, const struct tw_job *job, const struct tw_site *site)
{
    struct tw_top_ranks top = tw_site_top_ranks(site);
    json_object *list = tw_json_array();
    for (const struct tw_rank_share *at = top.items; at < top.items + TW_TOP_COUNT && at->live;
         at++) {
        json_object *entry = tw_json_append(list, tw_json_object());
        tw_json_set(entry, "rank", at->rank < 0 ? NULL : tw_json_new_int(at->rank));
        tw_json_set_string(entry, "host", job->host);
        tw_json_set_int(entry, "live", at->live);
    }
    tw_json_set(row, "top_ranks", tw_json_pack(list));
}

void tw_json_set_top_sites(json_object *row, const struct tw_rank *rank, enum tw_kind kind)
{
    struct tw_top_sites tops[TW_KIND_COUNT];
    tw_rank_top_sites(rank, tops);
    json_object *sites = tw_json_set(row, "top_sites", tw_json_object());
    for (size_t i = 0; i < TW_TOP_COUNT && tops[kind].items[i].site; i++)
        tw_json_set_int(sites, tops[kind].items[i].site->id, tops[kind].items[i].live);
}

/* The stored list has the running ranks too, which have their tallies again. */
static void restore_top_ranks(struct tw_site *site, const json_object *stored)
{
    json_object *list = tw_json_open(stored);
    struct tw_top_ranks running = tw_site_top_ranks(site);
    for (size_t i = 0; i < tw_json_length(list); i++) {
        struct tw_rank_share holder = {tw_json_int(tw_json_at(list, i), "live"),
                                       tw_rank_number_of(tw_json_at(list, i))};
        for (struct tw_rank_share *at = running.items; at < running.items + TW_TOP_COUNT; at++)
            if (at->live == holder.live && at->rank == holder.rank)
                at->live = holder.live = 0;
        tw_top_ranks_offer(&site->retired_top, holder);
    }
    json_object_put(list);
}

void tw_holdings_restore(struct tw_job *job, enum tw_kind kind, const json_object *block)
{
    const json_object *sites = tw_json_get(block, "sites"), *ranks = tw_json_get(block, "ranks");
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        struct tw_site *site = tw_site_find(job, tw_json_text(tw_json_at(sites, i), "id"));
        if (site)
            restore_top_ranks(site, tw_json_get(tw_json_at(sites, i), "top_ranks"));
    }
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        struct tw_json_member at = {.object = tw_json_get(tw_json_at(ranks, i), "top_sites")};
        for (size_t count = 0; rank->retired && count < TW_TOP_COUNT && tw_json_next(&at);) {
            struct tw_site_share holding = {tw_json_int(at.object, at.key),
                                            tw_site_find(job, at.key)};
            if (holding.site)
                rank->retired_tops[kind].items[count++] = holding;
        }
    }
}

json_object *tw_rank_counts_by_site(const struct tw_job *job, int32_t number)
{
    const struct tw_rank *found = NULL;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->number == number && (found || rank->retired))
            return NULL;
        found = rank->number == number ? rank : found;
    }
    json_object *own = found ? tw_json_object() : NULL;
    for (size_t i = 0; own && i < found->tallies.count; i++) {
        const struct tw_tally *tally = found->tallies.items[i];
        json_object *row = tally->site ? tw_json_get(own, tally->site->id) : NULL;
        if (tally->site && !row)
            row = tw_json_set(own, tally->site->id, tw_json_object());
        if (row)
            tw_json_set(row, "counts",
                        tw_counts_to_json(tw_counts_plus(tw_counts_of(row), tally->usage.counts)));
    }
    return own;
}

struct span {
    int64_t least, most;
};

/* Several launches each have a process with the rank's number, and theirs add up. */
static struct span ask_processes(const json_object *processes, const char *site_id)
{
    struct span span = {0};
    for (size_t i = 0; i < tw_json_length(processes); i++) {
        const json_object *sites = tw_json_get(tw_json_at(processes, i), "top_sites");
        int64_t unlisted = tw_json_count(tw_json_at(processes, i), "live");
        for (struct tw_json_member at = {.object = sites}; tw_json_next(&at);)
            unlisted -= tw_json_int(sites, at.key);
        span.least += tw_json_int(sites, site_id);
        span.most += tw_json_get(sites, site_id) ? tw_json_int(sites, site_id) : MAX(0, unlisted);
    }
    return span;
}

/* Each holder that the list leaves out has at least one, and no more than the list's last. So
 * where they all hold the same, as most do, the site's total gives each one's count. */
static struct span ask_site(const json_object *site, int32_t number, bool numbers_are_unique)
{
    const json_object *top = tw_json_get(site, "top_ranks");
    int64_t listed = 0, rest = tw_json_count(site, "live"), last = rest;
    for (size_t i = 0; i < tw_json_length(top); i++) {
        last = tw_json_int(tw_json_at(top, i), "live");
        listed += tw_rank_number_of(tw_json_at(top, i)) == number ? last : 0;
        rest -= last;
    }
    if (!numbers_are_unique || listed > 0)
        return (struct span){listed, listed + (numbers_are_unique ? 0 : MAX(0, rest))};
    int64_t others = tw_ranges_count_text(tw_json_string(site, "rank_ranges")) -
                     (int64_t)tw_json_length(top) - 1;
    return (struct span){(int64_t)fmax(1, (double)rest - (double)others * (double)last),
                         MIN(last, rest - others)};
}

static bool leaks_on(const json_object *site, int32_t number)
{
    return tw_ranges_text_has(tw_json_string(site, "growing_ranks"), number);
}

/* Takes over `counts`, which is NULL where only the live count is known. */
static json_object *own_row(const json_object *site, int32_t number, struct span live,
                            json_object *counts)
{
    json_object *row = tw_json_copy(site);
    bool is_exact = live.least == live.most, leaks = leaks_on(site, number);
    struct tw_figures whole = tw_figures_of(site);
    if (!counts) {
        counts = tw_json_object();
        for (const char *const *key = (const char *[]){"created", "committed", "freed", NULL}; *key;
             key++)
            tw_json_set(counts, *key, NULL);
        tw_json_set(counts, "live", is_exact ? tw_json_new_int(live.most) : NULL);
    }
    tw_json_set(row, "counts", counts);
    tw_json_set_int(row, "live_at_most", live.most);
    tw_json_set_int(row, "job_live", tw_counts_live(whole.counts));
    tw_json_set(row, "bytes",
                is_exact && tw_json_get(site, "bytes")
                    ? tw_json_new_int((int64_t)fmin(
                          0x1p53, tw_bytes_each(whole.bytes, whole.counts) * (double)live.most))
                    : NULL);
    tw_json_set_bool(row, "growing", leaks);
    if (!leaks || tw_ranges_count_text(tw_json_string(site, "growing_ranks")) > 1)
        tw_json_set(row, "growth_per_minute", NULL);
    return row;
}

static int by_own_count(const void *left, const void *right)
{
    const json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int order = tw_descending(tw_json_double(a, "live_at_most"), tw_json_double(b, "live_at_most"));
    return order ? order : strcmp(tw_json_text(a, "id"), tw_json_text(b, "id"));
}

static json_object *processes_numbered(const json_object *ranks, int32_t number, bool *are_unique)
{
    json_object *processes = tw_json_array();
    struct tw_ranges seen = {0};
    *are_unique = true;
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        int32_t own = tw_rank_number_of(tw_json_at(ranks, i));
        *are_unique &= own >= 0 && !tw_ranges_have(&seen, own);
        tw_ranges_add(&seen, own, own);
        if (own == number)
            tw_json_append(processes, json_object_get(tw_json_at(ranks, i)));
    }
    tw_ranges_clear(&seen);
    return processes;
}

json_object *tw_sites_of_rank(const json_object *block, int32_t number, const json_object *own)
{
    bool are_unique;
    const json_object *sites = tw_json_get(block, "sites");
    json_object *processes = processes_numbered(tw_json_get(block, "ranks"), number, &are_unique);
    json_object *rows = tw_json_array();
    own = tw_json_length(processes) == 1 ? own : NULL;
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        const char *id = tw_json_text(site, "id");
        struct span live = {0};
        if (own) {
            live.least = live.most = tw_json_count(tw_json_get(own, id), "live");
        } else if (tw_json_count(site, "live") > 0 && tw_row_has_rank(site, number)) {
            struct span one = ask_processes(processes, id),
                        two = ask_site(site, number, are_unique);
            live = (struct span){MAX(one.least, two.least), MIN(one.most, two.most)};
        }
        if (live.most > 0 || leaks_on(site, number))
            tw_json_append(rows,
                           own_row(site, number, live,
                                   json_object_get(tw_json_get(tw_json_get(own, id), "counts"))));
    }
    if (tw_json_length(rows) > 1)
        json_object_array_sort(rows, by_own_count);
    json_object_put(processes);
    return rows;
}
