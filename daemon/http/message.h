/* message.h: a request as a handler sees it, and the response that it fills in. */
#ifndef TW_HTTP_MESSAGE_H
#define TW_HTTP_MESSAGE_H

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/json.h"

enum {
    TW_HTTP_BODY_MAX = 256 * 1024
};

#define TW_HTTP_NO_UID ((uid_t)-1)

struct tw_http_caller {
    uid_t uid;          /* TW_HTTP_NO_UID for a remote holder of the token */
    bool sees_all;      /* otherwise only the jobs that `uid` owns */
    bool by_socket;     /* the Unix socket, not TCP */
    pid_t pid;          /* 0 unless by_socket */
    bool sign_in_ended; /* it would see all again if it signed in anew */
};

/* MHD_YES or MHD_NO: an int before libmicrohttpd 0.9.71, and an enum since. */
typedef __typeof__(MHD_queue_response(NULL, 0, NULL)) tw_http_result;

struct tw_http_request {
    const char *method; /* "GET" (for HEAD too), or "POST", which only comes by the Unix socket */
    const char *path;   /* percent-decoded, without the query; any bytes but 0 */
    const char *body;   /* terminated; "" if there is none */
    size_t body_size;
    struct tw_http_caller caller;
    struct MHD_Connection *connection;
};

/* Starts as all zeros, which is sent as "out of memory". */
struct tw_http_response {
    unsigned status;
    const char *content_type; /* static */
    const void *bytes;
    size_t size;
    bool owned;                             /* `bytes` is malloc'd, and the server frees it */
    const char *header_name, *header_value; /* static; one extra header, such as a page's CSP */
    char location[512], cookie[160];        /* for Location and Set-Cookie, unless empty */
};

/* The decoded value of ?NAME=..., "" for a bare ?NAME, NULL if absent. */
const char *tw_http_query(const struct tw_http_request *request, const char *name);

/* The value of a request header, in any letter case; NULL if absent. */
const char *tw_http_header(const struct tw_http_request *request, const char *name);

/* Whether it carries a header that proxies add. */
bool tw_http_came_through_proxy(const struct tw_http_request *request);

/* Whether it is a browser's request for a page to show. */
bool tw_http_wants_page(const struct tw_http_request *request);

/* Each of these replaces an earlier body. `bytes` is taken over; NULL means out of memory. */
void tw_http_reply(struct tw_http_response *response, unsigned status, const char *content_type,
                   char *bytes, size_t size);
void tw_http_reply_static(struct tw_http_response *response, unsigned status,
                          const char *content_type, const void *bytes, size_t size);

/* Takes over `value`; NULL means out of memory. */
void tw_http_reply_json(struct tw_http_response *response, unsigned status, json_object *value);

/* {"error": "..."}; the text may quote the request, and is made valid UTF-8. */
json_object *tw_http_error_body(struct tw_error error);
void tw_http_reply_error(struct tw_http_response *response, unsigned status, const char *format,
                         ...) __attribute__((format(printf, 3, 4)));

#endif
