#include "alerts/ignore_document.h"
#include "base/words.h"
#include "cli/command.h"
#include "client/source.h"
#include "gate/baseline_write.h"
#include "gate/junit.h"
#include "rules/ignores.h"
#include "rules/rule.h"
#include "views/text.h"

#define OTHER_FORMATS "json, html, profile, folded, baseline or junit"

enum format {
    TEXT,
    JSON,
    HTML,
    PROFILE,
    FOLDED,
    BASELINE,
    JUNIT,
};
static const char *const format_names[] = {"text",   "json",     "html",  "profile",
                                           "folded", "baseline", "junit", NULL};
static const char *const weight_names[] = {"live", "created", "time", NULL}; /* by enum tw_weight */

static const char *format_name = "text", *weight_name, *baseline_path;
static struct tw_list rules, ignores;
static const struct tw_option options[] = {
    {"format", "FORMAT", "text, " OTHER_FORMATS, .value = &format_name},
    {"weight", "WEIGHT", "for folded: live (the default), created or time", .value = &weight_name},
    {"fail-if", "RULE", "exit 3 if it held at the end, 4 if that is unknown", .values = &rules},
    {"baseline", "FILE", "exit 3 if the job left more than this file accepts",
     .value = &baseline_path},
    {"ignore", "GLOB", "leave out the sites under this function, file or object",
     .values = &ignores},
    {0},
};

static int write_baseline(const json_object *job)
{
    struct tw_obstacle obstacle = tw_gate_obstacle(job);
    if (obstacle.status)
        return TW_COMMAND_FAIL(obstacle.status, "no baseline was written: %s", obstacle.words.text);
    tw_baseline_write(stdout, job);
    return 0;
}

static int report(json_object *job, struct tw_gate gate, enum format format, enum tw_weight weight)
{
    tw_document_ignore(job, &ignores);
    /* A new baseline also needs what the old one accepts, so it comes before the judging. */
    int status = format == BASELINE ? write_baseline(job) : 0;
    if (status)
        return status;
    struct tw_verdict verdict = tw_gate_judge(gate, job);
    if (format == JSON)
        tw_text_write_json(stdout, job);
    else if (format == HTML)
        tw_html_write(stdout, job);
    else if (format == PROFILE)
        tw_profile_write(stdout, job);
    else if (format == FOLDED)
        tw_profile_write_folded(stdout, job, weight);
    else if (format == JUNIT)
        tw_junit_write(stdout, job, gate, &verdict);
    else if (format == TEXT)
        tw_text_write_report(stdout, job);
    /* In a log of both streams, the verdict comes last. */
    fflush(stdout);
    tw_gate_warn_unmatched(&ignores, job);
    status = tw_command_check_output();
    status = status ? status : tw_gate_conclude(gate, &verdict, false);
    tw_verdict_clear(&verdict);
    return status;
}

static int check_rules_and_ignores(void)
{
    struct tw_error error;
    for (size_t i = 0; i < rules.count; i++)
        if (tw_rule_parse_instant(rules.items[i], &(struct tw_rule){0}, &error) != 0)
            return TW_COMMAND_FAIL(TW_EXIT_USAGE, "--fail-if: %s", error.text);
    for (size_t i = 0; i < ignores.count; i++)
        if (tw_ignore_check(ignores.items[i], &error) != 0)
            return TW_COMMAND_FAIL(TW_EXIT_USAGE, "--ignore: %s", error.text);
    return 0;
}

static int run(struct tw_arguments arguments)
{
    int format = tw_word_index(format_name, format_names);
    int weight = weight_name ? tw_word_index(weight_name, weight_names) : TW_WEIGHT_LIVE;
    if (format < 0)
        return TW_COMMAND_FAIL(
            TW_EXIT_USAGE, "report: unknown format '%s'; use text, " OTHER_FORMATS, format_name);
    if (weight_name && format != FOLDED)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "report: --weight goes with --format folded");
    if (weight < 0)
        return TW_COMMAND_FAIL(
            TW_EXIT_USAGE, "report: unknown weight '%s'; use live, created or time", weight_name);
    if (check_rules_and_ignores() != 0)
        return TW_EXIT_USAGE;
    struct tw_error error;
    struct tw_baseline *baseline = baseline_path ? tw_baseline_read(baseline_path, &error) : NULL;
    if (baseline_path && !baseline)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "%s", error.text);

    json_object *job = tw_source_fetch(arguments.operands, arguments.count, TW_DETAIL_FULL);
    int status =
        job ? report(job, (struct tw_gate){&rules, baseline}, format, weight) : TW_EXIT_FAILURE;
    json_object_put(job);
    tw_baseline_destroy(baseline);
    return status;
}

const struct tw_command tw_report_command = {
    .name = "report",
    .operands = "[JOB | FILE...]",
    .summary = "Print a job's full report, or judge it again",
    .details =
        "JOB is an id, the start of one, the scheduler's job id, or 'latest' (the default).\n"
        "Several FILEs, each from another node of one job, are merged; a directory stands for the\n"
        "files in it. It needs no daemon. The profile and folded formats cover datatypes only.\n"
        "The default format is text. With --fail-if or --baseline it exits as run would have:\n"
        "3 if the job fails, 4 if it cannot be judged, and a failed command's own status.\n\n"
        "Examples:\n"
        "  typewatch report\n"
        "  typewatch report 7f3a9c --format html > ocean.html\n"
        "  typewatch report n1.json n2.json --format json\n"
        "  typewatch report --format baseline > leaks.baseline\n"
        "  typewatch report --baseline leaks.baseline --format junit > leaks.xml\n"
        "  typewatch report --format folded --weight created | flamegraph.pl > types.svg\n",
    .max_operands = -1,
    .options = options,
    .run = run,
};
