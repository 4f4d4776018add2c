/* server.h: HTTP on a TCP address and on a Unix socket, with all of access decided before the
 * handler sees a request. Each connection has a thread, on which every signal is blocked. */
#ifndef TW_HTTP_SERVER_H
#define TW_HTTP_SERVER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/list.h"
#include "http/message.h"

/* Runs on the connection's thread, several at once, and may block. */
typedef void tw_http_handler_f(void *context, const struct tw_http_request *request,
                               struct tw_http_response *response);

/* The server copies what it needs. */
struct tw_http_options {
    const char *listen;                /* HOST:PORT or [IPV6]:PORT; port 0 picks a free one */
    unsigned last_port;                /* tried first, unless it is 0 */
    bool fall_back;                    /* to a free port, if that one is taken */
    const char *socket_path;           /* SOCKET.api, replaced if present: hold the lock first */
    const char *token_file;            /* NULL: loopback only */
    const char *tls_cert, *tls_key;    /* PEM files; both or neither */
    const struct tw_list *allow_hosts; /* of strings; may be NULL */
    bool shared;                       /* other users may ask about their own jobs */
    tw_http_handler_f *handler;
    void *context;
};

struct tw_http_counters {
    uint64_t requests;
    uint64_t refused; /* requests denied access, or turned away for load */
};

struct tw_http_server;

/* The handler may be called before this returns. */
struct tw_http_server *tw_http_server_create(const struct tw_http_options *options,
                                             struct tw_error *error);

/* Waits for running handlers, so hold no lock that they take. Removes the Unix socket if it is
 * still ours. Takes NULL. */
void tw_http_server_destroy(struct tw_http_server *server);

/* "http://127.0.0.1:24897/"; with the host's name where it listens on every address. */
const char *tw_http_server_url(const struct tw_http_server *server);

/* "127.0.0.1:24897": the same, as a Prometheus target. */
const char *tw_http_server_address(const struct tw_http_server *server);

unsigned tw_http_server_port(const struct tw_http_server *server);

/* Makes the Unix socket again if its file is gone. One stat() otherwise; never waits. */
int tw_http_server_restore_socket(struct tw_http_server *server, struct tw_error *error);

/* Any thread, handlers too. */
struct tw_http_counters tw_http_server_counters(struct tw_http_server *server);

#endif
