#include "document/document.h"

#include <string.h>
#include <unistd.h>

#include "document/headline.h"
#include "document/host_rows.h"
#include "document/launch_rows.h"
#include "document/limit_rows.h"
#include "document/lists.h"
#include "document/outage_rows.h"
#include "document/profile.h"
#include "document/signal_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"

static const struct {
    const char *name;
    tw_list_f *build;
} block_lists[] = {
    {"ranks", tw_list_ranks},           {"sites", tw_list_sites},   {"findings", tw_list_findings},
    {"call_paths", tw_list_call_paths}, {"series", tw_list_series},
};

static double rank_seconds(const struct tw_job *job, double now)
{
    double seconds = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        double end = rank->ended ? rank->ended : now;
        seconds += end > rank->started ? end - rank->started : 0;
    }
    return seconds;
}

static void add_to_profile(struct tw_profile *profile, const struct tw_list *sites,
                           enum tw_kind kind)
{
    for (size_t i = 0; i < sites->count; i++) {
        const struct tw_site *site = sites->items[i];
        if (tw_site_kind(site) == kind)
            tw_profile_add(profile, tw_calls[site->call].name, site->usage.calls,
                           (double)site->usage.nanoseconds / 1e9, &site->stack);
    }
}

json_object *tw_document_profile(const struct tw_job *job, enum tw_kind kind, size_t limit,
                                 double now)
{
    struct tw_profile *profile = tw_profile_create();
    add_to_profile(profile, &job->sites, kind);
    add_to_profile(profile, &job->call_paths, kind);
    json_object *json = tw_profile_to_json(profile, rank_seconds(job, now), limit);
    tw_profile_destroy(profile);
    return json;
}

static bool lacks_line(const struct tw_site *site)
{
    if (site->stack.depth == 0)
        return false;
    const struct tw_frame *lead = &site->stack.frames[tw_stack_lead(&site->stack)];
    return lead->user && !lead->line;
}

/* Only where it matters: a clean job needs no advice. */
static bool needs_debug_data(const struct tw_job *job)
{
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if ((tw_counts_live(site->usage.counts) > 0 || site->trend.growing) && !site->ignored &&
            lacks_line(site))
            return true;
    }
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct tw_finding *finding = job->findings.items[i];
        if (finding->count > 0 && lacks_line(finding->site))
            return true;
    }
    return false;
}

static void add_identity(json_object *document, const struct tw_job *job)
{
    tw_json_set_int(document, "schema", TW_DOCUMENT_SCHEMA);
    tw_json_set_string(document, "id", job->id);
    tw_json_set_string(document, "name", job->name ? job->name : job->id);
    tw_json_set_string(document, "user", job->user);
    tw_json_set(document, "command", tw_words_to_json(&job->command));
    tw_json_set_string(document, "scheduler_id", job->scheduler_id);
    tw_json_set_string(document, "scheduler_alias", job->scheduler_alias);
    tw_json_set_string(document, "mpi", job->mpi);
}

static void add_state(json_object *document, const struct tw_job *job, double now)
{
    tw_json_set_string(document, "state", tw_state_names[job->state]);
    tw_json_set(document, "headline", NULL); /* people look for it near the top */
    tw_json_set(document, "exit_status",
                job->exit_status < 0 ? NULL : tw_json_new_int(job->exit_status));
    tw_gaps_to_document(job, document);
    if (needs_debug_data(job))
        tw_document_add_note(document,
                             "Some source lines are unknown: compile with -g to get them.");
    tw_json_set_time(document, "started", job->started);
    tw_json_set_time(document, "updated", job->ended ? job->ended : now);
    tw_json_set_time(document, "ended", job->ended);
    tw_json_set_time(document, "time_limit", job->time_limit);
}

static void add_list(json_object *owner, const char *name, tw_list_f *build,
                     const struct tw_job *job, struct tw_page page, enum tw_extent extent)
{
    int64_t kept = tw_field_kept(tw_job_fields, name, extent);
    if (kept == TW_NO_LIST)
        return;
    page.limit = (size_t)kept;
    tw_json_set(owner, name, build(job, &page));
    if (page.total > page.limit)
        tw_json_set_int(tw_json_get(owner, "cut"), name, (int64_t)page.total);
}

static void add_block(json_object *block, const struct tw_job *job, struct tw_page page,
                      enum tw_extent extent)
{
    struct tw_figures figures = tw_job_figures(job, page.kind);
    int64_t site_count = 0;
    for (size_t i = 0; i < job->sites.count; i++)
        site_count += tw_site_kind(job->sites.items[i]) == page.kind;
    tw_json_set_string(block, "verdict", tw_job_verdict(job, page.kind));
    tw_kind_gaps_to_block(page.kind, job->kinds[page.kind].gaps, block);
    tw_json_set(block, "counts", tw_counts_to_json(figures.counts));
    tw_json_set_int(block, "peak", figures.peak);
    tw_json_set_int(block, "ignored_live", figures.ignored_live);
    tw_json_set_int(block, page.kind == TW_KIND_DATATYPE ? "datatype_bytes" : "bytes",
                    figures.bytes);
    tw_json_set_int(block, "ignored_bytes", figures.ignored_bytes);
    tw_json_set_double(block, "growth_per_minute", figures.trend.growth_per_minute);
    json_object *calls = tw_json_set(block, "calls", tw_json_object());
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (job->calls[call] && tw_calls[call].kind == page.kind)
            tw_json_set_int(calls, tw_calls[call].name, job->calls[call]);
    tw_json_set_int(block, "site_count", site_count);
    tw_json_set_int(block, "finding_count", tw_job_finding_count(job, page.kind));
    tw_json_set_int(block, "misuse_count", figures.misuses);
    tw_json_set_int(block, "alert_count", job->kinds[page.kind].alert_count);
    tw_json_set(block, "cut", tw_json_object());
    for (size_t i = 0; i < sizeof block_lists / sizeof *block_lists; i++)
        add_list(block, block_lists[i].name, block_lists[i].build, job, page, extent);
}

void tw_document_set_missing_ranks(json_object *document)
{
    int64_t world_size = tw_json_int(document, "world_size");
    struct tw_ranges seen = {0};
    tw_ranges_add_text(&seen, tw_json_string(document, "rank_ranges"));
    struct tw_ranges missing = tw_ranges_missing(
        &seen, world_size > 0 && world_size <= INT32_MAX ? (int32_t)world_size : 0);
    tw_json_set(document, "missing_ranks", tw_ranges_json(&missing));
    tw_ranges_clear(&seen);
    tw_ranges_clear(&missing);
}

static void add_coverage(json_object *document, const struct tw_job *job)
{
    struct tw_ranges seen = tw_job_rank_numbers(job);
    tw_json_set(document, "world_size",
                job->world_size > 0 ? tw_json_new_int(job->world_size) : NULL);
    tw_json_set(document, "rank_ranges", tw_ranges_json(&seen));
    tw_ranges_clear(&seen);
    tw_document_set_missing_ranks(document);

    json_object *hosts = tw_json_set(document, "hosts", tw_json_array());
    json_object *host = tw_json_append(hosts, tw_json_object());
    tw_json_set_string(host, "host", job->host);
    tw_json_set_string(host, "state", tw_json_string(document, "state"));
    tw_json_set_string(host, "updated", tw_json_string(document, "updated"));
    tw_json_set(host, "counts", tw_counts_to_json(job->kinds[TW_KIND_DATATYPE].counts));
    json_object *live = tw_json_set(host, "live", tw_json_object());
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (job->kinds[kind].is_seen)
            tw_json_set_int(live, tw_kinds[kind].name, tw_counts_live(job->kinds[kind].counts));
    tw_json_set_string(host, "rank_ranges", tw_json_string(document, "rank_ranges"));
    tw_json_set_int(host, "daemon_pid", getpid());
}

/* The sites that free what a helper makes hold nothing, and so are the first to be cut. */
static void add_headline(json_object *document, const struct tw_job *job)
{
    tw_headline_set(document);
    json_object *headline = tw_json_get(document, "headline");
    const char *id = tw_json_text(headline, "site_id");
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (strcmp(site->id, id) == 0 && site->stack.depth > 0) {
            tw_json_set(headline, "frame",
                        tw_frame_to_json(&site->stack.frames[tw_site_frame_to_fix(job, site)]));
            tw_headline_set(document);
            return;
        }
    }
}

json_object *tw_document_build(const struct tw_job *job, enum tw_extent extent, json_object *alerts,
                               double now)
{
    json_object *document = tw_json_object();
    struct tw_page page = {.is_cut = true, .now = now};
    add_identity(document, job);
    add_state(document, job, now);
    tw_json_set_int(document, "rss_bytes", job->rss_bytes);
    tw_json_set_int(document, "bytes", tw_job_bytes(job));
    tw_json_set_double(document, "rank_seconds", rank_seconds(job, now));
    tw_json_set_int(document, "rank_count", (int64_t)job->ranks.count);
    add_coverage(document, job);
    tw_json_set(document, "watched", tw_kinds_to_json(job->watched));
    tw_json_set(document, "limits", tw_limits_to_json(job, extent));
    tw_json_set(document, "signals", tw_signals_to_json(job));
    tw_outages_to_document(job, document, now);
    add_block(document, job, page, extent);
    tw_json_set(document, "alerts", alerts ? alerts : tw_json_array());
    tw_launches_to_document(job, document, extent);
    add_list(document, "regions", tw_list_regions, job, page, extent);
    if (tw_field_kept(tw_job_fields, "profile", extent) != TW_NO_LIST)
        tw_json_set(document, "profile",
                    tw_document_profile(job, TW_KIND_DATATYPE,
                                        (size_t)tw_field_kept(tw_job_fields, "profile", extent),
                                        now));
    json_object *handles = tw_json_set(document, "handles", tw_json_object());
    for (page.kind = TW_KIND_DATATYPE + 1; page.kind < TW_KIND_COUNT; page.kind++)
        if (job->kinds[page.kind].is_seen)
            add_block(tw_json_set(handles, tw_kinds[page.kind].name, tw_json_object()), job, page,
                      extent);
    tw_hosts_set_growth(document);
    add_headline(document, job);
    return document;
}
