/* library.h: the MPI library of this process, found at run time. The shim is built without MPI's
 * own header: it takes every argument as an integer, and learns here how wide a handle is. */
#ifndef TW_SHIM_LIBRARY_H
#define TW_SHIM_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/abi.h"

#define TW_EXPORT __attribute__((visibility("default")))

/* The same in every ABI. */
enum {
    TW_MPI_SUCCESS = 0,
    TW_MPI_ERR_COUNT = 2,
    TW_MPI_ERR_TYPE = 3,
};

/* Constant once tw_mpi_detect has returned. */
struct tw_mpi {
    enum tw_abi abi;
    bool wide_handles; /* pointers, not ints */
    uintptr_t null_datatype;
    int order_c, order_fortran;
    uintptr_t code; /* an address inside the library */
    char version[128];
};

extern struct tw_mpi tw_mpi;

/* The definition that a name would have without the shim, wherever and whenever its library was
 * loaded, or NULL. Slow. Any thread. */
void *tw_mpi_next(const char *name);

/* Returns false if no MPI library is loaded. */
bool tw_mpi_is_loaded(void);
void tw_mpi_detect(void);

/* A handle that was passed by value, whose register may hold rubbish above an int. */
static inline uintptr_t tw_mpi_handle(uintptr_t argument)
{
    return tw_mpi.wide_handles ? argument : (uint32_t)argument;
}

static inline uintptr_t tw_mpi_handle_at(uintptr_t array, size_t index)
{
    return tw_mpi.wide_handles ? ((const uintptr_t *)array)[index]
                               : ((const uint32_t *)array)[index];
}

struct tw_envelope {
    size_t datatypes; /* how many MPI_Type_get_contents gives */
    bool derived;     /* so that it needs a free */
};

/* These two call MPI, which must be running. `handle` must be valid. */
struct tw_envelope tw_mpi_envelope(uintptr_t handle);
void tw_mpi_ask_world(int *rank, int *size);

#endif
