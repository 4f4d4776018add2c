/* client.h: how commands ask a daemon, over the Unix socket beside its own. Any thread. */
#ifndef TW_HTTP_CLIENT_H
#define TW_HTTP_CLIENT_H

#include "base/error.h"
#include "base/json.h"

/* Outcomes without an HTTP status. */
enum {
    TW_HTTP_NO_DAEMON = -1, /* no socket, or nobody listens on it */
    TW_HTTP_NO_ANSWER = -2, /* too slow, cut short, or not JSON */
    TW_HTTP_UNTRUSTED = -3, /* another user's socket, closed to us or not to be trusted */
    TW_HTTP_FROZEN = -4,    /* it is stopped, or does nothing: given up well before the time-out */
};

/* `socket` is the daemon's own, without ".api"; `route` is like "/api/v1/jobs?limit=5".
 * Returns the HTTP status or one of the outcomes above. With 200, *reply is the caller's to
 * release; otherwise it is NULL and `error` says why, in the daemon's words if it gave any.
 * `reply` and `error` may be NULL. */
int tw_http_get(const char *socket, const char *route, double timeout_seconds, json_object **reply,
                struct tw_error *error);

/* `body` is borrowed, and may be NULL. */
int tw_http_post(const char *socket, const char *route, json_object *body, double timeout_seconds,
                 json_object **reply, struct tw_error *error);

/* Says that the daemon with this pid is stopped, or else idle, and what to do. Returns -1. */
int tw_http_fail_as_frozen(const char *socket, int pid, struct tw_error *error);

#endif
