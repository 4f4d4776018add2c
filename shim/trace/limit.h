/* limit.h: how large one rank's trace may grow. `run` checks the setting and the shim obeys it. */
#ifndef TW_TRACE_LIMIT_H
#define TW_TRACE_LIMIT_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TW_ENV_TRACE_LIMIT "TYPEWATCH_TRACE_LIMIT"
#define TW_TRACE_DEFAULT_LIMIT (UINT64_C(1) << 30)

/* Bytes, from "4096", "500M" or "2GiB"; the default for NULL or ""; 0 for anything else. */
static inline uint64_t tw_trace_limit_parse(const char *text)
{
    static const char units[] = "KkMmGgTt";
    if (!text || !*text)
        return TW_TRACE_DEFAULT_LIMIT;
    if (*text < '0' || *text > '9')
        return 0;
    char *rest;
    uint64_t number = strtoull(text, &rest, 10);
    const char *unit = *rest ? strchr(units, *rest) : NULL;
    int shift = unit ? 10 * (int)(1 + (unit - units) / 2) : 0;
    rest += unit != NULL;
    if (*rest && strcasecmp(rest, "B") != 0 && !(unit && strcasecmp(rest, "iB") == 0))
        return 0;
    return number > (uint64_t)INT64_MAX >> shift ? 0 : number << shift;
}

#endif
