/* mpi_objects.h: tells MPI libraries from the tools and the serial stubs that define the same
 * names, and finds which of them a call is meant for. On a work stack.
 *
 * An MPI library is named by the address of one of its routines. */
#ifndef TW_LOADER_MPI_OBJECTS_H
#define TW_LOADER_MPI_OBJECTS_H

#include "shim/loader/scope.h"

struct tw_destination {
    uintptr_t routine; /* 0 if the caller has no definition of the name */
    uintptr_t library; /* that the routine belongs to or passes on to; 0 for a stub */
    bool is_direct;    /* the routine is that library's own */
    bool is_for_all;   /* no other caller can have another */
    bool is_guess;     /* the return address is not in an object that can reach the name */
};

struct tw_call_origin {
    const char *name;
    uintptr_t return_address;
    uintptr_t watched; /* the library that is being counted, or 0 */
    bool suits_mpi;    /* the call would be legal there: that decides where nothing else can */
};

/* Where the call would have gone without the shim.
 *
 * A call that is a function's last act leaves no trace of the object that made it. So the callers
 * of stubs, and of any MPI beside the watched one, are bound straight to those once they are found:
 * whatever still reaches the shim is then meant for the watched library. */
struct tw_destination tw_mpi_destination(const struct tw_call_origin *origin);

/* The library that a global caller would reach, or else the first that is loaded, or 0. */
uintptr_t tw_mpi_any_library(void);

bool tw_mpi_library_is_loaded(uintptr_t library);

/* The library's own definition of a name, or NULL. */
void *tw_mpi_library_symbol(uintptr_t library, const char *name);

/* Inside a visit: the library that this object is, or 0. */
uintptr_t tw_mpi_library_of(const struct link_map *object);

#endif
