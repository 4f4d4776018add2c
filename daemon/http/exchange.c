#include "http/exchange.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORM_MAX = 4096
}; /* over TCP the only body is the sign-in form */

struct visit {
    struct tw_peer peer;
    struct tw_http_connection *connection;
    char *body;
    size_t body_size;
};

void tw_exchange_on_connection(void *closure, struct MHD_Connection *connection, void **slot,
                               enum MHD_ConnectionNotificationCode event)
{
    const struct tw_exchange *exchange = closure;
    struct visit *visit = *slot;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (visit) {
            tw_admission_leave(exchange->admission, visit->connection);
            free(visit->body);
        }
        free(visit);
        return;
    }
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if ((visit = calloc(1, sizeof *visit))) {
        visit->peer = tw_peer_identify(fd);
        visit->connection = tw_admission_arrive(exchange->admission, fd, visit->peer.client_id);
    }
    if (visit && visit->connection) {
        *slot = visit;
        return;
    }
    free(visit);
    shutdown(fd, SHUT_RDWR);
}

static void add_headers(struct MHD_Response *reply, const struct tw_http_response *response)
{
    static const char *const usual[][2] = {
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
    };
    MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type);
    if (response->header_name)
        MHD_add_response_header(reply, response->header_name, response->header_value);
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (!response->header_name || strcasecmp(response->header_name, usual[i][0]) != 0)
            MHD_add_response_header(reply, usual[i][0], usual[i][1]);
    if (response->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(reply, "WWW-Authenticate", "Bearer realm=\"typewatch\"");
    if (response->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (response->location[0])
        MHD_add_response_header(reply, MHD_HTTP_HEADER_LOCATION, response->location);
    if (response->cookie[0])
        MHD_add_response_header(reply, MHD_HTTP_HEADER_SET_COOKIE, response->cookie);
}

static tw_http_result send_response(struct MHD_Connection *connection,
                                    struct tw_http_response *response)
{
    static const char no_memory[] = "{\"error\":\"the daemon is out of memory\"}\n";
    if (response->status == 0)
        tw_http_reply_static(response, MHD_HTTP_SERVICE_UNAVAILABLE, "application/json", no_memory,
                             sizeof no_memory - 1);
    void *bytes = (void *)response->bytes;
    struct MHD_Response *reply = MHD_create_response_from_buffer(
        response->size, bytes, response->owned ? MHD_RESPMEM_MUST_FREE : MHD_RESPMEM_PERSISTENT);
    if (!reply) {
        if (response->owned)
            free(bytes);
        return MHD_NO;
    }
    add_headers(reply, response);
    tw_http_result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum tw_lane lane_of(const struct tw_http_request *request)
{
    if (strcmp(request->method, "POST") == 0)
        return TW_LANE_CONTROL;
    if (strcmp(request->path, "/metrics") == 0 || strcmp(request->path, "/healthz") == 0)
        return TW_LANE_MONITORING;
    return TW_LANE_ORDINARY;
}

static tw_http_result answer(const struct tw_exchange *exchange, struct visit *visit,
                             struct tw_http_request *request)
{
    struct tw_service *service = exchange->service;
    struct tw_http_response response = {0};
    service->requests++;
    if (!tw_access_admit(&service->access, &visit->peer, request, &response)) {
        service->refused += response.status >= MHD_HTTP_BAD_REQUEST;
    } else if (tw_admission_begin_turn(exchange->admission, visit->connection, lane_of(request))) {
        service->handler(service->context, request, &response);
        tw_admission_end_turn(exchange->admission, visit->connection, response.size);
    } else {
        service->refused++;
        tw_http_reply_error(&response, MHD_HTTP_SERVICE_UNAVAILABLE,
                            "the daemon is busy with other requests; try again");
    }
    return send_response(request->connection, &response);
}

static size_t body_limit(const struct visit *visit)
{
    return visit->peer.by_socket ? TW_HTTP_BODY_MAX : FORM_MAX;
}

/* libmicrohttpd takes a reply only before the body or after all of it. */
static tw_http_result vet_length(const struct visit *visit, const struct tw_http_request *request)
{
    const char *length = tw_http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!length || strtoull(length, NULL, 10) <= body_limit(visit))
        return MHD_YES;
    struct tw_http_response response = {0};
    tw_http_reply_error(&response, 413, "the request's body is over the limit of %zu bytes",
                        body_limit(visit));
    return send_response(request->connection, &response);
}

static tw_http_result collect_body(struct visit *visit, const char *upload, size_t *size)
{
    size_t total = visit->body_size + *size;
    char *body = total <= body_limit(visit) ? realloc(visit->body, total + 1) : NULL;
    if (!body)
        return MHD_NO;
    memcpy(body + visit->body_size, upload, *size);
    body[total] = '\0';
    visit->body = body;
    visit->body_size = total;
    *size = 0;
    return MHD_YES;
}

tw_http_result tw_exchange_on_request(void *closure, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *upload, size_t *upload_size, void **slot)
{
    (void)version;
    struct visit *visit =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!visit)
        return MHD_NO;
    struct tw_http_request request = {
        .method = strcmp(method, "HEAD") == 0 ? "GET" : method,
        .path = path,
        .body = visit->body ? visit->body : "",
        .body_size = visit->body_size,
        .connection = connection,
    };
    if (!*slot) { /* a reply to this first call would cost the client its connection */
        *slot = visit;
        return vet_length(visit, &request);
    }
    if (*upload_size > 0)
        return collect_body(visit, upload, upload_size);
    return answer(closure, visit, &request);
}

void tw_exchange_on_completion(void *closure, struct MHD_Connection *connection, void **slot,
                               enum MHD_RequestTerminationCode how)
{
    (void)connection, (void)how;
    const struct tw_exchange *exchange = closure;
    struct visit *visit = *slot;
    if (!visit)
        return;
    tw_admission_reply_sent(exchange->admission, visit->connection);
    free(visit->body);
    visit->body = NULL;
    visit->body_size = 0;
}
