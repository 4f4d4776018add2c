/* datatype.h: what the wrappers know of datatypes alone. */
#ifndef TW_WRAP_DATATYPE_H
#define TW_WRAP_DATATYPE_H

#include "shim/common/calls.h"

/* tw_arguments_fault for a datatype's constructor, with the mistakes in its counts and shapes. */
const char *tw_datatype_fault(enum tw_call call, const uintptr_t *arguments);

#endif
