/* bypass.h: finds the libraries whose MPI calls do not come to the shim, such as a plugin that was
 * opened with RTLD_DEEPBIND. Those kinds' counts are then incomplete, and their ledgers prove no
 * misuse. For datatypes that holds for the whole job.
 *
 * Such calls are not drawn in by rebinding them: some have been made before they can be found, and
 * a library that translates one MPI's ABI to another's relies on that very binding.
 * On a work stack or the sender's thread, without tw_lock. */
#ifndef TW_LOADER_BYPASS_H
#define TW_LOADER_BYPASS_H

#include "shim/loader/object.h"

/* Looks at an object that dlopen gave, and at those that it needs, before they are unloaded. With
 * NULL, at what may have changed since it last looked, which is cheap if nothing was loaded. */
void tw_bypass_check(void *handle);

/* A call has gone to this MPI library, which is not the one that the rank counts. */
void tw_bypass_note(uintptr_t library);

/* Whether an object calls MPI, is no part of it, and is not known to bypass the shim. Inside a
 * visit. */
bool tw_bypass_is_watched_caller(const struct link_map *object);

#endif
