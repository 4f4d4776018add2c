/* inquiry.h: what the trace writer asks MPI about a valid datatype. Hold no lock. */
#ifndef TW_TRACE_INQUIRY_H
#define TW_TRACE_INQUIRY_H

#include "shim/trace/trace.h"

enum {
    TW_INQUIRY_NAME_SIZE = 256 /* MPI_MAX_OBJECT_NAME is at most 128 */
};

struct tw_inquiry {
    enum tw_trace_abi abi;
    int (*envelope)(uintptr_t, int *, int *, int *, int *);
    int (*envelope_c)(uintptr_t, int64_t *, int64_t *, int64_t *, int64_t *, int *);
    int (*contents)(uintptr_t, int, int, int, int *, intptr_t *, void *);
    int (*name)(uintptr_t, char *, int *);
};

struct tw_envelope {
    int64_t integers, addresses, large_counts, datatypes;
    int combiner; /* -1 if MPI would not say */
};

void tw_inquiry_prepare(struct tw_inquiry *inquiry, const struct tw_trace_setup *setup);

struct tw_envelope tw_inquiry_envelope(const struct tw_inquiry *inquiry, uint64_t type);

/* Whether the type is predefined. If so, `name` is "MPI_INT", "f90_real(6, 30)" or the like. */
bool tw_inquiry_predefined(const struct tw_inquiry *inquiry, uint64_t type,
                           char name[TW_INQUIRY_NAME_SIZE]);

#endif
