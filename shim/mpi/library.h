/* library.h: the MPI library of this process, found at run time. The shim is built without MPI's
 * own header: it takes every argument as an integer, and learns here how wide a handle is. */
#ifndef TW_MPI_LIBRARY_H
#define TW_MPI_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/abi.h"
#include "shim/common/kinds.h"

#define TW_EXPORT __attribute__((visibility("default")))

/* The same in every ABI. */
enum {
    TW_MPI_SUCCESS = 0,
    TW_MPI_ERR_COUNT = 2,
    TW_MPI_ERR_TYPE = 3,
};

/* Changes only while no call is counted: at the start, or when the library has been unloaded. */
struct tw_mpi {
    enum tw_abi abi;
    bool is_wide[TW_KIND_COUNT]; /* its handles are pointers, not ints */
    uintptr_t null[TW_KIND_COUNT];
    int order_c, order_fortran;
    uintptr_t code; /* an address inside the library */
    char version[128];
    bool is_open_mpi;  /* by either ABI */
    int mpich_release; /* its major version; 0 for other libraries, those derived from it too */
    int context_ids;   /* of MPICH and those derived from it, for all communicators; 0 if unknown */
    int most_requests; /* 0 if unknown */
    const void *pml;   /* Open MPI's record of the layer that it chose at its start, or NULL */
    int (*get_envelope)(uintptr_t, int *, int *, int *, int *);
    /* These may be NULL. */
    int (*get_envelope_c)(uintptr_t, int64_t *, int64_t *, int64_t *, int64_t *, int *);
    int (*get_contents)(uintptr_t, int, int, int, int *, intptr_t *, void *);
    int (*get_name)(uintptr_t, char *, int *);
    int (*get_extent)(uintptr_t, intptr_t *, intptr_t *);
};

extern struct tw_mpi tw_mpi;

/* Both on a work stack. The second makes the description tw_mpi. */
struct tw_mpi tw_mpi_describe(uintptr_t library);
void tw_mpi_adopt(const struct tw_mpi *mpi);

/* A handle that was passed by value, whose register may hold rubbish above an int. */
static inline uintptr_t tw_mpi_handle(enum tw_kind kind, uintptr_t argument)
{
    return tw_mpi.is_wide[kind] ? argument : (uint32_t)argument;
}

static inline uintptr_t tw_mpi_handle_at(enum tw_kind kind, uintptr_t array, size_t index)
{
    return tw_mpi.is_wide[kind] ? ((const uintptr_t *)array)[index]
                                : ((const uint32_t *)array)[index];
}

enum tw_type_origin {
    TW_TYPE_NAMED,
    TW_TYPE_F90_REAL,
    TW_TYPE_F90_COMPLEX,
    TW_TYPE_F90_INTEGER,
    TW_TYPE_DERIVED, /* only these need a free */
};

/* How many of each MPI_Type_get_contents gives. */
struct tw_envelope {
    int64_t integers, addresses, large_counts, datatypes;
    enum tw_type_origin origin;
};

/* These two call MPI, which must be running. `handle` must be valid. The first keeps errno, and the
 * second is for a work stack. */
struct tw_envelope tw_mpi_envelope(uintptr_t handle);
void tw_mpi_ask_world(int *rank, int *size);

/* The answer of a routine such as PMPI_Finalized; false without it. On a work stack. */
bool tw_mpi_says(uintptr_t library, const char *routine);

#endif
