/* listing.h: a whole trace, printed as it is read. */
#ifndef TW_CLI_TRACE_LISTING_H
#define TW_CLI_TRACE_LISTING_H

#include <stdio.h>

#include "cli/trace/filter.h"
#include "cli/trace/reader.h"

enum tw_trace_form {
    TW_TRACE_AS_TEXT,
    TW_TRACE_AS_JSONL,
    TW_TRACE_AS_C,
};

struct tw_trace_request {
    enum tw_trace_form form;
    struct tw_trace_filter filter;
    bool only_live; /* only the calls whose types were never freed */
    bool details;
};

struct tw_trace_listed {
    enum tw_trace_ending ending;
    struct tw_error why; /* unless it is whole: words to follow the file's name */
    bool paused;
    uint64_t left_out; /* calls that a C program has only as comments */
};

/* `symbols` may be NULL. It stops early if `out` fails. */
struct tw_trace_listed tw_trace_list(FILE *out, struct tw_trace_input *input,
                                     struct tw_symbols *symbols,
                                     const struct tw_trace_request *request);

#endif
