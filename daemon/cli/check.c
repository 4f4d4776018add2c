#include <math.h>
#include <string.h>

#include "alerts/judge_document.h"
#include "cli/command.h"
#include "client/source.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"
#include "views/text_words.h"

/* As monitoring plugins have them. */
enum {
    OK = 0,
    CRITICAL = 2,
    UNKNOWN = 3
};

enum {
    MOST_JOBS = 10000
};

struct survey {
    struct tw_rule rule;
    int64_t running, holding, live;
    uint32_t others_growing; /* kinds that the rule is not about */
    struct tw_judgement worst;
    struct tw_phrase worst_job; /* "" until one has been judged */
    struct tw_phrase doubt;     /* the first reason why all may not be well */
};

/* A bar would start the performance data. */
static int answer(int status, struct tw_phrase words, const char *performance)
{
    for (char *bar; (bar = strchr(words.text, '|'));)
        *bar = '/';
    const char *label = status == OK ? "OK" : status == CRITICAL ? "CRITICAL" : "UNKNOWN";
    tw_text_line(stdout, "TYPEWATCH %s - %s%s%s", label, words.text, *performance ? " | " : "",
                 performance);
    return status;
}

static void doubt(struct survey *survey, const char *job, const char *why)
{
    if (!survey->doubt.text[0])
        survey->doubt = tw_text_phrase("cannot tell for %s: %s", job, why);
}

static void add_kinds(struct survey *survey, const json_object *job)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const json_object *block = tw_block_of(job, kind);
        if (tw_rule_kinds(&survey->rule) & TW_KIND_BIT(kind))
            survey->live += tw_json_count(block, "live");
        else if (tw_json_is(block, "verdict", "growing"))
            survey->others_growing |= TW_KIND_BIT(kind);
    }
}

static void judge_job(struct survey *survey, const json_object *job)
{
    struct tw_phrase name = tw_text_phrase(
        "%s (%s)", tw_text_clip(tw_json_text(job, "name"), 60).text, tw_json_text(job, "id"));
    survey->running++;
    add_kinds(survey, job);
    if (tw_json_is(job, "verdict", "unseen")) {
        doubt(survey, name.text, "no MPI process has been seen");
        return;
    }
    const char *reason = tw_json_string_at(tw_json_get(job, "incomplete_reasons"), 0);
    if (!tw_json_bool(job, "complete"))
        doubt(survey, name.text, reason ? reason : "its counts are incomplete");
    struct tw_judgement own = tw_rule_judge(&survey->rule, job);
    if (own.doubt.text[0]) {
        doubt(survey, name.text, own.doubt.text);
        return;
    }
    survey->holding += own.holds;
    if (!survey->worst_job.text[0] ||
        (own.holds == survey->worst.holds
             ? tw_rule_is_worse(&survey->rule, own.value, survey->worst.value)
             : own.holds)) {
        survey->worst = own;
        survey->worst_job = name;
    }
}

static int survey_jobs(struct survey *survey, struct tw_source *source, struct tw_error *error)
{
    json_object *page = tw_source_list(source, MOST_JOBS, error);
    if (!page)
        return -1;
    bool has_daemon = source->has_daemon;
    const json_object *jobs = tw_json_get(page, "jobs");
    for (size_t i = 0; i < tw_json_length(jobs); i++) {
        char *id = (char *)tw_json_text(tw_json_at(jobs, i), "id");
        if (!tw_json_is(tw_json_at(jobs, i), "state", "running"))
            continue;
        json_object *job = tw_source_load(source, &id, 1, TW_DETAIL_FULL, error);
        if (!job)
            doubt(survey, id, error->text);
        else if (tw_json_is(job, "state", "running"))
            judge_job(survey, job);
        json_object_put(job);
    }
    json_object_put(page);
    if (!has_daemon && survey->running == 0)
        return tw_fail(error, "no daemon answers, and no job is stored as running");
    return 0;
}

/* The range outside which a plugin's value is critical; a leading @ means inside. */
static struct tw_phrase critical_range(const struct tw_rule *rule)
{
    double limit = rule->threshold;
    if (rule->type != TW_RULE_THRESHOLD)
        return tw_text_phrase("%s", "");
    switch (rule->comparison) {
    case TW_ABOVE:
        return tw_text_phrase("~:%.15g", limit);
    case TW_AT_LEAST:
        return tw_text_phrase("@%.15g:", limit);
    case TW_BELOW:
        return tw_text_phrase("%.15g:", limit);
    case TW_AT_MOST:
        return tw_text_phrase("@~:%.15g", limit);
    default:
        return tw_text_phrase("%s%.15g:%.15g", rule->comparison == TW_EQUAL ? "@" : "", limit,
                              limit);
    }
}

/* U is a plugin's word for a value that cannot be given, such as endless time. */
static struct tw_phrase performance_value(const struct survey *survey)
{
    static const struct {
        int places;
        const char *sign;
    } units[] = {[TW_UNIT_COUNT] = {0, ""},
                 [TW_UNIT_PER_MINUTE] = {2, ""},
                 [TW_UNIT_BYTES] = {0, "B"},
                 [TW_UNIT_SECONDS] = {0, "s"}};
    enum tw_unit unit = tw_metrics[survey->rule.metric].unit;
    if (!isfinite(survey->worst.value) || (unit == TW_UNIT_SECONDS && !survey->worst_job.text[0]))
        return tw_text_phrase("U");
    return tw_text_phrase("%.*f%s", units[unit].places, survey->worst.value, units[unit].sign);
}

static int conclude(const struct survey *survey)
{
    const struct tw_rule *rule = &survey->rule;
    struct tw_phrase jobs = tw_text_plural(survey->running, "running job");
    struct tw_phrase performance = tw_text_phrase(
        "%s_%s=%s;;%s jobs=%lld;;;0 live=%lld;;;0", tw_scope_names[rule->scope],
        tw_metrics[rule->metric].name, performance_value(survey).text, critical_range(rule).text,
        (long long)survey->running, (long long)survey->live);
    if (survey->holding > 0)
        return answer(CRITICAL,
                      tw_text_phrase("'%s' holds for %lld of %s; %s: %s", rule->text,
                                     (long long)survey->holding, jobs.text, survey->worst_job.text,
                                     survey->worst.words.text),
                      performance.text);
    if (survey->doubt.text[0])
        return answer(UNKNOWN, survey->doubt, performance.text);
    if (survey->others_growing && !rule->named)
        return answer(OK,
                      tw_text_phrase("'%s' holds for none of %s, but it is about datatypes, and %s "
                                     "are leaking; check 'any leak'",
                                     rule->text, jobs.text,
                                     tw_kinds_plurals(survey->others_growing).text),
                      performance.text);
    return answer(OK,
                  survey->running
                      ? tw_text_phrase("'%s' holds for none of %s", rule->text, jobs.text)
                      : tw_text_phrase("no job is running"),
                  performance.text);
}

static int run(struct tw_arguments arguments)
{
    struct survey survey = {0};
    struct tw_source *source = NULL;
    struct tw_error error = {"no memory left"};
    bool surveyed = tw_rule_parse_instant(arguments.operands[0], &survey.rule, &error) == 0 &&
                    (source = tw_source_open(&error)) && survey_jobs(&survey, source, &error) == 0;
    tw_source_close(source);
    return surveyed ? conclude(&survey) : answer(UNKNOWN, tw_text_phrase("%s", error.text), "");
}

const struct tw_command tw_check_command = {
    .name = "check",
    .operands = "RULE",
    .summary = "Judge the running jobs by a rule, as a Nagios plugin",
    .details =
        "RULE is [KIND] leak, or [KIND] [job|rank|site] METRIC OP AMOUNT. METRIC is live,\n"
        "peak, growth, findings, alerts, bytes, rss or left. KIND is a kind of handle, such\n"
        "as communicator, or any. Without it the rule is about datatypes, but rss is about\n"
        "whole processes, and left about every limit. The exit status is 0 if the rule\n"
        "holds for no running job, 2 if it holds for one, and 3 if that cannot be told.\n\n"
        "Examples:\n"
        "  typewatch check 'any leak'\n"
        "  typewatch check 'left < 1h'\n"
        "  typewatch check 'rank communicator live > 1500'\n",
    .min_operands = 1,
    .max_operands = 1,
    .usage_status = UNKNOWN,
    .run = run,
};
