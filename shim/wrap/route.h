/* route.h: where a wrapper sends its call. That is the definition which the caller would have
 * reached without the shim, and a process may hold several: a second tool's, a serial stub's, and
 * those of MPI libraries that plugins have loaded privately. Any thread; all of it keeps errno. */
#ifndef TW_WRAP_ROUTE_H
#define TW_WRAP_ROUTE_H

#include <stdatomic.h>
#include <stdbool.h>

/* An MPI routine of any arity: see tw_invoke. */
typedef void tw_routine_f(void);

/* One name that the shim defines. */
struct tw_target {
    const char *name;
    /* The routine for callers whose calls have been counted before, by whether it is narrower. Both
     * are NULL unless all callers agree. Only the narrower one publishes data: the rows below. */
    _Atomic(tw_routine_f *) fast_path[2];
    /* For requests: the watched MPI's own routine, if every caller would reach it; else NULL. Its
     * store releases tw_mpi, and `is_wide`, which says that requests are pointers. */
    _Atomic(tw_routine_f *) direct;
    struct tw_target *next_direct;
    atomic_bool varies, is_listed, is_wide;
    atomic_int call, older_call; /* their rows, set before any narrower route is given out */
};

struct tw_route {
    tw_routine_f *routine; /* NULL if there is none */
    bool is_watched;       /* it leads to the rank's MPI */
    bool is_narrower;      /* the library lacks this large-count call, so this is the older one */
    bool is_direct;        /* to that MPI itself, and not to a tool */
};

static inline tw_routine_f *tw_target_direct(struct tw_target *target)
{
    return atomic_load_explicit(&target->direct, memory_order_acquire);
}

static inline bool tw_target_is_wide(struct tw_target *target)
{
    return atomic_load_explicit(&target->is_wide, memory_order_relaxed);
}

/* The first call that reaches an MPI library starts the rank. */
struct tw_route tw_route_of(struct tw_target *target, const void *return_address);

/* The same, but never from memory, for the calls that start and end MPI. */
struct tw_route tw_route_afresh(struct tw_target *target, const void *return_address,
                                bool starts_mpi);

/* Forgets all routes, so that each target's next call takes the slow path. */
void tw_routes_forget(void);

/* Forgets all routes if an object has been unloaded since they were found. On a work stack. */
void tw_routes_check(void);

#endif
