/* call.h: what happens around every watched call, whatever it does to its handles.
 *
 * One call of the program may reach the shim twice: under its PMPI_ name from a second tool, or
 * under a newer name from the library. The outer one counts; the inner one is only forwarded. */
#ifndef TW_WRAP_CALL_H
#define TW_WRAP_CALL_H

#include "shim/capture.h"
#include "shim/core/counters.h"
#include "shim/core/findings.h"
#include "shim/rank.h"
#include "shim/wrap/forward.h"

struct tw_thread {
    /* A digest of the innermost call that this thread has inside MPI, or 0. An error handler may
     * have jumped out of that call, and its stack may be gone, so this must point to nothing. */
    uint64_t active;
    uintptr_t last_created[TW_KIND_COUNT]; /* by the program, since the active constructor began */
    uint32_t random;
};

extern _Thread_local struct tw_thread tw_thread;

/* Kept small: clearing a larger one shows in the cost of a traced call. */
struct tw_wrapped_call {
    enum tw_call call;
    enum tw_kind kind;
    const uintptr_t *arguments;
    struct tw_caller caller;
    uintptr_t handle;     /* the first that it is given, or 0; afterwards, any that it made */
    struct tw_site *site; /* NULL if the call is the library's own */
    bool is_site_to_come;
    bool late;                   /* MPI has been finalized */
    bool accused, provisionally; /* a finding is counted; until the call succeeds */
    int result;
    struct tw_changing *finding;
    uint64_t ticket; /* the trace's */
    union {          /* what the first step keeps for the second */
        uintptr_t created_earlier;
        struct tw_release release;
    };
};

/* What one sort of call does before and after the real call. One of them counts the call. */
struct tw_steps {
    void (*before)(struct tw_wrapped_call *wrapped), (*after)(struct tw_wrapped_call *wrapped);
};

/* Those of the roles that make one handle. */
extern const struct tw_steps tw_constructor_steps;

/* The slow path: finds the call's site, then checks, traces, times and makes the call. One that is
 * not to be counted takes neither step. `cached` is what the fast path has found, or NULL. */
int tw_wrapped_call_run(const struct tw_steps *steps, enum tw_call call, struct tw_target *target,
                        const uintptr_t *arguments, struct tw_caller caller,
                        struct tw_site *cached);

/* Defines the wrappers of a row whose role is irregular, and whose arity is `n`. */
#define TW_WRAP_IRREGULAR(name, n, steps)                                                          \
    TW_WRAP(name, n,                                                                               \
            tw_wrapped_call_run(&steps, TW_CALL_##name, &next, TW_ARGUMENTS(n), TW_CALLER, NULL))

/* The digest of any call but a constructor. Going by roles pairs a kind's several frees, of which
 * the library may call one from another. */
static TW_INLINE uint64_t tw_wrapped_call_digest(const struct tw_call_info *row, uintptr_t handle)
{
    return ((uint64_t)handle * TW_KIND_COUNT + row->kind) * TW_ROLE_COUNT + row->role;
}

/* tw_count_call, for a step that does not hold tw_lock. */
void tw_wrapped_call_count(const struct tw_wrapped_call *wrapped);

/* tw_count_event, which opens the fast path once the batch has all of its events. Hold tw_lock. */
void tw_wrapped_call_add_event(const struct tw_site *site, int result, uintptr_t handle,
                               uint64_t time_ns);

/* Records a finding before the call, unless it has one or is the library's. */
void tw_wrapped_call_accuse(struct tw_wrapped_call *wrapped, struct tw_misuse misuse,
                            bool provisionally);

/* The same for a call that MPI is expected to refuse: for `fault`, or, if that is NULL, because its
 * handle has been freed. */
void tw_wrapped_call_suspect(struct tw_wrapped_call *wrapped, const char *fault);

/* The usual first step: the same with the fault that the signature shows. */
void tw_wrapped_call_check(struct tw_wrapped_call *wrapped);

/* For a call that MPI has refused, although nothing was suspected. */
void tw_wrapped_call_note_failure(enum tw_call call, const struct tw_site *site);

/* Whether a kind's ledger has seen every call, so that it can prove a misuse: of a handle that it
 * does not know, or else of one that it saw freed. */
bool tw_ledger_is_whole(enum tw_kind kind, bool is_for_unknown);

#endif
