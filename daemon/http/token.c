#include "http/token.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "shim/common/hash.h"

#define BLANKS " \t\r\n"
#define HOW_TO_MAKE "(umask 077; head -c 24 /dev/urandom | base64 > FILE)"

enum {
    ADVISED_LENGTH = 16,
    FILE_MAX = 4096
};

/* Editors add a byte-order mark and a line end; neither is part of the secret. */
static int take_secret(struct tw_token *token, const char *text, size_t size)
{
    const char *word = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    word += strspn(word, BLANKS);
    size_t length = 0;
    while (word[length] > ' ' && word[length] <= '~')
        length++;
    if (length == 0 || length > TW_TOKEN_MAX ||
        word + length + strspn(word + length, BLANKS) != text + size)
        return -1;
    memcpy(token->secret, word, length);
    return 0;
}

static int make_cookie(struct tw_token *token)
{
    unsigned char noise[sizeof token->cookie_value / 2];
    if (getrandom(noise, sizeof noise, 0) != sizeof noise)
        return -1;
    for (size_t i = 0; i < sizeof noise; i++)
        sprintf(token->cookie_value + 2 * i, "%02x", noise[i]);
    return 0;
}

void tw_token_name_cookie(struct tw_token *token, const char *socket_path)
{
    char host[256] = "", id[TW_ID_SIZE];
    gethostname(host, sizeof host - 1);
    tw_hash_to_id(tw_hash_string(tw_hash_string(TW_HASH_START, host), socket_path), id);
    snprintf(token->cookie_name, sizeof token->cookie_name, "typewatch-%s", id);
}

static void warn_if_weak(const struct tw_token *token, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IROTH))
        tw_log("warning: %s is readable by all users, and its token shows every job: chmod o-r it",
               path);
    if (strlen(token->secret) < ADVISED_LENGTH)
        tw_log("warning: the token in %s is short enough to guess; make one with " HOW_TO_MAKE,
               path);
}

int tw_token_load(struct tw_token *token, const char *path, struct tw_error *error)
{
    size_t size;
    struct tw_error cause;
    char *text = tw_file_read(path, FILE_MAX, &size, &cause);
    if (!text)
        return tw_fail(error, "token file: %s; make one with " HOW_TO_MAKE, cause.text);
    int result = take_secret(token, text, size);
    free(text);
    if (result != 0)
        return tw_fail(error,
                       "token file %s must hold one word of 1 to %d ASCII characters; make one "
                       "with " HOW_TO_MAKE,
                       path, TW_TOKEN_MAX);
    if (make_cookie(token) != 0)
        return tw_fail(error, "cannot get random bytes for the sign-in cookie: %s",
                       strerror(errno));
    warn_if_weak(token, path);
    return 0;
}

/* The time taken does not tell where the two differ. Blanks around `offer` do not count. */
static bool is_same(const char *secret, const char *offer)
{
    offer += strspn(offer, BLANKS);
    size_t length = strlen(secret), offered = strlen(offer);
    while (offered > 0 && strchr(BLANKS, offer[offered - 1]))
        offered--;
    volatile size_t difference = length ^ offered;
    for (size_t i = 0; length > 0 && i < offered; i++)
        difference |= (unsigned char)(offer[i] ^ secret[i % length]);
    return length > 0 && difference == 0;
}

enum tw_proof tw_token_examine(const struct tw_token *token, const struct tw_http_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *cookie =
        MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, token->cookie_name);
    if (cookie && is_same(token->cookie_value, cookie))
        return TW_PROOF_GOOD;
    /* Other schemes are meant for a proxy in front of us. */
    const char *header = tw_http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!token->secret[0] || !header || strncasecmp(header, scheme, sizeof scheme - 1) != 0)
        return cookie ? TW_PROOF_ENDED : TW_PROOF_NONE;
    return is_same(token->secret, header + sizeof scheme - 1) ? TW_PROOF_GOOD : TW_PROOF_WRONG;
}

bool tw_token_is_in_form(const struct tw_token *token, const char *body)
{
    static const char field[] = "token=";
    if (strncmp(body, field, sizeof field - 1) != 0)
        return false;
    char value[4 * TW_TOKEN_MAX];
    body += sizeof field - 1;
    snprintf(value, sizeof value, "%.*s", (int)strcspn(body, "&"), body);
    for (char *plus = value; (plus = strchr(plus, '+'));)
        *plus = ' ';
    size_t length = MHD_http_unescape(value);
    return length == strlen(value) && is_same(token->secret, value);
}
