/* The calls that hand out any number of datatypes, of which the derived ones need a free. */
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"
#include "shim/wrap/call.h"

static void book_result(const struct tw_wrapped_call *watch, uintptr_t handle)
{
    if (tw_mpi_envelope(handle).origin != TW_TYPE_DERIVED)
        return;
    tw_lock();
    /* A library may make a view's types by calls that we saw, and then hand them over. */
    if (watch->call == TW_CALL_File_get_view)
        tw_ledger_disown(&tw_datatypes, handle);
    /* MPICH gives another reference to the old handle, and Open MPI a new handle. */
    tw_count_created(watch->site, tw_ledger_retain(&tw_datatypes, handle, watch->site));
    tw_unlock();
}

static int finish(const struct tw_wrapped_call *watch, uintptr_t handle)
{
    if (watch->site) {
        tw_lock();
        tw_count_call(watch->site);
        tw_unlock();
    }
    return tw_watch_end(watch, handle);
}

/* `datatypes` is the array of results. */
static int get_contents(struct tw_target *target, const uintptr_t *arguments,
                        struct tw_caller caller, enum tw_call call, uintptr_t datatypes)
{
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, NULL, call, arguments, caller))
        return tw_watch_forward(&watch);
    uintptr_t handle = watch.handle;
    tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, tw_handle_fault(handle));
    tw_watch_suspect_stale(&watch, handle);
    if (tw_predefined_name(handle))
        tw_watch_suspect(&watch, TW_FINDING_FAILED_CALL, "a predefined datatype has no contents");
    if (!tw_watch_call(&watch))
        return watch.result;
    size_t count = watch.result == TW_MPI_SUCCESS ? tw_mpi_envelope(handle).datatypes : 0;
    size_t room = call == TW_CALL_Type_get_contents ? (uint32_t)arguments[3] : arguments[4];
    for (size_t i = 0; datatypes && i < count && i < room; i++)
        book_result(&watch, tw_mpi_handle_at(datatypes, i));
    return finish(&watch, handle);
}

static int get_view(struct tw_target *target, const uintptr_t *arguments, struct tw_caller caller)
{
    uintptr_t etype = arguments[2], filetype = arguments[3];
    struct tw_wrapped_call watch;
    if (!tw_watch_begin(&watch, target, NULL, TW_CALL_File_get_view, arguments, caller))
        return tw_watch_forward(&watch);
    if (!tw_watch_call(&watch))
        return watch.result;
    if (watch.result != TW_MPI_SUCCESS)
        return finish(&watch, 0);
    book_result(&watch, tw_mpi_handle_at(etype, 0));
    book_result(&watch, tw_mpi_handle_at(filetype, 0));
    return finish(&watch, tw_mpi_handle_at(filetype, 0));
}

TW_WRAP(Type_get_contents, 7,
        get_contents(&next, TW_ARGUMENTS(7), TW_CALLER, TW_CALL_Type_get_contents, argument6))
TW_WRAP(Type_get_contents_c, 9,
        get_contents(&next, TW_ARGUMENTS(9), TW_CALLER, TW_CALL_Type_get_contents_c, argument8))
TW_WRAP(File_get_view, 5, get_view(&next, TW_ARGUMENTS(5), TW_CALLER))
