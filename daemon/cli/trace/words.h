/* words.h: what the three forms of a trace call its arguments, types and constants. */
#ifndef TW_CLI_TRACE_WORDS_H
#define TW_CLI_TRACE_WORDS_H

#include "base/text.h"
#include "cli/trace/call.h"

/* "t7", "MPI_DOUBLE" or "unknown_0x8c000005"; it may point into `buffer`. */
const char *tw_traced_type_name(const struct tw_traced_type *type, struct tw_formatted *buffer);

/* The parameter's name, after the MPI standard: "blocklength". */
const char *tw_traced_parameter(const struct tw_traced_call *call, int index);

/* "MPI_ORDER_C" and the like, if `value` is such a constant in this argument; else NULL. */
const char *tw_traced_constant(const struct tw_traced_call *call, int index, enum tw_abi abi,
                               int64_t value);

#endif
