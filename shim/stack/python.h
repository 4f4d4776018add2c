/* python.h: the Python frames of the calling thread, through whatever CPython the process has. */
#ifndef TW_STACK_PYTHON_H
#define TW_STACK_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/wire.h"

/* The strings belong to running frames, so they last until the watched call returns. */
struct tw_script {
    size_t depth;
    bool truncated;
    struct tw_script_frame {
        const char *function, *file;
        uint32_t line;
    } frames[TW_WIRE_MAX_FRAMES];
};

/* An address inside the interpreter, or 0 if there is none. On a work stack. */
uintptr_t tw_python_code(void);

/* Only after tw_python_code has found one. Gives no frames unless this thread holds the
 * interpreter's lock: waiting for it could deadlock the job. Never on a work stack. */
void tw_python_capture(struct tw_script *script);

/* The same, but if the caller at `return_address` is mpi4py, it takes the lock for a moment. That
 * is safe there: mpi4py has only just let go of it, and takes it back after the call. */
void tw_python_capture_unlocked(struct tw_script *script, const void *return_address);

#endif
