/* lifecycle.h: the body of MPI_Session_finalize, whose wrapper stands with the optional names. */
#ifndef TW_WRAP_LIFECYCLE_H
#define TW_WRAP_LIFECYCLE_H

#include <stdint.h>

#include "shim/wrap/route.h"

int tw_close_session(struct tw_target *target, const uintptr_t *arguments,
                     const void *return_address);

#endif
