/* estimate.h: about how much memory the MPI library holds for a handle, from the arguments of the
 * call that made it and a table of what tests/bench/bench_sizes.py measures. Hold no lock. */
#ifndef TW_MPI_ESTIMATE_H
#define TW_MPI_ESTIMATE_H

#include <string.h>

#include "shim/core/sites.h"
#include "shim/mpi/library.h"

/* What any handle from this call holds, and the fewest elements that describe it. */
uint32_t tw_estimate_each(enum tw_call call);
uint8_t tw_estimate_elements_each(enum tw_call call);

/* A request holds nothing if it is shared, and else so many of TW_WIRE_SIZE_UNIT. */
uint8_t tw_estimate_request_units(void);

/* Whether a constructor's handle may hold more than that. With a constant row it compiles to one
 * comparison at most. */
static TW_INLINE bool tw_estimate_is_needed(enum tw_call call, const struct tw_call_info *row,
                                            struct tw_site *site, const uintptr_t *arguments)
{
    if (row->kind != TW_KIND_DATATYPE)
        return call == TW_CALL_Win_allocate || call == TW_CALL_Win_allocate_shared ||
               call == TW_CALL_Win_allocate_c || call == TW_CALL_Win_allocate_shared_c;
    if (strchr(row->signature, 'I') || strchr(row->signature, 'A') || strchr(row->signature, 'C'))
        return true;
    /* The low bits tell handles apart well enough for an estimate, and in every ABI. */
    return (uint32_t)arguments[strchr(row->signature, 't') - row->signature] !=
           atomic_load_explicit(&site->plain_type, memory_order_relaxed);
}

/* The rest is for a handle that has just been counted for `site`, and keeps errno. */
void tw_estimate_created(enum tw_call call, struct tw_site *site, uintptr_t handle,
                         const uintptr_t *arguments);

/* A derived type that MPI has handed out. */
struct tw_result {
    uintptr_t handle;
    struct tw_envelope envelope;
    bool was_held;   /* by the program */
    uintptr_t outer; /* the type whose contents it is part of, or 0 */
    size_t count;    /* of the derived types among those */
};
void tw_estimate_result(struct tw_site *site, const struct tw_result *result);

#endif
