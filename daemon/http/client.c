/* One HTTP/1.0 exchange with our own server, which ends it by closing. libcurl cannot serve here:
 * the daemon must be judged before the first byte is sent, and libcurl 7.88 refuses a Unix socket
 * that is already connected. */
#include "http/client.h"

#include <errno.h>
#include <linux/sockios.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/process.h"
#include "shim/common/paths.h"
#include "shim/common/proc.h"

/* A daemon that is merely slow is waited for. One that does nothing for this long is not. */
#define FROZEN_SECONDS 0.5
#define LOOK_SECONDS 0.1

struct call {
    const char *socket, *route;
    const char *body; /* NULL for a GET */
    double timeout, deadline;
    int fd;
    pid_t pid;    /* the daemon's; 0 if it is unknown */
    double alive; /* when it last showed a sign of life */
    int failure;  /* an errno */
};

int tw_http_fail_as_frozen(const char *socket, int pid, struct tw_error *error)
{
    if (tw_proc_is_stopped(pid))
        return tw_fail(error, "the daemon on %s is stopped; 'kill -CONT %d' continues it", socket,
                       pid);
    return tw_fail(
        error, "the daemon on %s does not answer; is it stopped? Its pid is in %s" TW_LOCK_SUFFIX,
        socket, socket);
}

/* Sets errno to ETIMEDOUT or, for a frozen daemon, to EHOSTDOWN. */
static bool is_worth_waiting_for(struct call *call, bool has_our_request)
{
    double now = tw_clock_now();
    if (has_our_request ? !tw_proc_is_stopped(call->pid) : tw_process_is_busy(call->pid))
        call->alive = now;
    errno = now >= call->deadline ? ETIMEDOUT : EHOSTDOWN;
    return now < call->deadline && now - call->alive < FROZEN_SECONDS;
}

static int explain_refusal(const struct call *call, struct tw_error *error)
{
    switch (errno) {
    case ENOENT:
    case ENOTDIR:
    case ECONNREFUSED:
        tw_fail(error, "no daemon answers on %s; `typewatch run` or `typewatch serve` starts one",
                call->socket);
        return TW_HTTP_NO_DAEMON;
    case EACCES:
        tw_fail(error, "%s is another user's private daemon; unset TYPEWATCH_SOCKET for your own",
                call->socket);
        return TW_HTTP_UNTRUSTED;
    case EHOSTDOWN:
        tw_http_fail_as_frozen(call->socket, call->pid, error);
        return TW_HTTP_FROZEN;
    default:
        tw_fail(error, "cannot reach the daemon on %s: %s", call->socket, strerror(errno));
        return TW_HTTP_NO_ANSWER;
    }
}

/* A stopped daemon's backlog fills up, and there is nothing to poll for room in it. */
static int connect_in_time(struct call *call, const struct sockaddr_un *address)
{
    while (connect(call->fd, (const struct sockaddr *)address, sizeof *address) != 0) {
        if (errno != EAGAIN || !is_worth_waiting_for(call, false))
            return -1;
        tw_clock_sleep(0.01);
    }
    struct ucred daemon;
    if (getsockopt(call->fd, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon}) == 0)
        call->pid = daemon.pid;
    return 0;
}

static int dial(struct call *call, struct tw_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *path = address.sun_path;
    if (strlen(call->socket) > TW_SOCKET_PATH_MAX) {
        errno = ENAMETOOLONG;
        return explain_refusal(call, error);
    }
    snprintf(path, sizeof address.sun_path, "%s" TW_API_SOCKET_SUFFIX, call->socket);
    call->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (call->fd < 0 || connect_in_time(call, &address) != 0)
        return explain_refusal(call, error);
    if (tw_socket_is_trusted(call->fd, path))
        return 0;
    tw_fail(error,
            "not trusting %s: another user listens there, in a directory that root did not set "
            "up; unset TYPEWATCH_SOCKET for your own daemon",
            call->socket);
    return TW_HTTP_UNTRUSTED;
}

static int await(struct call *call, short event)
{
    for (int unread = 0;;) {
        double left = fmax(0, fmin(LOOK_SECONDS, call->deadline - tw_clock_now()));
        if (poll(&(struct pollfd){call->fd, event, 0}, 1, (int)ceil(left * 1000)) > 0) {
            call->alive = tw_clock_now();
            return 0;
        }
        ioctl(call->fd, SIOCOUTQ, &unread);
        if (!is_worth_waiting_for(call, unread == 0))
            return -1;
    }
}

static int send_all(struct call *call, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(call->fd, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno == EPIPE)
            return 0; /* the reply may say why */
        if (sent < 0 && (errno != EAGAIN || await(call, POLLOUT) != 0))
            return -1;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

static int send_request(struct call *call)
{
    const char *body = call->body ? call->body : "";
    char *request;
    int size =
        asprintf(&request, "%s %s HTTP/1.0\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
                 call->body ? "POST" : "GET", call->route, strlen(body), body);
    if (size < 0)
        return -1;
    int result = send_all(call, request, size);
    free(request);
    return result;
}

/* A failure ends the stream. */
static ssize_t receive(void *cookie, char *bytes, size_t size)
{
    struct call *call = cookie;
    while (!call->failure) {
        ssize_t got = await(call, POLLIN) == 0 ? recv(call->fd, bytes, size, 0) : -1;
        if (got >= 0 || errno == ECONNRESET)
            return MAX(got, 0);
        call->failure = errno == EAGAIN ? 0 : errno;
    }
    return 0;
}

/* Reads up to the body, and returns the status; 0 if the headers end early. */
static long receive_headers(FILE *in)
{
    char line[256];
    long status = fgets(line, sizeof line, in) ? strtol(line + strcspn(line, " "), NULL, 10) : 0;
    for (bool starts_line = true; fgets(line, sizeof line, in); starts_line = strchr(line, '\n'))
        if (starts_line && strcmp(line, "\r\n") == 0)
            return status;
    return 0;
}

static int interpret(const struct call *call, int status, json_object *value, json_object **reply,
                     struct tw_error *error)
{
    if (status == 200 && !value) {
        tw_fail(error, "the daemon on %s did not answer %s with JSON", call->socket, call->route);
        return TW_HTTP_NO_ANSWER;
    }
    if (status == 200 && reply)
        *reply = json_object_get(value);
    else if (status != 200 && tw_json_string(value, "error"))
        tw_fail(error, "%s", tw_json_string(value, "error"));
    else if (status != 200)
        tw_fail(error, "the daemon on %s answered with status %d", call->socket, status);
    json_object_put(value);
    return status;
}

static int converse(struct call *call, json_object **reply, struct tw_error *error)
{
    FILE *in = tw_allocated(fopencookie(call, "r", (cookie_io_functions_t){.read = receive}));
    call->failure = in && send_request(call) == 0 ? 0 : errno;
    long status = in ? receive_headers(in) : 0;
    json_object *value = status ? tw_json_read(in, NULL) : NULL;
    int failure = call->failure ? call->failure : status && !value && errno == ENOMEM ? ENOMEM : 0;
    if (in)
        fclose(in);
    if (!failure && status >= 100 && status <= 599)
        return interpret(call, (int)status, value, reply, error);
    json_object_put(value);
    if (failure == EHOSTDOWN) {
        tw_http_fail_as_frozen(call->socket, call->pid, error);
        return TW_HTTP_FROZEN;
    }
    if (failure == ETIMEDOUT)
        tw_fail(error, "the daemon on %s did not answer within %g s; is it stopped?", call->socket,
                call->timeout);
    else
        tw_fail(error, "no answer from the daemon on %s: %s", call->socket,
                failure ? strerror(failure) : "it closed the connection");
    return TW_HTTP_NO_ANSWER;
}

static int ask(const char *socket, const char *route, const char *body, double timeout_seconds,
               json_object **reply, struct tw_error *error)
{
    double now = tw_clock_now();
    struct call call = {socket, route, body, timeout_seconds, now + timeout_seconds, -1, 0, now, 0};
    if (reply)
        *reply = NULL;
    int outcome = dial(&call, error);
    if (outcome == 0)
        outcome = converse(&call, reply, error);
    tw_file_close(call.fd);
    return outcome;
}

int tw_http_get(const char *socket, const char *route, double timeout_seconds, json_object **reply,
                struct tw_error *error)
{
    return ask(socket, route, NULL, timeout_seconds, reply, error);
}

int tw_http_post(const char *socket, const char *route, json_object *body, double timeout_seconds,
                 json_object **reply, struct tw_error *error)
{
    const char *text = body ? tw_json_dump(body) : NULL;
    return ask(socket, route, text ? text : "", timeout_seconds, reply, error);
}
