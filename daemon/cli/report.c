#include <strings.h>

#include "base/words.h"
#include "cli/command.h"
#include "client/source.h"
#include "views/text.h"

enum format {
    TEXT,
    JSON,
    HTML,
    PROFILE,
    FOLDED,
};
static const char *const format_names[] = {"text", "json", "html", "profile", "folded", NULL};
static const char *const weight_names[] = {"live", "created", "time", NULL}; /* by enum tw_weight */

static const char *format_name = "text", *weight_name;
static const struct tw_option options[] = {
    {"format", "FORMAT", "text (the default), json, html, profile or folded",
     .value = &format_name},
    {"weight", "WEIGHT", "for folded: live (the default), created or time", .value = &weight_name},
    {0},
};

static int write_report(json_object *job, enum format format, enum tw_weight weight)
{
    if (format == JSON)
        tw_text_write_json(stdout, job);
    else if (format == HTML)
        tw_html_write(stdout, job);
    else if (format == PROFILE)
        tw_profile_write(stdout, job);
    else if (format == FOLDED)
        tw_profile_write_folded(stdout, job, weight);
    else
        tw_text_write_report(stdout, job);
    return tw_command_check_output();
}

static int run(struct tw_arguments arguments)
{
    int format = tw_word_index(format_name, format_names);
    int weight = weight_name ? tw_word_index(weight_name, weight_names) : TW_WEIGHT_LIVE;
    if (format < 0)
        return TW_COMMAND_FAIL(
            TW_EXIT_USAGE, "report: unknown format '%s'; use text, json, html, profile or folded",
            format_name);
    if (weight_name && format != FOLDED)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "report: --weight goes with --format folded");
    if (weight < 0)
        return TW_COMMAND_FAIL(
            TW_EXIT_USAGE, "report: unknown weight '%s'; use live, created or time", weight_name);

    json_object *job = tw_source_fetch(arguments.operands, arguments.count, TW_DETAIL_FULL);
    int status = job ? write_report(job, format, weight) : TW_EXIT_FAILURE;
    json_object_put(job);
    return status;
}

const struct tw_command tw_report_command = {
    .name = "report",
    .operands = "[JOB | FILE...]",
    .summary = "Print a job's full report",
    .details =
        "JOB is an id, the start of one, the scheduler's job id, or 'latest' (the default).\n"
        "Several FILEs, each from another node of one job, are merged; a directory stands for the\n"
        "files in it. It needs no daemon. The profile and folded formats cover datatypes only.\n\n"
        "Examples:\n"
        "  typewatch report\n"
        "  typewatch report 7f3a9c --format html > ocean.html\n"
        "  typewatch report n1.json n2.json --format json\n"
        "  typewatch report --format folded --weight created | flamegraph.pl > types.svg\n",
    .max_operands = -1,
    .options = options,
    .run = run,
};
