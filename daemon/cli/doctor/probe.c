#include "cli/doctor/probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void collect(FILE *output, struct tw_list *lines)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, output) > 0; line = NULL, size = 0) {
        line[strcspn(line, "\n")] = '\0';
        if (tw_list_append(lines, line) != 0)
            break;
    }
    free(line);
}

bool tw_probe_call(int (*question)(const void *subject), const void *subject, struct tw_list *lines)
{
    int ends[2], status = -1;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        alarm(TW_PROBE_SECONDS);
        int result = question(subject);
        fflush(stdout);
        _exit(result);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (output) {
        collect(output, lines);
        fclose(output);
    } else {
        close(ends[0]);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int execute(const void *subject)
{
    char *const *argv = subject;
    execvp(argv[0], argv);
    perror(argv[0]);
    return 1;
}

bool tw_probe_command(const char *const argv[], struct tw_list *lines)
{
    return tw_probe_call(execute, argv, lines);
}

const char *tw_probe_complaint(const struct tw_list *lines)
{
    return lines->count ? lines->items[lines->count - 1] : "it crashed or timed out";
}
