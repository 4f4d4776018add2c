/* symbols.h: turns a rank's raw frames into the stack that users read.
 *
 * Files are read by child processes (`typewatch symbolize`) under a time-out, so no call here
 * waits for a file, not even to close one, except tw_symbols_resolve. Any thread. */
#ifndef TW_SYMBOLS_SYMBOLS_H
#define TW_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "model/stack.h"
#include "shim/common/wire.h"

/* Seconds that one look-up may take. A whole request may take three times as long. */
#define TW_SYMBOLS_TIMEOUT 10.0

struct tw_symbols;
struct tw_object; /* an executable or a library, as some process loaded it */

/* A native frame has `object` (NULL for code outside any file) and `offset`, as on the wire.
 * A Python frame has `function`, `file` and `line`; `file` is what marks it as one. */
struct tw_raw_frame {
    struct tw_object *object;
    uint64_t offset;
    const char *function, *file;
    uint32_t line;
};

/* `program` is the typewatch program, or NULL if that is this process's own. It is borrowed. */
struct tw_symbols *tw_symbols_create(const char *program, double timeout, struct tw_error *error);

/* Takes NULL. Drops the requests not yet collected, and every object. */
void tw_symbols_destroy(struct tw_symbols *symbols);

/* Readable while answers wait. Poll it; only tw_symbols_next reads it. */
int tw_symbols_fd(const struct tw_symbols *symbols);

/* Returns a counted reference, or NULL without memory. Takes over `fd` either way, which is -1 if
 * none came. `path` is opened only if `owner` is this process's user. */
struct tw_object *tw_symbols_add_object(struct tw_symbols *symbols, uid_t owner,
                                        const struct tw_wire_module *module, const char *path,
                                        int fd);
void tw_symbols_release_object(struct tw_symbols *symbols, struct tw_object *object); /* or NULL */

/* Copies the frames (innermost first, at most TW_WIRE_MAX_FRAMES are read) and holds on to their
 * objects. Returns -1 without memory; otherwise exactly one answer follows, in any order, at worst
 * with object and offset alone. */
int tw_symbols_request(struct tw_symbols *symbols, const struct tw_raw_frame *frames, size_t count,
                       void *ticket);

/* Collects one answer, if any waits; the caller clears `out`. The stack is final: no frames of MPI,
 * its bindings or other tools, none below main, `user` set, all text valid UTF-8. */
bool tw_symbols_next(struct tw_symbols *symbols, void **ticket, struct tw_stack *out);

/* For commands: requests and waits. No other request may be outstanding. -1 without memory. */
int tw_symbols_resolve(struct tw_symbols *symbols, const struct tw_raw_frame *frames, size_t count,
                       struct tw_stack *out);

#endif
