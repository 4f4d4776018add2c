#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "alerts/judge_document.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "cli/command.h"
#include "client/source.h"
#include "config/keys.h"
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

#define USUAL_TIMEOUT "10" /* as for monitoring plugins */

static const char *timeout = USUAL_TIMEOUT;

struct answer {
    int status;
    struct tw_phrase words, performance;
    bool is_final; /* else it is what to say if time runs out before the next */
};
_Static_assert(sizeof(struct answer) <= PIPE_BUF, "an answer must cross a pipe in one piece");

struct survey {
    struct tw_rule rule;
    double seconds; /* that it may take */
    int pipe;       /* for its answers */
    int64_t running, holding, live;
    uint32_t others_growing; /* kinds that the rule is not about */
    struct tw_judgement worst;
    struct tw_phrase worst_job; /* "" until one has been judged */
    struct tw_phrase doubt;     /* the first reason why all may not be well */
};

/* A bar would start the performance data. */
static int print_answer(struct answer answer)
{
    for (char *bar; (bar = strchr(answer.words.text, '|'));)
        *bar = '/';
    const char *label = answer.status == OK         ? "OK"
                        : answer.status == CRITICAL ? "CRITICAL"
                                                    : "UNKNOWN";
    tw_text_line(stdout, "TYPEWATCH %s - %s%s%s", label, answer.words.text,
                 *answer.performance.text ? " | " : "", answer.performance.text);
    return answer.status;
}

static struct answer unknown(struct tw_phrase words)
{
    return (struct answer){UNKNOWN, words, .is_final = true};
}

static struct tw_phrase holding_words(const struct survey *survey)
{
    return tw_text_phrase("'%s' holds for %lld of %s; %s: %s", survey->rule.text,
                          (long long)survey->holding,
                          tw_text_plural(survey->running, "running job").text,
                          survey->worst_job.text, survey->worst.words.text);
}

/* What has been found stays true, whatever hangs afterwards. */
static struct answer answer_if_late(const struct survey *survey, const char *step)
{
    struct tw_phrase late = tw_text_phrase("timed out after %g s while %s", survey->seconds, step);
    if (survey->holding > 0)
        return (struct answer){
            CRITICAL, .words = tw_text_phrase("%s; %s", holding_words(survey).text, late.text)};
    return (struct answer){
        UNKNOWN,
        .words = tw_text_phrase("%s; %s", late.text,
                                *survey->doubt.text ? survey->doubt.text : "-t allows more")};
}

static void send_answer(const struct survey *survey, struct answer answer)
{
    tw_file_write_all(survey->pipe, &answer, sizeof answer);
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

/* The stored jobs stand in for the daemon's, but they may be old, and some may be missing. */
static void doubt_if_silent(struct survey *survey, const struct tw_source *source)
{
    if (source->silence.text[0])
        doubt(survey, "this node", source->silence.text);
}

static int survey_jobs(struct survey *survey, struct tw_source *source, struct tw_error *error)
{
    send_answer(survey,
                answer_if_late(survey, tw_text_phrase("listing the jobs of the daemon or of %s",
                                                      source->settings.state_dir)
                                           .text));
    json_object *page = tw_source_list(source, MOST_JOBS, error);
    if (!page)
        return -1;
    doubt_if_silent(survey, source);
    bool has_daemon = source->has_daemon;
    const json_object *jobs = tw_json_get(page, "jobs");
    for (size_t i = 0; i < tw_json_length(jobs); i++) {
        char *id = (char *)tw_json_text(tw_json_at(jobs, i), "id");
        if (!tw_json_is(tw_json_at(jobs, i), "state", "running"))
            continue;
        send_answer(survey, answer_if_late(survey, tw_text_phrase("reading job %s", id).text));
        json_object *job = tw_source_load(source, &id, 1, TW_DETAIL_FULL, error);
        doubt_if_silent(survey, source);
        if (!job)
            doubt(survey, id, error->text);
        else if (tw_json_is(job, "state", "running"))
            judge_job(survey, job);
        json_object_put(job);
    }
    json_object_put(page);
    if (!has_daemon && survey->running == 0 && !survey->doubt.text[0])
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

static struct tw_phrase all_clear_words(const struct survey *survey)
{
    const struct tw_rule *rule = &survey->rule;
    struct tw_phrase jobs = tw_text_plural(survey->running, "running job");
    if (survey->others_growing && !rule->named)
        return tw_text_phrase("'%s' holds for none of %s, but it is about datatypes, and %s "
                              "are leaking; check 'any leak'",
                              rule->text, jobs.text, tw_kinds_plurals(survey->others_growing).text);
    return survey->running ? tw_text_phrase("'%s' holds for none of %s", rule->text, jobs.text)
                           : tw_text_phrase("no job is running");
}

static struct answer conclude(const struct survey *survey)
{
    const struct tw_rule *rule = &survey->rule;
    struct tw_phrase performance = tw_text_phrase(
        "%s_%s=%s;;%s jobs=%lld;;;0 live=%lld;;;0", tw_scope_names[rule->scope],
        tw_metrics[rule->metric].name, performance_value(survey).text, critical_range(rule).text,
        (long long)survey->running, (long long)survey->live);
    if (survey->holding > 0)
        return (struct answer){CRITICAL, holding_words(survey), performance, true};
    if (survey->doubt.text[0])
        return (struct answer){UNKNOWN, survey->doubt, performance, true};
    return (struct answer){OK, all_clear_words(survey), performance, true};
}

/* Whoever called us waits until stdout and stderr are closed, so the child keeps neither. */
static _Noreturn void survey_in_child(struct survey *survey)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int nothing = open("/dev/null", O_WRONLY);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    tw_process_close_descriptors(survey->pipe);
    struct tw_error error = {"no memory left"};
    struct tw_source *source = tw_source_open(&error);
    bool surveyed = source && survey_jobs(survey, source, &error) == 0;
    send_answer(survey, surveyed ? conclude(survey) : unknown(tw_text_phrase("%s", error.text)));
    _exit(0);
}

static struct answer await_answer(const struct survey *survey, int pipe)
{
    struct answer answer = answer_if_late(survey, "reading the settings");
    double deadline = tw_clock_now() + survey->seconds;
    for (double left; !answer.is_final && (left = deadline - tw_clock_now()) > 0;)
        if (poll(&(struct pollfd){pipe, POLLIN, 0}, 1, (int)ceil(fmin(left, 60) * 1e3)) > 0 &&
            read(pipe, &answer, sizeof answer) != sizeof answer)
            return unknown(tw_text_phrase("the process that reads the jobs has died"));
    return answer;
}

/* A hung file system can hold a process even after SIGKILL, so another one does all the reading,
 * and is not waited for. */
static struct answer survey_in_time(struct survey *survey)
{
    int ends[2];
    signal(SIGCHLD, SIG_DFL); /* so that its pid stays its own */
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        return unknown(tw_text_phrase("cannot start a process: %s", strerror(errno)));
    survey->pipe = ends[1];
    if (child == 0)
        survey_in_child(survey);
    close(ends[1]);
    struct answer answer = await_answer(survey, ends[0]);
    if (answer.is_final)
        waitpid(child, NULL, 0);
    else
        kill(child, SIGKILL);
    close(ends[0]);
    return answer;
}

static int run(struct tw_arguments arguments)
{
    struct survey survey = {0};
    struct tw_error error;
    if (tw_keys_parse_seconds(timeout, &survey.seconds, &error) != 0)
        return print_answer(unknown(tw_text_phrase("--timeout '%.40s': %s", timeout, error.text)));
    if (tw_rule_parse_instant(arguments.operands[0], &survey.rule, &error) != 0)
        return print_answer(unknown(tw_text_phrase("%s", error.text)));
    return print_answer(survey_in_time(&survey));
}

/* A plugin that has checked nothing must not pass for OK. */
static int print_version(void)
{
    tw_command_print_version();
    return UNKNOWN;
}

static const struct tw_option options[] = {
    {"timeout", "SECONDS", "give up after this long (" USUAL_TIMEOUT ")", .value = &timeout,
     .letter = 't'},
    {"version", NULL, "print the version, and exit 3", .answer = print_version, .letter = 'V'},
    {0},
};

const struct tw_command tw_check_command = {
    .name = "check",
    .operands = "RULE",
    .summary = "Judge the running jobs by a rule, as a Nagios plugin",
    .details =
        "RULE is [KIND] leak, or [KIND] [job|rank|site] METRIC OP AMOUNT. METRIC is live,\n"
        "peak, growth, findings, alerts, bytes, rss or left. KIND is a kind of handle, such\n"
        "as communicator, or any. Without it the rule is about datatypes, but rss is about\n"
        "whole processes, and left about every limit. The exit status is 0 if the rule\n"
        "holds for no running job, 2 if it holds for one, and 3 if that cannot be told\n"
        "before the timeout.\n\n"
        "Examples:\n"
        "  typewatch check 'any leak'\n"
        "  typewatch check -t 30 'left < 1h'\n"
        "  typewatch check 'rank communicator live > 1500'\n",
    .min_operands = 1,
    .max_operands = 1,
    .usage_status = UNKNOWN,
    .options = options,
    .run = run,
};
