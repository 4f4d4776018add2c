/* The wrappers that come from the table of calls: each role's steps on the slow path, and its fast
 * path. Nearly every call takes the fast path, which is for the program's own calls from a site
 * that it has often used, with nothing to time, trace or report. */
#include <string.h>

#include "shim/core/sizes.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/ceilings.h"
#include "shim/mpi/estimate.h"
#include "shim/mpi/predefined.h"
#include "shim/request/make.h"
#include "shim/trace/trace.h"
#include "shim/wrap/datatype.h"

/* tw_calls and tw_kinds again, where the compiler can see them: in a wrapper they are constant. */
static const struct tw_call_info rows[] = TW_CALL_INFOS;
static const struct tw_kind_info kinds[] = {TW_KINDS(TW_KIND_ROW)};

/* For what is seldom called, so that on the fast path the arguments can stay in registers. The copy
 * also rules out a tail call, which would pop the frame that a tw_caller points to. */
#define COPY_OF_ARGUMENTS ((const uintptr_t[]){TW_LIST_13(TW_ELEMENT)})

static TW_INLINE struct tw_site *fast_path_site(enum tw_call call, const void *frame)
{
    if (TW_UNLIKELY(!tw_journal.fast_path) || TW_UNLIKELY(tw_thread.active))
        return NULL;
    return tw_stack_cache_find(call, frame);
}

static TW_INLINE bool takes_large_counts(const struct tw_call_info *row)
{
    return strchr(row->signature, 'c') || strchr(row->signature, 'C');
}

/* Where the fast path leads; nowhere if the call must take the slow one. Under Python it also
 * replaces the native part of a site with the whole. */
static TW_INLINE struct tw_route fast_path_route(enum tw_call call, struct tw_site **site,
                                                 struct tw_target *target)
{
    struct tw_route route = {.is_watched = true};
    if (TW_UNLIKELY(!*site))
        return route;
    if (TW_UNLIKELY(tw_site_is_due(*site)) &&
        (!(*site)->script_key || tw_site_is_due(*site = tw_capture_known_script(*site))))
        return route;
    /* In a real program it has left the nearest cache, and the real call can hide that. */
    __builtin_prefetch(&(*site)->total->created, 1);
    route.routine = atomic_load_explicit(&target->fast_path[false], memory_order_relaxed);
    route.is_narrower = !route.routine && takes_large_counts(&rows[call]);
    if (route.is_narrower)
        route.routine = target->fast_path[true];
    return route;
}

/* Makes the real call. Returns false in the child of a fork that a callback made meanwhile. */
static TW_INLINE bool fast_path_call(enum tw_call call, struct tw_site *site,
                                     const struct tw_target *target, struct tw_route route,
                                     const uintptr_t *arguments, uint64_t digest, int *result)
{
    tw_site_count_down(site);
    tw_thread.active = digest;
    *result = route.is_narrower ? tw_forward(target, route, COPY_OF_ARGUMENTS)
                                : tw_invoke(route.routine, rows[call].arity, arguments);
    tw_thread.active = 0;
    return TW_LIKELY(tw_rank_mode == TW_RANK_COUNTING);
}

static TW_INLINE uintptr_t out_pointer(const struct tw_call_info *row, const uintptr_t *arguments)
{
    return arguments[strchr(row->signature, 'o') - row->signature];
}

/* The handle that a constructor has made, or 0 if it made none that needs a free. A datatype's
 * constructor never gives the null handle. */
static TW_INLINE uintptr_t handle_made(const struct tw_call_info *row, const uintptr_t *arguments)
{
    uintptr_t handle = tw_argument_handle(row->kind, 'p', out_pointer(row, arguments));
    if (kinds[row->kind].traits & TW_TRAIT_SHARED)
        return tw_predefined_name(row->kind, handle) ? 0 : handle;
    return row->kind != TW_KIND_DATATYPE && handle == tw_mpi.null[row->kind] ? 0 : handle;
}

static TW_INLINE void count_start(enum tw_kind kind)
{
    if (!(kinds[kind].traits & TW_TRAIT_CONTEXT))
        return;
    tw_lock();
    tw_ceilings_count_pending(kind, 1);
    tw_unlock();
}

/* Returns the handle, or 0. */
static TW_INLINE uintptr_t count_create(enum tw_call call, struct tw_site *site, int result,
                                        const uintptr_t *arguments)
{
    const struct tw_call_info *row = &rows[call];
    struct tw_ledger *ledger = &tw_ledgers[row->kind];
    uintptr_t handle = TW_LIKELY(result == TW_MPI_SUCCESS) ? handle_made(row, arguments) : 0;
    tw_lock();
    if (kinds[row->kind].traits & TW_TRAIT_CONTEXT)
        tw_ceilings_count_pending(row->kind, -1);
    /* A tool may have made the handle by another constructor, which has then counted it. */
    bool is_new = handle && handle != tw_thread.last_created[row->kind];
    if (TW_LIKELY(is_new)) {
        /* ROMIO gets this group by a call that we saw, and then hands it over. */
        if (call == TW_CALL_File_get_group)
            tw_ledger_disown(ledger, handle);
        tw_count_created(row->kind, site,
                         row->role == TW_ROLE_RETAIN ? tw_ledger_retain(ledger, handle, site)
                                                     : tw_ledger_create(ledger, handle, site));
        if (kinds[row->kind].traits & TW_TRAIT_SHARED && site)
            tw_ledger_note_variable(ledger, handle, out_pointer(row, arguments));
    }
    tw_count_call(site);
    tw_unlock();
    if (is_new && site && TW_UNLIKELY(tw_estimate_is_needed(call, row, site, arguments)))
        tw_estimate_created(call, site, handle, COPY_OF_ARGUMENTS);
    return handle;
}

static const char *constructor_fault(enum tw_call call, const uintptr_t *arguments)
{
    if (rows[call].role == TW_ROLE_OPEN)
        return NULL;
    return rows[call].kind == TW_KIND_DATATYPE ? tw_datatype_fault(call, arguments)
                                               : tw_arguments_fault(call, arguments);
}

static void before_create(struct tw_wrapped_call *wrapped)
{
    if (wrapped->site)
        tw_wrapped_call_suspect(wrapped, constructor_fault(wrapped->call, wrapped->arguments));
    wrapped->created_earlier = tw_thread.last_created[wrapped->kind];
    tw_thread.last_created[wrapped->kind] = 0;
    count_start(wrapped->kind);
}

static void after_create(struct tw_wrapped_call *wrapped)
{
    wrapped->handle =
        count_create(wrapped->call, wrapped->site, wrapped->result, wrapped->arguments);
    tw_thread.last_created[wrapped->kind] =
        wrapped->site ? wrapped->handle : wrapped->created_earlier;
    if (wrapped->handle)
        tw_ceilings_review(wrapped->kind);
}

const struct tw_steps tw_constructor_steps = {before_create, after_create};

static TW_INLINE int create(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                            struct tw_caller caller)
{
    const struct tw_call_info *row = &rows[call];
    if (call == TW_CALL_Comm_idup)
        return tw_request_make_with_communicator(call, target, COPY_OF_ARGUMENTS, caller);
    struct tw_site *site = fast_path_site(call, caller.frame);
    struct tw_route route = fast_path_route(call, &site, target);
    if (TW_UNLIKELY(!route.routine) || (TW_UNLIKELY(tw_arguments_need_check(row, arguments)) &&
                                        constructor_fault(call, COPY_OF_ARGUMENTS)))
        return tw_wrapped_call_run(&tw_constructor_steps, call, target, COPY_OF_ARGUMENTS, caller,
                                   site);
    int result;
    tw_thread.last_created[row->kind] = 0;
    count_start(row->kind);
    if (!fast_path_call(call, site, target, route, arguments, tw_arguments_digest(row, arguments),
                        &result))
        return result;
    count_create(call, site, result, arguments);
    if (TW_UNLIKELY(result != TW_MPI_SUCCESS))
        tw_wrapped_call_note_failure(call, site);
    return result;
}

static TW_INLINE void count_commit(enum tw_kind kind, struct tw_site *site, int result,
                                   uintptr_t handle)
{
    tw_lock();
    if (TW_LIKELY(site && result == TW_MPI_SUCCESS))
        tw_count_commit(kind, handle);
    tw_count_call(site);
    tw_unlock();
}

static void after_commit(struct tw_wrapped_call *wrapped)
{
    count_commit(wrapped->kind, wrapped->site, wrapped->result, wrapped->handle);
}

static TW_INLINE int commit(enum tw_call call, struct tw_target *target, const uintptr_t *arguments,
                            struct tw_caller caller)
{
    static const struct tw_steps steps = {tw_wrapped_call_check, after_commit};
    const enum tw_kind kind = rows[call].kind;
    struct tw_site *site = fast_path_site(call, caller.frame);
    struct tw_route route = fast_path_route(call, &site, target);
    uintptr_t handle = TW_LIKELY(route.routine) ? tw_argument_handle(kind, 'p', arguments[0]) : 0;
    if (TW_UNLIKELY(!handle || handle == tw_mpi.null[kind]))
        return tw_wrapped_call_run(&steps, call, target, COPY_OF_ARGUMENTS, caller, site);
    int result;
    if (!fast_path_call(call, site, target, route, arguments,
                        tw_wrapped_call_digest(&rows[call], handle), &result))
        return result;
    count_commit(kind, site, result, handle);
    if (TW_UNLIKELY(result != TW_MPI_SUCCESS))
        tw_wrapped_call_note_failure(call, site);
    return result;
}

/* A getter may give a predefined handle, which is not counted, and the program frees that too. */
static TW_INLINE bool is_uncounted_reference(enum tw_kind kind, uintptr_t handle)
{
    return kinds[kind].traits & TW_TRAIT_SHARED && handle != tw_mpi.null[kind] &&
           tw_predefined_name(kind, handle);
}

/* Some libraries abort on these and others return success, so the ledger is the judge. */
static void accuse_free(struct tw_wrapped_call *wrapped)
{
    const struct tw_handle_faults *faults = &tw_handle_faults[wrapped->kind];
    const struct tw_release *release = &wrapped->release;
    struct tw_misuse misuse = {.type = TW_FINDING_INVALID_FREE};
    bool certain = true;
    if (!wrapped->site || release->outcome == TW_RELEASED_LIBRARY_REFERENCE ||
        is_uncounted_reference(wrapped->kind, wrapped->handle))
        return;
    if (!wrapped->handle || wrapped->handle == tw_mpi.null[wrapped->kind]) {
        misuse.detail = tw_arguments_fault(wrapped->call, wrapped->arguments);
    } else if (release->outcome == TW_RELEASE_PERMANENT ||
               tw_predefined_name(wrapped->kind, wrapped->handle)) {
        misuse.detail = faults->predefined;
    } else if (!tw_ledger_is_whole(wrapped->kind, release->outcome != TW_RELEASE_REPEATED)) {
        return;
    } else if (release->outcome == TW_RELEASE_REPEATED) {
        misuse.detail = "already freed";
        misuse.created_at = release->site;
        misuse.freed_at = release->freed_at;
    } else {
        misuse.detail = faults->unknown;
        certain = false;
    }
    if (certain || !(kinds[wrapped->kind].traits & TW_TRAIT_CALLBACK))
        tw_wrapped_call_accuse(wrapped, misuse, !certain);
}

/* The library has freed a handle of the program's, so one of the program's callbacks did it. */
static void count_callback(struct tw_wrapped_call *wrapped)
{
    wrapped->site =
        tw_capture(NULL, wrapped->call, wrapped->arguments, wrapped->caller, TW_IN_CALLBACK);
    wrapped->ticket = tw_trace_before(wrapped->call, wrapped->arguments, wrapped->site->id);
    tw_wrapped_call_count(wrapped);
}

/* A free is counted first, since another thread may be given this value before the call returns.
 * But a call after the end of MPI is all but sure to end the process instead. */
static void before_free(struct tw_wrapped_call *wrapped)
{
    tw_lock();
    if (kinds[wrapped->kind].traits & TW_TRAIT_SHARED)
        tw_ledger_prefer_variable(&tw_ledgers[wrapped->kind], wrapped->handle,
                                  wrapped->arguments[0]);
    wrapped->release = wrapped->late ? (struct tw_release){.outcome = TW_RELEASE_UNKNOWN}
                                     : tw_count_free(wrapped->kind, wrapped->handle, wrapped->site);
    tw_count_call(wrapped->site);
    tw_unlock();
    if (wrapped->release.outcome != TW_RELEASED)
        accuse_free(wrapped);
    else if (!wrapped->site)
        count_callback(wrapped);
}

/* MPI_File_close may report an error in writing, and yet have closed the file. */
static bool is_gone(enum tw_kind kind, int result, uintptr_t pointer)
{
    return result == TW_MPI_SUCCESS || tw_argument_handle(kind, 'p', pointer) == tw_mpi.null[kind];
}

/* Bytes are taken off only after the call, so that a failed one has none to put back. */
static TW_INLINE void drop_size(enum tw_kind kind, const struct tw_release *release)
{
    if (tw_size_is_kept_for(kind) && release->outcome == TW_RELEASED && TW_UNLIKELY(release->size))
        tw_size_drop(release->site, release->size);
}

static void after_free(struct tw_wrapped_call *wrapped)
{
    bool is_freed = is_gone(wrapped->kind, wrapped->result, wrapped->arguments[0]);
    if (is_freed && wrapped->release.outcome != TW_RELEASE_UNKNOWN) {
        drop_size(wrapped->kind, &wrapped->release);
        return;
    }
    tw_lock();
    if (!is_freed)
        tw_count_free_undone(wrapped->kind, wrapped->handle, wrapped->release);
    else if (wrapped->late)
        wrapped->release = tw_count_free(wrapped->kind, wrapped->handle, wrapped->site);
    tw_unlock();
    if (is_freed)
        drop_size(wrapped->kind, &wrapped->release);
    if (is_freed && !wrapped->late && wrapped->site && wrapped->handle &&
        !tw_predefined_name(wrapped->kind, wrapped->handle))
        tw_journal_note_kind_gaps(TW_KIND_BIT(wrapped->kind), TW_KIND_GAP_UNSEEN);
}

/* `made_at` is NULL if there is nothing to undo. */
static __attribute__((noinline)) void undo_fast_free(enum tw_call call, struct tw_site *site,
                                                     uintptr_t handle, struct tw_site *made_at,
                                                     bool committed, uint32_t size)
{
    tw_lock();
    if (made_at)
        tw_count_free_undone(site->kind, handle,
                             (struct tw_release){TW_RELEASED, committed, made_at, .size = size});
    tw_unlock();
    tw_wrapped_call_note_failure(call, site);
}

static TW_INLINE int release(enum tw_call call, struct tw_target *target,
                             const uintptr_t *arguments, struct tw_caller caller)
{
    static const struct tw_steps steps = {before_free, after_free};
    const enum tw_kind kind = rows[call].kind;
    struct tw_site *site = fast_path_site(call, caller.frame);
    struct tw_route route = fast_path_route(call, &site, target);
    if (TW_UNLIKELY(!route.routine))
        return tw_wrapped_call_run(&steps, call, target, COPY_OF_ARGUMENTS, caller, site);
    uintptr_t handle = tw_argument_handle(kind, 'p', arguments[0]);
    struct tw_release held = {.site = NULL};
    tw_lock();
    if (kinds[kind].traits & TW_TRAIT_SHARED)
        tw_ledger_prefer_variable(&tw_ledgers[kind], handle, arguments[0]);
    if (TW_LIKELY(tw_ledger_release_held(&tw_ledgers[kind], handle, site, &held))) {
        tw_count_freed(kind, held.site);
    } else if (!is_uncounted_reference(kind, handle)) {
        tw_unlock();
        return tw_wrapped_call_run(&steps, call, target, COPY_OF_ARGUMENTS, caller, site);
    }
    tw_count_call(site);
    tw_unlock();
    int result;
    if (!fast_path_call(call, site, target, route, arguments,
                        tw_wrapped_call_digest(&rows[call], handle), &result))
        return result;
    bool is_freed = is_gone(kind, result, arguments[0]);
    if (TW_UNLIKELY(result != TW_MPI_SUCCESS))
        undo_fast_free(call, site, handle, is_freed ? NULL : held.site, held.committed, held.size);
    if (is_freed)
        drop_size(kind, &held);
    return result;
}

#define WRAP_WITH(function, name, arity)                                                           \
    TW_WRAP(name, arity, function(TW_CALL_##name, &next, TW_ARGUMENTS(arity), TW_CALLER))
#define WRAP_CREATE(name, arity) WRAP_WITH(create, name, arity)
#define WRAP_RETAIN(name, arity) WRAP_WITH(create, name, arity)
#define WRAP_OPEN(name, arity) WRAP_WITH(create, name, arity)
#define WRAP_COMMIT(name, arity) WRAP_WITH(commit, name, arity)
#define WRAP_FREE(name, arity) WRAP_WITH(release, name, arity)
#define WRAP_IRREGULAR_CREATE(name, arity)
#define WRAP_IRREGULAR_USE(name, arity)
#define WRAP(number, name, kind, role, arity, ...) WRAP_##role(name, arity)

TW_EXPORTED_CALLS(WRAP)
