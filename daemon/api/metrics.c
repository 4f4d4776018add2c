#include "api/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "shim/common/proc.h"

enum {
    LABEL_BYTES = 160
};

static void write_family(FILE *out, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
            strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

/* `labels` are names and values in turn, then NULL; `job` adds its id before them. */
static void write_sample(FILE *out, const char *name, const struct tw_job *job,
                         const char *const labels[], double value)
{
    fputs(name, out);
    if (job)
        fprintf(out, "{job_id=\"%s\"", job->id);
    for (size_t i = 0; labels && labels[i]; i += 2) {
        char *clean = tw_text_clean(labels[i + 1], LABEL_BYTES);
        fprintf(out, "%s%s=\"", job || i ? "," : "{", labels[i]);
        for (const char *at = clean; at && *at; at++) {
            if (strchr("\\\"\n", *at))
                fputc('\\', out);
            fputc(*at == '\n' ? 'n' : *at, out);
        }
        fputc('"', out);
        free(clean);
    }
    fprintf(out, "%s %.15g\n", job || labels ? "}" : "", value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef void samples_f(FILE *out, const char *name, struct tw_tracked_job *entry);

static void write_info(FILE *out, const char *name, struct tw_tracked_job *entry)
{
    const struct tw_job *job = entry->job;
    write_sample(out, name, job,
                 LABELS("job_name", job->name ? job->name : job->id, "user", job->user,
                        "scheduler_id", job->scheduler_id),
                 1);
}

static int64_t live_at(const struct tw_site *site)
{
    return tw_counts_live(site->usage.counts);
}

static bool outranks(const struct tw_site *a, const struct tw_site *b)
{
    struct tw_figures x = tw_site_figures(a), y = tw_site_figures(b);
    return tw_figures_harm(&x) > tw_figures_harm(&y);
}

static size_t find_top_sites(const struct tw_job *job, const struct tw_site *top[])
{
    size_t count = 0;
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        if (live_at(site) <= 0 || tw_site_kind(site) != TW_KIND_DATATYPE ||
            (count == TW_METRICS_TOP_SITES && !outranks(site, top[count - 1])))
            continue;
        size_t at = count < TW_METRICS_TOP_SITES ? count++ : count - 1;
        for (; at > 0 && outranks(site, top[at - 1]); at--)
            top[at] = top[at - 1];
        top[at] = site;
    }
    return count;
}

static void write_sites(FILE *out, const char *name, struct tw_tracked_job *entry)
{
    const struct tw_site *top[TW_METRICS_TOP_SITES];
    size_t count = find_top_sites(entry->job, top);
    int64_t rest = tw_counts_live(entry->job->kinds[TW_KIND_DATATYPE].counts);
    for (size_t i = 0; i < count; i++) {
        const struct tw_stack *stack = &top[i]->stack;
        json_object *lead =
            stack->depth ? tw_frame_to_json(&stack->frames[tw_stack_lead(stack)]) : NULL;
        write_sample(out, name, entry->job,
                     LABELS("site_id", top[i]->id, "call", tw_calls[top[i]->call].name, "location",
                            tw_text_frame(lead).text),
                     (double)live_at(top[i]));
        json_object_put(lead);
        rest -= live_at(top[i]);
    }
    write_sample(out, name, entry->job, LABELS("site_id", "other", "call", "", "location", "other"),
                 (double)MAX(rest, 0)); /* sites are ahead of the job until a batch is whole */
}

/* A rule has a series once it has fired; `leak` always has one. */
static void write_alerts(FILE *out, const char *name, struct tw_tracked_job *entry)
{
    const struct tw_list *alerts = tw_judge_alert_list(entry->judge);
    json_object *firing = tw_json_object();
    tw_json_set_bool(firing, "leak", false);
    for (size_t i = 0; i < alerts->count; i++) {
        const struct tw_alert *alert = alerts->items[i];
        if (alert->state != TW_ALERT_PENDING && !tw_json_bool(firing, alert->rule.text))
            tw_json_set_bool(firing, alert->rule.text, alert->state == TW_ALERT_FIRING);
    }
    for (struct tw_json_member rule = {.object = firing}; tw_json_next(&rule);)
        write_sample(out, name, entry->job, LABELS("rule", rule.key),
                     json_object_get_boolean(rule.value));
    json_object_put(firing);
}

struct figure {
    const char *name, *help;
    double value;
};

enum {
    JOB_FIGURES = 14
};

struct figures {
    struct figure rows[JOB_FIGURES];
};

/* A NULL entry gives the names alone. */
static struct figures measure(struct tw_tracked_job *entry)
{
    struct tw_tracked_job none = {.job = &(struct tw_job){.id = ""}};
    entry = entry ? entry : &none;
    const struct tw_job *job = entry->job;
    struct tw_figures own = tw_job_figures(job, TW_KIND_DATATYPE);
    /* A call that fails takes its count back, and Prometheus would take a fall for a restart. */
    entry->most_committed = MAX(entry->most_committed, own.counts.committed);
    entry->most_freed = MAX(entry->most_freed, own.counts.freed);
    entry->most_findings = MAX(entry->most_findings, tw_job_finding_count(job, TW_KIND_DATATYPE));
    return (struct figures){{
        {"typewatch_datatypes_live", "Datatypes created and not yet freed.",
         tw_counts_live(own.counts)},
        {"typewatch_datatypes_created_total", "Datatypes created.", own.counts.created},
        {"typewatch_datatypes_committed_total", "Datatypes committed.", entry->most_committed},
        {"typewatch_datatypes_freed_total", "Datatypes freed.", entry->most_freed},
        {"typewatch_datatypes_ignored", "Live datatypes at ignored sites.", own.ignored_live},
        {"typewatch_datatypes_peak", "The most datatypes that were live on one rank.", own.peak},
        {"typewatch_datatypes_growth_per_second", "Trend of the low-water mark.",
         own.trend.growth_per_minute / 60},
        {"typewatch_job_growing", "Whether the verdict is growing.", own.trend.growing},
        {"typewatch_findings_total", "Calls that misused a datatype.", entry->most_findings},
        {"typewatch_job_running", "Whether the job runs.", job->state == TW_RUNNING},
        {"typewatch_job_complete", "Whether the counts are exact and whole.",
         tw_gaps_spare_counts(job->gaps)},
        {"typewatch_job_ranks", "Running ranks.", job->running_ranks},
        {"typewatch_job_resident_memory_bytes", "Resident memory of the ranks.", job->rss_bytes},
        {"typewatch_alerts_fired_total", "Alerts that have fired.",
         job->kinds[TW_KIND_DATATYPE].alert_count},
    }};
}

static void write_jobs(FILE *out, struct tw_tracked_job *const *jobs, size_t count)
{
    static const struct {
        const char *name, *help;
        samples_f *write;
    } lists[] = {
        {"typewatch_job_info", "The job's name, owner and batch id.", write_info},
        {"typewatch_site_datatypes_live", "Live datatypes at the top sites, and the rest as other.",
         write_sites},
        {"typewatch_alert_firing", "Whether the rule's alert fires.", write_alerts},
    };
    struct figures all[TW_METRICS_MAX_JOBS], names = measure(NULL);
    for (size_t i = 0; i < count; i++)
        all[i] = measure(jobs[i]);
    for (int row = 0; row < JOB_FIGURES; row++) {
        write_family(out, names.rows[row].name, names.rows[row].help);
        for (size_t i = 0; i < count; i++)
            write_sample(out, names.rows[row].name, jobs[i]->job, NULL, all[i].rows[row].value);
    }
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        write_family(out, lists[list].name, lists[list].help);
        for (size_t i = 0; i < count; i++)
            lists[list].write(out, lists[list].name, jobs[i]);
    }
}

static void write_deliveries(FILE *out, const char *name, const char *receiver,
                             struct tw_delivery_counts counts)
{
    write_sample(out, name, NULL, LABELS("receiver", receiver, "result", "sent"), counts.sent);
    write_sample(out, name, NULL, LABELS("receiver", receiver, "result", "failed"), counts.failed);
    write_sample(out, name, NULL, LABELS("receiver", receiver, "result", "dropped"),
                 counts.dropped);
}

static void write_health(FILE *out, const struct tw_health *health, size_t omitted)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    const struct figure rows[] = {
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
        write_family(out, rows[i].name, rows[i].help);
        write_sample(out, rows[i].name, NULL, NULL, rows[i].value);
    }
    const char *name = "typewatch_notifications_total";
    write_family(out, name, "Alerts for the daemon's receivers, by what became of them.");
    write_deliveries(out, name, "webhook", health->notifications.webhook);
    write_deliveries(out, name, "exec", health->notifications.exec);
    name = "typewatch_build_info";
    write_family(out, name, "The daemon's version.");
    write_sample(out, name, NULL, LABELS("version", TW_VERSION), 1);
}

/* Two users of a shared daemon may choose one id, and a repeated series spoils a scrape. */
static bool has_id(struct tw_tracked_job *const *jobs, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(jobs[i]->job->id, id) == 0)
            return true;
    return false;
}

/* Past the limit, jobs that grow are shown first, and those that have ended last. */
static int precedence(const struct tw_job *job)
{
    return job->state != TW_RUNNING ? 2 : !job->kinds[TW_KIND_DATATYPE].trend.growing;
}

void tw_metrics_write(FILE *out, const struct tw_list *jobs, const struct tw_health *health,
                      double now)
{
    struct tw_tracked_job *shown[TW_METRICS_MAX_JOBS];
    size_t shown_count = 0, omitted = 0;
    for (int round = 0; round <= 2; round++) {
        for (size_t i = 0; i < jobs->count; i++) {
            const struct tw_job *job = ((struct tw_tracked_job *)jobs->items[i])->job;
            if (precedence(job) != round ||
                (job->state != TW_RUNNING && now - job->ended > TW_ENDED_JOB_SECONDS))
                continue;
            if (shown_count == TW_METRICS_MAX_JOBS || has_id(shown, shown_count, job->id))
                omitted++;
            else
                shown[shown_count++] = jobs->items[i];
        }
    }
    write_jobs(out, shown, shown_count);
    write_health(out, health, omitted);
}
