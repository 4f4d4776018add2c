/* sign_in.h: the form by which a browser trades the token for a cookie. The token never appears in
 * a URL.
 *
 * The daemon does not know under which prefix a proxy shows it, so the cookie has no Path, and the
 * browser keeps it for the directory of the address that set it. That is the prefix itself for
 * PREFIX/login, but its parent for a PREFIX without the last slash, which reaches us as "/" just as
 * PREFIX/ does. So a browser gets its cookie only at /login. */
#ifndef TW_HTTP_SIGN_IN_H
#define TW_HTTP_SIGN_IN_H

#include "http/token.h"

#define TW_SIGN_IN_PATH "/login"

/* The form, for a request to "/" or TW_SIGN_IN_PATH. */
void tw_sign_in_offer(const struct tw_http_request *request, struct tw_http_response *response,
                      unsigned status, enum tw_proof proof);

/* Answers the form's POST to either path. */
void tw_sign_in_answer(const struct tw_token *token, bool has_tls,
                       const struct tw_http_request *request, struct tw_http_response *response);

#endif
