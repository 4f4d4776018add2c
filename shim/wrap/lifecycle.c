/* The calls that start and end MPI, and the one that unloads code. */
#include "shim/wrap/lifecycle.h"

#include "shim/host/work_stack.h"
#include "shim/loader/bypass.h"
#include "shim/loader/scope.h"
#include "shim/rank.h"
#include "shim/stack/modules.h"
#include "shim/wrap/forward.h"

struct stage {
    bool starts_mpi;
    void (*before)(void), (*on_success)(void); /* may be NULL */
};

static const struct stage initializing = {true, NULL, tw_rank_initialized},
                          finalizing = {false, tw_rank_finalizing, tw_rank_finalized},
                          closing_session = {false, NULL, tw_rank_session_closed},
                          aborting = {false, tw_rank_leaving, NULL};

static int pass(const struct stage *stage, struct tw_target *target, const uintptr_t *arguments,
                const void *return_address)
{
    struct tw_route route = tw_route_afresh(target, return_address, stage->starts_mpi);
    if (route.is_watched && stage->before)
        stage->before();
    int result = tw_forward(target, route, arguments);
    if (route.is_watched && stage->on_success && result == TW_MPI_SUCCESS)
        stage->on_success();
    /* A call that comes too late must be on record before MPI aborts for it. */
    if (tw_rank_is_finalized)
        tw_routes_forget();
    return result;
}

TW_WRAP(Init, 2, pass(&initializing, &next, TW_ARGUMENTS(2), TW_RETURN))
TW_WRAP(Init_thread, 4, pass(&initializing, &next, TW_ARGUMENTS(4), TW_RETURN))
TW_WRAP(Abort, 2, pass(&aborting, &next, TW_ARGUMENTS(2), TW_RETURN))
TW_WRAP(Finalize, 0, pass(&finalizing, &next, TW_NO_ARGUMENTS, TW_RETURN))

int tw_close_session(struct tw_target *target, const uintptr_t *arguments,
                     const void *return_address)
{
    return pass(&closing_session, target, arguments, return_address);
}

static _Atomic uintptr_t next_dlclose;

static void find_next_dlclose(void *unused)
{
    (void)unused;
    next_dlclose = tw_scope_find(NULL, "dlclose").address;
}

static void before_unloading(void *handle)
{
    if (!next_dlclose)
        tw_loader_visit(find_next_dlclose, NULL);
    if (handle && !tw_lock_is_mine())
        tw_bypass_check(handle);
}

/* The next library may get the same addresses, and cached stacks and routes would then be wrong. */
static void after_unloading(void *unused)
{
    (void)unused;
    tw_routes_check();
    if (tw_rank_mode == TW_RANK_COUNTING && !tw_lock_is_mine())
        tw_modules_sweep();
}

TW_EXPORT int dlclose(void *handle)
{
    tw_work_stack_run(before_unloading, handle);
    int result = next_dlclose ? ((int (*)(void *))next_dlclose)(handle) : -1;
    tw_work_stack_run(after_unloading, NULL);
    return result;
}
