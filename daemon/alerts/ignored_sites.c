#include "alerts/ignored_sites.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/launch.h"
#include "model/rank.h"
#include "rules/ignores.h"

void tw_ignored_sites_clear(struct tw_ignored_sites *ignored)
{
    tw_list_clear(&ignored->daemon_globs, free);
    tw_list_clear(&ignored->job_globs, free);
}

void tw_ignored_sites_set_daemon_globs(struct tw_ignored_sites *ignored,
                                       const struct tw_list *globs)
{
    tw_list_clear(&ignored->daemon_globs, free);
    for (size_t i = 0; globs && i < globs->count; i++)
        tw_list_add_text(&ignored->daemon_globs, globs->items[i]);
    ignored->sites_marked = ignored->findings_marked = 0;
}

int tw_ignored_sites_add_job_glob(struct tw_ignored_sites *ignored, const char *glob,
                                  struct tw_error *error)
{
    for (size_t i = 0; i < ignored->job_globs.count; i++)
        if (strcmp(ignored->job_globs.items[i], glob) == 0)
            return 0;
    if (tw_ignore_check(glob, error) != 0)
        return -1;
    if (ignored->job_globs.count == TW_IGNORES_MAX)
        return tw_fail(error, "a job may have at most %d ignores", TW_IGNORES_MAX);
    tw_list_add_text(&ignored->job_globs, glob);
    ignored->sites_marked = ignored->findings_marked = 0;
    return 0;
}

static bool has_globs(const struct tw_ignored_sites *ignored)
{
    return ignored->daemon_globs.count || ignored->job_globs.count;
}

static bool matches(const struct tw_ignored_sites *ignored, const struct tw_site *site)
{
    return tw_ignores_match(&ignored->daemon_globs, &site->stack) ||
           tw_ignores_match(&ignored->job_globs, &site->stack);
}

static void mark_new(struct tw_ignored_sites *ignored, struct tw_job *job)
{
    bool is_anew = ignored->sites_marked == 0 && ignored->findings_marked == 0;
    while (ignored->sites_marked < job->sites.count) {
        struct tw_site *site = job->sites.items[ignored->sites_marked++];
        site->ignored = matches(ignored, site);
    }
    while (ignored->findings_marked < job->findings.count) {
        struct tw_finding *finding = job->findings.items[ignored->findings_marked++];
        finding->site->ignored = finding->ignored = matches(ignored, finding->site);
    }
    if (is_anew)
        tw_launches_follow_ignores(job);
}

/* A rank's own peak includes its ignored sites. Without them, the peak is the most that a tick has
 * seen, or that one site has had. */
static void count_sites(const struct tw_ignored_sites *ignored, struct tw_rank *rank,
                        enum tw_kind kind)
{
    struct tw_figures *own = &rank->figures[kind];
    int64_t peak = own->peak_not_ignored;
    bool all_count = true;
    own->ignored_bytes = own->ignored_live = rank->undecided_live[kind] = 0;
    bool may_ignore = has_globs(ignored) && own->counts.created > 0;
    for (size_t i = 0; may_ignore && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        if (tw_calls[tally->call].kind != kind)
            continue;
        if (tally->site && !tally->site->ignored) {
            peak = MAX(peak, tally->peak);
        } else if (tally->usage.counts.created > 0) {
            all_count = false;
            own->ignored_bytes += tally->site ? tally->usage.bytes : 0;
            *(tally->site ? &own->ignored_live : &rank->undecided_live[kind]) +=
                tw_counts_live(tally->usage.counts);
        }
    }
    int64_t live = tw_counts_live(own->counts) - own->ignored_live - rank->undecided_live[kind];
    own->peak_not_ignored = all_count ? own->peak : MAX(live, peak);
}

void tw_ignored_sites_apply_to_rank(struct tw_ignored_sites *ignored, struct tw_rank *rank)
{
    if (rank->retired)
        return;
    mark_new(ignored, rank->job);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        count_sites(ignored, rank, kind);
        rank->figures[kind].misuses = 0;
    }
    for (size_t i = 0; i < rank->findings.count; i++) {
        const struct tw_rank_finding *own = rank->findings.items[i];
        if (own->finding && !own->finding->ignored)
            rank->figures[tw_site_kind(own->finding->site)].misuses += own->booked;
    }
}

void tw_ignored_sites_apply(struct tw_ignored_sites *ignored, struct tw_job *job)
{
    mark_new(ignored, job);
    for (size_t i = 0; i < job->ranks.count; i++)
        tw_ignored_sites_apply_to_rank(ignored, job->ranks.items[i]);
}
