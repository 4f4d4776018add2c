#include <stdlib.h>
#include <sys/wait.h>

#include "cli/command.h"
#include "cli/run/child.h"
#include "cli/run/finish.h"
#include "shim/common/environment.h"

static struct tw_plan plan;
static struct tw_settings_flags flags = {.reader = TW_READER_RUN};
static const struct tw_option options[] = {
    {"name", "NAME", "the job's name, in place of its executable's", .value = &plan.name},
    {"report", "FILE", "write the final job document there, as JSON", .value = &plan.report},
    {"watch", "LIST", "the kinds of handle to count, with commas between them",
     .value = &plan.watch},
    {"alert", "RULE", "alert on this job, as in 'rank communicator live > 1k'",
     .values = &flags.rules},
    {"fail-if", "RULE", "exit 3 if it holds at the end, 4 if that is unknown",
     .values = &flags.fail_if},
    {"baseline", "FILE", "exit 3 if the job leaves more than this file accepts",
     .value = &flags.baseline},
    {"ignore", "GLOB", "leave out the sites under this function, file or object",
     .values = &flags.ignores},
    {"webhook", "URL", "POST each alert there as JSON", .value = &flags.webhook},
    {"exec", "COMMAND", "run it for each alert, with JSON on stdin", .value = &flags.exec},
    {"signal", "NAME@DURATION", "signal each rank that long before a limit, as in USR1@10m",
     .values = &plan.signal_flags},
    {"trace", "DIR", "record every datatype call there, one file a rank", .value = &plan.trace},
    {"quiet", NULL, "print only alerts, signals, warnings and failed rules", .given = &plan.quiet},
    {0},
};

/* Returns a status as waitpid gives it. */
static int watch(void)
{
    int refusal = tw_child_check(plan.command[0]);
    if (refusal)
        return W_EXITCODE(refusal, 0);
    struct tw_session session;
    tw_child_shield();
    tw_finish_check_report(&plan);
    bool has_daemon = tw_session_open(&session, &plan) == 0;
    tw_child_prepare();
    int deputy = tw_finish_appoint_deputy(&session), exit_status = 0, wait_status = 0;
    tw_plan_export(&plan, has_daemon);
    pid_t child = tw_child_start(plan.amended_command, &exit_status);
    if (child > 0) {
        tw_session_follow(&session);
        wait_status = tw_child_wait(child);
        exit_status = tw_child_exit_status(wait_status);
    }
    plan.quiet |= child < 0; /* one line has said it all */
    exit_status = tw_finish(&session, exit_status);
    tw_finish_dismiss(deputy);
    tw_session_close(&session);
    return WIFSIGNALED(wait_status) ? wait_status : W_EXITCODE(exit_status, 0);
}

static int run(struct tw_arguments arguments)
{
    plan.command = arguments.operands;
    /* The node's shared daemon could not show `run` the job's other nodes. */
    if (getenv(TW_ENV_PROLOG)) {
        unsetenv(TW_ENV_SOCKET);
        unsetenv(TW_ENV_PROLOG);
    }
    struct tw_error error;
    int wait_status = W_EXITCODE(TW_EXIT_USAGE, 0);
    if (tw_settings_load(&plan.settings, &flags, &error) == 0 &&
        tw_plan_settle(&plan, &flags, &error) == 0)
        wait_status = watch();
    else
        tw_log("%s", error.text);
    tw_plan_clear(&plan);
    tw_child_imitate(wait_status);
    return tw_child_exit_status(wait_status);
}

const struct tw_command tw_run_command = {
    .name = "run",
    .operands = "[--] COMMAND...",
    .summary = "Run an MPI job and watch its handles",
    .details = "It writes only to stderr, passes on stdin and signals, and exits as COMMAND did.\n"
               "COMMAND may be a launcher, a script with several launches, or one rank.\n\n"
               "The kinds are datatype, communicator, window, file, group, info, op, errhandler,\n"
               "keyval and request. The default leaves out request, which slows messages.\n"
               "LIST may also hold default and all, and overrides TYPEWATCH_WATCH.\n"
               "A RULE is about datatypes, unless it names another kind or any; rss and left\n"
               "need no kind.\n"
               "Most signals end a rank that has no handler for them.\n\n"
               "Examples:\n"
               "  typewatch run -- mpiexec -n 4 ./ocean\n"
               "  srun typewatch run ./ocean\n"
               "  typewatch run --signal USR1@10m -- srun ./ocean\n"
               "  typewatch run --fail-if 'any live > 0' --report leaks.json -- ctest\n"
               "  typewatch run --baseline leaks.baseline -- ctest\n"
               "  typewatch run --watch all -- mpiexec -n 4 ./ocean\n",
    .min_operands = 1,
    .max_operands = -1,
    .takes_a_command = true,
    .options = options,
    .run = run,
};
