#include "http/sign_in.h"

#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#define TOP                                                                                        \
    "<!doctype html><html lang=en><meta charset=utf-8>"                                            \
    "<meta name=viewport content='width=device-width, initial-scale=1'>"                           \
    "<meta name=referrer content=same-origin>"                                                     \
    "<title>Sign in to typewatch</title><link rel=icon href=data:,>"                               \
    "<style>:root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}"                     \
    "main{max-width:24rem;margin:18vh auto 0;padding:0 1rem}"                                      \
    "input,button{box-sizing:border-box;width:100%;margin:.25rem 0;padding:.5rem;font:inherit}"    \
    "code{white-space:nowrap}[role=alert]{border-left:4px solid #d33;padding-left:.75rem}</style>" \
    "<main><h1>typewatch</h1>"
#define FORM                                                                                       \
    "<form method=post><label for=token>Token</label>"                                             \
    "<input id=token name=token type=password autocomplete=current-password required autofocus>"   \
    "<button>Sign in</button></form>"                                                              \
    "<p>The token is in the file that the daemon's <code>--token-file</code> names.</main>\n"
#define ALERT(text) "<p role=alert>" text "</p>"

/* Aims the form at PREFIX/login, and keeps what follows the "#". The two change together. */
#define SCRIPT                                                                                     \
    "const to=new "                                                                                \
    "URL(location);to.pathname=to.pathname.replace(/[/]?$/,'/login');document.forms[0].action=to"
#define SCRIPT_SHA256 "+rwFQdiqKciGAMvhjlASZYIgGFSVmQWYz9tQIJ9xEx4="

static bool is_at_front(const struct tw_http_request *request)
{
    return strcmp(request->path, TW_SIGN_IN_PATH) != 0;
}

static void show_page(struct tw_http_response *response, unsigned status, const char *alert,
                      const char *rest)
{
    char *page;
    if (asprintf(&page, "%s%s%s", TOP, alert, rest) < 0)
        page = NULL;
    tw_http_reply(response, status, "text/html; charset=utf-8", page, page ? strlen(page) : 0);
    response->header_name = "Content-Security-Policy";
    response->header_value = "default-src 'none'; script-src 'sha256-" SCRIPT_SHA256 "'; "
                             "style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'; "
                             "base-uri 'none'; frame-ancestors 'self'";
}

static void show_form(const struct tw_http_request *request, struct tw_http_response *response,
                      unsigned status, const char *alert)
{
    show_page(response, status, alert,
              is_at_front(request) ? FORM "<script>" SCRIPT "</script>\n" : FORM);
}

void tw_sign_in_offer(const struct tw_http_request *request, struct tw_http_response *response,
                      unsigned status, enum tw_proof proof)
{
    show_form(request, response, status,
              proof == TW_PROOF_ENDED
                  ? ALERT("Your sign-in has ended, because the daemon was restarted.")
                  : "");
}

/* Without JavaScript the form posts to its own address, which only Referer tells. A redirect from
 * there to /login keeps the body and the "#". It is relative, since proxies put their prefix before
 * any other, and some even before "./". */
static bool send_on_to_login(const struct tw_http_request *request,
                             struct tw_http_response *response)
{
    const char *referer = tw_http_header(request, MHD_HTTP_HEADER_REFERER);
    const char *host = referer ? strstr(referer, "://") : NULL;
    const char *path = host ? strchr(host + strlen("://"), '/') : NULL;
    if (!path)
        return false;
    size_t length = strcspn(path, "?");
    if (length == 1 && tw_http_came_through_proxy(request))
        return false; /* a browser may be set to leave the path out */
    const char *last = (const char *)memrchr(path, '/', length) + 1;
    int last_length = (int)(path + length - last);
    bool looks_like_scheme = memchr(last, ':', last_length) != NULL;
    if (snprintf(response->location, sizeof response->location, "%s%.*s%s",
                 looks_like_scheme ? "./" : "", last_length, last,
                 &TW_SIGN_IN_PATH[last_length == 0]) >= (int)sizeof response->location) {
        response->location[0] = '\0';
        return false;
    }
    tw_http_reply_static(response, MHD_HTTP_TEMPORARY_REDIRECT, "text/plain", "", 0);
    return true;
}

static void grant_cookie(const struct tw_token *token, bool has_tls,
                         const struct tw_http_request *request, struct tw_http_response *response)
{
    const char *outer_scheme = tw_http_header(request, "X-Forwarded-Proto");
    bool secure = outer_scheme ? strcasecmp(outer_scheme, "https") == 0 : has_tls;
    snprintf(response->cookie, sizeof response->cookie, "%s=%s; HttpOnly; SameSite=Strict%s",
             token->cookie_name, token->cookie_value, secure ? "; Secure" : "");
    strcpy(response->location, "./");
    tw_http_reply_static(response, MHD_HTTP_SEE_OTHER, "text/plain", "", 0);
}

void tw_sign_in_answer(const struct tw_token *token, bool has_tls,
                       const struct tw_http_request *request, struct tw_http_response *response)
{
    if (!tw_token_is_in_form(token, request->body))
        show_form(request, response, MHD_HTTP_UNAUTHORIZED,
                  ALERT("That is not this daemon's token."));
    else if (!is_at_front(request) || !tw_http_wants_page(request))
        grant_cookie(token, has_tls, request, response);
    else if (!send_on_to_login(request, response))
        show_page(response, MHD_HTTP_BAD_REQUEST,
                  ALERT("You are not signed in, because your browser did not say which address "
                        "the sign-in is for."),
                  "<p>Turn on JavaScript, or sign in at this page's address with "
                  "<code>" TW_SIGN_IN_PATH "</code> at the end of its path.</main>\n");
}
