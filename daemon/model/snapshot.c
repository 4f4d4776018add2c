#include "model/snapshot.h"

#include <stdlib.h>

#include "base/error.h"
#include "model/holdings.h"
#include "model/launch.h"

static void *copy_bytes(const void *bytes, size_t size)
{
    void *copy = size > 0 ? tw_allocated(malloc(size)) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static void *copy_text(const void *text)
{
    return copy_bytes(text, text ? strlen(text) + 1 : 0);
}

static struct tw_history copy_history(struct tw_history history)
{
    history.samples = copy_bytes(history.samples, history.count * sizeof *history.samples);
    return history;
}

static struct tw_ranges copy_ranges(struct tw_ranges ranges)
{
    ranges.items = copy_bytes(ranges.items, ranges.count * sizeof *ranges.items);
    return ranges;
}

static void *copy_rank(const void *rank)
{
    struct tw_rank *copy = copy_bytes(rank, sizeof *copy);
    if (!copy)
        return NULL;
    tw_rank_top_sites(rank, copy->retired_tops);
    copy->tallies = copy->findings = copy->regions = (struct tw_list){0};
    return copy;
}

static void *copy_site(const void *site)
{
    struct tw_site *copy = copy_bytes(site, sizeof *copy);
    if (!copy)
        return NULL;
    copy->is_snapshot = true;
    copy->type_name = copy_text(copy->type_name);
    copy->history = copy_history(copy->history);
    copy->growing_ranks = copy_ranges(copy->growing_ranks);
    /* As if all ranks had retired, so that tw_site_ranks gives the same answer. */
    copy->retired_ranks = tw_site_ranks(site);
    copy->retired_top = tw_site_top_ranks(site);
    copy->retired_ranks_hold = tw_counts_live(copy->usage.counts) > 0;
    copy->tallies = (struct tw_list){0};
    return copy;
}

static void *copy_finding(const void *finding)
{
    struct tw_finding *copy = copy_bytes(finding, sizeof *copy);
    if (copy)
        copy->ranks = copy_ranges(copy->ranks);
    return copy;
}

static void *copy_region(const void *region)
{
    return copy_bytes(region, sizeof(struct tw_region));
}

static struct tw_list copy_list(struct tw_list list, void *(*copy_item)(const void *))
{
    struct tw_list copy = {0};
    tw_list_reserve(&copy, list.count);
    for (size_t i = 0; i < list.count && !tw_allocation_failed(); i++) {
        void *item = copy_item(list.items[i]);
        if (item)
            tw_list_append(&copy, item);
    }
    return copy;
}

static void *copy_leftover(const void *leftover)
{
    struct tw_leftover *copy = copy_bytes(leftover, sizeof *copy);
    if (copy)
        copy->ranks = copy_ranges(copy->ranks);
    return copy;
}

static void *copy_launch(const void *launch)
{
    struct tw_job_launch *copy = copy_bytes(launch, sizeof *copy);
    if (!copy)
        return NULL;
    copy->is_snapshot = true;
    copy->leftovers = copy_list(copy->leftovers, copy_leftover);
    return copy;
}

struct tw_job *tw_snapshot_take(const struct tw_job *job)
{
    struct tw_job *copy = copy_bytes(job, sizeof *job);
    if (!copy)
        return NULL;
    copy->name = copy_text(job->name);
    copy->user = copy_text(job->user);
    copy->host = copy_text(job->host);
    copy->scheduler_id = copy_text(job->scheduler_id);
    copy->scheduler_alias = copy_text(job->scheduler_alias);
    copy->mpi = copy_text(job->mpi);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        copy->kinds[kind].history = copy_history(job->kinds[kind].history);
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++)
        copy->use_histories[resource] = copy_history(job->use_histories[resource]);
    copy->command = copy_list(job->command, copy_text);
    copy->ranks = copy_list(job->ranks, copy_rank);
    for (size_t i = 0; i < copy->ranks.count; i++)
        ((struct tw_rank *)copy->ranks.items[i])->job = copy;
    copy->launches = copy_list(job->launches, copy_launch);
    copy->sites = copy_list(job->sites, copy_site);
    copy->call_paths = copy_list(job->call_paths, copy_site);
    copy->findings = copy_list(job->findings, copy_finding);
    copy->regions = copy_list(job->regions, copy_region);
    copy->allowance = NULL;
    copy->sites_by_id = NULL;
    copy->events = NULL;
    if (!tw_allocation_failed())
        return copy;
    tw_job_destroy(copy);
    return NULL;
}
