#include "api/paging.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>

bool tw_page_read_number(const struct tw_api_call *call, const char *name, size_t most,
                         size_t *number)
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

bool tw_page_read_limits(const struct tw_api_call *call, size_t *limit, size_t *offset)
{
    return tw_page_read_number(call, "limit", TW_PAGE_MOST_LIMIT, limit) &&
           tw_page_read_number(call, "offset", INT32_MAX, offset);
}

json_object *tw_page_slice(const json_object *rows, size_t limit, size_t offset)
{
    json_object *page = tw_json_array();
    for (size_t i = offset; i < tw_json_length(rows) && i - offset < limit; i++)
        tw_json_append(page, json_object_get(tw_json_at(rows, i)));
    return page;
}

json_object *tw_page_to_json(const char *name, json_object *rows, size_t total, size_t limit,
                             size_t offset)
{
    json_object *page = tw_json_object();
    tw_json_set(page, name, rows);
    tw_json_set_int(page, "total", (int64_t)total);
    tw_json_set_int(page, "limit", (int64_t)limit);
    tw_json_set_int(page, "offset", (int64_t)offset);
    return page;
}
