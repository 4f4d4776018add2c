#include "client/source.h"

#include <curl/curl.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/phrase.h"
#include "client/batch_job.h"
#include "http/client.h"
#include "store/file.h"
#include "store/job.h"

enum {
    QUICK_SECONDS = 5,
    /* A daemon may have to merge a thousand nodes' files first. */
    THOROUGH_SECONDS = 120,
};

struct tw_source *tw_source_open(struct tw_error *error)
{
    struct tw_source *source = calloc(1, sizeof *source);
    if (source && tw_settings_load(&source->settings, NULL, error) != 0) {
        free(source);
        return NULL;
    }
    if (source && (source->store = tw_store_create(source->settings.state_dir,
                                                   source->settings.checkpoint_seconds)))
        return source;
    tw_source_close(source);
    tw_fail(error, "no memory left");
    return NULL;
}

void tw_source_close(struct tw_source *source)
{
    if (!source)
        return;
    tw_store_destroy(source->store);
    tw_settings_clear(&source->settings);
    free(source);
}

static int ask(struct tw_source *source, const char *route, double seconds, json_object **reply,
               struct tw_error *error)
{
    struct tw_error cause = {""};
    int status = tw_http_get(source->settings.socket, route, seconds, reply, &cause);
    source->has_daemon = status > 0;
    if (status == TW_HTTP_FROZEN || status == TW_HTTP_NO_ANSWER)
        source->silence = cause;
    if (status != MHD_HTTP_OK)
        tw_fail(error, "%s", cause.text);
    return status;
}

static int ask_about(struct tw_source *source, const char *job, const char *rest, double seconds,
                     json_object **reply, struct tw_error *error)
{
    char *escaped = curl_easy_escape(NULL, job, 0), route[512];
    snprintf(route, sizeof route, "/api/v1/jobs/%.400s%.90s", escaped ? escaped : "", rest);
    curl_free(escaped);
    return ask(source, route, seconds, reply, error);
}

static int ask_for_job(struct tw_source *source, const char *job, enum tw_detail detail,
                       json_object **document, struct tw_error *error)
{
    if (detail == TW_DETAIL_LIVE)
        return ask_about(source, job, "?quick=1", QUICK_SECONDS, document, error);
    /* A stopped daemon must not keep the user waiting for as long as a large job may. */
    int status = ask(source, "/healthz", QUICK_SECONDS, NULL, error);
    return status == MHD_HTTP_OK
               ? ask_about(source, job, "?full=1", THOROUGH_SECONDS, document, error)
               : status;
}

static json_object *load_job(struct tw_source *source, const char *job, enum tw_detail detail,
                             struct tw_error *error)
{
    json_object *document = NULL;
    struct tw_error refusal;
    int status = ask_for_job(source, job, detail, &document, &refusal);
    if (document)
        return document;
    /* The daemon may keep its state elsewhere, as a shared one does, so ours is worth a look;
     * but not if the daemon found the request itself wanting, as with an ambiguous prefix. */
    char id[TW_JOB_ID_MAX + 1];
    bool refused = status == MHD_HTTP_BAD_REQUEST || status == MHD_HTTP_CONFLICT;
    if (!refused && tw_store_resolve(source->store, job, id, error) == 0)
        return tw_store_load(source->store, id, detail, NULL, error);
    if (refused || (errno == ENOENT && status != TW_HTTP_NO_DAEMON && status != MHD_HTTP_NOT_FOUND))
        tw_fail(error, "%s", refusal.text);
    return NULL;
}

json_object *tw_source_load(struct tw_source *source, char *const operands[], size_t count,
                            enum tw_detail detail, struct tw_error *error)
{
    const char *first = count > 0 ? operands[0] : "latest", *suffix = strrchr(first, '.');
    bool looks_like_file = suffix && strcmp(suffix, ".json") == 0;
    struct stat status;
    bool exists = count > 0 && stat(first, &status) == 0;
    bool is_file = exists && !S_ISDIR(status.st_mode);
    if (count == 1 && exists && !is_file && strchr(first, '/'))
        return tw_stored_job_load(first, detail, NULL, error);
    if (count > 1 || strchr(first, '/') || (looks_like_file && is_file))
        return tw_report_read_merged(operands, count, error);
    /* A job wins over a file of the same name, such as its executable; ./NAME means the file. */
    json_object *job = *first ? load_job(source, first, detail, error) : NULL;
    if (!*first)
        tw_fail(error, "the job's name is empty; 'typewatch jobs' lists them");
    if (!job && (is_file || looks_like_file))
        return tw_report_read_merged(operands, count, error);
    return job;
}

/* malloc'd; NULL without memory. */
static char *route_of(const struct tw_job_query *query)
{
    struct tw_buffer route;
    FILE *out = tw_buffer_open(&route);
    if (out)
        fprintf(out, "/api/v1/jobs?limit=%zu", query->limit);
    for (int i = 0; out && i < TW_JOBS_PARAMETERS; i++) {
        char *escaped =
            query->values[i] ? tw_allocated(curl_easy_escape(NULL, query->values[i], 0)) : NULL;
        if (escaped)
            fprintf(out, "&%s=%s", tw_job_parameter_names[i], escaped);
        curl_free(escaped);
    }
    return tw_buffer_close(&route);
}

json_object *tw_source_search(struct tw_source *source, const struct tw_job_query *query,
                              struct tw_error *error)
{
    json_object *page = NULL;
    char *route = route_of(query);
    if (route)
        ask(source, route, QUICK_SECONDS, &page, NULL);
    free(route);
    if (!page)
        return tw_store_search(source->store, query, error);
    /* A daemon of release 0.1.0 passes over the parameters that it does not know. */
    bool is_plain = !tw_job_query_filters(query) && !tw_job_query_sorts(query);
    if (is_plain || tw_json_get(page, "running"))
        return page;
    json_object_put(page);
    tw_fail(error, "the daemon is of an older release, which cannot filter or sort jobs; "
                   "'typewatch stop' ends it");
    return NULL;
}

json_object *tw_source_list(struct tw_source *source, size_t limit, struct tw_error *error)
{
    struct tw_job_query query = {.values[TW_JOBS_RUNNING_FIRST] = "1", .limit = limit};
    return tw_job_query_parse(&query, error) == 0 ? tw_source_search(source, &query, error) : NULL;
}

json_object *tw_source_series(struct tw_source *source, const char *job, const char *handle)
{
    json_object *reply = NULL;
    ask_about(source, job, tw_text_phrase("/series?handle=%s", handle).text, QUICK_SECONDS, &reply,
              NULL);
    return reply;
}

json_object *tw_source_fetch(char *const operands[], size_t count, enum tw_detail detail)
{
    struct tw_error error = {"no memory left"};
    struct tw_source *source = tw_source_open(&error);
    json_object *job = source ? tw_source_load(source, operands, count, detail, &error) : NULL;
    if (source && count == 1 && tw_batch_job_is_ambiguous(source, operands[0], job)) {
        json_object_put(job);
        job = NULL;
    } else if (!job) {
        tw_log("%s", error.text);
    }
    tw_source_close(source);
    return job;
}
