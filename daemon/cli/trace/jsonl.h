/* jsonl.h: a traced call as one line of JSON, whose fields docs/trace.md gives. */
#ifndef TW_CLI_TRACE_JSONL_H
#define TW_CLI_TRACE_JSONL_H

#include "cli/trace/line.h"

void tw_trace_jsonl_write(FILE *out, const struct tw_trace_line *line);

#endif
