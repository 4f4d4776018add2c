#include "alerts/rank_curves.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alerts/final_judgement.h"
#include "alerts/forecasts.h"
#include "model/launch.h"

static void free_detectors(struct tw_rank_curves *own)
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

void tw_rank_curves_destroy(void *item)
{
    struct tw_rank_curves *own = item;
    free_detectors(own);
    free(own->curves);
    free(own);
}

static struct tw_leak *create_detector(int64_t level, double now)
{
    struct tw_leak *leak = malloc(sizeof *leak);
    if (leak)
        tw_leak_init(leak, level, now);
    return leak;
}

static void add_new_curves(struct tw_rank_curves *own)
{
    size_t count = own->rank->tallies.count;
    struct tw_curve *curves =
        count > own->count ? reallocarray(own->curves, count, sizeof *curves) : NULL;
    if (!curves)
        return;
    for (own->curves = curves; own->count < count; own->count++) {
        const struct tw_tally *tally = own->rank->tallies.items[own->count];
        curves[own->count] = (struct tw_curve){.kind = tw_calls[tally->call].kind};
        own->kinds |= TW_KIND_BIT(curves[own->count].kind);
    }
}

static bool counts(const struct tw_curve *curve)
{
    return curve->site && !curve->site->ignored;
}

/* Only a site's own curve tells whether what rises takes a place in the pool of requests. */
static bool may_be_shared(const struct tw_rank_curves *own, enum tw_kind kind)
{
    return kind == TW_KIND_REQUEST &&
           (double)own->rank->shared_requests > tw_leak_rise(own->whole[kind]).amount / 10;
}

/* What is ignored makes no verdict, but uses up a limit all the same. */
static void set_rank_trends(const struct tw_rank_curves *own)
{
    struct tw_rank *rank = own->rank;
    struct tw_trend sums[TW_KIND_COUNT] = {0};
    struct tw_kind_rise rises[TW_KIND_COUNT] = {0};
    rank->longest_pause = 0;
    for (size_t i = 0; i < own->count && i < rank->tallies.count; i++) {
        const struct tw_curve *curve = &own->curves[i];
        if (counts(curve))
            tw_trend_add(&sums[curve->kind], curve->trend);
        if (!curve->leak || !curve->trend.growing)
            continue;
        const struct tw_usage *usage = &((struct tw_tally *)rank->tallies.items[i])->usage;
        tw_kind_rise_add(&rises[curve->kind], rank, curve->kind, tw_leak_rise(curve->leak),
                         tw_bytes_each(usage->bytes, usage->counts));
        rank->longest_pause = fmax(rank->longest_pause, curve->leak->longest_pause);
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        struct tw_figures *figures = &rank->figures[kind];
        struct tw_trend sum = sums[kind],
                        whole = own->whole[kind] ? own->whole[kind]->trend : (struct tw_trend){0};
        bool whole_says_more = whole.growing && (!sum.growing || whole.growth_per_minute >
                                                                     1.1 * sum.growth_per_minute);
        figures->trend = whole_says_more ? whole : sum;
        /* A site that only the final judgement found has a trend, but no rise. */
        double sites_rise = rises[kind].rise.per_minute;
        bool takes_whole = sites_rise > 0 ? whole_says_more && whole.growth_per_minute >= sites_rise
                                          : whole.growing;
        if (!takes_whole || may_be_shared(own, kind))
            continue;
        rises[kind] = (struct tw_kind_rise){0};
        tw_kind_rise_add(&rises[kind], rank, kind, tw_leak_rise(own->whole[kind]),
                         tw_bytes_each(figures->bytes, figures->counts));
        rank->longest_pause = fmax(rank->longest_pause, own->whole[kind]->longest_pause);
    }
    tw_forecasts_set_rises(rank, rises);
}

static int64_t least_rise(const struct tw_tally *tally)
{
    double each = tw_bytes_each(tally->usage.bytes, tally->usage.counts);
    return (int64_t)fmin(TW_LEAK_LEAST_RISE, fmax(2, ceil(TW_MANY_BYTES / each)));
}

static void set_bars(struct tw_leak *leak, const struct tw_tally *tally)
{
    double each = tw_bytes_each(tally->usage.bytes, tally->usage.counts);
    leak->least_rise = least_rise(tally);
    leak->decisive_rise = tw_forecasts_decisive_rise(tally->rank, tw_calls[tally->call].kind, each);
}

/* Adds the floors of the windows that close to `floors`. */
static void follow_curve(struct tw_curve *curve, const struct tw_tally *tally, unsigned closing,
                         double last_tick, double now, int64_t floors[TW_LEAK_SCALES])
{
    curve->site = tally->site;
    /* A low is the count of the tick before. */
    if (!curve->leak && tally->low != curve->low && ++curve->moves >= TW_MOVES_BEFORE_DETECTOR &&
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

/* A program that uses sessions may go on after it has closed one. */
static void start_again(struct tw_rank_curves *own)
{
    free_detectors(own);
    for (size_t i = 0; i < own->count; i++)
        own->curves[i].trend = (struct tw_trend){0};
}

void tw_rank_curves_follow(struct tw_rank_curves *own, unsigned closing, double now)
{
    struct {
        int64_t floors[TW_LEAK_SCALES], low, live;
    } sums[TW_KIND_COUNT] = {0};
    if (own->ended)
        start_again(own);
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        struct tw_curve *curve = &own->curves[i];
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

static void end_detectors(struct tw_rank_curves *own)
{
    int64_t live[TW_KIND_COUNT] = {0};
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = own->rank->tallies.items[i];
        struct tw_curve *curve = &own->curves[i];
        live[curve->kind] += counts(curve) ? tw_counts_live(tally->usage.counts) : 0;
        if (curve->leak) {
            tw_leak_end(curve->leak, tw_counts_live(tally->usage.counts));
            curve->trend = curve->leak->trend;
        }
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (own->whole[kind])
            tw_leak_end(own->whole[kind], live[kind]);
}

static struct tw_tally *tally_of(const struct tw_rank_curves *own, const struct tw_curve *curve)
{
    return own->rank->tallies.items[curve - own->curves];
}

/* A leak that began too late to show in the whole curve stands if it lasted to the end. */
static bool grew_to_the_end(const struct tw_curve *curve)
{
    return curve->leak && curve->leak->trend.growing;
}

/* Requests that pile up and are then all waited for are a pipeline. And any program may have a few
 * that it posts early, or uses again. */
static bool were_in_flight(enum tw_judged judged, int64_t left, int64_t least_rise)
{
    return judged == TW_JUDGED_HOARD || (judged == TW_JUDGED_TOO_SHORT && left < least_rise);
}

/* One site may have several tallies on a rank, as in an unrolled loop. The first gets the rate. */
static void conclude_site(const struct tw_rank_curves *own, struct tw_curve *const curves[],
                          size_t count)
{
    const struct tw_rank *rank = own->rank;
    double end = rank->life_ended ? rank->life_ended : rank->ended;
    struct tw_whole_curve whole = {.seconds = end - rank->life_began};
    int64_t least = TW_LEAK_LEAST_RISE;
    bool goes_by_shape = rank->life_began && end;
    for (size_t i = 0; i < count; i++) {
        const struct tw_tally *tally = tally_of(own, curves[i]);
        tw_whole_curve_add(&whole, tally->curve, tw_counts_live(tally->usage.counts));
        least = MIN(least, least_rise(tally));
        goes_by_shape &= !grew_to_the_end(curves[i]);
    }
    struct tw_final_judgement final = {TW_JUDGED_NO_LEAK, 0};
    if (goes_by_shape)
        final = tw_final_judge(&whole, least);
    if (curves[0]->kind == TW_KIND_REQUEST && were_in_flight(final.judged, whole.live, least))
        final.judged = TW_JUDGED_NO_LEAK;
    if (final.judged >= TW_JUDGED_HOARD)
        curves[0]->trend = (struct tw_trend){final.per_minute, true};
    for (size_t i = 0; i < count; i++)
        tw_launch_book_tally(tally_of(own, curves[i]), whole.live,
                             grew_to_the_end(curves[i]) ? TW_JUDGED_LEAK : final.judged,
                             curves[i]->trend);
}

static int by_site(const void *left, const void *right)
{
    const struct tw_curve *a = *(void *const *)left, *b = *(void *const *)right;
    return a->site != b->site ? ((uintptr_t)a->site > (uintptr_t)b->site ? 1 : -1) : a > b ? 1 : -1;
}

static void conclude_sites(struct tw_rank_curves *own)
{
    struct tw_list placed = {0};
    for (struct tw_curve *curve = own->curves; curve && curve < own->curves + own->count; curve++)
        if ((curve->site = tally_of(own, curve)->site) && tw_list_append(&placed, curve) != 0)
            own->rank->job->gaps |= TW_GAP_NO_MEMORY;
    tw_list_sort(&placed, by_site);
    struct tw_curve *const *curves = (struct tw_curve *const *)placed.items;
    for (size_t first = 0, next = 0; first < placed.count; first = next) {
        while (next < placed.count && curves[next]->site == curves[first]->site)
            next++;
        conclude_site(own, curves + first, next - first);
    }
    tw_list_clear(&placed, NULL);
}

void tw_rank_curves_end(struct tw_rank_curves *own)
{
    if (own->rank->retired) {
        free_detectors(own);
        own->ended = true;
        return;
    }
    add_new_curves(own);
    if (!own->ended)
        end_detectors(own);
    own->ended = true;
    conclude_sites(own);
    tw_launch_book_findings(own->rank);
    set_rank_trends(own);
}

const struct tw_site *tw_rank_curves_suspect(const struct tw_rank_curves *own, enum tw_kind kind)
{
    const struct tw_leak *whole = own->whole[kind];
    const struct tw_curve *best = NULL;
    unsigned most_rises = 0;
    for (size_t i = 0; whole && whole->trend.growing && i < own->count; i++) {
        const struct tw_curve *curve = &own->curves[i];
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

void tw_rank_curves_resume(struct tw_rank_curves *own, double checked, double now)
{
    const struct tw_rank *rank = own->rank;
    double rates[TW_KIND_COUNT] = {0};
    add_new_curves(own);
    for (size_t i = 0; i < own->count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        struct tw_curve *curve = &own->curves[i];
        *curve = (struct tw_curve){curve->kind, .site = tally->site,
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
        curve->moves = TW_MOVES_BEFORE_DETECTOR;
    }
    for (struct tw_curve *curve = own->curves; curve && curve < own->curves + own->count; curve++) {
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

double tw_rank_curves_last_rise(const struct tw_rank_curves *own, enum tw_kind kind)
{
    double last = own->whole[kind] ? own->whole[kind]->rose_at : 0;
    for (size_t i = 0; i < own->count; i++)
        if (own->curves[i].leak && own->curves[i].kind == kind)
            last = fmax(last, own->curves[i].leak->rose_at);
    return last;
}
