/* The routes under /api/v1/jobs/JOB. A job on this node alone is paged straight from the model. */
#include <errno.h>
#include <microhttpd.h>
#include <sys/param.h>

#include "api/job_lookup.h"
#include "api/kind_parameter.h"
#include "api/paging.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "document/holding_rows.h"
#include "document/lists.h"
#include "document/profile.h"
#include "document/vocabulary.h"
#include "merge/summary.h"

struct part {
    const char *name;
    tw_list_f *list;
    size_t default_limit;
};

static const struct part parts[] = {
    {"sites", tw_list_sites, TW_PAGE_USUAL_LIMIT},
    {"ranks", tw_list_ranks, TW_PAGE_USUAL_LIMIT},
    {"findings", tw_list_findings, TW_PAGE_USUAL_LIMIT},
    {"regions", tw_list_regions, TW_PAGE_USUAL_LIMIT},
    /* These two are bounded, and oldest first: a short page would hide the present. */
    {"series", tw_list_series, TW_PAGE_MOST_LIMIT},
    {"events", tw_list_events, TW_PAGE_MOST_LIMIT},
};

static void reply_failure(const struct tw_api_call *call, const struct tw_error *error,
                          unsigned otherwise)
{
    unsigned status = errno == ENOENT      ? MHD_HTTP_NOT_FOUND
                      : errno == ETIMEDOUT ? MHD_HTTP_SERVICE_UNAVAILABLE
                                           : otherwise;
    tw_http_reply_error(call->response, status, "%s", error->text);
}

static json_object *or_failure(const struct tw_api_call *call, json_object *job,
                               const struct tw_error *error)
{
    if (!job)
        reply_failure(call, error, MHD_HTTP_INTERNAL_SERVER_ERROR);
    return job;
}

/* These three answer the error themselves if they return NULL. */
static json_object *load(const struct tw_api_call *call, const struct tw_job_ref *ref,
                         enum tw_detail detail, enum tw_extent extent)
{
    struct tw_error error;
    return or_failure(call, tw_lookup_load(ref, detail, extent, &error), &error);
}

static json_object *load_exact(const struct tw_api_call *call, const struct tw_job_ref *ref)
{
    struct tw_error error;
    return or_failure(call, tw_lookup_exact(ref, TW_EXTENT_WHOLE, &error), &error);
}

static json_object *load_brief(const struct tw_api_call *call, const struct tw_job_ref *ref,
                               bool is_quick)
{
    struct tw_error error;
    return or_failure(call, tw_lookup_brief(ref, is_quick, &error), &error);
}

/* Takes over `job`, and returns it if it watched the kind; else answers the error itself. */
static json_object *if_watched(const struct tw_api_call *call, json_object *job,
                               struct tw_kind_parameter asked)
{
    if (!job || tw_kind_parameter_is_watched(call, asked, tw_watched_of(job)))
        return job;
    json_object_put(job);
    return NULL;
}

static void show_document(const struct tw_api_call *call, const struct tw_job_ref *ref)
{
    size_t full = 0, quick = 0;
    if (!tw_kind_parameter_is_absent(call) || !tw_page_read_number(call, "full", 1, &full) ||
        !tw_page_read_number(call, "quick", 1, &quick))
        return;
    json_object *job =
        full ? load(call, ref, TW_DETAIL_FULL, TW_EXTENT_WHOLE) : load_brief(call, ref, quick);
    if (!job)
        return;
    tw_http_reply_json(call->response, MHD_HTTP_OK,
                       full ? json_object_get(job) : tw_summary(job, TW_EXTENT_CUT));
    json_object_put(job);
}

static void show_alerts(const struct tw_api_call *call, const struct tw_job_ref *ref,
                        struct tw_kind_parameter asked)
{
    json_object *job = if_watched(call, load_brief(call, ref, false), asked);
    if (!job)
        return;
    const json_object *all = tw_json_get(job, "alerts");
    json_object *reply = tw_json_object(), *alerts = tw_json_set(reply, "alerts", tw_json_array());
    for (size_t i = 0; i < tw_json_length(all); i++)
        if (tw_kind_parameter_admits(asked, tw_json_string(tw_json_at(all, i), "handle")))
            tw_json_append(alerts, json_object_get(tw_json_at(all, i)));
    json_object_put(job);
    tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
}

/* Takes over `profile`. */
static void reply_profile(const struct tw_api_call *call, json_object *profile)
{
    json_object *reply = tw_json_object();
    tw_json_set(reply, "profile", profile);
    tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
}

static void show_merged_profile(const struct tw_api_call *call, const struct tw_job_ref *ref,
                                struct tw_kind_parameter asked)
{
    json_object *job = if_watched(call, load_exact(call, ref), asked);
    if (!job)
        return;
    json_object *profile = asked.kind == TW_KIND_DATATYPE
                               ? json_object_get(tw_json_get(job, "profile"))
                               : tw_profile_of_block(tw_block_of(job, asked.kind),
                                                     tw_json_double(job, "rank_seconds"));
    json_object_put(job);
    reply_profile(call, profile);
}

static void show_profile(const struct tw_api_call *call, const struct tw_job_ref *ref,
                         struct tw_kind_parameter asked)
{
    struct tw_tracked_job *tracked = tw_lookup_other_parts(ref) > 0 ? NULL : tw_lookup_lock(ref);
    if (!tracked) {
        show_merged_profile(call, ref, asked);
        return;
    }
    if (tw_kind_parameter_is_watched(call, asked, tracked->job->watched)) {
        struct tw_job *snapshot = tw_tracked_snapshot_and_unlock(tracked);
        if (snapshot)
            reply_profile(call,
                          tw_document_profile(snapshot, asked.kind, SIZE_MAX, tw_clock_now()));
        tw_tracked_relock(tracked, snapshot);
    }
    pthread_mutex_unlock(&call->node->lock);
}

static bool read_page(const struct tw_api_call *call, const struct part *part, enum tw_kind kind,
                      struct tw_page *page)
{
    size_t after = 0;
    const char *since = part->list == tw_list_sites ? tw_http_query(call->request, "since") : NULL;
    struct tw_error error;
    double seconds = 0;
    *page = (struct tw_page){.kind = kind, .limit = part->default_limit, .now = tw_clock_now()};
    if (part->list == tw_list_regions && kind != TW_KIND_DATATYPE) {
        tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST,
                            "regions count only datatypes, not %s", tw_kinds[kind].plural);
        return false;
    }
    if (since && tw_duration_parse(since, &seconds, &error) != 0) {
        tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST, "since: %s", error.text);
        return false;
    }
    if (!tw_page_read_limits(call, &page->limit, &page->offset) ||
        !tw_page_read_number(call, "after", INT64_MAX, &after))
        return false;
    page->since = !since ? 0 : seconds < page->now ? page->now - seconds : 1;
    page->after = after;
    return true;
}

/* A stored job has no history by site, so the time must cover all of it or none. */
static bool narrow_to_changes(const struct tw_api_call *call, const json_object *job,
                              json_object *block, double since)
{
    json_object *sites = tw_json_get(block, "sites");
    if (!block)
        return true;
    if (tw_json_time(job, "updated") < since) {
        tw_json_set(block, "sites", tw_json_array());
        tw_json_set(block, "cut", NULL);
        return true;
    }
    if (tw_json_time(job, "started") < since) {
        tw_http_reply_error(call->response, MHD_HTTP_CONFLICT,
                            "only a node that runs this job knows when its sites changed; ask "
                            "there, or leave out 'since'");
        return false;
    }
    for (size_t i = 0; i < tw_json_length(sites); i++)
        tw_json_set(tw_json_at(sites, i), "change",
                    json_object_get(tw_json_get(tw_json_at(sites, i), "counts")));
    return true;
}

/* A list that was cut after the merge begins with the rows of the whole one. One that was merged
 * from summaries serves as far as it goes. */
static bool holds_page(const json_object *block, const struct part *part,
                       const struct tw_page *page)
{
    size_t rows = MIN(tw_json_length(tw_json_get(block, part->name)),
                      (size_t)tw_field_kept(tw_job_fields, part->name, TW_EXTENT_CUT));
    return !tw_json_get(tw_json_get(block, "cut"), part->name) ||
           page->offset + page->limit <= rows;
}

/* A running job's curve is polled often, and the summaries have enough of it. */
static json_object *load_rows(const struct tw_api_call *call, const struct tw_job_ref *ref,
                              const struct part *part, const struct tw_page *page)
{
    bool is_series = part->list == tw_list_series;
    json_object *job =
        is_series ? load(call, ref, TW_DETAIL_LIVE, TW_EXTENT_WHOLE) : load_brief(call, ref, false);
    if (!job || (is_series ? tw_json_is(job, "state", "running")
                           : holds_page(tw_block_of(job, page->kind), part, page)))
        return job;
    json_object_put(job);
    return load_exact(call, ref);
}

static void show_merged_rows(const struct tw_api_call *call, const struct tw_job_ref *ref,
                             const struct part *part, const struct tw_page *page,
                             struct tw_kind_parameter asked)
{
    json_object *job = if_watched(call, load_rows(call, ref, part, page), asked);
    json_object *block = tw_block_of(job, page->kind);
    if (job && (!page->since || narrow_to_changes(call, job, block, page->since))) {
        json_object *rows = tw_json_get(block, part->name);
        size_t uncut =
            part->list == tw_list_series ? 0 : tw_json_int(tw_json_get(block, "cut"), part->name);
        json_object *reply =
            tw_page_to_json(part->name, tw_page_slice(rows, page->limit, page->offset),
                            uncut ? uncut : tw_json_length(rows), page->limit, page->offset);
        if (uncut && part->list == tw_list_sites && tw_json_bool(block, "partial"))
            tw_json_set_bool(reply, "partial", true);
        tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
    }
    json_object_put(job);
}

/* Under the lock. For a short page, or a short list, a snapshot would cost more than it saves. */
static json_object *list_rows(struct tw_tracked_job *tracked, const struct part *part,
                              struct tw_page *page)
{
    /* A stored job has no block for such a kind, and so no ranks either. */
    if (!tracked->job->kinds[page->kind].is_seen)
        return tw_json_array();
    bool is_short = page->limit < TW_PAGE_USUAL_LIMIT ||
                    (page->limit == TW_PAGE_USUAL_LIMIT && part->list != tw_list_sites);
    if (is_short || part->list == tw_list_events || part->list == tw_list_series)
        return part->list(tracked->job, page);
    struct tw_job *snapshot = tw_tracked_snapshot_and_unlock(tracked);
    json_object *rows = snapshot ? part->list(snapshot, page) : NULL;
    tw_tracked_relock(tracked, snapshot);
    return rows;
}

/* A stored job has too little to page a rank's sites from, so they come from the whole document. */
static void show_sites_of_rank(const struct tw_api_call *call, const struct tw_job_ref *ref,
                               const struct tw_page *page, struct tw_kind_parameter asked)
{
    size_t number = 0;
    if (!tw_page_read_number(call, "rank", INT32_MAX, &number))
        return;
    if (page->since) {
        tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST,
                            "changes are not kept for each rank; give 'rank' or 'since'");
        return;
    }
    json_object *job = if_watched(call, load_exact(call, ref), asked);
    if (job && !tw_row_has_rank(job, (int32_t)number)) {
        tw_http_reply_error(call->response, MHD_HTTP_NOT_FOUND, "job %s has no rank %zu; it has %s",
                            ref->id, number,
                            *tw_json_text(job, "rank_ranges")
                                ? tw_text_ranks(tw_json_string(job, "rank_ranges")).text
                                : "none so far");
    } else if (job) {
        struct tw_tracked_job *tracked = tw_lookup_lock(ref);
        json_object *own = tracked ? tw_rank_counts_by_site(tracked->job, (int32_t)number) : NULL;
        if (tracked)
            pthread_mutex_unlock(&call->node->lock);
        json_object *rows = tw_sites_of_rank(tw_block_of(job, page->kind), (int32_t)number, own);
        tw_http_reply_json(call->response, MHD_HTTP_OK,
                           tw_page_to_json("sites", tw_page_slice(rows, page->limit, page->offset),
                                           tw_json_length(rows), page->limit, page->offset));
        json_object_put(rows);
        json_object_put(own);
    }
    json_object_put(job);
}

static void show_rows(const struct tw_api_call *call, const struct tw_job_ref *ref,
                      const struct part *part, struct tw_kind_parameter asked)
{
    struct tw_page page;
    if (!read_page(call, part, asked.kind, &page))
        return;
    if (part->list == tw_list_sites && tw_http_query(call->request, "rank")) {
        show_sites_of_rank(call, ref, &page, asked);
        return;
    }
    /* Events and changes are never stored, so they are always this node's own. */
    bool is_local = part->list == tw_list_events || page.since || tw_lookup_other_parts(ref) == 0;
    struct tw_tracked_job *tracked = is_local ? tw_lookup_lock(ref) : NULL;
    if (!tracked) {
        show_merged_rows(call, ref, part, &page, asked);
        return;
    }
    json_object *rows = tw_kind_parameter_is_watched(call, asked, tracked->job->watched)
                            ? list_rows(tracked, part, &page)
                            : NULL;
    pthread_mutex_unlock(&call->node->lock);
    if (rows)
        tw_http_reply_json(call->response, MHD_HTTP_OK,
                           tw_page_to_json(part->name, rows, page.total, page.limit, page.offset));
}

static void show_part(const struct tw_api_call *call, const struct tw_job_ref *ref,
                      const char *name)
{
    struct tw_kind_parameter asked;
    if (!tw_kind_parameter_read(call, &asked))
        return;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(name, parts[i].name) == 0) {
            show_rows(call, ref, &parts[i], asked);
            return;
        }
    }
    if (!name[0])
        show_document(call, ref);
    else if (strcmp(name, "alerts") == 0)
        show_alerts(call, ref, asked);
    else if (strcmp(name, "profile") == 0)
        show_profile(call, ref, asked);
    else
        tw_http_reply_error(call->response, MHD_HTTP_NOT_FOUND,
                            "a job has no '%.100s'; try sites, ranks, findings, regions, series, "
                            "events, alerts or profile",
                            name);
}

void tw_api_show_job(const struct tw_api_call *call, const char *route)
{
    char name[2 * TW_JOB_ID_MAX];
    size_t length = strcspn(route, "/");
    snprintf(name, sizeof name, "%.*s", (int)length, route);
    struct tw_job_ref ref;
    struct tw_error error;
    if (tw_lookup_find(call->node, &call->request->caller, name, &ref, &error) == 0)
        show_part(call, &ref, route + length + (route[length] == '/'));
    else
        reply_failure(call, &error, MHD_HTTP_CONFLICT);
}
