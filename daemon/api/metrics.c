#include "api/metrics.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "api/exposition.h"
#include "api/job_metrics.h"
#include "api/limit_metrics.h"
#include "model/limit.h"
#include "shim/common/proc.h"

static void write_deliveries(FILE *out, const char *name, const char *receiver,
                             struct tw_delivery_counts counts)
{
    tw_exposition_sample(out, name, TW_LABELS("receiver", receiver, "result", "sent"), counts.sent);
    tw_exposition_sample(out, name, TW_LABELS("receiver", receiver, "result", "failed"),
                         counts.failed);
    tw_exposition_sample(out, name, TW_LABELS("receiver", receiver, "result", "dropped"),
                         counts.dropped);
}

static void write_health(FILE *out, const struct tw_health *health, size_t omitted)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    const struct tw_metric_row rows[] = {
        {"typewatch_jobs_omitted", "Jobs left out of these metrics by their limit.", omitted},
        {"typewatch_connections", "Ranks connected now.", health->connections},
        {"typewatch_connections_accepted_total", "Connections from ranks.",
         health->connections_accepted},
        {"typewatch_connections_dropped_total",
         "Connections closed for a malformed record, an unknown version or a limit.",
         health->connections_dropped},
        {"typewatch_received_bytes_total", "Bytes received from ranks.", health->received_bytes},
        {"typewatch_events_dropped_total", "Calls that were counted but not sent as events.",
         health->events_dropped},
        {"typewatch_http_requests_total", "HTTP requests.", health->http_requests},
        {"typewatch_http_refused_total", "HTTP requests that were refused.", health->http_refused},
        {"typewatch_store_failures_total", "Reports that could not be written.",
         health->store_failures},
        {"typewatch_reloads_total", "Reloads of the settings.", health->reloads},
        {"typewatch_reload_failures_total", "Reloads that kept the old settings.",
         health->reload_failures},
        {"process_start_time_seconds", "When the daemon started.", health->started},
        {"process_cpu_seconds_total", "The daemon's CPU time.", cpu.tv_sec + cpu.tv_nsec / 1e9},
        {"process_resident_memory_bytes", "The daemon's resident memory.",
         (double)tw_proc_stat_of(getpid()).resident_pages * (double)getpagesize()},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        tw_exposition_family(out, rows[i].name, rows[i].help);
        tw_exposition_sample(out, rows[i].name, NULL, rows[i].value);
    }
    const char *name = "typewatch_notifications_total";
    tw_exposition_family(out, name, "Alerts for the daemon's receivers, by what became of them.");
    write_deliveries(out, name, "webhook", health->notifications.webhook);
    write_deliveries(out, name, "exec", health->notifications.exec);
    name = "typewatch_build_info";
    tw_exposition_family(out, name, "The daemon's version.");
    tw_exposition_sample(out, name, TW_LABELS("version", TW_VERSION), 1);
}

/* Two users of a shared daemon may choose one id, and a repeated series spoils a scrape. */
static bool has_id(struct tw_tracked_job *const *jobs, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(jobs[i]->job->id, id) == 0)
            return true;
    return false;
}

/* Past the limit, jobs are shown in this order, so that none that should page is left out. */
enum precedence {
    CRITICAL,
    LEAKING,
    RUNNING,
    ENDED,
    PRECEDENCE_COUNT
};

static enum precedence precedence(const struct tw_job *job)
{
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++)
        if (tw_job_limit(job, resource).level == TW_LEVEL_CRITICAL)
            return CRITICAL;
    bool grows = false;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        grows |= job->kinds[kind].trend.growing;
    return job->state != TW_RUNNING ? ENDED : grows ? LEAKING : RUNNING;
}

void tw_metrics_write(FILE *out, const struct tw_list *jobs, const struct tw_health *health,
                      double now)
{
    struct tw_list groups[PRECEDENCE_COUNT] = {0};
    struct tw_tracked_job *shown[TW_METRICS_MAX_JOBS];
    size_t recent = 0, shown_count = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        const struct tw_job *job = ((struct tw_tracked_job *)jobs->items[i])->job;
        if (job->state != TW_RUNNING && now - job->ended > TW_ENDED_JOB_SECONDS)
            continue;
        tw_list_append(&groups[precedence(job)], jobs->items[i]);
        recent++;
    }
    for (struct tw_list *group = groups; group < groups + PRECEDENCE_COUNT; group++) {
        for (size_t i = 0; i < group->count && shown_count < TW_METRICS_MAX_JOBS; i++) {
            struct tw_tracked_job *tracked = group->items[i];
            if (!has_id(shown, shown_count, tracked->job->id))
                shown[shown_count++] = tracked;
        }
        tw_list_clear(group, NULL);
    }
    tw_job_metrics_write(out, shown, shown_count);
    tw_limit_metrics_write(out, shown, shown_count);
    write_health(out, health, recent - shown_count);
}
