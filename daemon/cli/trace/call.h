/* call.h: one call from a trace, with its handles turned into stable names. */
#ifndef TW_CLI_TRACE_CALL_H
#define TW_CLI_TRACE_CALL_H

#include <stddef.h>

#include "shim/trace/format.h"

enum tw_traced_kind {
    TW_TRACED_UNKNOWN, /* the trace did not see it made */
    TW_TRACED_PREDEFINED,
    TW_TRACED_DERIVED,
    TW_TRACED_STALE, /* a derived type that had been freed before this call */
};

struct tw_traced_type {
    uint64_t handle;
    uint64_t number;  /* of a derived or stale type: t1, t2... in the order of creation */
    const char *name; /* of a predefined type; it lasts as long as the reader */
    enum tw_traced_kind kind;
    bool rebuildable; /* the trace holds all that went into it */
};

struct tw_traced_argument {
    int64_t value; /* a scalar; for a pointer, whether it is not null */
    bool recorded; /* what it points to is in `numbers` */
    size_t count;
    int64_t *numbers;
    struct tw_traced_type *types; /* likewise for datatypes, a scalar one too; else NULL */
};

enum tw_traced_outcome {
    TW_TRACED_RETURNED,
    TW_TRACED_NEVER_RETURNED, /* the process ended inside it */
    TW_TRACED_UNRECORDED,     /* the trace ends first */
};

struct tw_traced_call {
    bool is_control; /* MPI_Pcontrol, whose level is argument 0; `call` then means nothing */
    enum tw_call call;
    uint64_t sequence;   /* from 1, in the order in which the calls began */
    int64_t nanoseconds; /* since the trace began */
    int64_t thread;
    int64_t site;
    enum tw_traced_outcome outcome;
    int64_t result;
    struct tw_traced_argument arguments[TW_CALL_MAX_ARGUMENTS];
    size_t references;
};

/* Drops one reference. Takes NULL. */
void tw_traced_call_release(struct tw_traced_call *call);

const char *tw_traced_call_name(const struct tw_traced_call *call);
const char *tw_traced_call_signature(const struct tw_traced_call *call);

/* Whether a program can make this call again from what the trace holds. Not if it failed. */
bool tw_traced_call_is_repeatable(const struct tw_traced_call *call);

/* About the letters of a signature. */
bool tw_traced_is_type(char letter);
bool tw_traced_is_output(char letter);

#endif
