/* optional.h: shows the shim's optional names (see common/calls.h) only where the MPI has them.
 *
 * Programs such as mpi4py test for these names to learn what their MPI can do, and the loader
 * answers them before any code of the shim's has run. So the shim defines them under a hidden
 * symbol version, which no look-up finds. Once it knows the library, it clears that mark in its own
 * symbol table, and binds to itself the callers that the loader has bound already. */
#ifndef TW_LOADER_OPTIONAL_H
#define TW_LOADER_OPTIONAL_H

#include <stdbool.h>
#include <stdint.h>

/* Shows the names that this MPI library defines, and hides the others; with 0, it hides all.
 * Returns the set of kinds whose calls may have gone past the shim, so far or for good. On a work
 * stack, or in the shim's constructor. */
uint32_t tw_optional_names_follow(uintptr_t library);

/* Whether the library for requests shows this name, and its callers have been bound to it. Inside a
 * visit. */
bool tw_optional_name_is_of_requests(const char *name);

#endif
