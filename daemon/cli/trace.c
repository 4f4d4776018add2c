#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "base/phrase.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/trace/listing.h"

static const char *const form_names[] = {
    [TW_TRACE_AS_TEXT] = "text", [TW_TRACE_AS_JSONL] = "jsonl", [TW_TRACE_AS_C] = "c", NULL};

static struct tw_trace_request request;
static const char *form = "text";
static bool follow;
static const struct tw_option options[] = {
    {"format", "FORMAT", "text (the default), jsonl, or c for a program", .value = &form},
    {"call", "GLOB", "only these routines; may be repeated", .values = &request.filter.calls},
    {"site", "GLOB", "only calls under this function, FILE, FILE:LINE or site id; likewise",
     .values = &request.filter.sites},
    {"live", NULL, "only the calls whose types were never freed", .given = &request.only_live},
    {"details", NULL, "add the time, thread, handles and whole stack", .given = &request.details},
    {"follow", NULL, "keep printing until the rank ends", .given = &follow},
    {0},
};

static int check_request(struct tw_error *error)
{
    int index = tw_word_index(form, form_names);
    if (index < 0)
        return tw_fail(error, "unknown format '%s'; use text, jsonl or c", form);
    request.form = index;
    if (request.form == TW_TRACE_AS_C &&
        (request.only_live || request.filter.calls.count || request.filter.sites.count))
        return tw_fail(error, "--format c needs every call, so it takes no --call, --site or "
                              "--live; MPI_Pcontrol narrows a trace");
    return tw_trace_filter_check(&request.filter, error);
}

static void flush_output(void)
{
    fflush(stdout);
}

static int explain(const char *name, const struct tw_trace_listed *listed)
{
    /* main() reports what went wrong with the output itself. */
    if (fflush(stdout) != 0 || ferror(stdout))
        return TW_EXIT_FAILURE;
    if (listed->left_out > 0)
        tw_log("left as comments: %s that failed, or whose types the trace did not see made",
               tw_text_plural((int64_t)listed->left_out, "call").text);
    if (listed->paused && request.only_live)
        tw_log("%s has pauses, and misses what was made or freed in them; "
               "'typewatch report' has the exact counts",
               name);
    if (listed->ending != TW_TRACE_WHOLE)
        tw_log("%s %s", name, listed->why.text);
    return listed->ending == TW_TRACE_DAMAGED ? TW_EXIT_FAILURE : 0;
}

static int print_trace(int fd, const char *name)
{
    struct tw_trace_input input;
    struct tw_error error;
    if (tw_trace_input_open(&input, fd, name, &error) != 0)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
    input.before_waiting = follow ? flush_output : NULL;
    struct tw_symbols *symbols = tw_symbols_create(NULL, TW_SYMBOLS_TIMEOUT, &error);
    if (!symbols)
        tw_log("no source lines: %s", error.text);
    /* The symbol service has a thread, which never prints. */
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
    struct tw_trace_listed listed = tw_trace_list(stdout, &input, symbols, &request);
    tw_symbols_destroy(symbols);
    return explain(name, &listed);
}

static int run(struct tw_arguments arguments)
{
    const char *path = arguments.operands[0];
    struct tw_error error;
    if (check_request(&error) != 0)
        return TW_COMMAND_FAIL(TW_EXIT_USAGE, "trace: %s", error.text);
    if (strcmp(path, "-") == 0)
        return print_trace(STDIN_FILENO, "standard input");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "cannot open %s: %s", path, strerror(errno));
    int status = print_trace(fd, path);
    close(fd);
    return status;
}

const struct tw_command tw_trace_command = {
    .name = "trace",
    .operands = "FILE",
    .summary = "Print the calls that 'run --trace' recorded for one rank",
    .details = "FILE may be '-' for standard input. It needs no daemon.\n\n"
               "Examples:\n"
               "  typewatch run --trace traces -- mpiexec -n 4 ./ocean\n"
               "  typewatch trace traces/*.rank0.* --live\n"
               "  typewatch trace traces/*.rank0.* --call vector --site halo.f90:9\n"
               "  typewatch trace traces/*.rank0.* --format c > replay.c\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .run = run,
};
