/* token.h: the operator's secret, and the cookie that a browser gets in exchange for it. */
#ifndef TW_HTTP_TOKEN_H
#define TW_HTTP_TOKEN_H

#include "http/message.h"

enum {
    TW_TOKEN_MAX = 512
};

/* An empty secret is "no token". Constant once loaded. */
struct tw_token {
    char secret[TW_TOKEN_MAX + 1];
    /* Browsers send a cookie to every port of a host, so it is never the secret itself: it is
     * random, and dies with the daemon. */
    char cookie_name[32], cookie_value[49];
};

enum tw_proof {
    TW_PROOF_NONE,
    TW_PROOF_ENDED, /* only the cookie of an earlier daemon on this socket */
    TW_PROOF_WRONG,
    TW_PROOF_GOOD
};

/* The name keeps apart the cookies of several daemons behind one host name, and outlasts a
 * restart. So even a daemon without a token can tell that a sign-in has ended. */
void tw_token_name_cookie(struct tw_token *token, const char *socket_path);

int tw_token_load(struct tw_token *token, const char *path, struct tw_error *error);

/* Looks at the Authorization header and the cookie. */
enum tw_proof tw_token_examine(const struct tw_token *token, const struct tw_http_request *request);

/* Whether the sign-in form's body holds the secret. */
bool tw_token_is_in_form(const struct tw_token *token, const char *body);

#endif
