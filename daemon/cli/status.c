#include "cli/command.h"
#include "client/source.h"
#include "views/text.h"

static bool json;
static const struct tw_option options[] = {
    {"json", NULL, "print the job document, with long lists cut", .given = &json},
    {0},
};

static int run(struct tw_arguments arguments)
{
    json_object *job = tw_source_fetch(arguments.operands, arguments.count, TW_DETAIL_LIVE);
    if (!job)
        return TW_EXIT_FAILURE;
    if (json)
        tw_text_write_json(stdout, job);
    else
        tw_text_write_status(stdout, job);
    json_object_put(job);
    return tw_command_check_output();
}

const struct tw_command tw_status_command = {
    .name = "status",
    .operands = "[JOB]",
    .summary = "Say whether a job is leaking, and where",
    .details =
        "JOB is an id, the start of one, the scheduler's job id, or 'latest' (the default).\n"
        "It covers all of the job's nodes that share the state directory.\n\n"
        "Examples:\n"
        "  typewatch status\n"
        "  typewatch status 7f3a9c --json | jq .handles.communicator.counts.live\n",
    .max_operands = 1,
    .options = options,
    .run = run,
};
