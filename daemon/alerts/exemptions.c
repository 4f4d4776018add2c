#include "alerts/exemptions.h"

#include <stdlib.h>
#include <string.h>

#include "alerts/ignores.h"
#include "config/values.h"
#include "model/rank.h"

void tw_exemptions_clear(struct tw_exemptions *exemptions)
{
    tw_list_clear(&exemptions->daemon_globs, free);
    tw_list_clear(&exemptions->job_globs, free);
}

static void add_glob(struct tw_list *globs, const char *glob)
{
    char *copy = strdup(glob);
    if (!copy || tw_list_append(globs, copy) != 0)
        free(copy);
}

void tw_exemptions_set_daemon_globs(struct tw_exemptions *exemptions, const struct tw_list *globs)
{
    tw_list_clear(&exemptions->daemon_globs, free);
    for (size_t i = 0; globs && i < globs->count; i++)
        add_glob(&exemptions->daemon_globs, globs->items[i]);
    exemptions->sites_marked = exemptions->findings_marked = 0;
}

int tw_exemptions_add_job_glob(struct tw_exemptions *exemptions, const char *glob,
                               struct tw_error *error)
{
    for (size_t i = 0; i < exemptions->job_globs.count; i++)
        if (strcmp(exemptions->job_globs.items[i], glob) == 0)
            return 0;
    if (tw_value_check_glob(glob, error) != 0)
        return -1;
    if (exemptions->job_globs.count == TW_IGNORES_MAX)
        return tw_fail(error, "a job may have at most %d ignores", TW_IGNORES_MAX);
    add_glob(&exemptions->job_globs, glob);
    exemptions->sites_marked = exemptions->findings_marked = 0;
    return 0;
}

static bool has_globs(const struct tw_exemptions *exemptions)
{
    return exemptions->daemon_globs.count || exemptions->job_globs.count;
}

static bool matches(const struct tw_exemptions *exemptions, const struct tw_site *site)
{
    return tw_ignores_match(&exemptions->daemon_globs, &site->stack) ||
           tw_ignores_match(&exemptions->job_globs, &site->stack);
}

static void mark_new(struct tw_exemptions *exemptions, struct tw_job *job)
{
    while (exemptions->sites_marked < job->sites.count) {
        struct tw_site *site = job->sites.items[exemptions->sites_marked++];
        site->ignored = matches(exemptions, site);
    }
    while (exemptions->findings_marked < job->findings.count) {
        struct tw_finding *finding = job->findings.items[exemptions->findings_marked++];
        finding->ignored = matches(exemptions, finding->site);
    }
}

static int64_t undecided_live(const struct tw_exemptions *exemptions, const struct tw_rank *rank)
{
    int64_t live = 0;
    for (size_t i = 0; has_globs(exemptions) && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        live += tally->site ? 0 : tw_counts_live(tally->usage.counts);
    }
    return live;
}

int64_t tw_exemptions_rank_live(const struct tw_exemptions *exemptions, const struct tw_rank *rank)
{
    return tw_counts_live(rank->counts) - rank->ignored_live - undecided_live(exemptions, rank);
}

/* A rank's own peak includes its ignored sites. Without them, the peak is the most that a tick has
 * seen, or that one site has had. */
static void count_sites(const struct tw_exemptions *exemptions, struct tw_rank *rank)
{
    int64_t peak = rank->peak_not_ignored;
    bool all_count = true;
    rank->ignored_live = 0;
    for (size_t i = 0; has_globs(exemptions) && i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        if (tally->site && !tally->site->ignored) {
            peak = tally->peak > peak ? tally->peak : peak;
        } else if (tally->usage.counts.created > 0) {
            all_count = false;
            rank->ignored_live += tally->site ? tw_counts_live(tally->usage.counts) : 0;
        }
    }
    int64_t live = tw_exemptions_rank_live(exemptions, rank);
    rank->peak_not_ignored = all_count ? rank->peak : live > peak ? live : peak;
}

void tw_exemptions_apply_to_rank(struct tw_exemptions *exemptions, struct tw_rank *rank)
{
    if (rank->retired)
        return;
    mark_new(exemptions, rank->job);
    count_sites(exemptions, rank);
    rank->finding_count = 0;
    for (size_t i = 0; i < rank->findings.count; i++) {
        const struct tw_rank_finding *own = rank->findings.items[i];
        rank->finding_count += own->finding && !own->finding->ignored ? own->booked : 0;
    }
}

void tw_exemptions_apply(struct tw_exemptions *exemptions, struct tw_job *job)
{
    mark_new(exemptions, job);
    exemptions->undecided_live = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        tw_exemptions_apply_to_rank(exemptions, job->ranks.items[i]);
        exemptions->undecided_live += undecided_live(exemptions, job->ranks.items[i]);
    }
}
