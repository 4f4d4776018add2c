#include "document/lists.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/json_read.h"
#include "document/fields.h"
#include "document/frame_words.h"
#include "document/holding_rows.h"
#include "document/launch_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "model/launch.h"
#include "model/rank.h"

/* How many fields a row has. These only size it. */
enum {
    CALL_PATH_FIELDS = 8,
    SITE_FIELDS = 25,
};

/* Counts one more entry, and returns whether it is on the page. */
static bool is_on_page(struct tw_page *page)
{
    size_t index = page->total++;
    return index >= page->offset && index - page->offset < page->limit;
}

static json_object *add_entry(json_object *list)
{
    return tw_json_append(list, tw_json_object());
}

/* What a list is made of. `harm` is negative for an item that the list leaves out. */
struct source {
    const struct tw_list *items;
    int (*order)(const void *, const void *); /* NULL: as they are */
    double (*harm)(const void *item, const struct tw_page *page);
};

/* The page's items, in order. The caller clears the list. */
static struct tw_list select_page(struct source source, struct tw_page *page)
{
    struct tw_list all = {0}, taken = {0};
    for (size_t i = 0; i < source.items->count; i++)
        if (source.harm(source.items->items[i], page) >= 0)
            tw_list_append(&all, source.items->items[i]);
    if (source.order)
        tw_list_sort(&all, source.order);
    double *harms = page->is_cut && all.count > page->limit
                        ? tw_allocated(calloc(all.count, sizeof *harms))
                        : NULL;
    for (size_t i = 0; harms && i < all.count; i++)
        harms[i] = source.harm(all.items[i], page);
    bool *kept = harms ? tw_cut_choose(harms, all.count, page->limit, TW_EXTENT_CUT) : NULL;
    for (size_t i = 0; i < all.count; i++)
        if (is_on_page(page) || (kept && kept[i]))
            tw_list_append(&taken, all.items[i]);
    free(kept);
    free(harms);
    tw_list_clear(&all, NULL);
    return taken;
}

static int by_counts(const void *left, const void *right)
{
    const struct tw_site *a = *(void *const *)left, *b = *(void *const *)right;
    return tw_site_order(a->usage.counts, a->id, b->usage.counts, b->id);
}

static void set_trend(json_object *entry, struct tw_trend trend)
{
    tw_json_set_double(entry, "growth_per_minute", trend.growth_per_minute);
    tw_json_set_bool(entry, "growing", trend.growing);
}

static json_object *sparkline(const struct tw_job *job, const struct tw_site *site, double now)
{
    double end = job->ended ? job->ended : now, span = fmin(end - job->started, TW_TREND_SECONDS);
    json_object *points = tw_json_array();
    for (int left = TW_TREND_STEPS - 1; left > 0; left--)
        tw_json_append(points, tw_json_new_int(tw_history_live_at(
                                   &site->history, end - span * left / (TW_TREND_STEPS - 1))));
    tw_json_append(points, tw_json_new_int(tw_counts_live(site->usage.counts)));
    return tw_json_pack(points);
}

static json_object *add_call_path(json_object *list, const struct tw_site *site, size_t fields)
{
    json_object *entry = tw_json_append(list, tw_json_object_for(fields));
    tw_json_set_string(entry, "id", site->id);
    tw_json_set_string(entry, "handle", tw_kinds[tw_site_kind(site)].name);
    tw_json_set_string(entry, "call", tw_calls[site->call].name);
    tw_json_set_int(entry, "calls", site->usage.calls);
    tw_json_set_double(entry, "seconds", (double)site->usage.nanoseconds / 1e9);
    tw_json_set_bool(entry, "overflow", site->overflow);
    tw_json_set_bool(entry, "truncated", site->truncated);
    return entry;
}

static struct tw_counts change_since(const struct tw_site *site, double since)
{
    const struct tw_history *history = &site->history;
    const struct tw_sample *then = tw_history_at(history, since);
    then = then || !history->count ? then : &history->samples[0];
    return then ? tw_counts_minus(site->usage.counts, then->counts) : site->usage.counts;
}

static bool changed_since(const struct tw_site *site, const struct tw_page *page)
{
    struct tw_counts unrecorded = change_since(site, page->now);
    return site->changed > page->since || unrecorded.created || unrecorded.committed ||
           unrecorded.freed;
}

static double listed_site_harm(const void *site, const struct tw_page *page)
{
    struct tw_figures figures = tw_site_figures(site);
    bool is_listed =
        tw_site_kind(site) == page->kind && (!page->since || changed_since(site, page));
    return is_listed ? tw_figures_harm(&figures) : -1;
}

json_object *tw_list_sites(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    struct tw_list sites =
        select_page((struct source){&job->sites, by_counts, listed_site_harm}, page);
    for (size_t i = 0; i < sites.count; i++) {
        const struct tw_site *site = sites.items[i];
        struct tw_ranges ranks = tw_site_ranks(site);
        json_object *entry = add_call_path(list, site, SITE_FIELDS);
        tw_json_set_string(entry, "example", site->example);
        tw_json_set_string(entry, "type_name", site->type_name);
        tw_json_set(entry, "counts", tw_counts_to_json(site->usage.counts));
        if (page->since)
            tw_json_set(entry, "change", tw_counts_to_json(change_since(site, page->since)));
        tw_json_set_int(entry, "peak", site->peak);
        tw_json_set_int(entry, "most_left", site->most_left);
        tw_json_set_int(entry, "bytes", site->usage.bytes);
        set_trend(entry, site->trend);
        tw_json_set_judged(entry, site->judged);
        tw_json_set_launch(entry, tw_site_worst_launch(site));
        tw_json_set_bool(entry, "ignored", site->ignored);
        tw_json_set(entry, "rank_ranges", tw_ranges_json(&ranks));
        tw_json_set(
            entry, "growing_ranks",
            tw_ranges_json(site->trend.growing ? &site->growing_ranks : &(struct tw_ranges){0}));
        tw_ranges_clear(&ranks);
        tw_json_set_top_ranks(entry, job, site);
        tw_json_set(entry, "trend", sparkline(job, site, page->now));
        tw_json_set_via(entry,
                        tw_json_set(entry, "stack", tw_stack_to_deferred_json(&site->stack)));
        tw_json_share(entry, i > 0 ? tw_json_at(list, i - 1) : NULL);
    }
    tw_list_clear(&sites, NULL);
    return list;
}

json_object *tw_list_call_paths(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    for (size_t i = 0; i < job->call_paths.count; i++) {
        const struct tw_site *path = job->call_paths.items[i];
        if (tw_site_kind(path) == page->kind && is_on_page(page))
            tw_json_set(add_call_path(list, path, CALL_PATH_FIELDS), "stack",
                        tw_stack_to_deferred_json(&path->stack));
    }
    return list;
}

static int by_number(const void *left, const void *right)
{
    const struct tw_rank *a = *(void *const *)left, *b = *(void *const *)right;
    /* As unsigned, the unknown ones come last. */
    int order = tw_descending((uint32_t)b->number, (uint32_t)a->number);
    order = order ? order : tw_descending(b->started, a->started);
    return order ? order : tw_descending(b->pid, a->pid);
}

static void set_rank_and_host(json_object *entry, const struct tw_rank *rank)
{
    tw_json_set(entry, "rank", rank->number < 0 ? NULL : tw_json_new_int(rank->number));
    tw_json_set_string(entry, "host", rank->job->host);
}

static double rank_harm(const void *rank, const struct tw_page *page)
{
    return tw_figures_harm(&((const struct tw_rank *)rank)->figures[page->kind]);
}

json_object *tw_list_ranks(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    struct tw_list ranks = select_page((struct source){&job->ranks, by_number, rank_harm}, page);
    for (size_t i = 0; i < ranks.count; i++) {
        const struct tw_rank *rank = ranks.items[i];
        const struct tw_figures *own = &rank->figures[page->kind];
        json_object *entry = add_entry(list);
        set_rank_and_host(entry, rank);
        tw_json_set_string(entry, "launch_id", rank->launch ? rank->launch->id : NULL);
        tw_json_set_int(entry, "pid", rank->pid);
        tw_json_set_int(entry, "start_ticks", (int64_t)rank->start_ticks);
        tw_json_set_string(entry, "state", tw_state_names[rank->state]);
        tw_json_set_time(entry, "started", rank->started);
        tw_json_set_time(entry, "ended", rank->ended);
        tw_json_set(entry, "counts", tw_counts_to_json(own->counts));
        tw_json_set_int(entry, "peak", own->peak);
        tw_json_set_int(entry, "bytes", own->bytes);
        tw_json_set_int(entry, "ignored_bytes", own->ignored_bytes);
        tw_json_set_int(entry, "rss_bytes", rank->rss_bytes);
        set_trend(entry, own->trend);
        tw_json_set_int(entry, "ignored_live", own->ignored_live);
        tw_json_set_int(entry, "peak_not_ignored", own->peak_not_ignored);
        tw_json_set_int(entry, "finding_count", own->misuses);
        if (page->kind == TW_KIND_REQUEST)
            tw_json_set_int(entry, "shared", rank->shared_requests);
        tw_json_set_top_sites(entry, rank, page->kind);
    }
    tw_list_clear(&ranks, NULL);
    return list;
}

static void set_place(json_object *entry, const char *id_key, const char *stack_key,
                      const struct tw_site *site)
{
    tw_json_set_string(entry, id_key, site ? site->id : NULL);
    tw_json_set(entry, stack_key, site ? tw_stack_to_deferred_json(&site->stack) : NULL);
}

static double finding_harm(const void *item, const struct tw_page *page)
{
    const struct tw_finding *finding = item;
    if (finding->count <= 0 || tw_site_kind(finding->site) != page->kind)
        return -1;
    return finding->ignored ? 0 : (double)finding->count;
}

json_object *tw_list_findings(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    struct tw_list findings =
        select_page((struct source){&job->findings, NULL, finding_harm}, page);
    for (size_t i = 0; i < findings.count; i++) {
        const struct tw_finding *finding = findings.items[i];
        json_object *entry = add_entry(list);
        tw_json_set_string(entry, "kind", tw_finding_names[finding->type]);
        tw_json_set_string(entry, "handle", tw_kinds[page->kind].name);
        tw_json_set_string(entry, "call", tw_calls[finding->site->call].name);
        tw_json_set_string(entry, "detail", finding->detail);
        tw_json_set_int(entry, "count", finding->count);
        tw_json_set_bool(entry, "ignored", finding->ignored);
        tw_json_set(entry, "rank_ranges", tw_ranges_json(&finding->ranks));
        tw_json_set_launch(entry, finding->launch);
        set_place(entry, "site_id", "stack", finding->site);
        set_place(entry, "created_site_id", "created_stack", finding->created_at);
        set_place(entry, "freed_site_id", "freed_stack", finding->first_freed);
    }
    tw_list_clear(&findings, NULL);
    return list;
}

static json_object *region_path(const struct tw_region *region)
{
    json_object *path = region->parent ? region_path(region->parent) : tw_json_array();
    tw_json_append(path, tw_json_new_string(region->name));
    return path;
}

json_object *tw_list_regions(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    for (size_t i = 0; i < job->regions.count; i++) {
        const struct tw_region *region = job->regions.items[i];
        if (!is_on_page(page))
            continue;
        json_object *entry = add_entry(list);
        tw_json_set_string(entry, "name", region->name);
        tw_json_set(entry, "path", region_path(region));
        tw_json_set_int(entry, "entries", region->totals.entries);
        tw_json_set_int(entry, "created", region->totals.created);
        tw_json_set_int(entry, "freed", region->totals.freed);
        tw_json_set_int(entry, "net_live", region->totals.created - region->totals.freed);
        tw_json_set_double(entry, "seconds", (double)region->totals.nanoseconds / 1e9);
        tw_json_set_int(entry, "unmatched_ends", region->totals.unmatched_ends);
    }
    return list;
}

json_object *tw_list_series(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    const struct tw_history *history = &job->kinds[page->kind].history;
    for (size_t i = 0; i < history->count; i++)
        if (is_on_page(page))
            tw_json_append(list, tw_sample_to_json(&history->samples[i]));
    return list;
}

json_object *tw_list_events(const struct tw_job *job, struct tw_page *page)
{
    json_object *list = tw_json_array();
    uint64_t forgotten = job->event_count > TW_JOB_EVENTS ? job->event_count - TW_JOB_EVENTS : 0;
    for (uint64_t done = MAX(page->after, forgotten); job->events && done < job->event_count;
         done++) {
        const struct tw_event *event = &job->events[done % TW_JOB_EVENTS];
        /* After a restart the numbering goes on, but the earlier events are gone. */
        if (!event->rank || tw_calls[event->call].kind != page->kind || !is_on_page(page))
            continue;
        const struct tw_site *site = tw_event_site(event);
        char value[24];
        snprintf(value, sizeof value, "0x%" PRIx64, event->value);
        json_object *entry = add_entry(list);
        tw_json_set_int(entry, "sequence", (int64_t)done + 1);
        tw_json_set_time(entry, "time", event->time);
        set_rank_and_host(entry, event->rank);
        tw_json_set_string(entry, "handle", tw_kinds[page->kind].name);
        tw_json_set_string(entry, "call", tw_calls[event->call].name);
        tw_json_set_string(entry, "value", value);
        tw_json_set_int(entry, "result", event->result);
        tw_json_set_string(entry, "site_id", site ? site->id : NULL);
        tw_json_set(entry, "frame",
                    site && site->stack.depth
                        ? tw_frame_to_json(&site->stack.frames[tw_stack_lead(&site->stack)])
                        : NULL);
    }
    return list;
}
