/* protocol.h: what the daemon and a `typewatch symbolize` child say to each other.
 *
 * Both are the same program, and the child's stdin is a SOCK_SEQPACKET socket. The child says "{}"
 * once it runs, then answers each query with one JSON object:
 *
 *   {"identity": N, "exports": BITS, "frames": [{"function", "file", "line", "marks"}, ...]}
 *
 * `identity` stands for the state of the files that were read. It is 0, and there are no frames,
 * if no file could be shown to be the one that the rank loaded. Frames come innermost first. */
#ifndef TW_SYMBOLS_PROTOCOL_H
#define TW_SYMBOLS_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"
#include "shim/common/wire.h"

enum {
    TW_SYMBOLS_MAX_INLINED = 32,   /* frames at one address; the innermost and outermost stay */
    TW_SYMBOLS_MAX_FUNCTION = 200, /* bytes */
    TW_SYMBOLS_MAX_FILE = 1024,
    TW_SYMBOLS_MAX_ANSWER = 96 * 1024,
};

/* May carry a parked descriptor (descriptor.h) of the object. */
struct tw_query {
    uint64_t serial; /* of the object: a new one makes the child look for debug files again */
    uint64_t offset; /* as on the wire */
    struct tw_wire_module module;
    bool may_open_paths; /* the owner is the daemon's own user */
    bool names_only;     /* leave the debug data unread */
    char path[PATH_MAX];
};

enum tw_export {
    TW_EXPORTS_MPI = 1 << 0,  /* defines a watched routine, as a PMPI tool does */
    TW_EXPORTS_PMPI = 1 << 1, /* and its profiling name, as MPI and its bindings do */
};

/* The child's side: answers queries until the daemon hangs up. */
int tw_service_run(int socket, struct tw_error *error);

#endif
