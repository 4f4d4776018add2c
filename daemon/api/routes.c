#include "api/routes.h"

#include <microhttpd.h>
#include <sys/param.h>
#include <unistd.h>

#include "api/job_lookup.h"
#include "api/kind_parameter.h"
#include "api/metrics.h"
#include "base/clock.h"
#include "document/vocabulary.h"
#include "views/assets.h"

#define JOB_ROUTES "/api/v1/jobs/"
#define CONTROL_ROUTES "/control/"

static void show_status(const struct tw_api_call *call)
{
    struct tw_node *node = call->node;
    struct tw_counts counts = {0};
    int64_t live[TW_KIND_COUNT] = {0};
    uint32_t used = TW_KIND_BIT(TW_KIND_DATATYPE);
    int64_t jobs = 0, ranks = 0;
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->job->state != TW_RUNNING || !tw_lookup_shows(&call->request->caller, tracked))
            continue;
        counts = tw_counts_plus(counts, tracked->job->kinds[TW_KIND_DATATYPE].counts);
        for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
            live[kind] += tw_counts_live(tracked->job->kinds[kind].counts);
            used |= tracked->job->kinds[kind].is_seen ? TW_KIND_BIT(kind) : 0;
        }
        ranks += (int64_t)tracked->job->running_ranks;
        jobs++;
    }
    pthread_mutex_unlock(&node->lock);
    json_object *status = tw_json_object();
    tw_json_set_string(status, "version", TW_VERSION);
    tw_json_set_int(status, "wire_version", TW_WIRE_VERSION);
    tw_json_set_string(status, "host", node->host);
    tw_json_set_string(status, "url", tw_http_server_url(node->http));
    tw_json_set_int(status, "pid", getpid());
    tw_json_set_bool(status, "shared", node->shared);
    if (call->request->caller.sign_in_ended)
        tw_json_set_string(status, "sign_in", "ended");
    tw_json_set_time(status, "started", node->health.started);
    tw_json_set(status, "counts", tw_counts_to_json(counts));
    json_object *by_kind = tw_json_set(status, "live", tw_json_object());
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (used & TW_KIND_BIT(kind))
            tw_json_set_int(by_kind, tw_kinds[kind].name, live[kind]);
    tw_json_set_int(status, "jobs_running", jobs);
    tw_json_set_int(status, "ranks_running", ranks);
    tw_http_reply_json(call->response, MHD_HTTP_OK, status);
}

static void list_alerts(const struct tw_api_call *call)
{
    struct tw_node *node = call->node;
    struct tw_kind_parameter asked;
    if (!tw_kind_parameter_read(call, &asked))
        return;
    json_object *reply = tw_json_object();
    json_object *all = tw_json_set(reply, "alerts", tw_json_array());
    pthread_mutex_lock(&node->lock);
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        const struct tw_list *alerts = tw_judge_alert_list(tracked->judge);
        for (size_t at = 0; tw_lookup_shows(&call->request->caller, tracked) && at < alerts->count;
             at++) {
            const struct tw_alert *alert = alerts->items[at];
            if (alert->state != TW_ALERT_PENDING &&
                tw_kind_parameter_admits(asked, alert->handle.text))
                tw_json_append(all, tw_alert_to_json(alert));
        }
    }
    pthread_mutex_unlock(&node->lock);
    tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
}

/* Returns how many jobs the caller may see. */
static size_t write_metrics(const struct tw_api_call *call, FILE *out)
{
    struct tw_node *node = call->node;
    struct tw_http_counters http = tw_http_server_counters(node->http);
    struct tw_notifier_counts notifications = tw_notifier_counts(node->notifier);
    pthread_mutex_lock(&node->lock);
    struct tw_health health = node->health;
    health.http_requests = (int64_t)http.requests;
    health.http_refused = (int64_t)http.refused;
    health.notifications = notifications;
    struct tw_list jobs = {0};
    for (size_t i = 0; i < node->jobs.count; i++) {
        health.events_dropped += tw_tracked_unsent_events(node->jobs.items[i]);
        if (tw_lookup_shows(&call->request->caller, node->jobs.items[i]))
            tw_list_append(&jobs, node->jobs.items[i]);
    }
    health.events_dropped = node->most_events_dropped =
        MAX(node->most_events_dropped, health.events_dropped);
    tw_metrics_write(out, &jobs, &health, tw_clock_now());
    pthread_mutex_unlock(&node->lock);
    size_t count = jobs.count;
    tw_list_clear(&jobs, NULL);
    return count;
}

static void show_metrics(const struct tw_api_call *call)
{
    struct tw_buffer metrics;
    size_t job_count = tw_buffer_open(&metrics) ? write_metrics(call, metrics.out) : 0;
    if (tw_buffer_close(&metrics))
        tw_http_reply(call->response, MHD_HTTP_OK, TW_METRICS_CONTENT_TYPE, metrics.text,
                      metrics.size);
    /* A scraper without the token must fail, and not record an idle node. */
    if (job_count == 0 && !call->request->caller.sees_all)
        tw_http_reply_error(call->response, MHD_HTTP_FORBIDDEN,
                            "you have no job on this node; to see everyone's, send the daemon's "
                            "token as 'Authorization: Bearer TOKEN'");
}

static void show_health(const struct tw_api_call *call)
{
    static const char well[] = "{\"status\": \"ok\"}\n";
    tw_http_reply_static(call->response, MHD_HTTP_OK, "application/json", well, strlen(well));
}

static void show_asset(const struct tw_api_call *call)
{
    const char *path = strcmp(call->request->path, "/") == 0 ? "/index.html" : call->request->path;
    const struct tw_asset *asset = tw_assets;
    while (asset->path && strcmp(asset->path, path) != 0)
        asset++;
    if (!asset->path) {
        tw_http_reply_error(call->response, MHD_HTTP_NOT_FOUND,
                            "no route %.200s; /api/v1/openapi.json lists them", path);
        return;
    }
    tw_http_reply_static(call->response, MHD_HTTP_OK, asset->content_type, asset->bytes,
                         asset->size);
    call->response->header_name = "Content-Security-Policy";
    call->response->header_value = tw_asset_policy;
}

static const struct {
    const char *path;
    void (*answer)(const struct tw_api_call *call);
    bool has_all_kinds;
} routes[] = {
    {"/api/v1/status", show_status, true}, {"/api/v1/jobs", tw_api_list_jobs, true},
    {JOB_ROUTES, tw_api_list_jobs, true},  {"/api/v1/alerts", list_alerts, false},
    {"/metrics", show_metrics, true},      {"/healthz", show_health, false},
};

static void route_get(const struct tw_api_call *call)
{
    const char *path = call->request->path;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(path, routes[i].path) == 0) {
            if (!routes[i].has_all_kinds || tw_kind_parameter_is_absent(call))
                routes[i].answer(call);
            return;
        }
    }
    if (strncmp(path, JOB_ROUTES, strlen(JOB_ROUTES)) == 0)
        tw_api_show_job(call, path + strlen(JOB_ROUTES));
    else
        show_asset(call);
}

void tw_api_handle(void *context, const struct tw_http_request *request,
                   struct tw_http_response *response)
{
    const struct tw_api_call call = {context, request, response};
    /* Also waits for the node to finish starting. */
    pthread_mutex_lock(&call.node->lock);
    call.node->last_used = tw_clock_now();
    pthread_mutex_unlock(&call.node->lock);
    tw_allocation_forget();
    if (strcmp(request->method, "GET") == 0)
        route_get(&call);
    else if (strncmp(request->path, CONTROL_ROUTES, strlen(CONTROL_ROUTES)) == 0)
        tw_api_control(&call, request->path + strlen(CONTROL_ROUTES));
    else
        tw_http_reply_error(response, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s only answers GET",
                            request->path);
    if (tw_allocation_failed())
        tw_http_reply_error(response, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is out of memory");
}
