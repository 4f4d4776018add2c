#include "api/kind_parameter.h"

#include <microhttpd.h>

#include "document/vocabulary.h"
#include "model/kind_words.h"

bool tw_kind_parameter_read(const struct tw_api_call *call, struct tw_kind_parameter *asked)
{
    const char *word = tw_http_query(call->request, "handle");
    int kind = word ? tw_kind_named(word) : TW_KIND_DATATYPE;
    if (kind < 0) {
        tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST,
                            "handle must be one of %s, not '%.40s'",
                            tw_kinds_words(TW_ALL_KINDS, ", ").text, word);
        return false;
    }
    *asked = (struct tw_kind_parameter){kind, word != NULL};
    return true;
}

bool tw_kind_parameter_is_absent(const struct tw_api_call *call)
{
    if (!tw_http_query(call->request, "handle"))
        return true;
    tw_http_reply_error(call->response, MHD_HTTP_BAD_REQUEST,
                        "%.200s has every kind in one reply, and takes no 'handle'; a job's sites, "
                        "ranks, findings, series, events, alerts and profile do",
                        call->request->path);
    return false;
}

bool tw_kind_parameter_is_watched(const struct tw_api_call *call, struct tw_kind_parameter asked,
                                  uint32_t watched)
{
    if (!asked.is_named || !watched || watched & TW_KIND_BIT(asked.kind))
        return true;
    tw_http_reply_error(call->response, MHD_HTTP_CONFLICT,
                        "%s were not watched in this job; it watched %s",
                        tw_kinds[asked.kind].plural, tw_kinds_words(watched, ", ").text);
    return false;
}

bool tw_kind_parameter_admits(struct tw_kind_parameter asked, const char *handle)
{
    return !asked.is_named || tw_kind_named(handle) == (int)asked.kind;
}
