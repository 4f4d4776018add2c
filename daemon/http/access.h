/* access.h: what a request may see. docs/security.md states the rules. */
#ifndef TW_HTTP_ACCESS_H
#define TW_HTTP_ACCESS_H

#include "base/list.h"
#include "http/message.h"
#include "http/peer.h"
#include "http/token.h"

/* Constant while the server runs. */
struct tw_access {
    uid_t owner; /* the daemon's user */
    bool shared, tls;
    struct tw_list hosts; /* names known besides loopback's; owned */
    struct tw_token token;
};

int tw_access_allow_host(struct tw_access *access, const char *name); /* -1 without memory */

/* True, with request->caller set, if the handler is to answer. Otherwise `response` holds a
 * refusal or a step of the browser's sign-in. */
bool tw_access_admit(const struct tw_access *access, const struct tw_peer *peer,
                     struct tw_http_request *request, struct tw_http_response *response);

#endif
