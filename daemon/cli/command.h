/* command.h: what every command is made of, and its flags. */
#ifndef TW_CLI_COMMAND_H
#define TW_CLI_COMMAND_H

#include <stdbool.h>

#include "base/error.h"
#include "base/list.h"

enum {
    TW_EXIT_FAILURE = 1,
    TW_EXIT_USAGE = 2,
};

/* A table of these ends with {0}. Exactly one of the four targets is set. */
struct tw_option {
    const char *name;        /* without the dashes */
    const char *placeholder; /* "FILE"; NULL for a switch */
    const char *help;
    bool *given;
    const char **value;
    struct tw_list *values; /* may be repeated; the items point into argv */
    int (*answer)(void);    /* runs in place of the command, and returns the exit status */
    char letter;            /* of a short form, if it has one */
};

struct tw_arguments {
    char **all;      /* from the command's name on */
    char **operands; /* both end with NULL */
    size_t count;    /* of the operands */
};

struct tw_command {
    const char *name;
    const char *operands; /* "[JOB]" */
    const char *summary;  /* one line; NULL hides the command from the help */
    const char *details;  /* the end of its help: more words, then examples */
    int min_operands;
    int max_operands;                          /* -1 for any number */
    bool takes_a_command;                      /* its flags end at the first operand */
    int usage_status;                          /* in place of TW_EXIT_USAGE */
    const struct tw_option *options;           /* may be NULL */
    int (*run)(struct tw_arguments arguments); /* returns the exit status */
};

/* Reads the flags, and answers --help or runs the command. argv[0] is the command's name. Returns
 * the exit status. */
int tw_command_start(const struct tw_command *command, int argc, char **argv);

void tw_command_print_version(void);

/* Logs why the command has failed, and returns `status` for it to exit with. */
#define TW_COMMAND_FAIL(status, ...) (tw_log(__VA_ARGS__), (status))

/* For a command that has printed a job: 0, or a failure if memory ran out on the way. */
int tw_command_check_output(void);

extern const struct tw_command tw_run_command, tw_serve_command, tw_url_command, tw_stop_command,
    tw_jobs_command, tw_status_command, tw_top_command, tw_report_command, tw_diff_command,
    tw_check_command, tw_trace_command, tw_doctor_command, tw_symbolize_command;

#endif
