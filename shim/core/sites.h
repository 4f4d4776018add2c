/* sites.h: the call paths of this rank, each with its records in the journal. */
#ifndef TW_CORE_SITES_H
#define TW_CORE_SITES_H

#include "shim/common/calls.h"
#include "shim/core/journal.h"
#include "shim/stack/python.h"

/* Lasts for good. Its atomic fields publish no data, so they are read relaxed. */
struct tw_site {
    /* NULL if this only stands for the native part of Python stacks. What every call needs is in
     * one cache line, from here on. */
    _Alignas(64) struct tw_wire_total *total;
    struct tw_changing changing;
    uint32_t id;
    uint8_t kind;                /* enum tw_kind, of its call */
    bool is_mpi4py;              /* for the native part of Python stacks: mpi4py makes the call */
    uint8_t elements_each;       /* the fewest in the description of a datatype from here */
    uint8_t units_each;          /* of TW_WIRE_SIZE_UNIT, for a request that is not shared */
    _Atomic uint32_t plain_type; /* the low bits of a predefined type that it has built on */
    uint32_t bytes_each;
    atomic_int until_sample; /* calls that may take the fast path before one is due to be timed */
    uint64_t extra_units;
    uint64_t key, script_key; /* the second: what its Python frames are hashed onto, or 0 */
    struct tw_changing name;
    struct tw_site *next;
    struct tw_changing curve; /* these three are life.c's */
    struct tw_site *next_with_curve;
    uint64_t unsent_low;
    uint64_t shared; /* these three are request/shared.c's */
    struct tw_site *next_holder;
    bool is_holder;
};

struct tw_site_description {
    enum tw_call call;
    uint32_t bytes_each;
    uint8_t elements_each, units_each;
    bool truncated;
    const char *example;
    const struct tw_wire_frame *frames;
    size_t depth;
    const struct tw_script *script; /* its frames follow the native ones; may be NULL */
};

/* These three take tw_lock. A key is a hash of the call and the stack. */
struct tw_site *tw_site_find(uint64_t key);

/* Never NULL: past the limits it returns the call's overflow site. */
struct tw_site *tw_site_add(uint64_t key, const struct tw_site_description *description);

/* NULL past the limits. */
struct tw_site *tw_site_add_scripted(uint64_t key, uint64_t script_key, bool is_mpi4py);

static TW_INLINE bool tw_site_is_due(const struct tw_site *site)
{
    return atomic_load_explicit(&site->until_sample, memory_order_relaxed) <= 0;
}

/* Notes a call that was not due. Threads may lose a step, which is cheaper than a locked one. */
static TW_INLINE void tw_site_count_down(struct tw_site *site)
{
    int left = atomic_load_explicit(&site->until_sample, memory_order_relaxed);
    atomic_store_explicit(&site->until_sample, left - 1, memory_order_relaxed);
}

/* Hold tw_lock. */
void tw_site_set_name(struct tw_site *site, const char *name);

#endif
