#include "document/restore.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/words.h"
#include "document/holding_rows.h"
#include "document/launch_rows.h"
#include "document/limit_rows.h"
#include "document/outage_rows.h"
#include "document/resume.h"
#include "document/signal_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "model/rank.h"
#include "model/site.h"

static int64_t nanoseconds_of(const json_object *entry)
{
    return llround(fmax(0, fmin(tw_json_double(entry, "seconds") * 1e9, 0x1p62)));
}

static void restore_rank(struct tw_job *job, const json_object *entry)
{
    struct tw_rank *rank =
        tw_rank_add(job, (uint32_t)tw_json_int(entry, "pid"),
                    (uint64_t)tw_json_int(entry, "start_ticks"), 0, tw_json_time(entry, "started"));
    if (!rank)
        return;
    rank->number = tw_rank_number_of(entry);
    rank->rss_bytes = tw_json_int(entry, "rss_bytes");
    int state = tw_word_index(tw_json_text(entry, "state"), tw_state_names);
    tw_rank_set_state(rank, state < 0 ? TW_LOST : (enum tw_state)state,
                      tw_json_time(entry, "ended"));
}

static void restore_site(struct tw_job *job, const json_object *entry)
{
    int kind = tw_kind_named(tw_json_text(entry, "handle"));
    int call = tw_call_find_of(kind < 0 ? TW_KIND_DATATYPE : kind, tw_json_text(entry, "call"));
    if (call < 0)
        return;
    struct tw_stack stack = tw_stack_from_json(tw_json_get(entry, "stack"));
    struct tw_site *site =
        tw_site_obtain(job, call, tw_json_bool(entry, "overflow") ? NULL : &stack);
    tw_stack_clear(&stack);
    if (!site)
        return;
    tw_text_replace(&site->example, tw_json_string(entry, "example"), SIZE_MAX);
    tw_text_replace(&site->type_name, tw_json_string(entry, "type_name"), SIZE_MAX);
    /* Past the limit on sites, several fall into one. */
    struct tw_figures figures = tw_figures_of(entry);
    site->usage.counts = tw_counts_plus(site->usage.counts, figures.counts);
    site->usage.calls += tw_json_int(entry, "calls");
    site->usage.nanoseconds += nanoseconds_of(entry);
    site->usage.bytes += figures.bytes;
    site->peak = MAX(site->peak, figures.peak);
    site->most_left = MAX(site->most_left, tw_json_int(entry, "most_left"));
    site->judged = MAX(site->judged, tw_judged_of(entry));
    tw_trend_add(&site->trend, figures.trend);
    tw_ranges_add_text(&site->growing_ranks, tw_json_string(entry, "growing_ranks"));
    site->truncated = tw_json_bool(entry, "truncated");
    site->ignored = tw_json_bool(entry, "ignored");
    site->unsettled = true;
}

/* What the tallies do not account for came from ranks that were retired. */
static void restore_site_ranks(struct tw_job *job, const json_object *entry)
{
    struct tw_site *site = tw_site_find(job, tw_json_text(entry, "id"));
    if (!site)
        return;
    struct tw_counts retired = site->usage.counts;
    for (size_t i = 0; i < site->tallies.count; i++)
        retired =
            tw_counts_minus(retired, ((struct tw_tally *)site->tallies.items[i])->usage.counts);
    struct tw_ranges ranks = {0};
    tw_ranges_add_text(&ranks, tw_json_string(entry, "rank_ranges"));
    if (retired.created > 0)
        tw_site_retire_ranks(site, &ranks, tw_counts_live(retired) > 0);
    tw_ranges_clear(&ranks);
    /* An older typewatch did not record it, and this is the most that it can have been. */
    if (!tw_json_get(entry, "most_left"))
        site->most_left = MIN(site->peak, tw_counts_live(retired));
}

static void restore_finding(struct tw_job *job, const json_object *entry)
{
    int type = tw_word_index(tw_json_text(entry, "kind"), tw_finding_names);
    struct tw_finding like = {
        .type = type < 0 ? TW_FINDING_FAILED_CALL : (enum tw_finding_type)type,
        .detail = (char *)tw_json_text(entry, "detail"),
        .site = tw_site_find(job, tw_json_text(entry, "site_id")),
        .created_at = tw_site_find(job, tw_json_text(entry, "created_site_id")),
        .first_freed = tw_site_find(job, tw_json_text(entry, "freed_site_id"))};
    struct tw_finding *finding = like.site ? tw_finding_obtain(job, &like) : NULL;
    if (!finding)
        return;
    finding->count = tw_json_int(entry, "count");
    finding->ignored = tw_json_bool(entry, "ignored");
    tw_ranges_add_text(&finding->ranks, tw_json_string(entry, "rank_ranges"));
}

static void restore_region(struct tw_job *job, const json_object *entry)
{
    const json_object *path = tw_json_get(entry, "path");
    struct tw_region *region = NULL;
    for (size_t i = 0; i < tw_json_length(path); i++) {
        const char *name = tw_json_string_at(path, i);
        if (!name || !(region = tw_region_obtain(job, region, name)))
            return;
    }
    if (region)
        region->totals =
            (struct tw_region_totals){tw_json_int(entry, "entries"), tw_json_int(entry, "created"),
                                      tw_json_int(entry, "freed"), nanoseconds_of(entry),
                                      tw_json_int(entry, "unmatched_ends")};
}

static void restore_each(struct tw_job *job, const json_object *document, const char *key,
                         void (*restore)(struct tw_job *, const json_object *))
{
    const json_object *list = tw_json_get(document, key);
    for (size_t i = 0; i < tw_json_length(list); i++)
        restore(job, tw_json_at(list, i));
}

static void restore_head(struct tw_job *job, const json_object *document)
{
    tw_text_replace(&job->name, tw_json_string(document, "name"), SIZE_MAX);
    tw_text_replace(&job->scheduler_id, tw_json_string(document, "scheduler_id"), SIZE_MAX);
    tw_text_replace(&job->scheduler_alias, tw_json_string(document, "scheduler_alias"), SIZE_MAX);
    tw_text_replace(&job->mpi, tw_json_string(document, "mpi"), SIZE_MAX);
    tw_list_clear(&job->command, free);
    job->command = tw_words_of(tw_json_get(document, "command"));
    double started = tw_json_time(document, "started");
    job->started = started > 0 && started < job->started ? started : job->started;
    tw_gaps_from_document(job, document);
    job->watched = tw_watched_of(document);
    tw_limits_restore(job, tw_json_get(document, "limits"));
    tw_outages_restore(job, document);
    job->time_limit = tw_json_time(document, "time_limit");
    job->ticked = tw_json_time(document, "updated");
    job->world_size = (int32_t)tw_json_int(document, "world_size");
    job->rss_bytes = tw_json_int(document, "rss_bytes");
}

/* Every block lists the ranks in the same order. */
static void restore_block(struct tw_job *job, enum tw_kind kind, const json_object *block)
{
    struct tw_job_kind *own = &job->kinds[kind];
    const json_object *ranks = tw_json_get(block, "ranks"), *series = tw_json_get(block, "series");
    own->is_seen = true;
    own->peak = tw_json_int(block, "peak");
    own->gaps = tw_kind_gaps_from_block(kind, block);
    own->trend = tw_trend_of(block);
    own->alert_count = tw_json_int(block, "alert_count");
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        rank->figures[kind] = tw_figures_of(tw_json_at(ranks, i));
        if (kind == TW_KIND_REQUEST)
            rank->shared_requests = tw_json_int(tw_json_at(ranks, i), "shared");
        rank->low_since[kind] = tw_counts_live(rank->figures[kind].counts);
        own->counts = tw_counts_plus(own->counts, rank->figures[kind].counts);
        own->bytes += rank->figures[kind].bytes;
    }
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (tw_calls[call].kind == kind)
            job->calls[call] += tw_json_int(tw_json_get(block, "calls"), tw_calls[call].name);
    tw_history_clear(&own->history);
    for (size_t i = 0; i < tw_json_length(series); i++) {
        struct tw_sample sample = tw_sample_of(tw_json_at(series, i));
        tw_history_add(&own->history, &sample);
    }
    restore_each(job, block, "sites", restore_site);
    restore_each(job, block, "call_paths", restore_site);
    restore_each(job, block, "findings", restore_finding);
}

void tw_job_restore(struct tw_job *job, const json_object *document)
{
    restore_head(job, document);
    restore_each(job, document, "ranks", restore_rank);
    tw_signals_restore(job, tw_json_get(document, "signals"));
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (tw_block_of(document, kind))
            restore_block(job, kind, tw_block_of(document, kind));
    restore_each(job, document, "regions", restore_region);
    tw_launches_restore(job, document);
    tw_resume_read(job, document);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        restore_each(job, tw_block_of(document, kind), "sites", restore_site_ranks);
        tw_holdings_restore(job, kind, tw_block_of(document, kind));
    }
}
