#include "alerts/trends.h"

#include <stdlib.h>
#include <string.h>

#include "alerts/leak.h"

enum {
    /* The ranks of one launch end within this time of each other, and of their job. */
    ENDING_SECONDS = 15,
    /* Most tallies are set once and never move again; only the others get a detector. */
    MOVES_BEFORE_DETECTOR = 2,
    JUST_NOW_SECONDS = 2,
};

struct curve {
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
    struct tw_leak *whole;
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
    bool growing; /* on a running rank */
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
    free(own->whole);
    own->whole = NULL;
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

static struct tw_leak *create_detector(int64_t level)
{
    struct tw_leak *leak = malloc(sizeof *leak);
    if (leak)
        tw_leak_init(leak, level);
    return leak;
}

static void add_new_ranks(struct tw_trends *trends)
{
    for (; trends->ranks_seen < trends->job->ranks.count; trends->ranks_seen++) {
        struct tw_rank *rank = trends->job->ranks.items[trends->ranks_seen];
        if (rank->retired)
            continue;
        struct rank_curves *own = calloc(1, sizeof *own);
        if (!own || tw_list_append(&trends->ranks, own) != 0) {
            free(own);
            return;
        }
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
    memset(curves + own->count, 0, (count - own->count) * sizeof *curves);
    own->curves = curves;
    own->count = count;
}

static bool counts(const struct curve *curve)
{
    return curve->site && !curve->site->ignored;
}

/* Once anything grows, the ups and downs of the rest would only blur its rate. */
static void add_trend(struct tw_trend *sum, struct tw_trend part)
{
    if (part.growing && !sum->growing)
        *sum = part;
    else if (part.growing == sum->growing)
        sum->growth_per_minute += part.growth_per_minute;
}

static void set_rank_trend(const struct rank_curves *own)
{
    struct tw_trend sum = {0};
    for (size_t i = 0; i < own->count; i++)
        if (counts(&own->curves[i]))
            add_trend(&sum, own->curves[i].trend);
    struct tw_trend whole = own->whole ? own->whole->trend : (struct tw_trend){0};
    bool whole_says_more =
        whole.growing && (!sum.growing || whole.growth_per_minute > 1.1 * sum.growth_per_minute);
    own->rank->trend = whole_says_more ? whole : sum;
}

/* Adds the floors of the windows that close to `floors`. */
static void follow_curve(struct curve *curve, const struct tw_tally *tally, unsigned closing,
                         double now, int64_t floors[TW_LEAK_SCALES])
{
    curve->site = tally->site;
    if (!curve->leak && tally->low != curve->low && ++curve->moves >= MOVES_BEFORE_DETECTOR &&
        (curve->leak = create_detector(curve->low)) && now - curve->last_rose < JUST_NOW_SECONDS)
        tw_leak_init_risen(curve->leak, curve->low);
    curve->last_rose = tally->low > curve->low ? now : curve->last_rose;
    curve->low = tally->low;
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
    int64_t floors[TW_LEAK_SCALES] = {0}, low = 0, live = 0;
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        follow_curve(&own->curves[i], tally, closing, now, floors);
        if (counts(&own->curves[i])) {
            low += tally->low;
            live += tw_counts_live(tally->usage.counts);
        }
    }
    if (own->whole || (own->whole = create_detector(0))) {
        tw_leak_observe(own->whole, low, live, now);
        for (int scale = 0; scale < TW_LEAK_SCALES; scale++)
            if (closing >> scale & 1)
                tw_leak_close(own->whole, scale, floors[scale], now);
    }
    set_rank_trend(own);
    own->ended = false;
    own->last_ran = now;
}

static void end_rank(struct rank_curves *own)
{
    int64_t live = 0;
    if (own->ended)
        return;
    own->ended = true;
    for (size_t i = 0; i < own->count && i < own->rank->tallies.count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        struct curve *curve = &own->curves[i];
        live += counts(curve) ? tw_counts_live(tally->usage.counts) : 0;
        if (curve->leak) {
            tw_leak_end(curve->leak, tw_counts_live(tally->usage.counts));
            curve->trend = curve->leak->trend;
        }
    }
    if (own->whole)
        tw_leak_end(own->whole, live);
    set_rank_trend(own);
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
    struct past_growth *past = malloc(sizeof *past);
    if (past && tw_list_append(&trends->past, past) == 0)
        *past = (struct past_growth){trend, *trend};
    else
        free(past);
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
        if (own->rank->trend.growing)
            remember(trends, &trends->job->trend);
        destroy_rank_curves(own);
    }
    trends->ranks.count = kept;
}

static void add_up(struct tw_trends *trends)
{
    struct tw_job *job = trends->job;
    job->trend = (struct tw_trend){0};
    for (size_t i = 0; i < job->sites.count; i++)
        ((struct tw_site *)job->sites.items[i])->trend = (struct tw_trend){0};
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct rank_curves *own = trends->ranks.items[i];
        add_trend(&job->trend, own->rank->trend);
        for (const struct curve *at = own->curves; at && at < own->curves + own->count; at++)
            if (at->site && at->moves >= MOVES_BEFORE_DETECTOR)
                add_trend(&at->site->trend, at->trend);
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

static void visit_detectors(struct tw_trends *trends, void (*visit)(struct tw_leak *))
{
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct rank_curves *own = trends->ranks.items[i];
        for (size_t j = 0; j < own->count; j++)
            if (own->curves[j].leak)
                visit(own->curves[j].leak);
        if (own->whole)
            visit(own->whole);
    }
}

void tw_trends_tick(struct tw_trends *trends, double now)
{
    double start = trends->job->started;
    unsigned closing = tw_leak_closing(trends->last_tick - start, now - start);
    bool growing = false;
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++) {
        struct rank_curves *own = trends->ranks.items[i];
        /* A rank that has finalized MPI can free nothing more, however long it lives on. */
        if (own->rank->state != TW_RUNNING || own->rank->finalized || own->rank->retired) {
            end_rank(own);
        } else {
            follow_rank(own, closing, now);
            trends->last_ran = now;
            growing |= own->rank->trend.growing;
        }
    }
    if (growing != trends->growing)
        visit_detectors(trends, growing ? tw_leak_forget_peak : tw_leak_excuse_peak);
    trends->growing = growing;
    trends->last_tick = now;
    drop_earlier_launches(trends);
    add_up(trends);
}

static void resume_rank(struct rank_curves *own, double now)
{
    const struct tw_rank *rank = own->rank;
    bool explained = false;
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        struct curve *curve = &own->curves[i];
        int64_t live = tw_counts_live(tally->usage.counts);
        *curve = (struct curve){.site = tally->site, .low = live};
        if (!rank->trend.growing || !tally->site || !tally->site->trend.growing || live <= 0 ||
            !(curve->leak = create_detector(live)))
            continue;
        double share = (double)live / (double)tw_counts_live(tally->site->usage.counts);
        tw_leak_resume(curve->leak, live, tally->site->trend.growth_per_minute * share, now);
        curve->trend = curve->leak->trend;
        curve->moves = MOVES_BEFORE_DETECTOR;
        explained = true;
    }
    int64_t live = tw_counts_live(rank->counts) - rank->ignored_live;
    if ((own->whole = create_detector(live)) && rank->trend.growing && !explained)
        tw_leak_resume(own->whole, live, rank->trend.growth_per_minute, now);
}

void tw_trends_resume(struct tw_trends *trends, double now)
{
    struct tw_job *job = trends->job;
    trends->last_tick = trends->last_ran = now;
    add_new_ranks(trends);
    for (size_t i = 0; i < trends->ranks.count; i++)
        resume_rank(trends->ranks.items[i], now);
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->retired && rank->trend.growing)
            remember(trends, &job->trend);
    }
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        if (site->retired_ranks_hold && site->tallies.count == 0)
            remember(trends, &site->trend);
    }
}

static const struct tw_site *find_suspect(const struct rank_curves *own)
{
    const struct curve *best = NULL;
    unsigned most_rises = 0;
    for (size_t i = 0; own->whole && own->whole->trend.growing && i < own->count; i++) {
        const struct curve *curve = &own->curves[i];
        unsigned rises = curve->leak ? curve->leak->scales[own->whole->scale].rises : 0;
        if (counts(curve) && curve->low > 0 &&
            (!best || rises > most_rises ||
             (rises == most_rises && curve->last_rose > best->last_rose))) {
            best = curve;
            most_rises = rises;
        }
    }
    return best ? best->site : NULL;
}

struct tw_growth tw_trends_growth(const struct tw_trends *trends, double now)
{
    struct tw_growth growth = {0};
    for (size_t i = 0; i < trends->ranks.count; i++) {
        const struct rank_curves *own = trends->ranks.items[i];
        if (!own->rank->trend.growing)
            continue;
        growth.running |= !own->ended;
        growth.outlived |= own->ended;
        if (now - own->last_ran > ENDING_SECONDS)
            continue;
        growth.recent = true;
        growth.suspect = growth.suspect ? growth.suspect : find_suspect(own);
        growth.per_minute += own->rank->trend.growth_per_minute;
        tw_ranges_add(&growth.ranks, own->rank->number, own->rank->number);
    }
    return growth;
}
