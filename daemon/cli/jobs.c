#include <stdlib.h>
#include <string.h>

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
static struct tw_job_query query;
static const struct tw_option options[] = {
    {"search", "WORDS", "only jobs that have each word in their name, user, ids or verdict",
     .value = &query.values[TW_JOBS_SEARCH]},
    {"name", "TEXT", "only jobs whose name contains this", .value = &query.values[TW_JOBS_NAME]},
    {"scheduler-id", "ID", "only those of this batch job",
     .value = &query.values[TW_JOBS_SCHEDULER_ID]},
    {"user", "NAME", "only this user's", .value = &query.values[TW_JOBS_USER]},
    {"level", "LEVELS", "only these, with commas: ok, note, warning or critical",
     .value = &query.values[TW_JOBS_LEVEL]},
    {"state", "STATES", "only these, with commas: running, finished, died or lost",
     .value = &query.values[TW_JOBS_STATE]},
    {"since", "TIME", "only jobs started since then, such as 2h or 2026-01-05 (UTC)",
     .value = &query.values[TW_JOBS_SINCE]},
    {"before", "TIME", "only jobs started before then", .value = &query.values[TW_JOBS_BEFORE]},
    {"sort", "KEY", "started, level, name, scheduler_id, user or state",
     .value = &query.values[TW_JOBS_SORT]},
    {"order", "asc|desc", "the direction; by default the newest, the worst or A is first",
     .value = &query.values[TW_JOBS_ORDER]},
    {"limit", "N", "show the first N (default 20)", .value = &limit},
    {"json", NULL, "print JSON, as /api/v1/jobs gives it", .given = &json},
    {0},
};

/* The error names a parameter of the API, in whose place the user has typed a flag. */
static int refuse(const struct tw_error *error)
{
    size_t length = strcspn(error->text, " ");
    const char *flag = "";
    for (int i = 0; i < TW_JOBS_PARAMETERS; i++) {
        const char *name = tw_job_parameter_names[i];
        for (const struct tw_option *option = options; option->name; option++)
            if (option->value == &query.values[i] && strlen(name) == length &&
                strncmp(name, error->text, length) == 0)
                flag = option->name;
    }
    return TW_COMMAND_FAIL(TW_EXIT_USAGE, "jobs: --%s%s", flag, error->text + length);
}

static void write_rest(const json_object *page)
{
    int64_t shown = (int64_t)tw_json_length(tw_json_get(page, "jobs"));
    long long rest = tw_json_int(page, "total") - shown;
    long long running = tw_json_int(page, "running") - shown;
    if (running > 0)
        printf("and %lld more, %lld of them running; --limit N shows more\n", rest, running);
    else if (rest > 0)
        printf("and %lld %s; --limit N shows more\n", rest,
               tw_job_query_sorts(&query) ? "more" : "older");
}

static void write_unreadable(const json_object *page)
{
    const char *id;
    for (size_t i = 0; (id = tw_json_string_at(tw_json_get(page, "unreadable"), i)); i++) {
        const char *reason = tw_json_string(tw_json_get(page, "unreadable_reasons"), id);
        if (reason)
            tw_text_line(stdout, "job %s cannot be read: %s", id, reason);
        else
            tw_text_line(stdout, "job %s cannot be read; 'typewatch report %s' says why", id, id);
    }
}

static void write_page(const json_object *page)
{
    json_object *jobs = tw_json_get(page, "jobs");
    if (tw_json_length(jobs) > 0)
        tw_text_write_jobs(stdout, jobs);
    else if (tw_job_query_filters(&query))
        puts("No job matches.");
    else if (tw_json_length(tw_json_get(page, "unreadable")) == 0)
        puts("No jobs yet. Start one with: typewatch run -- mpiexec -n 2 ./app");
    write_rest(page);
    write_unreadable(page);
}

static int run(struct tw_arguments arguments)
{
    (void)arguments;
    char *rest = "";
    long count = limit ? strtol(limit, &rest, 10) : USUAL_LIMIT;
    if (*rest || count < 1 || count > LARGEST_LIMIT)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "jobs: --limit takes a number from 1 to %d, not '%s'",
                               LARGEST_LIMIT, limit);
    struct tw_error error = {"no memory left"};
    query.limit = (size_t)count;
    /* Scripts take the first job of the JSON for the newest. */
    query.values[TW_JOBS_RUNNING_FIRST] = json ? NULL : "1";
    if (tw_job_query_parse(&query, &error) != 0)
        return refuse(&error);
    struct tw_source *source = tw_source_open(&error);
    json_object *page = source ? tw_source_search(source, &query, &error) : NULL;
    tw_source_close(source);
    if (!page)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
    if (json)
        tw_text_write_json(stdout, page);
    else
        write_page(page);
    json_object_put(page);
    return tw_command_check_output();
}

const struct tw_command tw_jobs_command = {
    .name = "jobs",
    .summary = "List running and stored jobs",
    .details = "Running jobs come first, led by those that are critical or leak, and then the\n"
               "newest. With --json, running jobs are not moved ahead.\n\n"
               "Examples:\n"
               "  typewatch jobs\n"
               "  typewatch jobs --level warning,critical --since 2d --sort name\n"
               "  typewatch jobs --state running --json | jq -r '.jobs[].id'\n",
    .options = options,
    .run = run,
};
