#include "model/rank.h"

#include <stdlib.h>
#include <sys/param.h>

#include "model/holdings.h"
#include "model/site.h"

static void *add_share(struct tw_rank *rank, struct tw_list *list, size_t size)
{
    void *share = tw_list_add(list, size);
    if (share)
        tw_job_charge(rank->job, TW_COST_SHARE);
    return share;
}

struct tw_rank *tw_rank_find(const struct tw_job *job, uint32_t pid, uint64_t start_ticks,
                             uint64_t image)
{
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        if (rank->pid == pid && rank->start_ticks == start_ticks && rank->image == image)
            return rank;
    }
    return NULL;
}

struct tw_rank *tw_rank_add(struct tw_job *job, uint32_t pid, uint64_t start_ticks, uint64_t image,
                            double started)
{
    bool fits = job->ranks.count < TW_JOB_MAX_RANKS && !tw_job_is_over_hard_limit(job);
    struct tw_rank *rank = fits ? tw_list_add(&job->ranks, sizeof *rank) : NULL;
    if (!rank) {
        job->gaps |= TW_GAP_RANK_LIMIT;
        return NULL;
    }
    *rank = (struct tw_rank){.job = job,
                             .pid = pid,
                             .start_ticks = start_ticks,
                             .image = image,
                             .number = -1,
                             .state = TW_LOST,
                             .started = started};
    tw_job_charge(job, TW_COST_RANK);
    tw_rank_set_state(rank, TW_RUNNING, started);
    return rank;
}

static void destroy_tally(void *item)
{
    struct tw_tally *tally = item;
    free(tally->type_name);
    free(tally->curve);
    free(tally);
}

static void destroy_finding(void *item)
{
    struct tw_rank_finding *finding = item;
    free(finding->detail);
    free(finding);
}

static void clear_shares(struct tw_rank *rank)
{
    tw_list_clear(&rank->tallies, destroy_tally);
    tw_list_clear(&rank->findings, destroy_finding);
    tw_list_clear(&rank->regions, free);
}

void tw_rank_destroy(void *rank)
{
    clear_shares(rank);
    free(rank);
}

void tw_rank_set_state(struct tw_rank *rank, enum tw_state state, double now)
{
    struct tw_job *job = rank->job;
    job->running_ranks += (state == TW_RUNNING) - (rank->state == TW_RUNNING);
    rank->state = state;
    rank->ended = state == TW_RUNNING ? 0 : now;
    if (state == TW_RUNNING)
        tw_job_resume(job);
    for (size_t i = 0; i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        if (tally->site)
            tally->site->unsettled = true;
    }
}

/* The most that were ever live, and the fewest since the last batch. */
static void set_extremes(struct tw_rank *rank, enum tw_kind kind, int64_t peak, int64_t low)
{
    rank->figures[kind].peak = MAX(rank->figures[kind].peak, peak);
    rank->low_since[kind] = MIN(rank->low_since[kind], low);
}

void tw_rank_set_kind(struct tw_rank *rank, enum tw_kind kind, const struct tw_wire_kind *record)
{
    struct tw_job_kind *sum = &rank->job->kinds[kind];
    if (kind != TW_KIND_DATATYPE)
        set_extremes(rank, kind, (int64_t)record->peak, (int64_t)record->low);
    rank->watched |= TW_KIND_BIT(kind);
    rank->pending =
        (rank->pending & ~TW_KIND_BIT(kind)) | (record->pending ? TW_KIND_BIT(kind) : 0);
    rank->refused_at[kind] = (int64_t)record->refused_at;
    if (kind == TW_KIND_REQUEST)
        rank->shared_requests = (int64_t)record->shared;
    rank->unlimited =
        (rank->unlimited & ~TW_KIND_BIT(kind)) | (record->limit ? 0 : TW_KIND_BIT(kind));
    if (record->limit)
        sum->limit = (int64_t)record->limit;
    sum->gaps |= record->gaps & (TW_KIND_GAP_SOME_RANKS - 1);
    sum->is_seen |= record->gaps != 0;
}

static void set_watched(struct tw_job *job, uint32_t watched)
{
    for (int kind = 0; job->watched && job->watched != watched && kind < TW_KIND_COUNT; kind++)
        if ((job->watched ^ watched) & TW_KIND_BIT(kind))
            job->kinds[kind].gaps |= TW_KIND_GAP_SOME_RANKS;
    job->watched |= watched;
}

void tw_rank_set_process(struct tw_rank *rank, const struct tw_wire_process *process)
{
    struct tw_job *job = rank->job;
    if (rank->number < 0 && process->rank >= 0)
        rank->number = process->rank;
    if (process->rss_bytes)
        rank->rss_bytes = (int64_t)process->rss_bytes;
    rank->finalized = process->phase == TW_PHASE_FINALIZED;
    set_extremes(rank, TW_KIND_DATATYPE, (int64_t)process->peak, (int64_t)process->low);
    /* The first release names no kinds. Nor does a rank that lacks the one that it was to watch. */
    bool is_old = !rank->watched && !(process->gaps & TW_GAP_NO_REQUESTS);
    set_watched(job, is_old ? TW_KIND_BIT(TW_KIND_DATATYPE) : rank->watched);
    job->world_size = MAX(job->world_size, process->world_size);
    job->gaps |= process->gaps & (TW_GAP_RANK_LIMIT - 1);
}

void tw_rank_close_batch(struct tw_rank *rank)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        struct tw_job_kind *sum = &rank->job->kinds[kind];
        struct tw_figures *own = &rank->figures[kind];
        sum->counts =
            tw_counts_plus(sum->counts, tw_counts_minus(rank->tallied[kind], own->counts));
        own->counts = rank->tallied[kind];
        sum->bytes += rank->tallied_bytes[kind] - own->bytes;
        own->bytes = rank->tallied_bytes[kind];
        /* Peaks are the rank's own word: a batch may sum sites that were never live together. */
        sum->peak = MAX(sum->peak, own->peak);
        sum->high = MAX(sum->high, tw_counts_live(sum->counts));
    }
}

void tw_rank_retire(struct tw_rank *rank)
{
    struct tw_job *job = rank->job;
    for (size_t i = 0; job->events && i < TW_JOB_EVENTS; i++)
        if (job->events[i].rank == rank)
            job->events[i].site = tw_event_site(&job->events[i]);
    tw_holdings_retire(rank);
    struct tw_ranges itself = {&(struct tw_range){rank->number, rank->number}, 1};
    size_t shares = rank->tallies.count + rank->findings.count + rank->regions.count;
    for (size_t i = 0; i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        shares += tally->curve != NULL;
        if (!tally->site)
            continue;
        if (tally->usage.counts.created > 0)
            tw_site_retire_ranks(tally->site, &itself, tw_counts_live(tally->usage.counts) > 0);
        tw_list_remove(&tally->site->tallies, tally);
    }
    tw_job_charge(job, -(int64_t)shares * TW_COST_SHARE);
    clear_shares(rank);
    rank->retired = true;
}

struct tw_tally *tw_rank_add_tally(struct tw_rank *rank, enum tw_call call)
{
    struct tw_tally *tally = add_share(rank, &rank->tallies, sizeof *tally);
    if (!tally)
        return NULL;
    tally->rank = rank;
    tally->call = call;
    tally->bytes_each = tw_kinds[tw_calls[call].kind].usual_bytes;
    rank->job->kinds[tw_calls[call].kind].is_seen = true;
    return tally;
}

static void add_to_site(const struct tw_tally *tally, struct tw_usage change)
{
    struct tw_site *site = tally->site;
    site->usage.counts = tw_counts_plus(site->usage.counts, change.counts);
    site->usage.calls += change.calls;
    site->usage.nanoseconds += change.nanoseconds;
    site->usage.bytes += change.bytes;
    site->peak = MAX(site->peak, tally->peak);
    site->unsettled = true;
}

void tw_tally_set(struct tw_tally *tally, struct tw_usage usage, int64_t peak, int64_t low)
{
    struct tw_rank *rank = tally->rank;
    struct tw_usage change = {
        tw_counts_minus(usage.counts, tally->usage.counts), usage.calls - tally->usage.calls,
        usage.nanoseconds - tally->usage.nanoseconds, usage.bytes - tally->usage.bytes};
    tally->usage = usage;
    tally->peak = peak;
    tally->low_since = MIN(tally->low_since, low);
    struct tw_counts *tallied = &rank->tallied[tw_calls[tally->call].kind];
    *tallied = tw_counts_plus(*tallied, change.counts);
    rank->tallied_bytes[tw_calls[tally->call].kind] += change.bytes;
    rank->job->calls[tally->call] += change.calls;
    if (tally->site)
        add_to_site(tally, change);
}

void tw_tally_set_curve(struct tw_tally *tally, const struct tw_wire_curve *curve)
{
    struct tw_job *job = tally->rank->job;
    if (!tally->curve && (tally->curve = malloc(sizeof *curve)))
        tw_job_charge(job, TW_COST_SHARE);
    if (tally->curve)
        *tally->curve = *curve;
    else
        job->gaps |= TW_GAP_NO_MEMORY;
}

void tw_tally_set_name(struct tw_tally *tally, const char *type_name)
{
    char **name = tally->site ? &tally->site->type_name : &tally->type_name;
    free(*name);
    *name = type_name[0] ? strdup(type_name) : NULL;
}

void tw_tally_place(struct tw_tally *tally, struct tw_site *site)
{
    struct tw_rank *rank = tally->rank;
    if (!site || tw_list_append(&site->tallies, tally) != 0) {
        rank->job->gaps |= TW_GAP_NO_MEMORY;
        return;
    }
    tally->site = site;
    add_to_site(tally, tally->usage);
    if (tally->type_name)
        tw_tally_set_name(tally, tally->type_name);
    for (size_t i = 0; i < rank->findings.count; i++)
        tw_rank_book_finding(rank, rank->findings.items[i]);
}

struct tw_rank_finding *tw_rank_add_finding(struct tw_rank *rank)
{
    return add_share(rank, &rank->findings, sizeof(struct tw_rank_finding));
}

static struct tw_finding *obtain_finding(struct tw_job *job, const struct tw_rank_finding *own)
{
    const struct tw_tally *made = own->created_at, *freed = own->first_freed;
    if (!own->detail || !own->at || !own->at->site || (made && !made->site) ||
        (freed && !freed->site))
        return NULL;
    return tw_finding_obtain(job, &(struct tw_finding){.type = own->type,
                                                       .detail = own->detail,
                                                       .site = own->at->site,
                                                       .created_at = made ? made->site : NULL,
                                                       .first_freed = freed ? freed->site : NULL});
}

void tw_rank_book_finding(struct tw_rank *rank, struct tw_rank_finding *own)
{
    if (own->count == own->booked)
        return;
    if (!own->finding && !(own->finding = obtain_finding(rank->job, own)))
        return;
    own->finding->count += own->count - own->booked;
    own->booked = own->count;
    if (!own->finding->launch)
        own->finding->launch = rank->launch;
    tw_ranges_add(&own->finding->ranks, rank->number, rank->number);
}

struct tw_rank_region *tw_rank_add_region(struct tw_rank *rank, struct tw_region *region)
{
    struct tw_rank_region *share = add_share(rank, &rank->regions, sizeof *share);
    if (share)
        share->region = region;
    return share;
}

void tw_rank_region_set(struct tw_rank_region *share, struct tw_region_totals totals)
{
    if (share->region) {
        struct tw_region_totals *sum = &share->region->totals;
        sum->entries += totals.entries - share->totals.entries;
        sum->created += totals.created - share->totals.created;
        sum->freed += totals.freed - share->totals.freed;
        sum->nanoseconds += totals.nanoseconds - share->totals.nanoseconds;
        sum->unmatched_ends += totals.unmatched_ends - share->totals.unmatched_ends;
    }
    share->totals = totals;
}

void tw_rank_add_event(struct tw_rank *rank, const struct tw_wire_event *event, double time)
{
    struct tw_job *job = rank->job;
    const struct tw_tally *tally = rank->tallies.items[event->site];
    if (!job->events && !(job->events = calloc(TW_JOB_EVENTS, sizeof *job->events)))
        return;
    job->events[job->event_count++ % TW_JOB_EVENTS] = (struct tw_event){
        time, rank, tally->site, event->site, tally->call, event->result, event->value};
}

const struct tw_site *tw_event_site(const struct tw_event *event)
{
    if (event->site || event->rank->retired)
        return event->site;
    const struct tw_tally *tally = event->rank->tallies.items[event->tally];
    return tally->site;
}
