/* format.h: the trace file, which the shim writes and `typewatch trace` reads.
 *
 * A header, then records up to `length`. The writer maps the file and moves `length` after each
 * record, so whatever it covers survives any end of the process. Zeros may follow.
 *
 * A record is a run of numbers, the first being its tag. A number is signed, zigzag-coded and then
 * written seven bits at a time, lowest first. A list is its length and then that many numbers; a
 * text is a list of bytes. */
#ifndef TW_TRACE_FORMAT_H
#define TW_TRACE_FORMAT_H

#include <stdint.h>

#include "shim/common/abi.h"
#include "shim/common/calls.h"

/* Not a string, since the header has no room for a terminator. */
// clang-format off
#define TW_TRACE_MAGIC {'T', 'W', 'T', 'R', 'A', 'C', 'E', '\n'}
// clang-format on

enum {
    /* Also covers the datatypes' rows of calls.h, and the MODULE and SITE records of wire.h. */
    TW_TRACE_VERSION = 1,
    TW_TRACE_MAX_NUMBER_SIZE = 10,
};

enum tw_trace_state {
    TW_TRACE_OPEN, /* the process runs, or it crashed or was killed */
    TW_TRACE_CLOSED,
    TW_TRACE_CUT_BY_LIMIT,
    TW_TRACE_CUT_BY_ULIMIT,
    TW_TRACE_CUT_BY_ERROR,
};

/* In the writer's byte order. `magic` and `version` keep their place in every version. */
struct tw_trace_header {
    char magic[8];
    uint32_t version;
    uint32_t abi;    /* enum tw_abi: handles have 4 bytes in MPICH's, and else 8 */
    uint64_t length; /* of the header and the whole records */
    uint32_t state;  /* enum tw_trace_state */
    int32_t error;   /* the errno of TW_TRACE_CUT_BY_ERROR */
    int32_t rank;    /* -1 if unknown */
    int32_t world_size;
    uint64_t pid;
    uint64_t start_ticks; /* field 22 of /proc/self/stat */
    uint64_t started_ns;  /* CLOCK_REALTIME */
    char job[72], host[72], program[48], mpi[128];
};

_Static_assert(sizeof(struct tw_trace_header) == 384, "trace layout");

/* CALL, ARGUMENT and RETURN belong to the thread that was last named, and the last two to its
 * innermost unfinished call. */
enum tw_trace_tag {
    TW_TRACE_WIRE = 1,   /* a MODULE or SITE record, as a text */
    TW_TRACE_PREDEFINED, /* a handle, and its name as a text: MPI_INT, f90_real(6, 30) */
    TW_TRACE_THREAD,     /* the kernel's thread id */
    TW_TRACE_CONTROL,    /* nanoseconds since the last time; the level given to MPI_Pcontrol */
    TW_TRACE_CALL,       /* nanoseconds likewise; enum tw_call; site or -1; a number an argument */
    TW_TRACE_ARGUMENT,   /* the index of a pointer argument, and a list of what it points to */
    TW_TRACE_RETURN,     /* the result */
};

/* In a CALL, any other argument is a pointer and stands as 1, or as 0 if it is null. */
static inline bool tw_trace_is_scalar(char letter)
{
    return letter == 'i' || letter == 'a' || letter == 'c' || letter == 't' || letter == 'f';
}

#endif
