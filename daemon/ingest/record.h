/* record.h: bytes from a rank, cut into records whose shape has been checked. No I/O. */
#ifndef TW_INGEST_RECORD_H
#define TW_INGEST_RECORD_H

#include <stddef.h>

#include "base/error.h"
#include "shim/common/wire.h"

struct tw_record {
    union {
        struct tw_wire_header header;
        struct tw_wire_hello hello;
        struct tw_wire_process process;
        struct tw_wire_kind kind;
        struct tw_wire_deadline deadline;
        struct tw_wire_launch launch;
        struct tw_wire_curve curve;
        struct tw_wire_module module;
        struct tw_wire_site site;
        struct tw_wire_total total;
        struct tw_wire_name name;
        struct tw_wire_finding finding;
        struct tw_wire_event event;
        struct tw_wire_region region;
    };
    /* These point into the bytes that were read. */
    const char *frames;  /* of a site; see tw_record_frame */
    const char *strings; /* all that the type calls for are there; see tw_record_string */
};

/* Reads the record at the start of `bytes`; it takes up record->header.length of them. */
int tw_record_read(const void *bytes, size_t size, struct tw_record *record,
                   struct tw_error *error);

struct tw_wire_frame tw_record_frame(const struct tw_record *record, size_t index);

/* Returns the string at *cursor, and moves the cursor to the next. */
const char *tw_record_string(const char **cursor);

/* Finds a hello's strings and the first `most` words of its command, and returns how many. */
size_t tw_record_hello(const struct tw_record *hello, const char *strings[TW_HELLO_STRINGS],
                       const char *words[], size_t most);

#endif
