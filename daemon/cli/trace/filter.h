/* filter.h: which calls of a trace to show. */
#ifndef TW_CLI_TRACE_FILTER_H
#define TW_CLI_TRACE_FILTER_H

#include "base/list.h"
#include "cli/trace/call.h"
#include "cli/trace/sites.h"

/* A call must match one pattern of each list that has any. All zeros lets everything through. */
struct tw_trace_filter {
    struct tw_list calls; /* globs for a routine, of which "MPI_" or "MPI_Type_" may be left out */
    struct tw_list sites; /* the start of a site's id; globs for a function, FILE or FILE:LINE */
};

/* Refuses a pattern that no routine matches. */
int tw_trace_filter_check(const struct tw_trace_filter *filter, struct tw_error *error);

bool tw_trace_filter_takes_call(const struct tw_trace_filter *filter,
                                const struct tw_traced_call *call);

/* `site` may be NULL. It keeps the answer, so it serves one filter only. */
bool tw_trace_filter_takes_site(const struct tw_trace_filter *filter, struct tw_traced_site *site);

#endif
