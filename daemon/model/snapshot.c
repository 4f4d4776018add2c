#include "model/snapshot.h"

#include <stdlib.h>

#include "model/site.h"

static void *copy_bytes(const void *bytes, size_t size, bool *failed)
{
    void *copy = size > 0 ? malloc(size) : NULL;
    *failed |= size > 0 && !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static char *copy_text(const char *text, bool *failed)
{
    return copy_bytes(text, text ? strlen(text) + 1 : 0, failed);
}

static struct tw_history copy_history(struct tw_history history, bool *failed)
{
    history.samples = copy_bytes(history.samples, history.count * sizeof *history.samples, failed);
    return history;
}

static struct tw_ranges copy_ranges(struct tw_ranges ranges, bool *failed)
{
    ranges.items = copy_bytes(ranges.items, ranges.count * sizeof *ranges.items, failed);
    return ranges;
}

static void *copy_word(const void *word, bool *failed)
{
    return copy_text(word, failed);
}

static void *copy_rank(const void *rank, bool *failed)
{
    struct tw_rank *copy = copy_bytes(rank, sizeof *copy, failed);
    if (copy)
        copy->tallies = copy->findings = copy->regions = (struct tw_list){0};
    return copy;
}

static void *copy_site(const void *site, bool *failed)
{
    struct tw_site *copy = copy_bytes(site, sizeof *copy, failed);
    if (!copy)
        return NULL;
    copy->type_name = copy_text(copy->type_name, failed);
    copy->history = copy_history(copy->history, failed);
    copy->growing_ranks = copy_ranges(copy->growing_ranks, failed);
    /* As if all ranks had retired, so that tw_site_ranks gives the same answer. */
    copy->retired_ranks = tw_site_ranks(site);
    copy->retired_ranks_hold = tw_counts_live(copy->usage.counts) > 0;
    copy->tallies = (struct tw_list){0};
    return copy;
}

static void destroy_site(void *item)
{
    struct tw_site *site = item;
    free(site->type_name);
    tw_history_clear(&site->history);
    tw_ranges_clear(&site->retired_ranks);
    tw_ranges_clear(&site->growing_ranks);
    free(site);
}

static void *copy_finding(const void *finding, bool *failed)
{
    struct tw_finding *copy = copy_bytes(finding, sizeof *copy, failed);
    if (copy)
        copy->ranks = copy_ranges(copy->ranks, failed);
    return copy;
}

static void *copy_region(const void *region, bool *failed)
{
    return copy_bytes(region, sizeof(struct tw_region), failed);
}

static struct tw_list copy_list(struct tw_list list, void *(*copy_item)(const void *, bool *),
                                bool *failed)
{
    struct tw_list copy = {0};
    *failed |= tw_list_reserve(&copy, list.count) != 0;
    for (size_t i = 0; i < list.count && !*failed; i++) {
        void *item = copy_item(list.items[i], failed);
        if (item)
            tw_list_append(&copy, item);
    }
    return copy;
}

struct tw_job *tw_snapshot_take(const struct tw_job *job)
{
    bool failed = false;
    struct tw_job *copy = copy_bytes(job, sizeof *job, &failed);
    if (!copy)
        return NULL;
    copy->name = copy_text(job->name, &failed);
    copy->user = copy_text(job->user, &failed);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        copy->kinds[kind].history = copy_history(job->kinds[kind].history, &failed);
    copy->command = copy_list(job->command, copy_word, &failed);
    copy->ranks = copy_list(job->ranks, copy_rank, &failed);
    copy->sites = copy_list(job->sites, copy_site, &failed);
    copy->call_paths = copy_list(job->call_paths, copy_site, &failed);
    copy->findings = copy_list(job->findings, copy_finding, &failed);
    copy->regions = copy_list(job->regions, copy_region, &failed);
    copy->sites_by_id = NULL;
    copy->events = NULL;
    if (!failed)
        return copy;
    tw_snapshot_destroy(copy);
    return NULL;
}

void tw_snapshot_destroy(struct tw_job *snapshot)
{
    if (!snapshot)
        return;
    free(snapshot->name);
    free(snapshot->user);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        tw_history_clear(&snapshot->kinds[kind].history);
    tw_list_clear(&snapshot->command, free);
    tw_list_clear(&snapshot->ranks, free);
    tw_list_clear(&snapshot->sites, destroy_site);
    tw_list_clear(&snapshot->call_paths, destroy_site);
    tw_list_clear(&snapshot->findings, tw_finding_destroy);
    tw_list_clear(&snapshot->regions, free);
    free(snapshot);
}
