/* sizes.h: the memory that each live handle holds beyond its site's `bytes_each`, summed for each
 * site in the journal. A handle's size is one word of its ledger entry, which is 0 for most.
 *
 * MPI keeps a freed datatype for as long as an outer one, which was built from it, lives. So the
 * bytes of a large inner type pass to an outer one when it is freed, and on to the next when that
 * is. Those of a small one are added to its first outer type at once, which needs no records.
 *
 * All of these take tw_lock, and keep errno. */
#ifndef TW_CORE_SIZES_H
#define TW_CORE_SIZES_H

#include "shim/core/sites.h"

/* The size of a handle that has just been counted, while it is worked out. */
struct tw_size {
    struct tw_site *site;
    uint64_t bytes;
    uint32_t elements; /* in a datatype's description, which Open MPI copies into outer types */
    uint32_t record;   /* 0 at first */
};

static TW_INLINE bool tw_size_is_kept_for(enum tw_kind kind)
{
    return kind == TW_KIND_DATATYPE || kind == TW_KIND_WINDOW;
}

/* Notes that the type is built from `inner`, and returns how many elements that has: 0 if the
 * program does not hold it, as with a predefined type. */
uint32_t tw_size_add_inner(struct tw_size *size, uintptr_t inner);

/* The same for one more reference to an inner type of `outer`, which the program may have freed. */
void tw_size_add_reference(struct tw_size *size, uintptr_t outer, uintptr_t inner);

/* About how many elements each of the `count` derived types has that `outer` was built from, or 0
 * if they are all small. */
uint32_t tw_size_inner_elements(uintptr_t outer, size_t count);

/* Gives the size to the handle's newest reference. Every tw_size must end here. */
void tw_size_assign(struct tw_size *size, uintptr_t handle);

/* Once MPI has freed the reference that had this word. */
void tw_size_drop(struct tw_site *site, uint32_t word);

#endif
