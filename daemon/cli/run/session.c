#include "cli/run/session.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <microhttpd.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "cli/run/alert_lines.h"
#include "cli/run/child.h"
#include "http/client.h"
#include "model/identity.h"
#include "shim/common/start_ticket.h"

enum {
    /* A daemon that is swamped delays the job by this much, at each end. */
    ANSWER_SECONDS = 8,
    END_SECONDS = 50, /* it may wait for symbols, and then for a file system */
    DELIVERY_SECONDS = 10,
    PAUSE_SECONDS = 60, /* after the job, the latest end of a webhook's pause that is waited for */
    ATTEMPTS = 3,
    /* A poll may merge a thousand nodes' summaries; it rests this many times as long. */
    POLL_REST = 20,
};

#define TICKET_SECONDS 1.0
#define TICKET_PAUSE_SECONDS 0.02
#define BRISK_POLL_SECONDS 0.5
#define SLOWEST_POLL_SECONDS 30.0
/* A test suite of many short jobs must not burden the scheduler. */
#define SQUEUE_AFTER_SECONDS 1.0

static int spawn_daemon(const struct tw_session *session, int output, pid_t *pid)
{
    char *argv[] = {(char *)tw_process_program(), "serve", "--detach", NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    int failure = posix_spawn(pid, argv[0], &files, NULL, argv, session->daemon_environment);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static int start_daemon(const struct tw_session *session, struct tw_error *error)
{
    static const char prefix[] = "typewatch: ";
    int output[2], status = 0;
    pid_t pid;
    if (pipe2(output, O_CLOEXEC) != 0)
        return tw_fail(error, "cannot start a daemon: %s", strerror(errno));
    int failure = spawn_daemon(session, output[1], &pid);
    close(output[1]);
    char said[sizeof error->text] = "";
    if (!failure && read(output[0], said, sizeof said - 1) < 0)
        said[0] = '\0';
    close(output[0]);
    if (failure || waitpid(pid, &status, 0) < 0)
        return tw_fail(error, "cannot start a daemon: %s", strerror(failure ? failure : errno));
    if (status == 0)
        return 0;
    said[strcspn(said, "\n")] = '\0';
    return tw_fail(error, "%s",
                   strncmp(said, prefix, strlen(prefix)) == 0 ? said + strlen(prefix)
                                                              : "the daemon ended as it started");
}

/* Inside a launcher, every rank's `run` comes here at once. One starts the daemon for all. */
static int obtain_daemon(const struct tw_session *session, struct tw_error *error)
{
    const char *socket = session->plan->settings.socket;
    int ticket;
    for (double began = tw_clock_now(); (ticket = tw_start_ticket_take(socket)) < 0 &&
                                        errno == EADDRINUSE &&
                                        tw_clock_now() - began < TICKET_SECONDS;)
        tw_clock_sleep(TICKET_PAUSE_SECONDS);
    bool answers = tw_http_get(socket, "/healthz", ANSWER_SECONDS, NULL, NULL) == MHD_HTTP_OK;
    int result = answers ? 0 : start_daemon(session, error);
    tw_file_close(ticket);
    return result;
}

static json_object *describe_job(const struct tw_session *session)
{
    const struct tw_plan *plan = session->plan;
    json_object *body = tw_json_object();
    tw_json_set_string(body, "id", plan->id);
    tw_json_set_int(body, "pid", getpid());
    tw_json_set_string(body, "info", plan->info);
    tw_json_set(body, "scheduler_id",
                tw_json_new_clean(plan->launch.scheduler_id, TW_JOB_NAME_MAX));
    tw_json_set(body, "scheduler_alias",
                tw_json_new_clean(plan->launch.scheduler_alias, TW_JOB_NAME_MAX));
    tw_json_set_int(body, "time_limit", (int64_t)session->squeue.time_limit);
    json_object *command = tw_json_set(body, "command", tw_json_array());
    for (size_t i = 0; plan->command[i] && i < TW_COMMAND_MAX_WORDS; i++)
        tw_json_append(command, tw_json_new_clean(plan->command[i], TW_COMMAND_WORD_MAX / 2));
    return body;
}

/* Takes over `body`. */
static json_object *ask(struct tw_session *session, const char *route, json_object *body,
                        double seconds, struct tw_error *error)
{
    const struct tw_settings *settings = &session->plan->settings;
    json_object *reply = NULL;
    *error = settings->unusable;
    for (int attempt = 1; !settings->unusable.text[0]; attempt++) {
        double began = tw_clock_now();
        int status = tw_http_post(settings->socket, route, body, seconds, &reply, error);
        session->daemon_is_frozen = status == TW_HTTP_FROZEN;
        bool is_leaving = status == MHD_HTTP_SERVICE_UNAVAILABLE ||
                          (status == TW_HTTP_NO_ANSWER && tw_clock_now() - began < seconds / 2);
        if (is_leaving)
            tw_clock_sleep(0.1 * attempt);
        if ((status != TW_HTTP_NO_DAEMON && !is_leaving) || attempt > ATTEMPTS ||
            obtain_daemon(session, error) != 0)
            break;
    }
    json_object_put(body);
    if (reply) {
        int64_t pid = tw_json_int(reply, "daemon_pid");
        session->daemon_changed |= session->daemon_pid && session->daemon_pid != pid;
        session->daemon_pid = pid;
    }
    return reply;
}

static json_object *hold(struct tw_session *session, bool is_first, struct tw_error *error)
{
    json_object *body = describe_job(session);
    tw_json_set_bool(body, "new", is_first && session->plan->id_is_new);
    tw_json_set_bool(body, "follow", !is_first);
    return ask(session, "/control/hold", body, ANSWER_SECONDS, error);
}

static void pass_on_alert(const struct tw_alert *alert, void *context)
{
    struct tw_session *session = context;
    if (!session->unprinted)
        session->unprinted = tw_json_array();
    tw_json_append(session->unprinted, tw_alert_to_json(alert));
    if (session->notifier)
        tw_notifier_post(session->notifier, alert);
}

static void print_alerts(struct tw_session *session)
{
    tw_alert_lines_print(session->unprinted);
    json_object_put(session->unprinted);
    session->unprinted = NULL;
}

static char **copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    return copy ? memcpy(copy, environ, count * sizeof *copy) : NULL;
}

/* A daemon outlives an upgrade. An older one still answers `run`, but drops the ranks. */
static void check_version(struct tw_session *session)
{
    json_object *status = NULL;
    tw_http_get(session->plan->settings.socket, "/api/v1/status", ANSWER_SECONDS, &status, NULL);
    session->daemon_was_old = status && tw_json_int(status, "wire_version") < TW_WIRE_VERSION;
    if (session->daemon_was_old)
        tw_log("warning: the job runs unwatched: this node's daemon (pid %lld) is of an older "
               "typewatch, and cannot read its ranks; %s, and start the job again",
               (long long)session->daemon_pid,
               tw_json_bool(status, "shared") ? "ask the operator to upgrade and restart it"
                                              : "end it with 'typewatch stop'");
    json_object_put(status);
}

int tw_session_open(struct tw_session *session, const struct tw_plan *plan)
{
    *session = (struct tw_session){.plan = plan,
                                   .daemon_environment = copy_environment(),
                                   .started = tw_clock_now(),
                                   .dismissal_fd = -1};
    session->signal_lines.since = session->started;
    if (plan->leads) {
        session->dedup = (struct tw_alert_dedup){pass_on_alert, .context = session};
        session->notifier = tw_notifier_create(plan->settings.webhook, plan->settings.exec);
    }
    struct tw_error error;
    json_object *reply = hold(session, true, &error);
    if (!reply && plan->leads)
        tw_log("warning: the job runs unwatched%s: %s", session->daemon_is_frozen ? " for now" : "",
               error.text);
    if (reply && plan->leads)
        check_version(session);
    session->welcome.is_wanted = plan->leads && !plan->quiet && !session->daemon_was_old;
    tw_welcome(&session->welcome, plan, tw_json_text(reply, "url"));
    json_object_put(reply);
    return reply || session->daemon_is_frozen ? 0 : -1;
}

static void *follow(void *context)
{
    struct tw_session *session = context;
    struct pollfd dismissal = {.fd = session->dismissal_fd, .events = POLLIN};
    struct tw_error error;
    for (double pause = BRISK_POLL_SECONDS; poll(&dismissal, 1, (int)(pause * 1000)) <= 0;) {
        double began = tw_clock_now();
        if (!session->plan->launch.time_limit && began - session->started > SQUEUE_AFTER_SECONDS)
            tw_squeue_poll(&session->squeue, session->daemon_environment);
        int64_t known_pid = session->daemon_pid;
        json_object *reply = hold(session, false, &error);
        bool is_same = reply && session->daemon_pid == known_pid;
        tw_welcome(&session->welcome, session->plan, tw_json_text(reply, "url"));
        if (reply)
            tw_alert_dedup_feed(&session->dedup, reply);
        print_alerts(session);
        tw_signal_lines_print(&session->signal_lines, reply, false);
        pause = is_same ? POLL_REST * (tw_clock_now() - began) : reply ? 0 : 2 * pause;
        pause = fmin(fmax(pause, BRISK_POLL_SECONDS), SLOWEST_POLL_SECONDS);
        json_object_put(reply);
    }
    tw_squeue_abandon(&session->squeue);
    return NULL;
}

void tw_session_follow(struct tw_session *session)
{
    if (!session->plan->leads || session->plan->settings.unusable.text[0])
        return;
    session->dismissal_fd = eventfd(0, EFD_CLOEXEC);
    if (session->dismissal_fd >= 0 && pthread_create(&session->thread, NULL, follow, session) == 0)
        return;
    tw_log("warning: alerts will come only at the end, for want of a thread; see 'ulimit -a'");
    tw_file_close(session->dismissal_fd);
    session->dismissal_fd = -1;
}

json_object *tw_session_end(struct tw_session *session, int exit_status, struct tw_error *error)
{
    if (session->dismissal_fd >= 0) {
        eventfd_write(session->dismissal_fd, 1);
        pthread_join(session->thread, NULL);
        close(session->dismissal_fd);
        session->dismissal_fd = -1;
    }
    /* The end may take long, so first make sure that somebody is working on it. */
    json_object *sign_of_life =
        ask(session, "/control/hold", describe_job(session), ANSWER_SECONDS, error);
    if (!sign_of_life)
        return NULL;
    tw_welcome(&session->welcome, session->plan, tw_json_text(sign_of_life, "url"));
    json_object_put(sign_of_life);
    json_object *body = describe_job(session);
    tw_json_set_int(body, "exit_status", exit_status);
    return ask(session, "/control/end", body, END_SECONDS, error);
}

static void deliver(struct tw_notifier *notifier, double longest_pause)
{
    double began = tw_clock_now(), from = began;
    bool is_done = tw_notifier_flush(notifier, DELIVERY_SECONDS);
    while (!is_done) {
        double pause_end = tw_notifier_pause_end(notifier);
        from = pause_end <= began + longest_pause ? fmax(from, pause_end) : from;
        if (tw_clock_now() >= from + DELIVERY_SECONDS || tw_child_pause(BRISK_POLL_SECONDS))
            break;
        is_done = tw_notifier_flush(notifier, 0);
    }
    if (!is_done)
        tw_log("warning: gave up delivering alerts after %.0f s", tw_clock_now() - began);
}

void tw_session_conclude(struct tw_session *session, const json_object *job)
{
    if (session->dedup.notify) {
        tw_alert_dedup_feed(&session->dedup, job);
        print_alerts(session);
        tw_signal_lines_print(&session->signal_lines, job, true);
        tw_alert_dedup_end(&session->dedup, tw_clock_now());
        print_alerts(session);
    }
    /* A scheduler that has killed the job counts the time until `run` has left. */
    if (session->notifier)
        deliver(session->notifier, tw_json_int(job, "exit_status") > 128 ? 0 : PAUSE_SECONDS);
}

void tw_session_close(struct tw_session *session)
{
    tw_notifier_destroy(session->notifier);
    tw_signal_lines_clear(&session->signal_lines);
    free(session->daemon_environment);
}
