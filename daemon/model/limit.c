#include "model/limit.h"

#include <math.h>
#include <sys/param.h>

enum {
    SIZE_ERROR = 3,    /* the factor to which bytes are estimated */
    BURST_SECONDS = 15 /* a healthy program may make handles for so long at a stretch */
};

struct use {
    int64_t live, since_tick;
    bool is_seen, is_pending;
};

/* The live requests that take a place in MPI's pool. A rank reads its counts one after another, so
 * the bytes have the last word. */
static int64_t kept_requests(const struct tw_rank *rank)
{
    const struct tw_figures *own = &rank->figures[TW_KIND_REQUEST];
    return own->bytes > 0 ? MAX(0, tw_counts_live(own->counts) - rank->shared_requests) : 0;
}

double tw_rank_kept_share(const struct tw_rank *rank, double bytes_each)
{
    double bytes = (double)rank->figures[TW_KIND_REQUEST].bytes;
    return fmin(1, bytes_each * (double)kept_requests(rank) / fmax(1, bytes));
}

static struct use use_of(const struct tw_rank *rank, enum tw_kind limited)
{
    struct use use = {0};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!tw_kind_counts_toward(kind, limited))
            continue;
        int64_t live = tw_counts_live(rank->figures[kind].counts);
        use.live += live;
        use.since_tick += live > rank->low_since[kind] ? live - rank->low_since[kind] : 0;
        use.is_seen |= rank->figures[kind].counts.created > 0;
        use.is_pending |= rank->pending & TW_KIND_BIT(kind);
    }
    if (limited == TW_KIND_REQUEST) {
        use.since_tick = (int64_t)((double)use.since_tick * (double)kept_requests(rank) /
                                   fmax(1, (double)use.live));
        use.live = kept_requests(rank);
    }
    return use;
}

int64_t tw_rank_use(const struct tw_rank *rank, enum tw_kind limited)
{
    return use_of(rank, limited).live;
}

bool tw_limit_is_nearly_full(const struct tw_limit *limit)
{
    return limit->limit > 0 && tw_kind_is_near_limit(limit->resource, limit->used, 0, limit->limit);
}

static double room_of(const struct tw_limit *limit)
{
    return fmax(0, (double)limit->limit - (double)limit->used);
}

/* A job that leaks in steps dies in one of them, so its time counts down between two. A step that
 * only just fits is taken to be the last. */
static double seconds_left(const struct tw_rise *rise, double room, double now)
{
    double per_second = rise->per_minute / 60, period = rise->step_seconds;
    if (!period)
        return room / per_second;
    double steps = (room + rise->unsettled) / (per_second * period);
    return fmax(1, ceil(steps - 0.1)) * period - fmin(now - rise->last_step, period);
}

struct tw_limit tw_limit_forecast(const struct tw_job *job, struct tw_limit limit)
{
    bool rises = limit.rise.per_minute > 0, runs = job->running_ranks > 0 && limit.limit > 0;
    limit.seconds_left =
        rises && runs ? seconds_left(&limit.rise, room_of(&limit), job->ticked) : INFINITY;
    limit.is_after_time_limit = isfinite(limit.seconds_left) && job->time_limit > job->ticked &&
                                job->time_limit < job->ticked + limit.seconds_left;
    bool is_fatal =
        tw_limit_is_nearly_full(&limit) || (rises && !limit.is_after_time_limit &&
                                            limit.rise.amount >= tw_rise_evidence(room_of(&limit)));
    if (limit.is_reached || (runs && is_fatal && limit.is_explained))
        limit.level = TW_LEVEL_CRITICAL;
    else
        limit.level = rises && limit.is_explained ? TW_LEVEL_WARNING : TW_LEVEL_OK;
    return limit;
}

bool tw_limit_is_due(const struct tw_limit *limit, double seconds)
{
    bool is_no_burst =
        limit->rise.seconds > BURST_SECONDS || limit->rise.amount > room_of(limit) / 2;
    return limit->level == TW_LEVEL_CRITICAL && !limit->is_after_time_limit &&
           limit->seconds_left < seconds && is_no_burst;
}

/* An MPI may have been built or set up to allow more than is usual. The peak of requests shows
 * nothing, since it includes the shared ones. */
static int64_t known_limit(const struct tw_job *job, enum tw_kind kind)
{
    int64_t limit = job->kinds[kind].limit;
    return kind != TW_KIND_REQUEST && job->kinds[kind].peak - limit / 100 > limit ? 0 : limit;
}

/* Every MPI has a limit on communicators, so there it is news that we do not know it. */
static bool is_limited(const struct tw_job *job, enum tw_kind kind)
{
    return kind == TW_KIND_COMMUNICATOR || known_limit(job, kind) > 0;
}

/* Some calls crash at the limit, so dying in a constructor is evidence too. Without that, the rank
 * must have all but reached it. */
struct tw_limit tw_rank_limit(const struct tw_rank *rank, int resource)
{
    if (resource == TW_RESOURCE_MEMORY)
        return tw_limit_forecast(rank->job, rank->job->memory);
    struct use use = use_of(rank, resource);
    /* A rank withdraws a pool's limit when it holds mostly references, which take nothing. */
    bool is_withdrawn = resource != TW_KIND_COMMUNICATOR && rank->unlimited & TW_KIND_BIT(resource);
    if (!use.is_seen || is_withdrawn || !is_limited(rank->job, resource))
        return (struct tw_limit){.seconds_left = INFINITY};
    int64_t limit = known_limit(rank->job, resource),
            files = tw_counts_live(rank->figures[TW_KIND_FILE].counts);
    struct tw_limit own = {resource,
                           true,
                           limit,
                           use.live,
                           rank->number,
                           .rise = rank->rises[resource],
                           .is_explained = true};
    own.rise.unsettled += (double)use.since_tick;
    if (limit > 0 && rank->refused_at[resource] > 0) {
        own.used = rank->refused_at[resource];
        own.is_reached = true;
    } else if (limit > 0 && rank->state == TW_DIED) {
        own.is_reached = use.is_pending ? tw_kind_is_near_limit(resource, use.live, files, limit)
                                        : use.live >= limit - limit / 1000;
    }
    return tw_limit_forecast(rank->job, own);
}

bool tw_limit_is_nearer(const struct tw_limit *one, const struct tw_limit *other)
{
    if (!one->is_used || !other->is_used)
        return one->is_used;
    if (one->is_reached != other->is_reached)
        return one->is_reached;
    if (one->level != other->level)
        return one->level > other->level;
    /* Ranks that leak alike would otherwise take turns. */
    if (one->seconds_left < 0.98 * other->seconds_left ||
        other->seconds_left < 0.98 * one->seconds_left)
        return one->seconds_left < other->seconds_left;
    double own = (double)one->used / fmax(1, (double)one->limit),
           others = (double)other->used / fmax(1, (double)other->limit);
    return own == others || isfinite(one->seconds_left) ? one->rank < other->rank : own > others;
}

struct tw_limit tw_job_limit(const struct tw_job *job, int resource)
{
    if (resource == TW_RESOURCE_MEMORY)
        return tw_limit_forecast(job, job->memory);
    struct tw_limit nearest = tw_limit_forecast(job, job->kinds[resource].reached_earlier);
    for (size_t i = 0; i < job->ranks.count && is_limited(job, resource); i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        bool is_past = job->running_ranks > 0 && rank->state != TW_RUNNING;
        /* A test suite may have left thousands of these. */
        if (is_past && rank->state != TW_DIED && !rank->refused_at[resource])
            continue;
        struct tw_limit own = tw_rank_limit(rank, resource);
        if ((!is_past || own.is_reached) && tw_limit_is_nearer(&own, &nearest))
            nearest = own;
    }
    return nearest;
}

struct tw_limit tw_job_limit_for_kind(const struct tw_job *job, enum tw_kind kind)
{
    struct tw_limit nearest = {.seconds_left = INFINITY};
    for (int resource = 0; job->kinds[kind].is_seen && resource < TW_RESOURCE_COUNT; resource++) {
        if (!tw_kind_uses(kind, resource))
            continue;
        struct tw_limit limit = tw_job_limit(job, resource);
        const struct tw_site *site = limit.level ? tw_limit_site(job, &limit) : NULL;
        if (site && tw_site_kind(site) == kind && limit.limit > 0 &&
            tw_limit_is_nearer(&limit, &nearest))
            nearest = limit;
    }
    return nearest;
}

/* Only the requests that hold bytes take a place in the pool. */
static bool goes_by_bytes(const struct tw_limit *limit)
{
    return limit->resource == TW_RESOURCE_MEMORY || limit->resource == TW_KIND_REQUEST;
}

static const struct tw_site *find_holder(const struct tw_job *job, const struct tw_limit *limit)
{
    const struct tw_site *by_live = NULL, *by_peak = NULL;
    int64_t held = 0, most = 0;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (!tw_kind_uses(tw_site_kind(site), limit->resource))
            continue;
        struct tw_ranges ranks = tw_site_ranks(site);
        bool is_there = limit->rank < 0 || tw_ranges_have(&ranks, limit->rank);
        tw_ranges_clear(&ranks);
        /* A site's live count is over all ranks, and its peak is on one. */
        int64_t live = tw_counts_live(site->usage.counts);
        live = MIN(live, site->peak);
        live = goes_by_bytes(limit) ? site->usage.bytes : live;
        held += is_there ? live : 0;
        if (is_there && live > most) {
            most = live;
            by_live = site;
        }
        if (!by_peak || site->peak > by_peak->peak)
            by_peak = site;
    }
    /* Destructors may have freed everything after the failure. */
    return held > limit->used / 2 || !limit->is_reached ? by_live : by_peak;
}

static const struct tw_site *find_grower(const struct tw_job *job, const struct tw_limit *limit)
{
    const struct tw_site *worst = NULL;
    double most = 0;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (!site->trend.growing || !tw_kind_uses(tw_site_kind(site), limit->resource) ||
            (limit->rank >= 0 && !tw_ranges_have(&site->growing_ranks, limit->rank)))
            continue;
        struct tw_figures figures = tw_site_figures(site);
        double harm =
            goes_by_bytes(limit) ? tw_figures_harm(&figures) : site->trend.growth_per_minute;
        if (harm > most) {
            most = harm;
            worst = site;
        }
    }
    return worst;
}

/* Large handles fill the memory long before their pool, also while the memory has no forecast yet.
 */
static bool fills_memory_first(const struct tw_job *job, const struct tw_limit *limit,
                               const struct tw_site *site)
{
    double each = tw_bytes_each(site->usage.bytes, site->usage.counts);
    return limit->resource != TW_RESOURCE_MEMORY && job->memory.limit > 0 &&
           each * room_of(limit) > SIZE_ERROR * room_of(&job->memory);
}

const struct tw_site *tw_limit_site(const struct tw_job *job, const struct tw_limit *limit)
{
    if (limit->level == TW_LEVEL_OK)
        return NULL;
    if (limit->is_reached)
        return find_holder(job, limit);
    const struct tw_site *site = find_grower(job, limit);
    for (int kind = 0; !site && kind < TW_KIND_COUNT; kind++)
        site = tw_kind_uses(kind, limit->resource) ? job->kinds[kind].suspect : NULL;
    if (limit->level == TW_LEVEL_CRITICAL)
        return site ? site : find_holder(job, limit);
    return site && !fills_memory_first(job, limit, site) ? site : NULL;
}
