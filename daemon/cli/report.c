#include <errno.h>
#include <string.h>
#include <strings.h>

#include "cli/command.h"
#include "client/source.h"
#include "views/html.h"
#include "views/text.h"

enum format {
    TEXT,
    JSON,
    HTML,
    PROFILE,
    FOLDED,
    FORMATS
};
static const char *const format_names[FORMATS] = {"text", "json", "html", "profile", "folded"};

struct request {
    char **operands;
    size_t count;
    enum format format;
    enum tw_weight weight;
};

static int write_report(struct tw_source *source, void *context, struct tw_error *error)
{
    const struct request *request = context;
    json_object *job =
        tw_source_load(source, request->operands, request->count, TW_DETAIL_FULL, error);
    if (!job)
        return -1;
    int result = 0;
    if (request->format == JSON)
        result = tw_text_write_json(stdout, job);
    else if (request->format == HTML)
        result = tw_html_write(stdout, job);
    else if (request->format == PROFILE)
        tw_profile_write(stdout, job);
    else if (request->format == FOLDED)
        tw_profile_write_folded(stdout, job, request->weight);
    else
        tw_text_write_report(stdout, job);
    /* main() reports what went wrong with the output itself. */
    result = result != 0 && !ferror(stdout)
                 ? tw_fail(error, "cannot write the report: %s", strerror(errno))
                 : 0;
    json_object_put(job);
    return result;
}

static int choose(struct request *request, const char *format, const char *weight,
                  struct tw_error *error)
{
    while (request->format < FORMATS && strcasecmp(format, format_names[request->format]) != 0)
        request->format++;
    if (request->format == FORMATS)
        return tw_fail(error, "unknown format '%s'; use text, json, html, profile or folded",
                       format);
    if (weight && request->format != FOLDED)
        return tw_fail(error, "--weight goes with --format folded");
    return weight ? tw_weight_parse(weight, &request->weight, error) : 0;
}

static int run(int argc, char **argv)
{
    const char *format = "text", *weight = NULL;
    const struct tw_option options[] = {
        {"format", "FORMAT", "text (the default), json, html, profile or folded", .value = &format},
        {"weight", "WEIGHT", "for folded: live (the default), created or time", .value = &weight},
        {0},
    };
    int first = tw_command_parse(&tw_report_command, options, argc, argv);
    if (first <= 0)
        return tw_command_exit(first);
    struct request request = {argv + first, (size_t)(argc - first), TEXT, TW_WEIGHT_LIVE};
    struct tw_error error;
    if (choose(&request, format, weight, &error) != 0) {
        tw_log("report: %s", error.text);
        return TW_EXIT_USAGE;
    }
    return tw_source_run(write_report, &request);
}

const struct tw_command tw_report_command = {
    .name = "report",
    .operands = "[JOB | FILE...]",
    .summary = "Print a job's full report",
    .details =
        "JOB is an id, the start of one, the scheduler's job id, or 'latest' (the default).\n"
        "Several FILEs, each from another node of one job, are merged; a directory stands for the\n"
        "files in it. It needs no daemon.\n\n"
        "Examples:\n"
        "  typewatch report\n"
        "  typewatch report 7f3a9c --format html > ocean.html\n"
        "  typewatch report n1.json n2.json --format json\n"
        "  typewatch report --format folded --weight created | flamegraph.pl > types.svg\n",
    .max_operands = -1,
    .run = run,
};
