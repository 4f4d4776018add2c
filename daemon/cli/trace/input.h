/* input.h: a trace file as a checked header and a stream of numbers. It also reads pipes. */
#ifndef TW_CLI_TRACE_INPUT_H
#define TW_CLI_TRACE_INPUT_H

#include <stddef.h>

#include "base/error.h"
#include "shim/trace/format.h"

struct tw_trace_input {
    struct tw_trace_header header; /* its texts are terminated */
    bool writer_runs;              /* as last seen; false for a process on another node */
    bool exhausted;                /* a number was wanted and there was none */
    bool truncated;                /* the file is shorter than its header says */
    bool overlong;                 /* a number had too many bytes */
    int read_errno;
    /* If set, the input waits for a running writer, and calls this before each nap. */
    void (*before_waiting)(void);

    int fd;
    uint64_t offset; /* of the end of `buffer` in the file */
    size_t next, filled;
    unsigned char buffer[64 * 1024];
};

/* Borrows `fd`. Refuses a file that is no trace, or a newer one; `name` is for the message. */
int tw_trace_input_open(struct tw_trace_input *input, int fd, const char *name,
                        struct tw_error *error);

/* 0 once the input is exhausted. */
int64_t tw_trace_input_number(struct tw_trace_input *input);

uint64_t tw_trace_input_position(const struct tw_trace_input *input);

/* Whether the trace was written on this node. */
bool tw_trace_input_is_local(const struct tw_trace_input *input);

#endif
