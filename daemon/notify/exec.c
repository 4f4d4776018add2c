/* Runs the user's command for an alert. The alert reaches it only as data. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"
#include "base/process.h"
#include "notify/delivery.h"

#define PREFIX "TYPEWATCH_ALERT_"

enum {
    TIMEOUT_SECONDS = 30
};

static void add_variable(struct tw_list *variables, const char *name, json_object *value)
{
    char *entry;
    if (asprintf(&entry, PREFIX "%s=%s", name, value ? json_object_get_string(value) : "") < 0)
        return;
    for (char *at = entry; *at != '='; at++)
        *at = (char)toupper((unsigned char)*at);
    tw_list_adopt(variables, entry);
}

/* `run` has the shim in its environment, and the command is no part of the job. */
static bool is_inherited(const char *entry)
{
    if (strncmp(entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
        return !strstr(entry, "libtypewatch");
    return strncmp(entry, PREFIX, strlen(PREFIX)) != 0;
}

/* Ends with NULL, unless memory ran out. */
static int build_environment(struct tw_list *variables, json_object *alert)
{
    static const char *const frame_fields[] = {"function", "file", "line"};
    for (char **entry = environ; *entry; entry++)
        if (is_inherited(*entry))
            tw_list_add_text(variables, *entry);
    for (struct tw_json_member at = {.object = alert}; tw_json_next(&at);)
        if (strcmp(at.key, "stack") != 0 && strcmp(at.key, "frame") != 0)
            add_variable(variables, at.key, at.value);
    for (size_t i = 0; i < sizeof frame_fields / sizeof *frame_fields; i++)
        add_variable(variables, frame_fields[i],
                     tw_json_get(tw_json_get(alert, "frame"), frame_fields[i]));
    return tw_list_append(variables, NULL);
}

/* Writes what the pipe takes, and closes it once all is written or nobody reads. */
static void feed(int *pipe, const char **rest)
{
    ssize_t written = *pipe < 0 ? 0 : write(*pipe, *rest, strlen(*rest));
    *rest += written > 0 ? written : 0;
    if (*pipe >= 0 && (**rest == '\0' || (written < 0 && errno != EAGAIN))) {
        close(*pipe);
        *pipe = -1;
    }
}

static int attend(pid_t pid, int *pipe, const char *input, const atomic_bool *abandon,
                  struct tw_error *error)
{
    double deadline = tw_clock_now() + TIMEOUT_SECONDS;
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        if (*abandon || tw_clock_now() > deadline) {
            kill(-pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return *abandon ? tw_fail(error, "it was still running, and was killed")
                            : tw_fail(error, "it was killed after %d s", TIMEOUT_SECONDS);
        }
        feed(pipe, &input);
        tw_clock_sleep(0.01);
    }
    if (ended < 0)
        return tw_fail(error, "its status is unknown: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return tw_fail(error, "it was ended by signal %d", WTERMSIG(status));
    return status == 0 ? 0 : tw_fail(error, "it exited with status %d", WEXITSTATUS(status));
}

/* A command is never run twice for one alert: it may have done half of its work. */
enum tw_delivery tw_deliver_to_command(const char *command, json_object *alert,
                                       const atomic_bool *abandon,
                                       struct tw_delivery_failure *failure)
{
    struct tw_error *error = &failure->error;
    struct tw_list variables = {0};
    char *input = NULL;
    int ends[2], cause = ENOMEM;
    pid_t pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        tw_fail(error, "it could not be started: %s", strerror(errno));
        return TW_DELIVERY_RETRY;
    }
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    if (asprintf(&input, "%s\n", tw_json_dump(alert)) < 0)
        input = NULL;
    /* Its output goes to stderr, since stdout is the job's. */
    if (input && build_environment(&variables, alert) == 0)
        cause = tw_process_spawn(&pid, "/bin/sh", (char *[]){"sh", "-c", (char *)command, NULL},
                                 (char **)variables.items, ends[0], STDERR_FILENO, true);
    tw_list_clear(&variables, free);
    close(ends[0]);
    enum tw_delivery result = TW_DELIVERY_RETRY;
    if (cause != 0)
        tw_fail(error, "it could not be started: %s", strerror(cause));
    else
        result = attend(pid, &ends[1], input, abandon, error) ? TW_DELIVERY_FAILED : TW_DELIVERED;
    tw_file_close(ends[1]);
    free(input);
    return result;
}
