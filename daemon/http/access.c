#include "http/access.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#include "http/bind.h"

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

static enum MHD_Result spot_proxy(void *found, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind, (void)value;
    static const char prefix[] = "X-Forwarded-";
    if (strncasecmp(name, prefix, sizeof prefix - 1) == 0 || strcasecmp(name, "Forwarded") == 0 ||
        strcasecmp(name, "Via") == 0 || strcasecmp(name, "X-Real-IP") == 0)
        *(bool *)found = true;
    return MHD_YES;
}

static bool came_through_proxy(const struct tw_http_request *request)
{
    bool found = false;
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, spot_proxy, &found);
    return found;
}

static bool refuse(const struct tw_access *access, struct tw_http_response *response,
                   const char *reason)
{
    if (access->token.secret[0])
        tw_http_reply_error(response, MHD_HTTP_UNAUTHORIZED,
                            "%s; send the daemon's token as 'Authorization: Bearer TOKEN'", reason);
    else
        tw_http_reply_error(response, MHD_HTTP_FORBIDDEN,
                            "%s; `typewatch url` prints the address of your own daemon, and "
                            "`serve --token-file` lets others in",
                            reason);
    return false;
}

static bool admit_by_user(const struct tw_access *access, const struct tw_peer *peer,
                          struct tw_http_request *request, struct tw_http_response *response)
{
    const char *host = tw_http_header(request, MHD_HTTP_HEADER_HOST);
    char name[TW_HOST_SIZE];
    bare_name(host ? host : "localhost", name); /* every browser sends one */
    if (!peer->by_loopback && !peer->by_socket)
        return refuse(access, response, "this request does not come from loopback");
    if (!host_is_known(access, name)) {
        tw_http_reply_error(response, MHD_HTTP_FORBIDDEN,
                            "unknown Host '%s'; use localhost, give the token, or start the "
                            "daemon with --allow-host and that name",
                            name);
        return false;
    }
    if (peer->uid == TW_HTTP_NO_UID)
        return refuse(access, response, "cannot tell which user is asking");

    /* A proxy that runs as root speaks for anybody. */
    bool borrowed_root = peer->uid == 0 && came_through_proxy(request);
    bool at_home = !access->shared && peer->uid == access->owner;
    if (borrowed_root && !at_home)
        return refuse(access, response, "a request through root's proxy has no user");
    if (!access->shared && !at_home && peer->uid != 0)
        return refuse(access, response, "this is another user's private daemon");
    request->caller.sees_all = !borrowed_root && (at_home || peer->uid == 0);
    return true;
}

/* Without a Path, the cookie belongs to the directory that the browser sees, prefix and all. */
static void log_in(const struct tw_access *access, const struct tw_http_request *request,
                   struct tw_http_response *response, char cookie[TW_COOKIE_SIZE])
{
    if (!tw_token_is_in_form(&access->token, request->body)) {
        tw_login_page(response, MHD_HTTP_UNAUTHORIZED, true);
        return;
    }
    const char *outer_scheme = tw_http_header(request, "X-Forwarded-Proto");
    bool secure = outer_scheme ? strcasecmp(outer_scheme, "https") == 0 : access->tls;
    snprintf(cookie, TW_COOKIE_SIZE, "%s=%s; HttpOnly; SameSite=Strict%s",
             access->token.cookie_name, access->token.cookie_value, secure ? "; Secure" : "");
    tw_http_reply_static(response, MHD_HTTP_SEE_OTHER, "text/plain", "", 0);
    response->header_name = MHD_HTTP_HEADER_SET_COOKIE;
    response->header_value = cookie;
}

/* Browsers mark their POSTs with Origin, and a forwarded socket is within a web page's reach. */
static bool method_is_allowed(const struct tw_peer *peer, const struct tw_http_request *request)
{
    return strcmp(request->method, "GET") == 0 ||
           (strcmp(request->method, "POST") == 0 && peer->by_socket &&
            !tw_http_header(request, MHD_HTTP_HEADER_ORIGIN) && !came_through_proxy(request));
}

static bool wants_page(const struct tw_http_request *request)
{
    const char *accepted = tw_http_header(request, MHD_HTTP_HEADER_ACCEPT);
    return accepted && strstr(accepted, "text/html");
}

bool tw_access_admit(const struct tw_access *access, const struct tw_peer *peer,
                     struct tw_http_request *request, struct tw_http_response *response,
                     char cookie[TW_COOKIE_SIZE])
{
    bool at_login = access->token.secret[0] && strcmp(request->path, "/login") == 0;
    bool at_front = access->token.secret[0] && strcmp(request->path, "/") == 0;
    if ((at_login || at_front) && strcmp(request->method, "POST") == 0) {
        log_in(access, request, response, cookie);
        return false;
    }
    if (!method_is_allowed(peer, request)) {
        tw_http_reply_error(response, MHD_HTTP_METHOD_NOT_ALLOWED,
                            "%.16s is not allowed: this API is read with GET", request->method);
        response->header_name = MHD_HTTP_HEADER_ALLOW;
        response->header_value = "GET, HEAD";
        return false;
    }
    if (at_login) {
        tw_login_page(response, MHD_HTTP_OK, false);
        return false;
    }

    enum tw_proof proof = tw_token_examine(&access->token, request);
    request->caller =
        (struct tw_http_caller){peer->uid, proof == TW_PROOF_GOOD, peer->by_socket, peer->pid};
    bool admitted = proof == TW_PROOF_GOOD ||
                    (proof == TW_PROOF_WRONG ? refuse(access, response, "wrong token")
                                             : admit_by_user(access, peer, request, response));
    if (!admitted && at_front && wants_page(request))
        tw_login_page(response, response->status, false);
    return admitted;
}
