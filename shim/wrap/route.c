#include "shim/wrap/route.h"

#include "shim/common/calls.h"
#include "shim/common/environment.h"
#include "shim/common/hash.h"
#include "shim/core/journal.h"
#include "shim/core/memo.h"
#include "shim/host/work_stack.h"
#include "shim/loader/bypass.h"
#include "shim/loader/mpi_objects.h"
#include "shim/loader/optional.h"
#include "shim/mpi/library.h"
#include "shim/rank.h"
#include "shim/stack/cache.h"

enum {
    ROW_BITS = 7
};

/* Above any address of a program's. */
#define WATCHED (UINT64_C(1) << 63)
#define NARROWER (UINT64_C(1) << 62)
#define DIRECT (UINT64_C(1) << 61)

static struct tw_memo_row routes[1 << ROW_BITS];
static atomic_uint epoch;
static _Atomic uint64_t unloads;
static _Atomic(struct tw_target *) direct_targets; /* that have ever had one */

struct request {
    struct tw_target *target;
    const void *return_address;
    bool starts_mpi;
    struct tw_route route;
};

/* A route that is the same for all callers has no return address. */
static uint64_t key_of(const struct tw_target *target, const void *return_address, unsigned when)
{
    uint64_t key = ((uintptr_t)target ^ (uint64_t)when << 48) * TW_SCRAMBLE;
    return ((key ^ key >> 32) + (uintptr_t)return_address) * TW_SCRAMBLE;
}

static void remember(uint64_t key, struct tw_route route)
{
    tw_memo_add(routes, ROW_BITS, key,
                (uintptr_t)route.routine | (route.is_watched ? WATCHED : 0) |
                    (route.is_narrower ? NARROWER : 0) | (route.is_direct ? DIRECT : 0));
}

void tw_routes_forget(void)
{
    epoch++;
    for (struct tw_target *target = direct_targets; target; target = target->next_direct)
        target->direct = NULL;
}

void tw_routes_check(void)
{
    uint64_t removed = tw_loader_visit(NULL, NULL).removed;
    if (atomic_exchange(&unloads, removed) == removed)
        return;
    tw_routes_forget();
    /* A cached stack would lead to a target's routine without asking. */
    if (tw_rank_library() && !tw_mpi_library_is_loaded(tw_rank_library())) {
        tw_stack_cache_invalidate();
        tw_optional_names_follow(0);
    }
}

static void offer_to_fast_path(struct tw_target *target, struct tw_route route)
{
    tw_routine_f *earlier = NULL;
    atomic_compare_exchange_strong(&target->fast_path[route.is_narrower], &earlier, route.routine);
    if ((earlier && earlier != route.routine) || target->fast_path[!route.is_narrower])
        target->varies = true;
    if (target->varies)
        target->fast_path[false] = target->fast_path[true] = NULL;
}

/* A call by a PMPI_ name may be one that a tool passes on, and that the shim has seen before. */
static bool has_no_tool(struct tw_call_origin origin)
{
    return *origin.name++ != 'P' || tw_mpi_destination(&origin).is_direct;
}

static void offer_directly(struct tw_target *target, tw_routine_f *routine)
{
    if (!atomic_exchange(&target->is_listed, true)) {
        target->next_direct = direct_targets;
        while (!atomic_compare_exchange_weak(&direct_targets, &target->next_direct, target))
            continue;
    }
    target->is_wide = tw_mpi.is_wide[TW_KIND_REQUEST];
    target->direct = routine;
}

/* A program that tests for a name as a weak symbol finds the shim's, and so must be served. */
static struct tw_destination find_narrower(struct tw_target *target, struct tw_call_origin origin)
{
    target->call = tw_call_find(origin.name + (origin.name[0] == 'P'));
    target->older_call = tw_call_narrower(target->call);
    if (target->older_call < 0)
        return (struct tw_destination){0};
    origin.name = tw_calls[target->older_call].profiled_name;
    return tw_mpi_destination(&origin);
}

static void look_up(void *data)
{
    struct request *request = data;
    struct tw_target *target = request->target;
    tw_routes_check();
    unsigned when = epoch;
    uintptr_t library = tw_rank_library();
    bool counts = tw_rank_mode == TW_RANK_COUNTING && tw_mpi_library_is_loaded(library);
    struct tw_call_origin origin = {target->name, (uintptr_t)request->return_address,
                                    counts ? library : 0,
                                    request->starts_mpi ? !library : tw_rank_is_active()};
    struct tw_destination found = tw_mpi_destination(&origin);
    bool is_narrower = !found.routine;
    if (is_narrower)
        found = find_narrower(target, origin);
    /* Before MPI has started, no optional call can have been missed. */
    if (request->starts_mpi && found.library && !counts && !tw_is_disabled())
        tw_optional_names_follow(found.library);
    request->route = (struct tw_route){(tw_routine_f *)found.routine,
                                       found.library && tw_rank_meet(found.library), is_narrower,
                                       found.is_direct};
    if (library && tw_rank_library() != library)
        when = ++epoch;
    if (found.library && !request->route.is_watched)
        tw_bypass_note(found.library);
    if (request->route.is_watched && tw_rank_mode == TW_RANK_COUNTING) {
        offer_to_fast_path(target, request->route);
        if (tw_journal_watches(TW_KIND_REQUEST) && found.is_direct && found.is_for_all &&
            !is_narrower && !tw_rank_is_finalized && has_no_tool(origin))
            offer_directly(target, request->route.routine);
    }
    /* A guess about a stub's caller does not hold for the next call from that address. */
    if (found.routine && (found.library || !found.is_guess))
        remember(key_of(target, found.is_for_all ? NULL : request->return_address, when),
                 request->route);
}

struct tw_route tw_route_afresh(struct tw_target *target, const void *return_address,
                                bool starts_mpi)
{
    struct request request = {target, return_address, starts_mpi, {0}};
    tw_work_stack_run(look_up, &request);
    return request.route;
}

struct tw_route tw_route_of(struct tw_target *target, const void *return_address)
{
    unsigned when = epoch;
    uint64_t packed = tw_memo_find(routes, ROW_BITS, key_of(target, NULL, when));
    if (!packed && !(packed = tw_memo_find(routes, ROW_BITS, key_of(target, return_address, when))))
        return tw_route_afresh(target, return_address, false);
    return (struct tw_route){(tw_routine_f *)(packed & ~(WATCHED | NARROWER | DIRECT)),
                             packed & WATCHED, packed & NARROWER, packed & DIRECT};
}
