/* The numbers in a request's query. */
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "api/routes.h"

bool tw_api_number(const struct tw_api_call *call, const char *name, size_t most, size_t *number)
{
    const char *text = tw_http_query(call->request, name);
    if (!text)
        return true;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (text[0] && !text[strspn(text, "0123456789")] && errno == 0 && *number <= most)
        return true;
    tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST,
                        "%s must be a whole number from 0 to %zu, not '%.40s'", name, most, text);
    return false;
}

bool tw_api_page(const struct tw_api_call *call, size_t *limit, size_t *offset)
{
    return tw_api_number(call, "limit", TW_API_MAX_LIMIT, limit) &&
           tw_api_number(call, "offset", INT32_MAX, offset);
}
