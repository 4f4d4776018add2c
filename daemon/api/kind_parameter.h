/* kind_parameter.h: a request's `?handle=KIND`. Each function answers the error itself if it
 * returns false. */
#ifndef TW_API_KIND_PARAMETER_H
#define TW_API_KIND_PARAMETER_H

#include "api/routes.h"

struct tw_kind_parameter {
    enum tw_kind kind; /* datatypes, unless one is named */
    bool is_named;
};

bool tw_kind_parameter_read(const struct tw_api_call *call, struct tw_kind_parameter *asked);

/* For a route that has all kinds in one reply, and so must not seem to have chosen one. */
bool tw_kind_parameter_is_absent(const struct tw_api_call *call);

/* `watched` is the job's set of kinds. Until a rank has said what it watches, any kind may be. */
bool tw_kind_parameter_is_watched(const struct tw_api_call *call, struct tw_kind_parameter asked,
                                  uint32_t watched);

/* Whether an alert about this kind of handle belongs in the reply. It answers no error. */
bool tw_kind_parameter_admits(struct tw_kind_parameter asked, const char *handle);

#endif
