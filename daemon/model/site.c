#include "model/site.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    HISTORY_DENSITY = 8,
    LOOK_AHEAD = 12,
};

/* A site starts with its id, so the tree can be searched with a bare id. */
static int compare_ids(const void *a, const void *b)
{
    return strcmp(a, b);
}
_Static_assert(offsetof(struct tw_site, id) == 0, "compare_ids");

struct tw_site *tw_site_find(const struct tw_job *job, const char *id)
{
    struct tw_site **found = tfind(id, &job->sites_by_id, compare_ids);
    return found ? *found : NULL;
}

static struct tw_site *add_site(struct tw_job *job, enum tw_call call, const char *id)
{
    struct tw_list *list = tw_calls[call].creates ? &job->sites : &job->call_paths;
    struct tw_site *site = calloc(1, sizeof *site);
    if (!site)
        return NULL;
    memcpy(site->id, id, TW_ID_SIZE);
    site->call = call;
    site->history.density = HISTORY_DENSITY;
    if (tw_list_append(list, site) == 0 && tsearch(site, &job->sites_by_id, compare_ids)) {
        tw_job_charge(job, TW_COST_SITE);
        return site;
    }
    tw_list_remove(list, site);
    free(site);
    return NULL;
}

static struct tw_site *overflow_site(struct tw_job *job, enum tw_call call)
{
    char id[TW_ID_SIZE];
    tw_hash_to_id(tw_hash_string(tw_hash_string(TW_HASH_START, "overflow"), tw_call_key(call)), id);
    struct tw_site *site = tw_site_find(job, id);
    if (!site && (site = add_site(job, call, id)))
        site->overflow = true;
    job->gaps |= TW_GAP_SITE_LIMIT;
    return site;
}

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

static int64_t cost_of_stack(const struct tw_site *site)
{
    size_t cost = 0;
    for (size_t i = 0; site && i < site->stack.depth; i++) {
        const struct tw_frame *frame = &site->stack.frames[i];
        size_t text =
            length_of(frame->function) + length_of(frame->file) + length_of(frame->object);
        cost += (frame->function ? TW_COST_FRAME : TW_COST_NAMELESS_FRAME) + TW_TEXT_COPIES * text;
    }
    return (int64_t)cost;
}

struct tw_site *tw_site_obtain(struct tw_job *job, enum tw_call call, struct tw_stack *stack)
{
    if (!stack)
        return overflow_site(job, call);
    char id[TW_ID_SIZE];
    tw_stack_site_id(stack, tw_call_key(call), id);
    struct tw_site *site = tw_site_find(job, id);
    bool fits = job->sites.count + job->call_paths.count < TW_JOB_MAX_SITES &&
                !tw_job_is_over_soft_limit(job);
    if (!site && !fits) {
        site = overflow_site(job, call);
    } else if (!site && (site = add_site(job, call, id))) {
        site->stack = *stack;
        *stack = (struct tw_stack){0};
        tw_job_charge(job, cost_of_stack(site));
    }
    tw_stack_clear(stack);
    return site;
}

void tw_site_retire_ranks(struct tw_site *site, const struct tw_ranges *ranks, bool hold)
{
    if (hold && !site->retired_ranks_hold) {
        tw_ranges_clear(&site->retired_ranks);
        site->retired_ranks_hold = true;
    }
    if (hold == site->retired_ranks_hold)
        tw_ranges_add_all(&site->retired_ranks, ranks);
}

/* A site's tallies lie far apart, each among its rank's, and are seldom in the cache. */
static struct tw_tally *tally_at(const struct tw_site *site, size_t index)
{
    if (index + LOOK_AHEAD < site->tallies.count)
        tw_tally_prefetch(site->tallies.items[index + LOOK_AHEAD]);
    return site->tallies.items[index];
}

struct tw_ranges tw_site_ranks(const struct tw_site *site)
{
    struct tw_ranges ranks = {0};
    bool held = tw_counts_live(site->usage.counts) > 0;
    if (held == site->retired_ranks_hold)
        tw_ranges_add_all(&ranks, &site->retired_ranks);
    for (size_t i = 0; i < site->tallies.count; i++) {
        const struct tw_tally *tally = tally_at(site, i);
        if ((held ? tw_counts_live(tally->usage.counts) : tally->usage.counts.created) > 0)
            tw_ranges_add(&ranks, tally->rank->number, tally->rank->number);
    }
    return ranks;
}

struct tw_figures tw_site_figures(const struct tw_site *site)
{
    return (struct tw_figures){site->usage.counts,
                               site->peak,
                               site->trend,
                               .ignored_live =
                                   site->ignored ? tw_counts_live(site->usage.counts) : 0,
                               .peak_not_ignored = site->ignored ? 0 : site->peak,
                               .bytes = site->usage.bytes,
                               .ignored_bytes = site->ignored ? site->usage.bytes : 0};
}

size_t tw_site_frame_to_fix(const struct tw_job *job, const struct tw_site *site)
{
    size_t frame = tw_stack_lead(&site->stack);
    for (size_t i = 0; tw_calls[site->call].creates && i < job->sites.count; i++) {
        const struct tw_site *other = job->sites.items[i];
        struct tw_figures figures = tw_site_figures(other);
        if (tw_figures_are_tidy(&figures) && tw_site_kind(other) == tw_site_kind(site))
            frame = tw_stack_frame_to_fix(&site->stack, frame, &other->stack);
    }
    return frame;
}

static void record_change(struct tw_site *site, double now)
{
    const struct tw_sample *last = tw_history_at(&site->history, now);
    struct tw_sample sample = last ? *last : (struct tw_sample){0};
    if (memcmp(&sample.counts, &site->usage.counts, sizeof sample.counts) == 0)
        return;
    /* Only changes are recorded, so mark how long the old counts held. */
    if (now - sample.time > 2) {
        sample.time = now - 1;
        tw_history_add(&site->history, &sample);
    }
    int64_t live = tw_counts_live(site->usage.counts);
    tw_history_add(&site->history, &(struct tw_sample){now, site->usage.counts, live, live, 0});
    site->changed = now;
}

void tw_site_tick(struct tw_site *site, double now)
{
    if (!site->unsettled)
        return;
    site->unsettled = false;
    for (size_t i = 0; i < site->tallies.count; i++) {
        struct tw_tally *tally = tally_at(site, i);
        int64_t live = tw_counts_live(tally->usage.counts);
        tally->low = MIN(tally->low_since, live);
        tally->low_since = live;
        site->unsettled |= tally->low != live;
    }
    record_change(site, now);
}

void tw_site_destroy(void *item)
{
    struct tw_site *site = item;
    if (!site->is_snapshot) {
        tw_stack_clear(&site->stack);
        free(site->example);
    }
    tw_history_clear(&site->history);
    tw_list_clear(&site->tallies, NULL);
    tw_ranges_clear(&site->retired_ranks);
    tw_ranges_clear(&site->growing_ranks);
    free(site->type_name);
    free(site);
}

struct tw_finding *tw_finding_obtain(struct tw_job *job, const struct tw_finding *like)
{
    for (size_t i = 0; i < job->findings.count; i++) {
        struct tw_finding *finding = job->findings.items[i];
        if (finding->type == like->type && finding->site == like->site &&
            finding->created_at == like->created_at && finding->first_freed == like->first_freed &&
            strcmp(finding->detail, like->detail) == 0)
            return finding;
    }
    bool fits = job->findings.count < TW_JOB_MAX_FINDINGS && !tw_job_is_over_hard_limit(job);
    size_t size = strlen(like->detail) + 1;
    struct tw_finding *finding = fits ? tw_list_add(&job->findings, sizeof *finding + size) : NULL;
    if (!finding) {
        job->gaps |= TW_GAP_FINDING_LIMIT;
        return NULL;
    }
    *finding = (struct tw_finding){like->type, memcpy(finding + 1, like->detail, size), like->site,
                                   like->created_at, .first_freed = like->first_freed};
    tw_job_charge(job, TW_COST_ENTRY + cost_of_stack(like->site) + cost_of_stack(like->created_at) +
                           cost_of_stack(like->first_freed));
    return finding;
}

struct tw_region *tw_region_obtain(struct tw_job *job, struct tw_region *parent, const char *name)
{
    for (size_t i = 0; i < job->regions.count; i++) {
        struct tw_region *region = job->regions.items[i];
        if (region->parent == parent && strcmp(region->name, name) == 0)
            return region;
    }
    bool fits = job->regions.count < TW_JOB_MAX_REGIONS && !tw_job_is_over_hard_limit(job);
    size_t size = strlen(name) + 1;
    struct tw_region *region = fits ? tw_list_add(&job->regions, sizeof *region + size) : NULL;
    if (!region) {
        job->gaps |= TW_GAP_REGION_LIMIT;
        return NULL;
    }
    *region =
        (struct tw_region){memcpy(region + 1, name, size), parent, .index = job->regions.count - 1};
    /* A document gives each region's whole path. */
    for (const struct tw_region *up = region; up; up = up->parent)
        tw_job_charge(job, TW_COST_ENTRY);
    return region;
}

void tw_finding_destroy(void *item)
{
    struct tw_finding *finding = item;
    tw_ranges_clear(&finding->ranks);
    free(finding);
}
