/* types.h: which type each handle stands for as a trace goes by. Its memory follows the live types.
 * Several may share a handle, as MPI_Type_get_contents hands them out; the newest then answers. */
#ifndef TW_CLI_TRACE_TYPES_H
#define TW_CLI_TRACE_TYPES_H

#include <sys/queue.h>

#include "cli/trace/call.h"

struct tw_live_type {
    struct tw_traced_type type;
    struct tw_traced_call *origin; /* a reference, or NULL */
    struct tw_live_type *older;    /* with the same handle */
    TAILQ_ENTRY(tw_live_type) in_order;
};

struct tw_types;

struct tw_types *tw_types_create(void); /* NULL without memory */
void tw_types_destroy(struct tw_types *types);

struct tw_traced_type tw_types_find(const struct tw_types *types, uint64_t handle);

/* A name that is neither an MPI constant nor an f90 type is dropped, for it may end up in C. */
int tw_types_predefine(struct tw_types *types, uint64_t handle, const char *name);

/* Adds the next type. Unless it `shares` the handle, earlier holders must have gone unseen.
 * NULL without memory. */
struct tw_live_type *tw_types_add(struct tw_types *types, uint64_t handle, bool shares);

/* Another thread may be given the handle before a free has returned, so a free has two steps.
 * The first gives NULL if no live type has the handle. */
struct tw_live_type *tw_types_begin_free(struct tw_types *types, uint64_t handle);
void tw_types_end_free(struct tw_types *types, struct tw_live_type *type, bool freed);

/* After a pause, a handle that was freed may be a new type's. */
void tw_types_forget_stale(struct tw_types *types);

/* The oldest live type; TAILQ_NEXT gives the others. */
const struct tw_live_type *tw_types_oldest(const struct tw_types *types);

#endif
