/* The calls that work on an existing datatype: commit, free and set_name. */
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"
#include "shim/wrap/call.h"

/* The program has freed a type that was made out of our sight, so there may be more such. */
static atomic_bool has_unseen_types;

static TW_INLINE uintptr_t pointed_to(uintptr_t pointer)
{
    return TW_LIKELY(pointer) ? tw_mpi_handle_at(pointer, 0) : 0;
}

static const char *pointer_fault(uintptr_t pointer, uintptr_t handle)
{
    return pointer ? tw_handle_fault(handle) : "a null pointer";
}

/* Around a call that is given the wrapper's frame, which a jump in its place would pop. */
static inline int keep_frame(int result)
{
    __asm__ volatile("" : "+r"(result));
    return result;
}

static TW_INLINE void book_commit(struct tw_site *site, int result, uintptr_t handle)
{
    tw_lock();
    if (TW_LIKELY(result == TW_MPI_SUCCESS))
        tw_count_commit(handle);
    tw_count_call(site);
    tw_unlock();
}

static __attribute__((noinline)) int commit(struct tw_target *target, uintptr_t argument0,
                                            struct tw_caller caller, struct tw_site *cached)
{
    const uintptr_t *arguments = TW_ARGUMENTS(1);
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, cached, TW_CALL_Type_commit, arguments, caller))
        return tw_watch_forward(&watch);
    uintptr_t handle = watch.handle;
    tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, pointer_fault(argument0, handle));
    tw_watch_suspect_stale(&watch, handle);
    if (!tw_watch_call(&watch) || !watch.site)
        return watch.result;
    book_commit(watch.site, watch.result, handle);
    return tw_watch_end(&watch, handle);
}

static TW_INLINE int dispatch_commit(struct tw_target *target, uintptr_t pointer,
                                     struct tw_caller caller)
{
    struct tw_site *site = tw_watch_peek(TW_CALL_Type_commit, caller.frame);
    tw_routine_f *routine = tw_watch_routine(site, target);
    uintptr_t handle = TW_LIKELY(routine) ? pointed_to(pointer) : 0;
    if (TW_UNLIKELY(!handle || handle == tw_mpi.null_datatype))
        return keep_frame(commit(target, pointer, caller, site));
    tw_watch_enter_routine(tw_watch_digest(TW_CALL_Type_commit, handle));
    int result = tw_invoke_with(1, routine, &pointer);
    if (!tw_watch_leave_routine())
        return result;
    book_commit(site, result, handle);
    if (TW_UNLIKELY(result != TW_MPI_SUCCESS))
        tw_watch_note_failure(site);
    return result;
}

/* Some libraries abort on these and others return success, so the ledger is the judge. */
static void accuse_free(struct tw_wrapped_call *watch, uintptr_t handle, struct tw_release release)
{
    struct tw_misuse misuse = {.kind = TW_FINDING_INVALID_FREE};
    bool certain = true;
    if (!watch->site || release.outcome == TW_RELEASED_LIBRARY_REFERENCE)
        return;
    if (!handle || handle == tw_mpi.null_datatype) {
        misuse.detail = pointer_fault(watch->arguments[0], handle);
    } else if (release.outcome == TW_RELEASE_PERMANENT || tw_predefined_name(handle)) {
        misuse.detail = "the datatype is predefined";
    } else if (!tw_watch_ledger_is_whole()) {
        return;
    } else if (release.outcome == TW_RELEASE_REPEATED) {
        misuse.detail = "already freed";
        misuse.created_at = release.site;
        misuse.freed_at = release.freed_at;
    } else {
        misuse.detail = "not a live datatype";
        certain = false;
    }
    if (certain || !has_unseen_types)
        tw_watch_accuse(watch, misuse, !certain);
}

static void book_callback(struct tw_wrapped_call *watch, struct tw_caller caller)
{
    watch->site = tw_capture_callback(watch->call, watch->arguments, caller);
    watch->ticket = tw_trace_before(watch->call, watch->arguments, watch->site->id);
    tw_lock();
    tw_count_call(watch->site);
    tw_unlock();
}

static void amend_free(const struct tw_wrapped_call *watch, uintptr_t handle,
                       struct tw_release release)
{
    tw_lock();
    if (watch->result != TW_MPI_SUCCESS)
        tw_count_free_undone(handle, release);
    else if (watch->late)
        tw_count_free(handle, watch->site);
    else if (watch->site && release.outcome == TW_RELEASE_UNKNOWN)
        has_unseen_types = true;
    tw_unlock();
}

static __attribute__((noinline)) int release_handle(struct tw_target *target, uintptr_t argument0,
                                                    struct tw_caller caller, struct tw_site *cached)
{
    const uintptr_t *arguments = TW_ARGUMENTS(1);
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, cached, TW_CALL_Type_free, arguments, caller))
        return tw_watch_forward(&watch);
    uintptr_t handle = watch.handle;

    /* Booked first, since another thread may be given this value before the call returns. But a
     * call after the end of MPI is all but sure to end the process instead. */
    struct tw_release release = {.outcome = TW_RELEASE_UNKNOWN};
    tw_lock();
    if (TW_LIKELY(!watch.late))
        release = tw_count_free(handle, watch.site);
    if (TW_LIKELY(watch.site))
        tw_count_call(watch.site);
    tw_unlock();
    if (TW_UNLIKELY(release.outcome != TW_RELEASED))
        accuse_free(&watch, handle, release);
    else if (TW_UNLIKELY(!watch.site))
        book_callback(&watch, caller);

    if (!tw_watch_call(&watch))
        return watch.result;
    if (TW_UNLIKELY(watch.result != TW_MPI_SUCCESS || release.outcome == TW_RELEASE_UNKNOWN))
        amend_free(&watch, handle, release);
    return tw_watch_end(&watch, handle);
}

static __attribute__((noinline)) void undo_routine_free(struct tw_site *site, uintptr_t handle,
                                                        struct tw_site *made_at, bool committed)
{
    tw_lock();
    tw_count_free_undone(handle, (struct tw_release){TW_RELEASED, committed, made_at, NULL});
    tw_unlock();
    tw_watch_note_failure(site);
}

static TW_INLINE int dispatch_free(struct tw_target *target, uintptr_t pointer,
                                   struct tw_caller caller)
{
    struct tw_site *site = tw_watch_peek(TW_CALL_Type_free, caller.frame);
    tw_routine_f *routine = tw_watch_routine(site, target);
    if (TW_UNLIKELY(!routine))
        return keep_frame(release_handle(target, pointer, caller, site));
    uintptr_t handle = pointed_to(pointer);
    struct tw_release release;
    tw_lock();
    if (TW_UNLIKELY(!tw_ledger_release_held(&tw_datatypes, handle, site, &release))) {
        tw_unlock();
        return keep_frame(release_handle(target, pointer, caller, site));
    }
    tw_count_freed(release.site);
    tw_count_call(site);
    tw_unlock();
    tw_watch_enter_routine(tw_watch_digest(TW_CALL_Type_free, handle));
    int result = tw_invoke_with(1, routine, &pointer);
    if (tw_watch_leave_routine() && TW_UNLIKELY(result != TW_MPI_SUCCESS))
        undo_routine_free(site, handle, release.site, release.committed);
    return result;
}

static int set_name(struct tw_target *target, const uintptr_t *arguments, struct tw_caller caller)
{
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, NULL, TW_CALL_Type_set_name, arguments, caller))
        return tw_watch_forward(&watch);
    uintptr_t handle = watch.handle;
    tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, pointer_fault(arguments[1], handle));
    tw_watch_suspect_stale(&watch, handle);
    if (!tw_watch_call(&watch) || !watch.site)
        return watch.result;
    tw_lock();
    struct tw_site *made_at = tw_ledger_site(&tw_datatypes, handle);
    if (watch.result == TW_MPI_SUCCESS && made_at && arguments[1])
        tw_site_set_name(made_at, (const char *)arguments[1]);
    tw_count_call(watch.site);
    tw_unlock();
    return tw_watch_end(&watch, handle);
}

TW_WRAP(Type_commit, 1, dispatch_commit(&next, argument0, TW_CALLER))
TW_WRAP(Type_free, 1, dispatch_free(&next, argument0, TW_CALLER))
TW_WRAP(Type_set_name, 2, set_name(&next, TW_ARGUMENTS(2), TW_CALLER))
