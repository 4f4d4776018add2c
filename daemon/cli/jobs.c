#include <stdlib.h>

#include "base/phrase.h"
#include "cli/command.h"
#include "client/source.h"
#include "views/text.h"

enum {
    USUAL_LIMIT = 20,
    LARGEST_LIMIT = 10000,
};

static bool json;
static const char *limit;
static const struct tw_option options[] = {
    {"limit", "N", "show the newest N (default 20)", .value = &limit},
    {"json", NULL, "print JSON, as /api/v1/jobs gives it", .given = &json},
    {0},
};

static int run(struct tw_arguments arguments)
{
    (void)arguments;
    char *rest = "";
    long count = limit ? strtol(limit, &rest, 10) : USUAL_LIMIT;
    if (*rest || count < 1 || count > LARGEST_LIMIT)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "jobs: --limit takes a number from 1 to %d, not '%s'",
                               LARGEST_LIMIT, limit);
    struct tw_error error = {"no memory left"};
    struct tw_source *source = tw_source_open(&error);
    json_object *page = source ? tw_source_list(source, (size_t)count, &error) : NULL;
    tw_source_close(source);
    if (!page)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
    json_object *jobs = tw_json_get(page, "jobs");
    long long older = tw_json_int(page, "total") - (long long)tw_json_length(jobs);
    if (json)
        tw_text_write_json(stdout, page);
    else if (tw_json_length(jobs) == 0)
        puts("No jobs yet. Start one with: typewatch run -- mpiexec -n 2 ./app");
    else
        tw_text_write_jobs(stdout, jobs);
    if (!json && older > 0)
        printf("and %lld older; --limit N shows more\n", older);
    json_object *unreadable = json ? NULL : tw_json_get(page, "unreadable");
    for (size_t i = 0; tw_json_string_at(unreadable, i); i++)
        puts(tw_text_phrase("job %s cannot be read; 'typewatch report %s' says why",
                            tw_json_string_at(unreadable, i), tw_json_string_at(unreadable, i))
                 .text);
    json_object_put(page);
    return tw_command_check_output();
}

const struct tw_command tw_jobs_command = {
    .name = "jobs",
    .summary = "List running and stored jobs, newest first",
    .details = "Examples:\n"
               "  typewatch jobs\n"
               "  typewatch jobs --limit 100 --json | jq -r '.jobs[].id'\n",
    .options = options,
    .run = run,
};
