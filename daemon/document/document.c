#include "document/document.h"

#include <unistd.h>

#include "document/lists.h"
#include "document/profile.h"
#include "document/vocabulary.h"

enum {
    PROFILE_ROWS = 50,
    /* A leak starts small, and may be on any rank: a cut list keeps this many more that grow. */
    GROWING_ROWS = 20,
};

static const struct {
    const char *name;
    tw_list_f *build;
    size_t cut; /* 0: only in whole documents */
} lists[] = {
    {"ranks", tw_list_ranks, 256},         {"sites", tw_list_sites, 100},
    {"findings", tw_list_findings, 100},   {"regions", tw_list_regions, 100},
    {"call_paths", tw_list_call_paths, 0}, {"series", tw_list_series, 0},
};
static const size_t list_count = sizeof lists / sizeof *lists;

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

static void add_to_profile(struct tw_profile *profile, const struct tw_list *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        const struct tw_site *site = sites->items[i];
        tw_profile_add(profile, tw_calls[site->call].name, site->usage.calls,
                       (double)site->usage.nanoseconds / 1e9, &site->stack);
    }
}

json_object *tw_document_profile(const struct tw_job *job, size_t limit, double now)
{
    struct tw_profile *profile = tw_profile_create();
    add_to_profile(profile, &job->sites);
    add_to_profile(profile, &job->call_paths);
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
        if (tw_counts_live(site->usage.counts) > 0 && !site->ignored && lacks_line(site))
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
    json_object *command = tw_json_set(document, "command", json_object_new_array());
    for (size_t i = 0; i < job->command.count; i++)
        tw_json_append(command, json_object_new_string(job->command.items[i]));
    tw_json_set_string(document, "scheduler_id", job->scheduler_id);
    tw_json_set_string(document, "mpi", job->mpi);
}

static void add_state(json_object *document, const struct tw_job *job, double now)
{
    tw_json_set_string(document, "state", tw_state_name(job->state));
    tw_json_set_string(document, "verdict", tw_job_verdict(job));
    tw_json_set(document, "exit_status",
                job->exit_status < 0 ? NULL : json_object_new_int(job->exit_status));
    tw_gaps_to_document(job, document);
    if (needs_debug_data(job))
        tw_document_add_note(document,
                             "Some source lines are unknown: compile with -g to get them.");
    tw_json_set_time(document, "started", job->started);
    tw_json_set_time(document, "updated", job->ended ? job->ended : now);
    tw_json_set_time(document, "ended", job->ended);
}

static void add_totals(json_object *document, const struct tw_job *job, double now)
{
    tw_json_set(document, "counts", tw_counts_to_json(job->counts));
    tw_json_set_int(document, "peak", job->peak);
    tw_json_set_int(document, "ignored_live", tw_job_ignored_live(job));
    tw_json_set_double(document, "growth_per_minute", job->trend.growth_per_minute);
    tw_json_set_int(document, "rss_bytes", job->rss_bytes);
    json_object *calls = tw_json_set(document, "calls", json_object_new_object());
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (job->calls[call])
            tw_json_set_int(calls, tw_calls[call].name, job->calls[call]);
    tw_json_set_double(document, "rank_seconds", rank_seconds(job, now));
    tw_json_set_int(document, "rank_count", (int64_t)job->ranks.count);
    tw_json_set_int(document, "site_count", (int64_t)job->sites.count);
    tw_json_set_int(document, "finding_count", tw_job_finding_count(job));
}

static void add_coverage(json_object *document, const struct tw_job *job)
{
    struct tw_ranges seen = tw_job_rank_numbers(job);
    tw_json_set(document, "world_size",
                job->world_size > 0 ? json_object_new_int(job->world_size) : NULL);
    tw_ranges_to_json(document, "missing_ranks", tw_ranges_missing(&seen, job->world_size));
    tw_ranges_to_json(document, "rank_ranges", seen);

    json_object *hosts = tw_json_set(document, "hosts", json_object_new_array());
    json_object *host = tw_json_append(hosts, json_object_new_object());
    tw_json_set_string(host, "host", job->host);
    tw_json_set_string(host, "state", tw_json_string(document, "state"));
    tw_json_set_string(host, "updated", tw_json_string(document, "updated"));
    tw_json_set(host, "counts", tw_counts_to_json(job->counts));
    tw_json_set_string(host, "rank_ranges", tw_json_string(document, "rank_ranges"));
    tw_json_set_int(host, "daemon_pid", getpid());
}

json_object *tw_document_build(const struct tw_job *job, enum tw_extent extent, json_object *alerts,
                               int64_t alert_count, double now)
{
    json_object *document = json_object_new_object();
    add_identity(document, job);
    add_state(document, job, now);
    add_totals(document, job, now);
    tw_json_set_int(document, "alert_count", alert_count);
    add_coverage(document, job);
    json_object *cut = tw_json_set(document, "cut", json_object_new_object());
    if (extent == TW_EXTENT_HEAD) {
        json_object_put(alerts);
        return document;
    }
    bool whole = extent == TW_EXTENT_WHOLE;
    tw_json_set(document, "alerts", alerts ? alerts : json_object_new_array());
    for (size_t i = 0; i < list_count; i++) {
        struct tw_page page = {
            .limit = whole ? SIZE_MAX : lists[i].cut, .growing = GROWING_ROWS, .now = now};
        if (page.limit)
            tw_json_set(document, lists[i].name, lists[i].build(job, &page));
        if (page.total > page.limit)
            tw_json_set_int(cut, lists[i].name, (int64_t)page.total);
    }
    tw_json_set(document, "profile",
                tw_document_profile(job, whole ? SIZE_MAX : PROFILE_ROWS, now));
    return document;
}

static void cut_rows(json_object *list, size_t kept)
{
    size_t length = tw_json_length(list), most = kept + GROWING_ROWS;
    for (size_t i = kept; i < length && kept < most; i++)
        if (tw_json_bool(tw_json_at(list, i), "growing"))
            json_object_array_put_idx(list, kept++, json_object_get(tw_json_at(list, i)));
    if (kept < length)
        json_object_array_del_idx(list, kept, length - kept);
}

void tw_document_cut(json_object *document)
{
    json_object *cut = tw_json_get(document, "cut");
    if (!json_object_is_type(cut, json_type_object) &&
        !(cut = tw_json_set(document, "cut", json_object_new_object())))
        return;
    for (size_t i = 0; i < list_count; i++) {
        json_object *list = tw_json_get(document, lists[i].name);
        size_t length = tw_json_length(list);
        if (lists[i].cut == 0) {
            json_object_object_del(document, lists[i].name);
            json_object_object_del(cut, lists[i].name);
        } else if (length > lists[i].cut) {
            if (!tw_json_get(cut, lists[i].name))
                tw_json_set_int(cut, lists[i].name, (int64_t)length);
            cut_rows(list, lists[i].cut);
        }
    }
    struct tw_profile *profile = tw_profile_create();
    tw_profile_merge(profile, tw_json_get(document, "profile"));
    tw_json_set(
        document, "profile",
        tw_profile_to_json(profile, tw_json_double(document, "rank_seconds"), PROFILE_ROWS));
    tw_profile_destroy(profile);
}
