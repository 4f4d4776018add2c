#include "model/limit.h"

struct use {
    int64_t live, peak;
    bool is_seen, is_pending;
};

static struct use use_of(const struct tw_rank *rank, enum tw_kind limited)
{
    struct use use = {.peak = rank->figures[limited].peak};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!tw_kind_counts_toward(kind, limited))
            continue;
        use.live += tw_counts_live(rank->figures[kind].counts);
        use.is_seen |= rank->figures[kind].counts.created > 0;
        use.is_pending |= rank->pending & TW_KIND_BIT(kind);
    }
    return use;
}

/* Some calls crash at the limit, so dying in a constructor is evidence too. Without that, the rank
 * must have all but reached it. */
static struct tw_limit limit_of(const struct tw_rank *rank, enum tw_kind kind, struct use use)
{
    struct tw_limit own = {rank->job->kinds[kind].limit, use.live, rank->number, false};
    int64_t files = tw_counts_live(rank->figures[TW_KIND_FILE].counts);
    if (rank->refused_at[kind] > 0) {
        own.used = rank->refused_at[kind];
        own.is_reached = true;
    } else if (rank->state == TW_DIED) {
        own.is_reached = use.is_pending ? tw_kind_is_near_limit(kind, use.live, files, own.limit)
                                        : use.live >= own.limit - own.limit / 1000;
    }
    return own;
}

static bool is_nearer(struct tw_limit one, struct tw_limit other)
{
    if (one.is_reached != other.is_reached)
        return one.is_reached;
    return one.used == other.used ? one.rank < other.rank : one.used > other.used;
}

struct tw_limit tw_job_limit(const struct tw_job *job, enum tw_kind kind)
{
    struct tw_limit nearest = job->kinds[kind].reached_earlier;
    for (size_t i = 0; job->kinds[kind].limit > 0 && i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        struct use use = use_of(rank, kind);
        struct tw_limit own = limit_of(rank, kind, use);
        /* This MPI was built or set up to allow more than is usual. */
        if (use.peak - own.limit / 100 > own.limit)
            return (struct tw_limit){0};
        bool is_past = job->running_ranks > 0 && rank->state != TW_RUNNING;
        if (!use.is_seen || (is_past && !own.is_reached))
            continue;
        if (!nearest.limit || is_nearer(own, nearest))
            nearest = own;
    }
    return nearest;
}

const struct tw_site *tw_limit_holder(const struct tw_job *job, enum tw_kind limited,
                                      const struct tw_limit *limit)
{
    const struct tw_site *by_live = NULL, *by_peak = NULL;
    int64_t held = 0, most = 0;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (!tw_kind_counts_toward(tw_site_kind(site), limited))
            continue;
        struct tw_ranges ranks = tw_site_ranks(site);
        bool is_there = limit->rank < 0 || tw_ranges_have(&ranks, limit->rank);
        tw_ranges_clear(&ranks);
        /* A site's live count is over all ranks, and its peak is on one. */
        int64_t live = tw_counts_live(site->usage.counts);
        live = live < site->peak ? live : site->peak;
        held += is_there ? live : 0;
        if (is_there && live > most) {
            most = live;
            by_live = site;
        }
        if (!by_peak || site->peak > by_peak->peak)
            by_peak = site;
    }
    /* Destructors may have freed everything after the failure. */
    return held > limit->used / 2 ? by_live : by_peak;
}
