#include "http/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "shim/common/paths.h"

struct call {
    const char *socket, *route;
    const char *body; /* NULL for a GET */
    long timeout_ms;
    struct sockaddr_un address;
    int fd; /* -1 once libcurl has it */
};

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
    default:
        tw_fail(error, "cannot reach the daemon on %s: %s", call->socket, strerror(errno));
        return TW_HTTP_NO_ANSWER;
    }
}

/* Connects by itself, since the daemon must be judged before the first byte is sent. */
static int dial(struct call *call, struct tw_error *error)
{
    char *path = call->address.sun_path;
    call->address.sun_family = AF_UNIX;
    if (strlen(call->socket) > TW_SOCKET_PATH_MAX) {
        errno = ENAMETOOLONG;
        return explain_refusal(call, error);
    }
    snprintf(path, sizeof call->address.sun_path, "%s" TW_API_SOCKET_SUFFIX, call->socket);
    struct timeval limit = {call->timeout_ms / 1000, call->timeout_ms % 1000 * 1000};
    call->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (call->fd < 0 || setsockopt(call->fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) != 0 ||
        connect(call->fd, (struct sockaddr *)&call->address, sizeof call->address) != 0)
        return explain_refusal(call, error);
    if (tw_socket_is_trusted(call->fd, path))
        return 0;
    tw_fail(error,
            "not trusting %s: another user listens there, in a directory that root did not set "
            "up; unset TYPEWATCH_SOCKET for your own daemon",
            call->socket);
    return TW_HTTP_UNTRUSTED;
}

static curl_socket_t hand_over(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose, (void)address;
    struct call *call = context;
    int fd = call->fd;
    call->fd = -1;
    return fd;
}

static int say_connected(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)fd, (void)purpose;
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static CURLcode transfer(struct call *call, FILE *out, long *status)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    char *url = NULL;
    if (asprintf(&url, "http://localhost%s", call->route) < 0)
        return CURLE_OUT_OF_MEMORY;
    CURL *curl = curl_easy_init();
    struct curl_slist json = {"Content-Type: application/json", NULL}, headers = {"Expect:", &json};
    CURLcode result = CURLE_OUT_OF_MEMORY;
    if (curl) {
        curl_easy_setopt(curl, CURLOPT_URL, url);
        curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, call->address.sun_path);
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, hand_over);
        curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, call);
        curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, say_connected);
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, call->timeout_ms);
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, out);
        if (call->body) {
            curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
            curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &headers);
        }
        result = curl_easy_perform(curl);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
        curl_easy_cleanup(curl);
    }
    free(url);
    return result;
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
    char *text = NULL;
    size_t size = 0;
    long status = 0;
    FILE *out = open_memstream(&text, &size);
    CURLcode result = out ? transfer(call, out, &status) : CURLE_OUT_OF_MEMORY;
    if (out && (fclose(out) != 0 || !text))
        result = CURLE_OUT_OF_MEMORY;
    json_object *value = result == CURLE_OK ? tw_json_parse(text, size, NULL) : NULL;
    free(text);
    if (result == CURLE_OK)
        return interpret(call, (int)status, value, reply, error);
    if (result == CURLE_OPERATION_TIMEDOUT)
        tw_fail(error, "the daemon on %s did not answer within %g s; is it stopped?", call->socket,
                (double)call->timeout_ms / 1000);
    else
        tw_fail(error, "no answer from the daemon on %s: %s", call->socket,
                curl_easy_strerror(result));
    return TW_HTTP_NO_ANSWER;
}

static int ask(const char *socket, const char *route, const char *body, double timeout_seconds,
               json_object **reply, struct tw_error *error)
{
    /* A time-out of 0 would mean none at all. */
    long timeout_ms = timeout_seconds > 0.001 ? (long)(timeout_seconds * 1000) : 1;
    struct call call = {socket, route, body, timeout_ms, .fd = -1};
    if (reply)
        *reply = NULL;
    int outcome = dial(&call, error);
    if (outcome == 0)
        outcome = converse(&call, reply, error);
    if (call.fd >= 0)
        close(call.fd);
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

char *tw_http_escape(const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    char *copy = escaped ? strdup(escaped) : NULL;
    curl_free(escaped);
    return copy;
}
