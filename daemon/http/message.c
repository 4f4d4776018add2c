#include "http/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_write.h"
#include "base/text.h"

struct parameter {
    const char *name, *value;
};

static tw_http_result match_parameter(void *wanted, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    struct parameter *parameter = wanted;
    if (strcasecmp(name, parameter->name) != 0)
        return MHD_YES;
    parameter->value = value ? value : "";
    return MHD_NO;
}

/* MHD_lookup_connection_value cannot tell a bare name from an absent one. */
const char *tw_http_query(const struct tw_http_request *request, const char *name)
{
    struct parameter parameter = {name, NULL};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, match_parameter,
                              &parameter);
    return parameter.value;
}

const char *tw_http_header(const struct tw_http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static tw_http_result spot_proxy(void *found, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind, (void)value;
    static const char prefix[] = "X-Forwarded-";
    if (strncasecmp(name, prefix, sizeof prefix - 1) == 0 || strcasecmp(name, "Forwarded") == 0 ||
        strcasecmp(name, "Via") == 0 || strcasecmp(name, "X-Real-IP") == 0)
        *(bool *)found = true;
    return MHD_YES;
}

bool tw_http_came_through_proxy(const struct tw_http_request *request)
{
    bool found = false;
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, spot_proxy, &found);
    return found;
}

bool tw_http_wants_page(const struct tw_http_request *request)
{
    const char *accepted = tw_http_header(request, MHD_HTTP_HEADER_ACCEPT);
    return accepted && strstr(accepted, "text/html");
}

void tw_http_reply_static(struct tw_http_response *response, unsigned status,
                          const char *content_type, const void *bytes, size_t size)
{
    if (response->owned)
        free((void *)response->bytes);
    response->status = bytes ? status : 0;
    response->content_type = content_type;
    response->bytes = bytes;
    response->size = size;
    response->owned = false;
}

void tw_http_reply(struct tw_http_response *response, unsigned status, const char *content_type,
                   char *bytes, size_t size)
{
    tw_http_reply_static(response, status, content_type, bytes, size);
    response->owned = true;
}

void tw_http_reply_json(struct tw_http_response *response, unsigned status, json_object *value)
{
    size_t length = 0;
    char *line = value ? tw_json_to_line(value, &length) : NULL;
    json_object_put(value);
    tw_http_reply(response, status, "application/json", line, length);
}

json_object *tw_http_error_body(struct tw_error error)
{
    tw_text_disarm(error.text);
    json_object *body = tw_json_object();
    tw_json_set_string(body, "error", error.text);
    return body;
}

void tw_http_reply_error(struct tw_http_response *response, unsigned status, const char *format,
                         ...)
{
    struct tw_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    tw_http_reply_json(response, status, tw_http_error_body(error));
}
