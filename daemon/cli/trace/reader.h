/* reader.h: the calls in a trace, one at a time and in the order in which they returned. */
#ifndef TW_CLI_TRACE_READER_H
#define TW_CLI_TRACE_READER_H

#include "cli/trace/input.h"
#include "cli/trace/sites.h"
#include "cli/trace/types.h"

struct tw_trace_reader;

/* Borrows its arguments. With `keep_origins`, each live type holds the call that made it. */
struct tw_trace_reader *tw_trace_reader_create(struct tw_trace_input *input,
                                               struct tw_traced_sites *sites, bool keep_origins);
void tw_trace_reader_destroy(struct tw_trace_reader *reader);

/* The next call, good until the one after, or NULL at the end. Calls that never returned come
 * last. A damaged trace ends at the damage. */
const struct tw_traced_call *tw_trace_reader_next(struct tw_trace_reader *reader);

const struct tw_types *tw_trace_reader_types(const struct tw_trace_reader *reader);

enum tw_trace_ending {
    TW_TRACE_WHOLE,
    TW_TRACE_SHORT,   /* cut or truncated, or its process has not exited */
    TW_TRACE_DAMAGED, /* or unreadable */
};

/* After the last call. Unless the trace is whole, `why` gets words to follow the file's name. */
enum tw_trace_ending tw_trace_reader_ending(const struct tw_trace_reader *reader,
                                            struct tw_error *why);

#endif
