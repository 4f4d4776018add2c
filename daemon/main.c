#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"

static const struct tw_command *const commands[] = {
    &tw_run_command,       &tw_status_command, &tw_top_command,   &tw_jobs_command,
    &tw_report_command,    &tw_diff_command,   &tw_check_command, &tw_trace_command,
    &tw_doctor_command,    &tw_serve_command,  &tw_url_command,   &tw_stop_command,
    &tw_symbolize_command,
};
static const size_t command_count = sizeof commands / sizeof *commands;

static int print_help(void)
{
    printf("usage: typewatch COMMAND [FLAGS]\n\n"
           "Watches a running job's communicators, datatypes and other MPI handles, and names\n"
           "the line that leaks them.\n\n"
           "Commands:\n");
    for (size_t i = 0; i < command_count; i++)
        if (commands[i]->summary)
            printf("  %-8s %s\n", commands[i]->name, commands[i]->summary);
    printf("\nExamples:\n"
           "  typewatch run -- mpiexec -n 4 ./ocean\n"
           "  srun typewatch run ./ocean\n"
           "  typewatch top\n"
           "  curl \"$(typewatch url)api/v1/jobs/latest/sites?limit=3\"\n\n"
           "'typewatch COMMAND --help' tells more; 'typewatch --version' gives the version.\n");
    return 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return TW_COMMAND_FAIL(
            TW_EXIT_USAGE,
            "missing command; try 'typewatch run -- mpiexec -n 2 ./app' or 'typewatch --help'");
    char *name = argv[1];
    bool helps =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (helps && (argc == 2 || argv[2][0] == '-'))
        return print_help();
    if (helps)
        name = argv[2];
    if (strcmp(name, "--version") == 0) {
        tw_command_print_version();
        return 0;
    }
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return helps ? tw_command_start(commands[i], 2, (char *[]){name, "--help", NULL})
                         : tw_command_start(commands[i], argc - 1, argv + 1);
    return TW_COMMAND_FAIL(TW_EXIT_USAGE, "unknown %s '%s'; 'typewatch --help' lists the commands",
                           name[0] == '-' ? "flag" : "command", name);
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return TW_COMMAND_FAIL(status ? status : TW_EXIT_FAILURE, "cannot write the output: %s",
                               strerror(errno));
    return status;
}
