/* line.h: a traced call as a line of C, or of something close to it. */
#ifndef TW_CLI_TRACE_LINE_H
#define TW_CLI_TRACE_LINE_H

#include <stdio.h>

#include "cli/trace/call.h"
#include "cli/trace/sites.h"

/* A call with what it takes to print it. */
struct tw_trace_line {
    const struct tw_trace_header *header;
    const struct tw_traced_call *call;
    const struct tw_traced_site *site; /* may be NULL */
    bool details;                      /* time, thread, handles and the whole stack */
};

/* MPI_Type_vector(4, 1, 8, MPI_INT, &t1); and its remark. */
void tw_trace_line_write(FILE *out, const struct tw_trace_line *line);

void tw_trace_line_write_argument(FILE *out, const struct tw_trace_line *line, int index);

/* Ends a line, with a comment on the outcome and the source line. */
void tw_trace_line_write_remark(FILE *out, const struct tw_trace_line *line);

/* Text from outside, made safe for a terminal and for the inside of a C comment. */
void tw_trace_write_comment_text(FILE *out, const char *text);

/* The call as one line of JSON, whose fields docs/trace.md gives. */
void tw_trace_jsonl_write(FILE *out, const struct tw_trace_line *line);

#endif
