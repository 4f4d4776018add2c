#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "cli/command.h"
#include "config/settings.h"
#include "http/client.h"
#include "node/rank_socket.h"

enum {
    ANSWER_SECONDS = 5,
    LEAVE_SECONDS = 30,
};

/* A thread that is stuck on a hung file system keeps the process, but not the lock. */
static bool has_let_go(const char *socket)
{
    int lock_fd = tw_rank_socket_lock(socket, NULL);
    return lock_fd >= 0 && close(lock_fd) == 0;
}

static int stop(const char *socket, struct tw_error *error)
{
    json_object *status = NULL;
    int outcome = tw_http_get(socket, "/api/v1/status", ANSWER_SECONDS, &status, error);
    if (outcome == TW_HTTP_NO_DAEMON) {
        tw_log("no daemon was running on %s", socket);
        return 0;
    }
    if (!status)
        return -1;
    pid_t pid = (pid_t)tw_json_int(status, "pid");
    bool had_jobs = tw_json_int(status, "jobs_running") > 0;
    json_object_put(status);
    /* It may leave before its answer is out. */
    if (tw_http_post(socket, "/control/stop", NULL, ANSWER_SECONDS, NULL, error) >= 400)
        return -1;
    for (double began = tw_clock_now(); !tw_process_is_gone(pid, 0);) {
        if (tw_clock_now() - began > 1 && has_let_go(socket))
            break;
        if (tw_clock_now() - began > LEAVE_SECONDS)
            return tw_fail(error, "the daemon has not left after %d s; its pid is %d, to kill it",
                           LEAVE_SECONDS, (int)pid);
        tw_clock_sleep(0.005);
    }
    if (had_jobs)
        tw_log("stopped; a job that goes on under 'typewatch run' will start another daemon");
    return 0;
}

static int run(struct tw_arguments arguments)
{
    (void)arguments;
    struct tw_settings settings;
    struct tw_error error;
    bool stopped =
        tw_settings_load(&settings, NULL, &error) == 0 && stop(settings.socket, &error) == 0;
    tw_settings_clear(&settings);
    return stopped ? 0 : TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
}

const struct tw_command tw_stop_command = {
    .name = "stop",
    .summary = "End this node's daemon",
    .details = "It stores every job first, and harms none that is running.\n\n"
               "Example:\n"
               "  typewatch stop\n",
    .run = run,
};
