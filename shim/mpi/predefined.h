/* predefined.h: the datatypes that MPI names, as each ABI spells them. */
#ifndef TW_MPI_PREDEFINED_H
#define TW_MPI_PREDEFINED_H

#include "shim/mpi/library.h"

/* Once, before any look-up. Returns MPI_DATATYPE_NULL. */
uintptr_t tw_predefined_load(enum tw_abi abi, void *(*find_variable)(const char *name));

/* "MPI_DOUBLE" or "MPI_DATATYPE_NULL"; NULL for any other value. Never asks MPI. Any thread. */
const char *tw_predefined_name(uint64_t handle);

#endif
