/* The calls that start and end MPI, and the one that unloads code. */
#include <dlfcn.h>

#include "shim/rank.h"
#include "shim/stack/modules.h"
#include "shim/wrap/forward.h"

static int forward_then(void (*on_success)(void), struct tw_target *target,
                        const uintptr_t *arguments)
{
    tw_rank_start();
    int result = tw_forward(target, arguments);
    if (result == TW_MPI_SUCCESS)
        on_success();
    return result;
}

static int abort_job(struct tw_target *target, const uintptr_t *arguments)
{
    tw_rank_last_words();
    return tw_forward(target, arguments);
}

static int finalize(struct tw_target *target)
{
    tw_rank_finalizing();
    return forward_then(tw_rank_finalized, target, (const uintptr_t[TW_CALL_MAX_ARGUMENTS]){0});
}

TW_WRAP(Init, 2, forward_then(tw_rank_initialized, &next, TW_ARGUMENTS(2)))
TW_WRAP(Init_thread, 4, forward_then(tw_rank_initialized, &next, TW_ARGUMENTS(4)))
TW_WRAP(Abort, 2, abort_job(&next, TW_ARGUMENTS(2)))

/* MPI_Session_init is left alone: programs test for it to learn whether their MPI has sessions. */
TW_WRAP(Session_finalize, 1, forward_then(tw_rank_session_closed, &next, TW_ARGUMENTS(1)))

TW_EXPORT int MPI_Finalize(void)
{
    static struct tw_target next = {.name = "MPI_Finalize"};
    return finalize(&next);
}

TW_EXPORT int PMPI_Finalize(void)
{
    static struct tw_target next = {.name = "PMPI_Finalize"};
    return finalize(&next);
}

/* The next library may get the same addresses, and cached stacks would then name the wrong one. */
TW_EXPORT int dlclose(void *handle)
{
    static _Atomic(void *) known;
    void *next = known;
    if (!next)
        known = next = dlsym(RTLD_NEXT, "dlclose");
    int result = next ? ((int (*)(void *))next)(handle) : -1;
    if (tw_rank_mode == TW_RANK_COUNTING && !tw_lock_is_mine())
        tw_modules_sweep();
    return result;
}
