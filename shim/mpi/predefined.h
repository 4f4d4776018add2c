/* predefined.h: the handles that MPI names, as each ABI spells them. */
#ifndef TW_MPI_PREDEFINED_H
#define TW_MPI_PREDEFINED_H

#include "shim/mpi/library.h"

/* Once, before any look-up. Sets tw_mpi.null too. */
void tw_predefined_load(void *(*find_variable)(const char *name));

/* "MPI_DOUBLE" or "MPI_DATATYPE_NULL"; NULL for any other value. Never asks MPI. Any thread. */
const char *tw_predefined_name(enum tw_kind kind, uint64_t handle);

#endif
