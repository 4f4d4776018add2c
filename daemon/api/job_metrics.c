/* A metric with a `handle` label covers every kind. Most have a twin without it, which is about
 * datatypes alone, because queries of the first release rely on that. */
#include "api/job_metrics.h"

#include <stdlib.h>
#include <sys/param.h>

#include "api/exposition.h"
#include "document/frame_words.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"

enum {
    DATATYPE_SITES = 10,
    HANDLE_SITES = 5, /* for each kind */
    JOB_ROWS = 4,
    KIND_ROWS = 12,
};

/* What a family of sites or of alerts gives for each. */
enum {
    SITE_LIVE,
    SITE_BYTES,
    ALERT_FIRING,
    ALERT_LEVEL,
};

struct job_rows {
    struct tw_metric_row at[JOB_ROWS];
};

struct kind_rows {
    struct {
        const char *name, *datatype_name, *help; /* either name may be NULL */
        double value;
    } at[KIND_ROWS];
};

struct worst_sites {
    const struct tw_site *at[DATATYPE_SITES];
    size_t count;
};

/* A family's samples must stand together, so each job is measured once, before any is written. */
struct measured_job {
    const struct tw_job *job;
    const struct tw_list *alerts;
    uint32_t shown; /* the kinds that have series */
    struct job_rows rows;
    struct {
        struct kind_rows rows;
        struct worst_sites sites;
    } kinds[TW_KIND_COUNT];
};

static struct job_rows measure_job(const struct tw_job *job)
{
    return (struct job_rows){{
        {"typewatch_job_running", "Whether the job runs.", job->state == TW_RUNNING},
        {"typewatch_job_complete", "Whether the counts are exact and whole.",
         tw_gaps_spare_counts(job->gaps)},
        {"typewatch_job_ranks", "Running ranks.", job->running_ranks},
        {"typewatch_job_resident_memory_bytes", "Resident memory of the ranks.", job->rss_bytes},
    }};
}

static struct kind_rows measure_kind(const struct tw_job *job, enum tw_kind kind,
                                     struct tw_exported *most)
{
    struct tw_figures own = tw_job_figures(job, kind);
    /* A call that fails takes its count back, and Prometheus would take a fall for a restart. */
    *most = (struct tw_exported){
        MAX(most->created, own.counts.created), MAX(most->committed, own.counts.committed),
        MAX(most->freed, own.counts.freed), MAX(most->findings, tw_job_finding_count(job, kind))};
    return (struct kind_rows){{
        {"typewatch_handles_live", "typewatch_datatypes_live", "Handles created and not yet freed.",
         tw_counts_live(own.counts)},
        {"typewatch_handles_created_total", "typewatch_datatypes_created_total", "Handles created.",
         most->created},
        {NULL, "typewatch_datatypes_committed_total", "Handles committed.", most->committed},
        {"typewatch_handles_freed_total", "typewatch_datatypes_freed_total", "Handles freed.",
         most->freed},
        {"typewatch_handles_ignored", "typewatch_datatypes_ignored",
         "Live handles at ignored sites.", own.ignored_live},
        {"typewatch_handles_estimated_bytes", NULL, "About how much memory the live handles hold.",
         own.bytes},
        {"typewatch_handles_peak", "typewatch_datatypes_peak",
         "The most handles that were live on one rank.", own.peak},
        {"typewatch_handles_growth_per_second", "typewatch_datatypes_growth_per_second",
         "Trend of the low-water mark.", own.trend.growth_per_minute / 60},
        {"typewatch_handles_growing", "typewatch_job_growing", "Whether the verdict is growing.",
         own.trend.growing},
        {"typewatch_handles_findings_total", "typewatch_findings_total",
         "Calls that misused a handle.", most->findings},
        {"typewatch_handles_alerts_fired_total", "typewatch_alerts_fired_total",
         "Alerts that have fired.", job->kinds[kind].alert_count},
        {"typewatch_handles_complete", NULL, "Whether this kind's counts are exact and whole.",
         tw_gaps_spare_counts(job->gaps) && !job->kinds[kind].gaps},
    }};
}

static int64_t live_at(const struct tw_site *site)
{
    return tw_counts_live(site->usage.counts);
}

static bool is_worse(const struct tw_site *a, const struct tw_site *b)
{
    struct tw_figures x = tw_site_figures(a), y = tw_site_figures(b);
    return tw_figures_harm(&x) > tw_figures_harm(&y);
}

static void consider_site(struct worst_sites *worst, const struct tw_site *site)
{
    bool is_full = worst->count == DATATYPE_SITES;
    if (live_at(site) <= 0 || (is_full && !is_worse(site, worst->at[worst->count - 1])))
        return;
    size_t place = is_full ? worst->count - 1 : worst->count++;
    for (; place > 0 && is_worse(site, worst->at[place - 1]); place--)
        worst->at[place] = worst->at[place - 1];
    worst->at[place] = site;
}

static void measure(struct measured_job *measured, struct tw_tracked_job *tracked)
{
    const struct tw_job *job = measured->job = tracked->job;
    measured->alerts = tw_judge_alert_list(tracked->judge);
    measured->rows = measure_job(job);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!job->kinds[kind].is_seen)
            continue;
        measured->shown |= job->watched & TW_KIND_BIT(kind);
        measured->kinds[kind].rows = measure_kind(job, kind, &tracked->exported[kind]);
    }
    for (size_t i = 0; i < job->sites.count; i++) {
        const struct tw_site *site = job->sites.items[i];
        consider_site(&measured->kinds[tw_site_kind(site)].sites, site);
    }
}

/* The `handle` label. A twin's labels end before it. */
#define HANDLE_LABEL(family, handle) (family).is_twin ? NULL : "handle", (handle)

/* Where samples go. */
struct family {
    FILE *out;
    const char *name;
    bool is_twin;
    int row; /* of the table that it comes from, or the figure of a site or an alert */
};

typedef void samples_f(struct family family, const struct measured_job *measured);

static bool has_kind(struct family family, const struct measured_job *measured, enum tw_kind kind)
{
    return family.is_twin ? kind == TW_KIND_DATATYPE : measured->shown & TW_KIND_BIT(kind);
}

static void write_info(struct family family, const struct measured_job *measured)
{
    const struct tw_job *job = measured->job;
    tw_exposition_sample(family.out, family.name,
                         TW_LABELS("job_id", job->id, "job_name", job->name ? job->name : job->id,
                                   "user", job->user, "scheduler_id", job->scheduler_id),
                         1);
}

static void write_job_row(struct family family, const struct measured_job *measured)
{
    tw_exposition_sample(family.out, family.name, TW_LABELS("job_id", measured->job->id),
                         measured->rows.at[family.row].value);
}

static void write_kind_row(struct family family, const struct measured_job *measured)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (has_kind(family, measured, kind))
            tw_exposition_sample(
                family.out, family.name,
                TW_LABELS("job_id", measured->job->id, HANDLE_LABEL(family, tw_kinds[kind].name)),
                measured->kinds[kind].rows.at[family.row].value);
}

/* A NULL site stands for all that are not listed. */
static void write_site(struct family family, const struct tw_job *job, enum tw_kind kind,
                       const struct tw_site *site, int64_t value)
{
    json_object *stack = site ? tw_stack_to_json(&site->stack) : NULL;
    struct tw_phrase location = tw_text_frame(tw_text_lead(stack)), via = tw_text_via(stack);
    if (site && site->call == TW_CALL_UNPLACED)
        location = tw_text_phrase(TW_UNKNOWN_LINE);
    tw_exposition_sample(family.out, family.name,
                         TW_LABELS("job_id", job->id, "site_id", site ? site->id : "other", "call",
                                   site ? tw_calls[site->call].name : "", "location",
                                   site ? location.text : "other",
                                   HANDLE_LABEL(family, tw_kinds[kind].name), "via", via.text),
                         (double)value);
    json_object_put(stack);
}

static void write_sites(struct family family, const struct measured_job *measured)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!has_kind(family, measured, kind))
            continue;
        const struct worst_sites *worst = &measured->kinds[kind].sites;
        const struct tw_job_kind *whole = &measured->job->kinds[kind];
        bool is_bytes = family.row == SITE_BYTES;
        int64_t rest = is_bytes ? whole->bytes : tw_counts_live(whole->counts);
        for (size_t i = 0; i < worst->count && (family.is_twin || i < HANDLE_SITES); i++) {
            int64_t value = is_bytes ? worst->at[i]->usage.bytes : live_at(worst->at[i]);
            write_site(family, measured->job, kind, worst->at[i], value);
            rest -= value;
        }
        /* Sites are ahead of the job until a batch is whole. */
        write_site(family, measured->job, kind, NULL, MAX(rest, 0));
    }
}

/* The level at which each rule fires for this kind, by its text. A rule is there once it has
 * fired. */
static void add_fired_rules(json_object *levels, const struct tw_list *alerts, enum tw_kind kind)
{
    for (size_t i = 0; i < alerts->count; i++) {
        const struct tw_alert *alert = alerts->items[i];
        if (alert->state == TW_ALERT_PENDING || tw_kind_named(alert->handle.text) != (int)kind)
            continue;
        int64_t level = alert->state == TW_ALERT_FIRING ? alert->level : TW_LEVEL_OK;
        if (level >= tw_json_int(levels, alert->rule.text))
            tw_json_set_int(levels, alert->rule.text, level);
    }
}

static void write_alerts(struct family family, const struct measured_job *measured)
{
    for (int kind = 0; kind < (family.is_twin ? TW_KIND_DATATYPE + 1 : TW_KIND_COUNT); kind++) {
        const char *handle = tw_kinds[kind].name;
        json_object *levels = tw_json_object();
        if (has_kind(family, measured, kind))
            tw_json_set_int(
                levels, kind == TW_KIND_DATATYPE ? "leak" : tw_text_phrase("%s leak", handle).text,
                TW_LEVEL_OK);
        add_fired_rules(levels, measured->alerts, kind);
        for (struct tw_json_member rule = {.object = levels}; tw_json_next(&rule);) {
            int level = json_object_get_int(rule.value);
            tw_exposition_sample(family.out, family.name,
                                 TW_LABELS("job_id", measured->job->id, "rule", rule.key,
                                           HANDLE_LABEL(family, handle)),
                                 family.row == ALERT_LEVEL ? level : level != TW_LEVEL_OK);
        }
        json_object_put(levels);
    }
}

struct scrape {
    FILE *out;
    const struct measured_job *jobs;
    size_t count;
};

/* Writes the metric `name` and its twin `datatype_name`; either may be NULL. */
static void write_metric(struct scrape scrape, const char *name, const char *datatype_name,
                         const char *help, samples_f *write, int row)
{
    const struct family families[] = {{scrape.out, name, false, row},
                                      {scrape.out, datatype_name, true, row}};
    for (const struct family *family = families; family < families + 2; family++) {
        if (!family->name)
            continue;
        tw_exposition_family(
            scrape.out, family->name,
            tw_text_phrase("%s%s", help, family->is_twin ? " Datatypes only." : "").text);
        for (size_t i = 0; i < scrape.count; i++)
            write(*family, &scrape.jobs[i]);
    }
}

static void write_all(struct scrape scrape)
{
    const struct tw_job no_job = {.id = ""};
    struct job_rows job = measure_job(&no_job);
    struct kind_rows kind = measure_kind(&no_job, TW_KIND_DATATYPE, &(struct tw_exported){0});
    write_metric(scrape, "typewatch_job_info", NULL, "The job's name, owner and batch id.",
                 write_info, 0);
    for (int row = 0; row < JOB_ROWS; row++)
        write_metric(scrape, job.at[row].name, NULL, job.at[row].help, write_job_row, row);
    for (int row = 0; row < KIND_ROWS; row++)
        write_metric(scrape, kind.at[row].name, kind.at[row].datatype_name, kind.at[row].help,
                     write_kind_row, row);
    write_metric(scrape, "typewatch_site_handles_live", "typewatch_site_datatypes_live",
                 "Live handles at the worst sites, and the rest as other.", write_sites, SITE_LIVE);
    write_metric(scrape, "typewatch_site_handles_estimated_bytes", NULL,
                 "About how much memory those handles hold.", write_sites, SITE_BYTES);
    write_metric(scrape, "typewatch_handles_alert_firing", "typewatch_alert_firing",
                 "Whether the rule's alert fires.", write_alerts, ALERT_FIRING);
    write_metric(scrape, "typewatch_handles_alert_level", NULL,
                 "0 unless the rule's alert fires, 1 for a warning, 2 if it is critical.",
                 write_alerts, ALERT_LEVEL);
}

void tw_job_metrics_write(FILE *out, struct tw_tracked_job *const *jobs, size_t count)
{
    struct measured_job *measured = tw_allocated(calloc(count + 1, sizeof *measured));
    if (!measured)
        return;
    for (size_t i = 0; i < count; i++)
        measure(&measured[i], jobs[i]);
    write_all((struct scrape){out, measured, count});
    free(measured);
}
