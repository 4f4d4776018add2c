/* command.h: what every command is made of, and its flags. */
#ifndef TW_CLI_COMMAND_H
#define TW_CLI_COMMAND_H

#include <stdbool.h>

#include "base/list.h"

enum {
    TW_EXIT_FAILURE = 1,
    TW_EXIT_USAGE = 2,
};

struct tw_command {
    const char *name;
    const char *operands; /* "[JOB]" */
    const char *summary;  /* one line; NULL hides the command from the help */
    const char *details;  /* the end of its help: more words, then examples */
    int min_operands;
    int max_operands;                  /* -1 for any number */
    bool takes_a_command;              /* its flags end at the first operand */
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

/* A table of these ends with {0}. Exactly one of the three targets is set. */
struct tw_option {
    const char *name;        /* without the dashes */
    const char *placeholder; /* "FILE"; NULL for a switch */
    const char *help;
    bool *given;
    const char **value;
    struct tw_list *values; /* may be repeated; the items point into argv */
};

enum {
    TW_PARSE_HELPED = 0,  /* --help was answered: exit 0 */
    TW_PARSE_REFUSED = -1 /* one line has said why: exit TW_EXIT_USAGE */
};

/* Returns the index of the first operand, which is positive, or one of the two above. `options`
 * may be NULL. */
int tw_command_parse(const struct tw_command *command, const struct tw_option *options, int argc,
                     char **argv);

/* The exit status for a result of tw_command_parse that is not positive. */
static inline int tw_command_exit(int parsed)
{
    return parsed == TW_PARSE_HELPED ? 0 : TW_EXIT_USAGE;
}

/* Logs why the command has failed, and returns `status` for it to exit with. */
int tw_command_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

extern const struct tw_command tw_run_command, tw_serve_command, tw_url_command, tw_stop_command,
    tw_jobs_command, tw_status_command, tw_top_command, tw_report_command, tw_diff_command,
    tw_check_command, tw_trace_command, tw_doctor_command, tw_symbolize_command;

#endif
