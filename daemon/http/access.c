#include "http/access.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#include "http/bind.h"
#include "http/sign_in.h"

struct refusal {
    unsigned status;
    struct tw_error why;
};

/* The name in HOST[:PORT], without brackets or a closing dot. Tunnels change the port. */
static void bare_name(const char *host, char name[TW_HOST_SIZE])
{
    bool bracketed = host[0] == '[', plain_ipv6 = strchr(host, ':') != strrchr(host, ':');
    size_t length = strcspn(host + bracketed, bracketed ? "]" : plain_ipv6 ? "" : ":");
    length -= length > 1 && host[bracketed + length - 1] == '.';
    snprintf(name, TW_HOST_SIZE, "%.*s", (int)length, host + bracketed);
}

int tw_access_allow_host(struct tw_access *access, const char *name)
{
    char bare[TW_HOST_SIZE];
    bare_name(name, bare);
    return tw_list_add_text(&access->hosts, bare) ? 0 : -1;
}

static bool names_loopback(const char *name)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    if (inet_pton(AF_INET, name, &v4.sin_addr) == 1)
        return tw_address_is_loopback((struct sockaddr *)&v4);
    if (inet_pton(AF_INET6, name, &v6.sin6_addr) == 1)
        return tw_address_is_loopback((struct sockaddr *)&v6);
    return strcasecmp(name, "localhost") == 0;
}

/* A web page can point a name of its own at 127.0.0.1, but the browser then sends that name. */
static bool host_is_known(const struct tw_access *access, const char *name)
{
    for (size_t i = 0; i < access->hosts.count; i++)
        if (strcasecmp(name, access->hosts.items[i]) == 0)
            return true;
    return names_loopback(name);
}

/* Returns false. */
static bool refuse(const struct tw_access *access, struct refusal *refusal, const char *reason)
{
    bool has_token = access->token.secret[0];
    refusal->status = has_token ? MHD_HTTP_UNAUTHORIZED : MHD_HTTP_FORBIDDEN;
    tw_fail(&refusal->why, "%s; %s", reason,
            has_token ? "send the daemon's token as 'Authorization: Bearer TOKEN'"
                      : "`typewatch url` prints the address of your own daemon, and "
                        "`serve --token-file` lets others in");
    return false;
}

static bool admit_by_user(const struct tw_access *access, const struct tw_peer *peer,
                          struct tw_http_request *request, struct refusal *refusal)
{
    const char *host = tw_http_header(request, MHD_HTTP_HEADER_HOST);
    char name[TW_HOST_SIZE];
    bare_name(host ? host : "localhost", name); /* every browser sends one */
    if (!peer->by_loopback && !peer->by_socket)
        return refuse(access, refusal, "this request does not come from loopback");
    if (!host_is_known(access, name)) {
        refusal->status = MHD_HTTP_FORBIDDEN;
        tw_fail(&refusal->why,
                "unknown Host '%s'; use localhost, give the token, or start the "
                "daemon with --allow-host and that name",
                name);
        return false;
    }
    if (peer->uid == TW_HTTP_NO_UID)
        return refuse(access, refusal, "cannot tell which user is asking");

    /* A proxy that runs as root speaks for anybody. */
    bool by_proxy = tw_http_came_through_proxy(request), borrowed_root = peer->uid == 0 && by_proxy;
    bool at_home = !access->shared && peer->uid == access->owner;
    if (borrowed_root && !at_home)
        return refuse(access, refusal, "a request through root's proxy has no user");
    if (!access->shared && !at_home && peer->uid != 0)
        return refuse(access, refusal,
                      by_proxy ? "this daemon is private, and the proxy does not run as its user"
                               : "this is another user's private daemon");
    request->caller.sees_all = !borrowed_root && (at_home || peer->uid == 0);
    return true;
}

/* `sign_in` tells the dashboard that the form would help. */
static void reply_refused(const struct tw_access *access, enum tw_proof proof,
                          struct refusal *refusal, struct tw_http_response *response)
{
    bool has_token = access->token.secret[0], has_ended = proof == TW_PROOF_ENDED;
    /* Whoever signed in was a stranger to the kernel all along, so that is not the news. */
    if (has_ended)
        tw_fail(&refusal->why, "your sign-in has ended, because the daemon was restarted%s",
                has_token ? "; sign in again"
                          : " without a token; stop it, and start it with `serve --token-file`");
    json_object *body = tw_http_error_body(refusal->why);
    if (has_token)
        tw_json_set_string(body, "sign_in", has_ended ? "ended" : "needed");
    tw_http_reply_json(response, refusal->status, body);
}

/* Browsers mark their POSTs with Origin, and a forwarded socket is within a web page's reach. */
static bool method_is_allowed(const struct tw_peer *peer, const struct tw_http_request *request)
{
    return strcmp(request->method, "GET") == 0 ||
           (strcmp(request->method, "POST") == 0 && peer->by_socket &&
            !tw_http_header(request, MHD_HTTP_HEADER_ORIGIN) &&
            !tw_http_came_through_proxy(request));
}

bool tw_access_admit(const struct tw_access *access, const struct tw_peer *peer,
                     struct tw_http_request *request, struct tw_http_response *response)
{
    bool has_token = access->token.secret[0];
    bool at_login = has_token && strcmp(request->path, TW_SIGN_IN_PATH) == 0;
    bool at_front = has_token && strcmp(request->path, "/") == 0;
    if ((at_login || at_front) && strcmp(request->method, "POST") == 0) {
        tw_sign_in_answer(&access->token, access->tls, request, response);
        return false;
    }
    if (!method_is_allowed(peer, request)) {
        tw_http_reply_error(response, MHD_HTTP_METHOD_NOT_ALLOWED,
                            "%.16s is not allowed: this API is read with GET", request->method);
        response->header_name = MHD_HTTP_HEADER_ALLOW;
        response->header_value = "GET, HEAD";
        return false;
    }
    enum tw_proof proof = tw_token_examine(&access->token, request);
    if (at_login) {
        tw_sign_in_offer(request, response, MHD_HTTP_OK, proof);
        return false;
    }

    struct tw_http_caller *caller = &request->caller;
    *caller = (struct tw_http_caller){.uid = peer->uid,
                                      .sees_all = proof == TW_PROOF_GOOD,
                                      .by_socket = peer->by_socket,
                                      .pid = peer->pid};
    struct refusal refusal;
    bool admitted = proof == TW_PROOF_GOOD ||
                    (proof == TW_PROOF_WRONG ? refuse(access, &refusal, "wrong token")
                                             : admit_by_user(access, peer, request, &refusal));
    caller->sign_in_ended = has_token && proof == TW_PROOF_ENDED && !caller->sees_all;
    if (!admitted && at_front && tw_http_wants_page(request))
        tw_sign_in_offer(request, response, refusal.status, proof);
    else if (!admitted)
        reply_refused(access, proof, &refusal, response);
    return admitted;
}
