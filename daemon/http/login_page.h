/* login_page.h: the form that trades the token for a cookie. It posts to its own address, so it
 * works under any path prefix, and the token never appears in a URL. */
#ifndef TW_HTTP_LOGIN_PAGE_H
#define TW_HTTP_LOGIN_PAGE_H

#include "http/message.h"

void tw_login_page(struct tw_http_response *response, unsigned status, bool after_wrong_token);

#endif
