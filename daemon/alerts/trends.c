#include "alerts/trends.h"

#include <math.h>
#include <stdlib.h>

#include "alerts/forecasts.h"
#include "alerts/leak.h"

enum {
    /* The ranks of one launch end within this time of each other, and of their job. */
    ENDING_SECONDS = 15,
    /* Most tallies are set once and never move again; only the others get a detector. */
    MOVES_BEFORE_DETECTOR = 2,
    RISING_SECONDS = 5,
};

struct curve {
    enum tw_kind kind;
    struct tw_site *site;
    struct tw_leak *leak;
    struct tw_trend trend;
    int64_t low;
    unsigned moves;
    double last_rose;
};

struct rank_curves {
    struct tw_rank *rank;
    struct curve *curves; /* one for each tally */
    size_t count;
    uint32_t kinds;                       /* that it has a curve of */
    struct tw_leak *whole[TW_KIND_COUNT]; /* for those kinds */
    bool ended;
    double last_ran;
};

struct past_growth {
    struct tw_trend *of;
    struct tw_trend trend;
};

struct tw_trends {
    struct tw_job *job;
    struct tw_list ranks; /* struct rank_curves, of the ranks that run or ended last */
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

static void free_detectors(struct rank_curves *own)
{
    for (size_t i = 0; i < own->count; i++) {
        free(own->curves[i].leak);
        own->curves[i].leak = NULL;
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        free(own->whole[kind]);
        own->whole[kind] = NULL;
    }
}

static void destroy_rank_curves(void *item)
{
    struct rank_curves *own = item;
    free_detectors(own);
    free(own->curves);
    free(own);
}

void tw_trends_destroy(struct tw_trends *trends)
{
    if (!trends)
        return;
    tw_list_clear(&trends->ranks, destroy_rank_curves);
    tw_list_clear(&trends->past, free);
    free(trends);
}

static struct tw_leak *create_detector(int64_t level, double now)
{
    struct tw_leak *leak = malloc(sizeof *leak);
    if (leak)
        tw_leak_init(leak, level, now);
    return leak;
}

static void add_new_ranks(struct tw_trends *trends)
{
    for (; trends->ranks_seen < trends->job->ranks.count; trends->ranks_seen++) {
        struct tw_rank *rank = trends->job->ranks.items[trends->ranks_seen];
        if (rank->retired)
            continue;
        struct rank_curves *own = tw_list_add(&trends->ranks, sizeof *own);
        if (!own)
            return;
        *own = (struct rank_curves){.rank = rank, .last_ran = trends->last_tick};
    }
}

static void add_new_curves(struct rank_curves *own)
{
    size_t count = own->rank->tallies.count;
    struct curve *curves =
        count > own->count ? reallocarray(own->curves, count, sizeof *curves) : NULL;
    if (!curves)
        return;
    for (own->curves = curves; own->count < count; own->count++) {
        const struct tw_tally *tally = own->rank->tallies.items[own->count];
        curves[own->count] = (struct curve){.kind = tw_calls[tally->call].kind};
        own->kinds |= TW_KIND_BIT(curves[own->count].kind);
    }
}

static bool counts(const struct curve *curve)
{
    return curve->site && !curve->site->ignored;
}

static double bytes_each(int64_t bytes, struct tw_counts counts)
{
    return (double)bytes / fmax(1, (double)tw_counts_live(counts));
}

/* What is ignored makes no verdict, but uses up a limit all the same. */
static void set_rank_trends(const struct rank_curves *own)
{
    struct tw_rank *rank = own->rank;
    struct tw_trend sums[TW_KIND_COUNT] = {0};
    struct tw_kind_rise rises[TW_KIND_COUNT] = {0};
    rank->longest_pause = 0;
    for (size_t i = 0; i < own->count && i < rank->tallies.count; i++) {
        const struct curve *curve = &own->curves[i];
        if (counts(curve))
            tw_trend_add(&sums[curve->kind], curve->trend);
        if (!curve->leak || !curve->trend.growing)
            continue;
        const struct tw_usage *usage = &((struct tw_tally *)rank->tallies.items[i])->usage;
        tw_kind_rise_add(&rises[curve->kind], tw_leak_rise(curve->leak),
                         bytes_each(usage->bytes, usage->counts));
        rank->longest_pause = fmax(rank->longest_pause, curve->leak->longest_pause);
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        struct tw_figures *figures = &rank->figures[kind];
        struct tw_trend sum = sums[kind],
                        whole = own->whole[kind] ? own->whole[kind]->trend : (struct tw_trend){0};
        bool whole_says_more = whole.growing && (!sum.growing || whole.growth_per_minute >
                                                                     1.1 * sum.growth_per_minute);
        figures->trend = whole_says_more ? whole : sum;
        if (!whole_says_more || whole.growth_per_minute < rises[kind].rise.per_minute)
            continue;
        rises[kind] = (struct tw_kind_rise){0};
        tw_kind_rise_add(&rises[kind], tw_leak_rise(own->whole[kind]),
                         bytes_each(figures->bytes, figures->counts));
        rank->longest_pause = fmax(rank->longest_pause, own->whole[kind]->longest_pause);
    }
    tw_forecasts_set_rises(rank, rises);
}

static void set_bars(struct tw_leak *leak, const struct tw_tally *tally)
{
    double each = bytes_each(tally->usage.bytes, tally->usage.counts);
    leak->least_rise = (int64_t)fmin(TW_LEAK_LEAST_RISE, fmax(2, ceil(TW_MANY_BYTES / each)));
    leak->decisive_rise = tw_forecasts_decisive_rise(tally->rank, tw_calls[tally->call].kind, each);
}

/* Adds the floors of the windows that close to `floors`. */
static void follow_curve(struct curve *curve, const struct tw_tally *tally, unsigned closing,
                         double last_tick, double now, int64_t floors[TW_LEAK_SCALES])
{
    curve->site = tally->site;
    /* A low is the count of the tick before. */
    if (!curve->leak && tally->low != curve->low && ++curve->moves >= MOVES_BEFORE_DETECTOR &&
        (curve->leak = create_detector(curve->low, last_tick)) && curve->last_rose)
        tw_leak_note_first_rise(curve->leak, curve->last_rose);
    curve->last_rose = tally->low > curve->low ? last_tick : curve->last_rose;
    curve->low = tally->low;
    if (curve->leak && closing)
        set_bars(curve->leak, tally);
    if (curve->leak)
        tw_leak_observe(curve->leak, tally->low, tw_counts_live(tally->usage.counts), now);
    for (int scale = 0; closing >> scale; scale++) {
        if (!(closing >> scale & 1))
            continue;
        int64_t floor = curve->leak ? curve->leak->scales[scale].lowest : curve->low;
        floors[scale] += counts(curve) ? floor : 0;
        if (curve->leak)
            tw_leak_close(curve->leak, scale, floor, now);
    }
    if (curve->leak)
        curve->trend = curve->leak->trend;
}

static void follow_rank(struct rank_curves *own, unsigned closing, double now)
{
    struct {
        int64_t floors[TW_LEAK_SCALES], low, live;
    } sums[TW_KIND_COUNT] = {0};
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        struct curve *curve = &own->curves[i];
        follow_curve(curve, tally, closing, own->last_ran, now, sums[curve->kind].floors);
        if (counts(curve)) {
            sums[curve->kind].low += tally->low;
            sums[curve->kind].live += tw_counts_live(tally->usage.counts);
        }
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!own->whole[kind] && own->kinds & TW_KIND_BIT(kind))
            own->whole[kind] = create_detector(0, own->last_ran);
        if (!own->whole[kind])
            continue;
        own->whole[kind]->decisive_rise = tw_forecasts_decisive_rise(own->rank, kind, 0);
        tw_leak_observe(own->whole[kind], sums[kind].low, sums[kind].live, now);
        for (int scale = 0; scale < TW_LEAK_SCALES; scale++)
            if (closing >> scale & 1)
                tw_leak_close(own->whole[kind], scale, sums[kind].floors[scale], now);
    }
    set_rank_trends(own);
    own->ended = false;
    own->last_ran = now;
}

static void end_rank(struct rank_curves *own)
{
    int64_t live[TW_KIND_COUNT] = {0};
    if (own->ended)
        return;
    own->ended = true;
    for (size_t i = 0; i < own->count && i < own->rank->tallies.count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        struct curve *curve = &own->curves[i];
        live[curve->kind] += counts(curve) ? tw_counts_live(tally->usage.counts) : 0;
        if (curve->leak) {
            tw_leak_end(curve->leak, tw_counts_live(tally->usage.counts));
            curve->trend = curve->leak->trend;
        }
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (own->whole[kind])
            tw_leak_end(own->whole[kind], live[kind]);
    set_rank_trends(own);
    free_detectors(own);
}

void tw_trends_end_rank(struct tw_trends *trends, struct tw_rank *rank)
{
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct rank_curves *own = trends->ranks.items[i];
        if (own->rank == rank)
            end_rank(own);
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
        struct rank_curves *own = trends->ranks.items[i];
        if (!own->ended || !own->rank->retired ||
            trends->last_ran - own->last_ran <= ENDING_SECONDS) {
            trends->ranks.items[kept++] = own;
            continue;
        }
        for (size_t j = 0; j < own->count; j++)
            if (own->curves[j].trend.growing && own->curves[j].site)
                remember(trends, &own->curves[j].site->trend);
        remember_rank(trends, own->rank);
        destroy_rank_curves(own);
    }
    trends->ranks.count = kept;
}

/* A site that does not grow now keeps its ranks, in case it grew in an earlier launch. */
static void add_to_site(const struct curve *curve, int32_t rank)
{
    struct tw_site *site = curve->site;
    struct tw_trend trend = {curve->trend.growth_per_minute,
                             curve->trend.growing && !site->ignored};
    if (trend.growing && !site->trend.growing)
        site->growing_ranks.count = 0;
    if (trend.growing)
        tw_ranges_add(&site->growing_ranks, rank, rank);
    tw_trend_add(&site->trend, trend);
}

static const struct tw_site *find_suspect(const struct rank_curves *own, enum tw_kind kind)
{
    const struct tw_leak *whole = own->whole[kind];
    const struct curve *best = NULL;
    unsigned most_rises = 0;
    for (size_t i = 0; whole && whole->trend.growing && i < own->count; i++) {
        const struct curve *curve = &own->curves[i];
        unsigned rises = curve->leak ? curve->leak->scales[whole->scale].rises : 0;
        if (counts(curve) && curve->kind == kind && curve->low > 0 &&
            (!best || rises > most_rises ||
             (rises == most_rises && curve->last_rose > best->last_rose))) {
            best = curve;
            most_rises = rises;
        }
    }
    return best ? best->site : NULL;
}

static void add_up(struct tw_trends *trends)
{
    struct tw_job *job = trends->job;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        job->kinds[kind].trend = (struct tw_trend){0};
        job->kinds[kind].suspect = NULL;
    }
    for (size_t i = 0; i < job->sites.count; i++)
        ((struct tw_site *)job->sites.items[i])->trend = (struct tw_trend){0};
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct rank_curves *own = trends->ranks.items[i];
        for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
            tw_trend_add(&job->kinds[kind].trend, own->rank->figures[kind].trend);
            if (!job->kinds[kind].suspect)
                job->kinds[kind].suspect = find_suspect(own, kind);
        }
        for (const struct curve *at = own->curves; at && at < own->curves + own->count; at++)
            if (at->site && at->moves >= MOVES_BEFORE_DETECTOR)
                add_to_site(at, own->rank->number);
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
}

static void visit_detectors(struct tw_trends *trends, enum tw_kind kind,
                            void (*visit)(struct tw_leak *))
{
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct rank_curves *own = trends->ranks.items[i];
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
        struct rank_curves *own = trends->ranks.items[i];
        /* A rank that has finalized MPI can free nothing more, however long it lives on. */
        if (own->rank->state != TW_RUNNING || own->rank->finalized || own->rank->retired) {
            end_rank(own);
        } else {
            follow_rank(own, closing, now);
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

/* `checked` is the time of the checkpoint's counts. */
static void resume_rank(struct rank_curves *own, double checked, double now)
{
    const struct tw_rank *rank = own->rank;
    double rates[TW_KIND_COUNT] = {0};
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        struct curve *curve = &own->curves[i];
        *curve = (struct curve){curve->kind, .site = tally->site,
                                .low = tw_counts_live(tally->usage.counts)};
        if (!rank->figures[curve->kind].trend.growing || !tally->site ||
            !tally->site->trend.growing || curve->low <= 0 ||
            (rank->number >= 0 && tally->site->growing_ranks.count > 0 &&
             !tw_ranges_have(&tally->site->growing_ranks, rank->number)) ||
            !(curve->leak = create_detector(curve->low, checked)))
            continue;
        curve->trend = tally->site->trend;
        curve->trend.growth_per_minute *=
            (double)curve->low / (double)tw_counts_live(tally->site->usage.counts);
        rates[curve->kind] += curve->trend.growth_per_minute;
        curve->moves = MOVES_BEFORE_DETECTOR;
    }
    for (struct curve *curve = own->curves; curve && curve < own->curves + own->count; curve++) {
        if (!curve->leak)
            continue;
        /* A site's rate is over all ranks, but the rank's own says how they add up here. */
        double rate = rank->figures[curve->kind].trend.growth_per_minute *
                      curve->trend.growth_per_minute / fmax(rates[curve->kind], 1e-9);
        tw_leak_resume(curve->leak, tw_forecasts_part_of_rise(rank, curve->kind, rate),
                       rank->longest_pause, now);
        curve->trend = curve->leak->trend;
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const struct tw_figures *figures = &rank->figures[kind];
        int64_t live = tw_counts_live(figures->counts) - figures->ignored_live;
        if (figures->counts.created > 0 && (own->whole[kind] = create_detector(live, checked)) &&
            figures->trend.growing && rates[kind] == 0)
            tw_leak_resume(own->whole[kind],
                           tw_forecasts_part_of_rise(rank, kind, figures->trend.growth_per_minute),
                           rank->longest_pause, now);
    }
}

void tw_trends_resume(struct tw_trends *trends, double now)
{
    struct tw_job *job = trends->job;
    trends->last_tick = trends->last_ran = now;
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++)
        resume_rank(trends->ranks.items[i], fmin(job->ticked, now), now);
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

static double last_rise(const struct rank_curves *own, enum tw_kind kind)
{
    double last = own->whole[kind] ? own->whole[kind]->rose_at : 0;
    for (size_t i = 0; i < own->count; i++)
        if (own->curves[i].leak && own->curves[i].kind == kind)
            last = fmax(last, own->curves[i].leak->rose_at);
    return last;
}

struct tw_growth tw_trends_growth(const struct tw_trends *trends, enum tw_kind kind, double now)
{
    struct tw_growth growth = {0};
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct rank_curves *own = trends->ranks.items[i];
        if (!own->rank->figures[kind].trend.growing)
            continue;
        growth.running |= !own->ended;
        growth.outlived |= own->ended;
        if (now - own->last_ran > ENDING_SECONDS)
            continue;
        growth.recent = true;
        growth.is_rising |= !own->ended && now - last_rise(own, kind) < RISING_SECONDS;
        growth.per_minute += own->rank->figures[kind].trend.growth_per_minute;
        tw_ranges_add(&growth.ranks, own->rank->number, own->rank->number);
    }
    return growth;
}
