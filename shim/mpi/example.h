/* example.h: a datatype's constructor in words: "MPI_Type_vector(64, 1, 64, MPI_DOUBLE)". */
#ifndef TW_MPI_EXAMPLE_H
#define TW_MPI_EXAMPLE_H

#include "shim/common/calls.h"
#include "shim/common/wire.h"

/* Writes "" for any other call. Never asks MPI. */
void tw_example_write(enum tw_call call, const uintptr_t *arguments, char text[TW_WIRE_MAX_NAME]);

#endif
