/* program.h: a trace as a C program that makes the same calls. It is written in functions of some
 * hundred calls, so that neither this memory nor a compiler's effort grows out of hand. */
#ifndef TW_CLI_TRACE_PROGRAM_H
#define TW_CLI_TRACE_PROGRAM_H

#include "base/text.h"
#include "cli/trace/line.h"

struct tw_trace_program {
    FILE *out;
    struct tw_buffer part; /* the body of the function in progress, if that is open */
    size_t part_calls, parts;
    uint64_t left_out;    /* calls that are there only as comments */
    unsigned f90_defined; /* a bit for each of the three helper functions */
};

void tw_trace_program_begin(struct tw_trace_program *program, FILE *out,
                            const struct tw_trace_header *header);
void tw_trace_program_add(struct tw_trace_program *program, const struct tw_trace_line *line);

/* Returns -1 if some calls were lost for want of memory. */
int tw_trace_program_end(struct tw_trace_program *program);

#endif
