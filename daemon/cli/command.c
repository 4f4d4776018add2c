#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

enum {
    MAX_OPTIONS = 32,
    FIRST_OPTION = 256 /* above any character that getopt returns */
};

static void print_help(const struct tw_command *command, const struct tw_option *options)
{
    printf("usage: typewatch %s%s%s%s\n\n%s.\n", command->name, options->name ? " [FLAGS]" : "",
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary ? command->summary : "For typewatch's own use");
    if (options->name)
        printf("\nFlags:\n");
    for (const struct tw_option *option = options; option->name; option++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s %s", option->name,
                 option->placeholder ? option->placeholder : "");
        if (option->help && option->letter)
            printf("  %-23s %s; also -%c\n", flag, option->help, option->letter);
        else if (option->help)
            printf("  %-23s %s\n", flag, option->help);
    }
    if (command->details)
        printf("\n%s", command->details);
}

void tw_command_print_version(void)
{
    puts("typewatch " TW_VERSION);
}

int tw_command_check_output(void)
{
    if (tw_allocation_failed())
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "memory ran out, so the output is not whole");
    return 0;
}

static int refuse(const struct tw_command *command, const char *what, const char *word)
{
    tw_log("%s: %s %s; see 'typewatch %s --help'", command->name, what, word, command->name);
    return command->usage_status ? command->usage_status : TW_EXIT_USAGE;
}

static int check_and_run(const struct tw_command *command, int first, int argc, char **argv)
{
    if (argc - first < command->min_operands)
        return refuse(command, "missing", command->operands);
    if (command->max_operands >= 0 && argc - first > command->max_operands)
        return refuse(command, "unexpected argument", argv[first + command->max_operands]);
    return command->run((struct tw_arguments){argv, argv + first, (size_t)(argc - first)});
}

int tw_command_start(const struct tw_command *command, int argc, char **argv)
{
    static const struct tw_option none = {0};
    struct option table[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    const struct tw_option *options = command->options ? command->options : &none;
    char letters[2 * MAX_OPTIONS + sizeof "+:h"] = "+:h";
    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++) {
        table[i + 1] = (struct option){options[i].name, options[i].placeholder != NULL, NULL,
                                       FIRST_OPTION + i};
        if (options[i].letter)
            snprintf(letters + strlen(letters), 3, "%c%s", options[i].letter,
                     options[i].placeholder ? ":" : "");
    }
    optind = opterr = 0;
    for (;;) {
        int found = getopt_long(argc, argv, letters + !command->takes_a_command, table, NULL);
        for (int i = 0; options[i].name; i++)
            found = found == options[i].letter ? FIRST_OPTION + i : found;
        if (found == -1)
            return check_and_run(command, optind, argc, argv);
        if (found == 'h') {
            print_help(command, options);
            return 0;
        }
        if (found == ':')
            return refuse(command, "a value must follow", argv[optind - 1]);
        if (found < FIRST_OPTION && optopt >= FIRST_OPTION)
            return refuse(command, "no value belongs in", argv[optind - 1]);
        if (found < FIRST_OPTION)
            return refuse(command, "unknown flag",
                          optopt ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
        const struct tw_option *option = &options[found - FIRST_OPTION];
        if (option->answer)
            return option->answer();
        if (option->given)
            *option->given = true;
        else if (option->value)
            *option->value = optarg;
        else if (tw_list_append(option->values, optarg) != 0)
            return refuse(command, "no memory for", optarg);
    }
}
