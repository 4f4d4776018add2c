#include "http/access.h"

#include <string.h>

#define TOP                                                                                        \
    "<!doctype html><html lang=en><meta charset=utf-8>"                                            \
    "<meta name=viewport content='width=device-width, initial-scale=1'>"                           \
    "<title>Log in to typewatch</title><link rel=icon href=data:,>"                                \
    "<style>:root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}"                     \
    "main{max-width:24rem;margin:18vh auto 0;padding:0 1rem}"                                      \
    "input,button{box-sizing:border-box;width:100%;margin:.25rem 0;padding:.5rem;font:inherit}"    \
    "[role=alert]{border-left:4px solid #d33;padding-left:.75rem}</style>"                         \
    "<main><h1>typewatch</h1>"
#define FORM                                                                                       \
    "<form method=post><label for=token>Token</label>"                                             \
    "<input id=token name=token type=password autocomplete=current-password required autofocus>"   \
    "<button>Log in</button></form>"                                                               \
    "<p>The token is in the file that the daemon's <code>--token-file</code> names.</main>\n"

void tw_login_page(struct tw_http_response *response, unsigned status, bool after_wrong_token)
{
    const char *page = after_wrong_token ? TOP
                           "<p role=alert>That is not this daemon's token.</p>" FORM
                                         : TOP FORM;
    tw_http_reply_static(response, status, "text/html; charset=utf-8", page, strlen(page));
    response->header_name = "Content-Security-Policy";
    response->header_value = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
                             "form-action 'self'; base-uri 'none'; frame-ancestors 'self'";
}
