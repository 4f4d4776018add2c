#include "alerts/trends.h"

#include <math.h>
#include <stdlib.h>

#include "alerts/rank_curves.h"
#include "model/launch.h"

enum {
    /* The ranks of one launch end within this time of each other, and of their job. */
    ENDING_SECONDS = 15,
    RISING_SECONDS = 5,
};

struct past_growth {
    struct tw_trend *of;
    struct tw_trend trend;
};

struct tw_trends {
    struct tw_job *job;
    struct tw_list ranks; /* struct tw_rank_curves, of the ranks that run or ended last */
    size_t ranks_seen;
    struct tw_list past; /* struct past_growth, of sites and the job, from earlier launches */
    double last_tick, last_ran;
    bool growing[TW_KIND_COUNT]; /* on a running rank */
};

struct tw_trends *tw_trends_create(struct tw_job *job)
{
    struct tw_trends *trends = calloc(1, sizeof *trends);
    if (trends)
        *trends = (struct tw_trends){.job = job, .last_tick = job->started};
    return trends;
}

void tw_trends_destroy(struct tw_trends *trends)
{
    if (!trends)
        return;
    tw_list_clear(&trends->ranks, tw_rank_curves_destroy);
    tw_list_clear(&trends->past, free);
    free(trends);
}

static void add_new_ranks(struct tw_trends *trends)
{
    for (; trends->ranks_seen < trends->job->ranks.count; trends->ranks_seen++) {
        struct tw_rank *rank = trends->job->ranks.items[trends->ranks_seen];
        if (rank->retired)
            continue;
        struct tw_rank_curves *own = tw_list_add(&trends->ranks, sizeof *own);
        if (!own)
            return;
        *own = (struct tw_rank_curves){.rank = rank, .last_ran = trends->last_tick};
    }
}

void tw_trends_end_rank(struct tw_trends *trends, struct tw_rank *rank)
{
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct tw_rank_curves *own = trends->ranks.items[i];
        if (own->rank == rank)
            tw_rank_curves_end(own);
    }
}

static void remember(struct tw_trends *trends, struct tw_trend *trend)
{
    if (!trend->growing)
        return;
    for (size_t i = 0; i < trends->past.count; i++)
        if (((struct past_growth *)trends->past.items[i])->of == trend)
            return;
    struct past_growth *past = tw_list_add(&trends->past, sizeof *past);
    if (past)
        *past = (struct past_growth){trend, *trend};
}

static void remember_rank(struct tw_trends *trends, const struct tw_rank *rank)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (rank->figures[kind].trend.growing)
            remember(trends, &trends->job->kinds[kind].trend);
}

/* What leaked in an earlier launch stays in the verdict, but its rate is not added to today's. */
static void drop_earlier_launches(struct tw_trends *trends)
{
    size_t kept = 0;
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct tw_rank_curves *own = trends->ranks.items[i];
        if (!own->ended || !own->rank->retired ||
            trends->last_ran - own->last_ran <= ENDING_SECONDS) {
            trends->ranks.items[kept++] = own;
            continue;
        }
        for (size_t j = 0; j < own->count; j++)
            if (own->curves[j].trend.growing && own->curves[j].site)
                remember(trends, &own->curves[j].site->trend);
        remember_rank(trends, own->rank);
        tw_rank_curves_destroy(own);
    }
    trends->ranks.count = kept;
}

/* A site that does not grow now keeps its ranks, in case it grew in an earlier launch. */
static void add_to_site(const struct tw_curve *curve, const struct tw_rank_curves *own)
{
    struct tw_site *site = curve->site;
    struct tw_trend trend = {curve->trend.growth_per_minute,
                             curve->trend.growing && !site->ignored};
    if (trend.growing && !site->trend.growing)
        site->growing_ranks.count = 0;
    if (trend.growing)
        tw_ranges_add(&site->growing_ranks, own->rank->number, own->rank->number);
    if (trend.growing && !own->ended)
        site->growing_launch = own->rank->launch;
    tw_trend_add(&site->trend, trend);
}

/* Launches that ran one after another did not leak together, so their rates do not add up. Where
 * none that leaks is running, a site has the rate of its worst. */
static void take_worst_launches(struct tw_trends *trends)
{
    struct tw_job *job = trends->job;
    double sums[TW_KIND_COUNT] = {0};
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        if (site->ignored || site->growing_launch || !site->worst || !site->worst->trend.growing)
            continue;
        site->trend = site->worst->trend;
        site->growing_ranks.count = 0;
        tw_ranges_add_all(&site->growing_ranks, &site->worst->ranks);
        sums[tw_site_kind(site)] += site->trend.growth_per_minute;
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (sums[kind] > 0 && !trends->growing[kind] &&
            (job->launches.count > 1 || !job->kinds[kind].trend.growing))
            job->kinds[kind].trend = (struct tw_trend){sums[kind], true};
}

static void add_up(struct tw_trends *trends)
{
    struct tw_job *job = trends->job;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        job->kinds[kind].trend = (struct tw_trend){0};
        job->kinds[kind].suspect = NULL;
    }
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        site->trend = (struct tw_trend){0};
        site->growing_launch = NULL;
    }
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct tw_rank_curves *own = trends->ranks.items[i];
        for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
            tw_trend_add(&job->kinds[kind].trend, own->rank->figures[kind].trend);
            if (!job->kinds[kind].suspect)
                job->kinds[kind].suspect = tw_rank_curves_suspect(own, kind);
        }
        for (const struct tw_curve *at = own->curves; at && at < own->curves + own->count; at++)
            if (at->site && (at->moves >= TW_MOVES_BEFORE_DETECTOR || at->trend.growing))
                add_to_site(at, own);
    }
    for (size_t i = 0; i < trends->past.count; i++) {
        const struct past_growth *past = trends->past.items[i];
        if (!past->of->growing)
            *past->of = past->trend;
    }
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        site->trend.growing &= !site->ignored;
    }
    take_worst_launches(trends);
}

static void visit_detectors(struct tw_trends *trends, enum tw_kind kind,
                            void (*visit)(struct tw_leak *))
{
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct tw_rank_curves *own = trends->ranks.items[i];
        for (size_t j = 0; j < own->count; j++)
            if (own->curves[j].leak && own->curves[j].kind == kind)
                visit(own->curves[j].leak);
        if (own->whole[kind])
            visit(own->whole[kind]);
    }
}

void tw_trends_tick(struct tw_trends *trends, double now)
{
    double start = trends->job->started;
    unsigned closing = tw_leak_closing(trends->last_tick - start, now - start);
    bool growing[TW_KIND_COUNT] = {0};
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct tw_rank_curves *own = trends->ranks.items[i];
        /* A rank that has finalized MPI can free nothing more, however long it lives on. */
        if (own->rank->state != TW_RUNNING || own->rank->finalized || own->rank->retired) {
            tw_rank_curves_end(own);
        } else {
            tw_rank_curves_follow(own, closing, now);
            trends->last_ran = now;
            for (int kind = 0; kind < TW_KIND_COUNT; kind++)
                growing[kind] |= own->rank->figures[kind].trend.growing;
        }
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (growing[kind] != trends->growing[kind])
            visit_detectors(trends, kind,
                            growing[kind] ? tw_leak_forget_peak : tw_leak_excuse_peak);
        trends->growing[kind] = growing[kind];
    }
    trends->last_tick = now;
    drop_earlier_launches(trends);
    add_up(trends);
}

void tw_trends_resume(struct tw_trends *trends, double now)
{
    struct tw_job *job = trends->job;
    trends->last_tick = trends->last_ran = now;
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++)
        tw_rank_curves_resume(trends->ranks.items[i], fmin(job->ticked, now), now);
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->retired)
            remember_rank(trends, rank);
    }
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        if (site->retired_ranks_hold && site->tallies.count == 0)
            remember(trends, &site->trend);
    }
}

struct tw_growth tw_trends_growth(const struct tw_trends *trends, enum tw_kind kind, double now)
{
    struct tw_growth growth = {0};
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct tw_rank_curves *own = trends->ranks.items[i];
        if (!own->rank->figures[kind].trend.growing)
            continue;
        growth.running |= !own->ended;
        growth.outlived |= own->ended;
        if (now - own->last_ran > ENDING_SECONDS)
            continue;
        growth.recent = true;
        growth.is_rising |=
            !own->ended && now - tw_rank_curves_last_rise(own, kind) < RISING_SECONDS;
        growth.per_minute += own->rank->figures[kind].trend.growth_per_minute;
        tw_ranges_add(&growth.ranks, own->rank->number, own->rank->number);
    }
    return growth;
}
