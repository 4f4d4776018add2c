#include "model/holdings.h"

/* As unsigned, the unknown ranks come last. */
static bool holds_more(struct tw_rank_share a, struct tw_rank_share b)
{
    return a.live != b.live ? a.live > b.live : (uint32_t)a.rank < (uint32_t)b.rank;
}

void tw_top_ranks_offer(struct tw_top_ranks *top, struct tw_rank_share holder)
{
    for (size_t i = 0; i < TW_TOP_COUNT && holder.live > 0; i++)
        if (holds_more(holder, top->items[i])) {
            struct tw_rank_share pushed = top->items[i];
            top->items[i] = holder;
            holder = pushed;
        }
}

/* A rank may have several tallies at one site. */
struct tw_top_ranks tw_site_top_ranks(const struct tw_site *site)
{
    struct tw_top_ranks top = site->retired_top;
    struct tw_tally *const *tallies = (struct tw_tally *const *)site->tallies.items;
    for (size_t i = 0; i < site->tallies.count; i++)
        tallies[i]->rank->summed += tw_counts_live(tallies[i]->usage.counts);
    for (size_t i = 0; i < site->tallies.count; i++) {
        struct tw_rank *rank = tallies[i]->rank;
        tw_top_ranks_offer(&top, (struct tw_rank_share){rank->summed, rank->number});
        rank->summed = 0;
    }
    return top;
}

static bool leaks_at(const struct tw_rank *rank, const struct tw_site *site)
{
    return site->trend.growing && tw_ranges_have(&site->growing_ranks, rank->number);
}

static bool is_worse(const struct tw_rank *rank, struct tw_site_share a, struct tw_site_share b)
{
    if (!b.site || leaks_at(rank, a.site) != leaks_at(rank, b.site))
        return !b.site || leaks_at(rank, a.site);
    return a.live != b.live ? a.live > b.live : strcmp(a.site->id, b.site->id) < 0;
}

static void offer_site(const struct tw_rank *rank, struct tw_top_sites *top,
                       struct tw_site_share holding)
{
    if (!is_worse(rank, holding, top->items[TW_TOP_COUNT - 1]))
        return;
    for (size_t i = 0; i < TW_TOP_COUNT && holding.site; i++)
        if (is_worse(rank, holding, top->items[i])) {
            struct tw_site_share pushed = top->items[i];
            top->items[i] = holding;
            holding = pushed;
        }
}

/* Calls `take` once for each site at which the rank holds any. */
static void visit_holdings(const struct tw_rank *rank,
                           void (*take)(const struct tw_rank *, struct tw_site *, int64_t, void *),
                           void *context)
{
    struct tw_tally *const *tallies = (struct tw_tally *const *)rank->tallies.items;
    for (size_t i = 0; i < rank->tallies.count; i++)
        if (tallies[i]->site)
            tallies[i]->site->summed += tw_counts_live(tallies[i]->usage.counts);
    for (size_t i = 0; i < rank->tallies.count; i++) {
        struct tw_site *site = tallies[i]->site;
        if (site && site->summed > 0)
            take(rank, site, site->summed, context);
        if (site)
            site->summed = 0;
    }
}

static void tell_rank(const struct tw_rank *rank, struct tw_site *site, int64_t live, void *tops)
{
    offer_site(rank, (struct tw_top_sites *)tops + tw_calls[site->call].kind,
               (struct tw_site_share){live, site});
}

void tw_rank_top_sites(const struct tw_rank *rank, struct tw_top_sites tops[TW_KIND_COUNT])
{
    memmove(tops, rank->retired_tops, sizeof rank->retired_tops);
    visit_holdings(rank, tell_rank, tops);
}

static void tell_site(const struct tw_rank *rank, struct tw_site *site, int64_t live, void *unused)
{
    (void)unused;
    tw_top_ranks_offer(&site->retired_top, (struct tw_rank_share){live, rank->number});
}

void tw_holdings_retire(struct tw_rank *rank)
{
    tw_rank_top_sites(rank, rank->retired_tops);
    visit_holdings(rank, tell_site, NULL);
}
