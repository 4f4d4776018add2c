/* inquiry.h: what the trace writer asks MPI about a valid datatype. Hold no lock. */
#ifndef TW_TRACE_INQUIRY_H
#define TW_TRACE_INQUIRY_H

#include "shim/mpi/library.h"

enum {
    TW_INQUIRY_NAME_SIZE = 256 /* MPI_MAX_OBJECT_NAME is at most 128 */
};

/* Whether the type is predefined. If so, `name` is "MPI_INT", "f90_real(6, 30)" or the like. */
bool tw_inquiry_predefined(uint64_t type, char name[TW_INQUIRY_NAME_SIZE]);

#endif
