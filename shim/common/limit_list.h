/* limit_list.h: the limits that a user gives in TYPEWATCH_LIMITS, such as
 * "communicators=4094,files=none". `run` checks the setting and the shim obeys it. */
#ifndef TW_COMMON_LIMIT_LIST_H
#define TW_COMMON_LIMIT_LIST_H

#include "shim/common/kinds.h"

struct tw_limit_list {
    uint32_t given;                 /* a set of kinds */
    uint64_t limits[TW_KIND_COUNT]; /* 0 for "none" */
    char fault[200];                /* what is wrong with the text, and the remedy; or "" */
};

/* NULL and blank text give no limits, and so does text with a fault. Of two limits for one kind,
 * the later one counts. */
struct tw_limit_list tw_limit_list_parse(const char *text);

#endif
