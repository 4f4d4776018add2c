#include "model/job.h"

#include <search.h>
#include <stdlib.h>

#include "model/rank.h"
#include "model/site.h"

enum {
    HISTORY_DENSITY = 64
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
                           .started = now,
                           .history.density = HISTORY_DENSITY};
    snprintf(job->id, sizeof job->id, "%s", id);
    if (job->user && job->host)
        return job;
    tw_job_destroy(job);
    return NULL;
}

static void leave_alone(void *site)
{
    (void)site;
}

void tw_job_destroy(struct tw_job *job)
{
    if (!job)
        return;
    tw_job_charge(job, -job->cost);
    tdestroy(job->sites_by_id, leave_alone);
    tw_list_clear(&job->ranks, tw_rank_destroy);
    tw_list_clear(&job->sites, tw_site_destroy);
    tw_list_clear(&job->call_paths, tw_site_destroy);
    tw_list_clear(&job->findings, tw_finding_destroy);
    tw_list_clear(&job->regions, tw_region_destroy);
    tw_list_clear(&job->command, free);
    tw_history_clear(&job->history);
    free(job->events);
    free(job->name);
    free(job->user);
    free(job->host);
    free(job->scheduler_id);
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

void tw_job_tick(struct tw_job *job, double now)
{
    int64_t low = 0, rss_bytes = 0;
    double last_tick = job->history.count ? job->history.samples[job->history.count - 1].time : 0;
    bool any_ran = false;
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        int64_t live = tw_counts_live(rank->counts);
        rank->low = rank->low_since < live ? rank->low_since : live;
        rank->low_since = live;
        low += rank->low;
        /* Ranks that ended during this tick count, or a short job would show no memory at all. */
        if (rank->state == TW_RUNNING || rank->ended > last_tick) {
            rss_bytes += rank->rss_bytes;
            any_ran = true;
        }
    }
    if (any_ran)
        job->rss_bytes = rss_bytes;
    int64_t live = tw_counts_live(job->counts), high = job->high > live ? job->high : live;
    tw_history_add(&job->history, &(struct tw_sample){now, job->counts, low, high, job->rss_bytes});
    job->high = 0;
    for (size_t i = 0; i < job->sites.count; i++)
        tw_site_tick(job->sites.items[i], now);
}

void tw_job_end(struct tw_job *job, double now)
{
    job->state = TW_FINISHED;
    job->ended = now;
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

const char *tw_job_verdict(const struct tw_job *job)
{
    if (job->ranks.count == 0 || ((job->gaps & TW_GAP_UNKNOWN_MPI) && job->counts.created == 0))
        return "unseen";
    if (job->trend.growing)
        return "growing";
    return tw_counts_live(job->counts) > tw_job_ignored_live(job) ? "unfreed" : "clean";
}

int64_t tw_job_ignored_live(const struct tw_job *job)
{
    int64_t live = 0;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        live += site->ignored ? tw_counts_live(site->usage.counts) : 0;
    }
    return live;
}

int64_t tw_job_finding_count(const struct tw_job *job)
{
    int64_t count = 0;
    for (size_t i = 0; i < job->findings.count; i++)
        count += ((const struct tw_finding *)job->findings.items[i])->count;
    return count;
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
