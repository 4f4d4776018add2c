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
    uint64_t digest; /* what tw_python_present_digest gives for these frames alone, or else 0 */
    struct tw_script_frame {
        const char *function, *file;
        uint32_t line;
    } frames[TW_WIRE_MAX_FRAMES];
};

/* An address inside the interpreter, or 0 if there is none. On a work stack. */
uintptr_t tw_python_code(void);

/* Whether it has found one. Any thread. */
bool tw_python_is_present(void);

/* Only after tw_python_code has found one. Gives no frames unless this thread holds the
 * interpreter's lock: waiting for it could deadlock the job. Never on a work stack. */
void tw_python_capture(struct tw_script *script);

/* The digest of those frames, which is far quicker to get. 0 if there is none. */
uint64_t tw_python_present_digest(void);

/* Whether a call comes from mpi4py, which lets go of that lock around most of its calls and takes
 * it back afterwards. On a work stack. */
bool tw_python_is_mpi4py(const void *return_address);

enum tw_python_lock {
    TW_PYTHON_LOCK_NOT_NEEDED, /* this thread holds it, or runs no Python */
    TW_PYTHON_LOCK_FREE,       /* it has let go of it, and no other thread runs Python */
    TW_PYTHON_LOCK_SHARED,     /* it has let go of it, and another may hold it */
};

enum tw_python_lock tw_python_lock_state(void);

/* For a thread that has let go of the lock. The second is given what the first returned. */
int tw_python_lock(void);
void tw_python_unlock(int state);

#endif
