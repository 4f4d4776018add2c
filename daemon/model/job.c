#include "model/job.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "model/launch.h"
#include "model/rank.h"
#include "model/site.h"

enum {
    HISTORY_DENSITY = 64,
    USE_DENSITY = 16,
};

struct tw_job *tw_job_create(const char *id, uid_t owner, const char *user, const char *host,
                             double now)
{
    struct tw_job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (struct tw_job){.owner = owner,
                           .user = strdup(user),
                           .host = strdup(host),
                           .exit_status = -1,
                           .started = now};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        job->kinds[kind] = (struct tw_job_kind){.is_seen = kind == TW_KIND_DATATYPE,
                                                .history.density = HISTORY_DENSITY};
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++)
        job->use_histories[resource].density = USE_DENSITY;
    snprintf(job->id, sizeof job->id, "%s", id);
    if (job->user && job->host)
        return job;
    tw_job_destroy(job);
    return NULL;
}

void tw_job_destroy(struct tw_job *job)
{
    if (!job)
        return;
    tw_job_charge(job, -job->cost);
    tdestroy(job->sites_by_id, tw_keep_item);
    tw_list_clear(&job->ranks, tw_rank_destroy);
    tw_list_clear(&job->launches, tw_launch_destroy);
    tw_list_clear(&job->sites, tw_site_destroy);
    tw_list_clear(&job->call_paths, tw_site_destroy);
    tw_list_clear(&job->findings, tw_finding_destroy);
    tw_list_clear(&job->regions, free);
    tw_list_clear(&job->command, free);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_history_clear(&job->kinds[kind].history);
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++)
        tw_history_clear(&job->use_histories[resource]);
    free(job->events);
    free(job->name);
    free(job->user);
    free(job->host);
    free(job->scheduler_id);
    free(job->scheduler_alias);
    free(job->mpi);
    free(job);
}

void tw_job_charge(struct tw_job *job, int64_t bytes)
{
    job->cost += bytes;
    if (job->allowance)
        job->allowance->bytes += bytes;
}

bool tw_job_is_over_soft_limit(const struct tw_job *job)
{
    return job->allowance && job->allowance->bytes > job->allowance->most_bytes;
}

bool tw_job_is_over_hard_limit(const struct tw_job *job)
{
    return job->allowance && job->allowance->bytes > 2 * job->allowance->most_bytes;
}

void tw_job_add_bypasser(struct tw_job *job, const char *name)
{
    char all[sizeof job->bypassers + 4], one[sizeof all];
    size_t used = strlen(job->bypassers);
    job->gaps |= TW_GAP_BYPASSED;
    snprintf(all, sizeof all, ", %s,", job->bypassers);
    snprintf(one, sizeof one, ", %s,", name);
    if (!strstr(all, one) && used + strlen(name) + 2 < sizeof job->bypassers)
        snprintf(job->bypassers + used, sizeof job->bypassers - used, "%s%s", used ? ", " : "",
                 name);
}

static void tick_kind(struct tw_job *job, enum tw_kind kind, double now)
{
    struct tw_job_kind *own = &job->kinds[kind];
    int64_t low = 0, high = tw_counts_live(own->counts);
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        int64_t live = tw_counts_live(rank->figures[kind].counts);
        low += MIN(rank->low_since[kind], live);
        rank->low_since[kind] = live;
    }
    tw_history_add(&own->history, &(struct tw_sample){now, own->counts, low, MAX(own->high, high),
                                                      job->rss_bytes});
    own->high = 0;
}

void tw_job_tick(struct tw_job *job, double now)
{
    const struct tw_sample *last = tw_history_at(&job->kinds[TW_KIND_DATATYPE].history, INFINITY);
    int64_t rss_bytes = 0;
    bool any_ran = false;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        /* Ranks that ended during this tick count, or a short job would show no memory at all. */
        if (rank->state == TW_RUNNING || rank->ended > (last ? last->time : 0)) {
            rss_bytes += rank->rss_bytes;
            any_ran = true;
        }
    }
    job->ticked = now;
    tw_outages_measure(&job->outages, now);
    if (any_ran)
        job->rss_bytes = rss_bytes;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (job->kinds[kind].is_seen)
            tick_kind(job, kind, now);
    for (size_t i = 0; i < job->sites.count; i++)
        tw_site_tick(job->sites.items[i], now);
}

void tw_job_take_up(struct tw_job *job, double now)
{
    const struct tw_sample *last = tw_history_at(&job->kinds[TW_KIND_DATATYPE].history, INFINITY);
    tw_outages_take_up(&job->outages, last ? last->time : job->started, now);
}

void tw_job_add_use(struct tw_job *job, const struct tw_limit *limit, double now)
{
    struct tw_history *history = &job->use_histories[limit->resource];
    const struct tw_sample *last = tw_history_at(history, INFINITY);
    if (last && job->use_ranks[limit->resource] != limit->rank &&
        fabs((double)limit->used - (double)last->counts.created) > (double)limit->limit / 20)
        tw_history_clear(history);
    job->use_ranks[limit->resource] = limit->rank;
    tw_history_add(history, &(struct tw_sample){.time = now, .counts.created = limit->used});
}

void tw_job_end(struct tw_job *job, double now)
{
    job->state = TW_FINISHED;
    job->ended = now;
    job->outages.measured = 0;
    for (size_t i = 0; i < job->ranks.count && job->state != TW_DIED; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->state == TW_DIED || rank->state == TW_LOST)
            job->state = rank->state;
    }
}

void tw_job_resume(struct tw_job *job)
{
    job->state = TW_RUNNING;
    job->ended = 0;
}

static int64_t count_findings(const struct tw_job *job, enum tw_kind kind, bool with_ignored)
{
    int64_t count = 0;
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct tw_finding *finding = job->findings.items[i];
        if (tw_site_kind(finding->site) == kind && (with_ignored || !finding->ignored))
            count += finding->count;
    }
    return count;
}

struct tw_figures tw_job_figures(const struct tw_job *job, enum tw_kind kind)
{
    const struct tw_job_kind *own = &job->kinds[kind];
    struct tw_figures figures = {own->counts, own->peak, own->trend, .bytes = own->bytes,
                                 .misuses = count_findings(job, kind, false)};
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (site->ignored && tw_site_kind(site) == kind) {
            figures.ignored_live += tw_counts_live(site->usage.counts);
            figures.ignored_bytes += site->usage.bytes;
        }
    }
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        figures.peak_not_ignored =
            MAX(figures.peak_not_ignored, rank->figures[kind].peak_not_ignored);
    }
    return figures;
}

int64_t tw_job_bytes(const struct tw_job *job)
{
    int64_t bytes = 0;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        bytes += job->kinds[kind].bytes;
    return bytes;
}

const char *tw_job_verdict(const struct tw_job *job, enum tw_kind kind)
{
    struct tw_figures own = tw_job_figures(job, kind);
    bool watches_nothing = job->gaps & TW_GAP_NO_REQUESTS && !job->watched;
    if (job->ranks.count == 0 || watches_nothing ||
        ((job->gaps & TW_GAP_UNKNOWN_MPI) && own.counts.created == 0))
        return "unseen";
    if (own.trend.growing)
        return "growing";
    return tw_counts_live(own.counts) > own.ignored_live ? "unfreed" : "clean";
}

int64_t tw_job_finding_count(const struct tw_job *job, enum tw_kind kind)
{
    return count_findings(job, kind, true);
}

struct tw_ranges tw_job_rank_numbers(const struct tw_job *job)
{
    struct tw_ranges numbers = {0};
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        tw_ranges_add(&numbers, rank->number, rank->number);
    }
    return numbers;
}
