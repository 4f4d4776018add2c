#include "cli/command.h"
#include "client/source.h"
#include "views/text.h"

struct request {
    char **operands;
    size_t count;
    bool json;
};

static int show_status(struct tw_source *source, void *context, struct tw_error *error)
{
    const struct request *request = context;
    json_object *job =
        tw_source_load(source, request->operands, request->count, TW_DETAIL_LIVE, error);
    if (!job)
        return -1;
    int result = 0;
    if (request->json)
        result = tw_text_write_json(stdout, job);
    else
        tw_text_write_status(stdout, job);
    json_object_put(job);
    return result == 0 ? 0 : tw_fail(error, "no memory left to write the job");
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    const struct tw_option options[] = {
        {"json", NULL, "print the job document, with long lists cut", .given = &request.json},
        {0},
    };
    int first = tw_command_parse(&tw_status_command, options, argc, argv);
    if (first <= 0)
        return tw_command_exit(first);
    request.operands = argv + first;
    request.count = (size_t)(argc - first);
    return tw_source_run(show_status, &request);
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
        "  typewatch status 7f3a9c --json | jq .counts.live\n",
    .max_operands = 1,
    .run = run,
};
