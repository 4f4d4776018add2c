#include "shim/request/use.h"

#include <sys/param.h>

#include "shim/host/memory.h"
#include "shim/request/make.h"
#include "shim/request/shared.h"

#define KIND TW_KIND_REQUEST

enum {
    ON_STACK = 64,      /* requests whose earlier values are kept in the wrapper's frame */
    KEPT_BUFFERS = 64,  /* for longer arrays, one for each thread that waits at the same time */
    UNDER_LOCK = 64,    /* requests that are counted before other threads get a turn */
    FIRST_BUFFER = 1024 /* requests */
};

struct buffer {
    size_t capacity;
    uintptr_t values[];
};

/* Whoever takes one out owns it. */
static _Atomic(struct buffer *) kept_buffers[KEPT_BUFFERS];

/* How many of this thread's calls have changed a request. */
static _Thread_local unsigned counted_calls;

static size_t size_of(size_t capacity)
{
    return sizeof(struct buffer) + capacity * sizeof(uintptr_t);
}

static __attribute__((noinline)) struct buffer *borrow(size_t count)
{
    struct buffer *buffer = NULL;
    for (size_t i = 0; i < KEPT_BUFFERS && !buffer; i++)
        buffer = kept_buffers[i] ? atomic_exchange(&kept_buffers[i], NULL) : NULL;
    if (buffer && buffer->capacity >= count)
        return buffer;
    if (buffer)
        tw_unmap(buffer, size_of(buffer->capacity));
    size_t capacity = MAX(FIRST_BUFFER, count + count / 2);
    if ((buffer = tw_map(size_of(capacity))))
        buffer->capacity = capacity;
    return buffer;
}

static __attribute__((noinline)) void give_back(struct buffer *buffer)
{
    for (size_t i = 0; i < KEPT_BUFFERS; i++)
        if (atomic_compare_exchange_strong(&kept_buffers[i], &(struct buffer *){NULL}, buffer))
            return;
    tw_unmap(buffer, size_of(buffer->capacity));
}

/* What is left to do once the lock has been let go. */
struct rest {
    uint64_t unplaced; /* shared requests that no variable accounts for */
    bool has_unseen;
};

/* MPI_Start may replace a request in Open MPI. */
static __attribute__((noinline)) void replace(struct tw_site *site, uintptr_t value)
{
    if (!tw_ledger_take_over(&tw_ledgers[KIND], value, site))
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
}

/* Under tw_lock. `address` is 0 where it says nothing of who made the request. */
static TW_INLINE void count(uintptr_t before, uintptr_t after, uintptr_t address, struct rest *rest)
{
    bool is_freed = after == tw_mpi.null[KIND];
    struct tw_site *site;
    if (tw_shared_is_known(before)) {
        rest->unplaced += is_freed && !(address && tw_shared_free_at(address));
    } else if (TW_UNLIKELY(!tw_ledger_release_oldest(&tw_ledgers[KIND], before, &site))) {
        rest->has_unseen |= before != tw_mpi.null[KIND];
    } else if (TW_UNLIKELY(!is_freed)) {
        replace(site, after);
    } else if (TW_LIKELY(site)) {
        tw_request_weigh(site, -1);
        tw_count_freed(KIND, site);
    }
}

static TW_INLINE void finish(struct rest rest)
{
    if (TW_UNLIKELY(rest.unplaced))
        tw_shared_free_any(rest.unplaced);
    if (TW_UNLIKELY(rest.has_unseen))
        tw_journal_note_kind_gaps(TW_KIND_BIT(KIND), TW_KIND_GAP_UNSEEN);
}

static TW_INLINE bool is_counting(void)
{
    return tw_rank_is_counting() && tw_journal_watches(KIND);
}

void tw_request_changed(uintptr_t variable, uintptr_t before)
{
    struct rest rest = {0};
    counted_calls++;
    if (TW_UNLIKELY(!is_counting()))
        return;
    tw_lock();
    count(before, tw_mpi_handle_at(KIND, variable, 0), variable, &rest);
    tw_unlock();
    finish(rest);
}

static TW_INLINE void count_array(const uintptr_t *before, uintptr_t array, size_t length)
{
    size_t width = tw_mpi.is_wide[KIND] ? sizeof(uintptr_t) : sizeof(int), counted = 0;
    /* mpi4py copies requests into an array on the heap, perhaps where dropped ones have been. */
    bool are_copies = tw_python_is_present();
    struct rest rest = {0};
    for (size_t i = 0; i < length; i++) {
        uintptr_t after = tw_mpi_handle_at(KIND, array, i);
        if (after == before[i])
            continue;
        if (counted++ % UNDER_LOCK == 0)
            tw_lock();
        count(before[i], after, are_copies ? 0 : array + i * width, &rest);
        if (counted % UNDER_LOCK == 0)
            tw_unlock();
    }
    if (counted % UNDER_LOCK != 0)
        tw_unlock();
    counted_calls += counted > 0;
    finish(rest);
}

/* Makes a call that may go to a tool. Returns whether it is yet to be counted: the tool's own calls
 * by PMPI_ names may have come here too. */
static __attribute__((noinline)) bool call_indirectly(struct tw_target *target,
                                                      const uintptr_t *arguments,
                                                      const void *return_address, int *result)
{
    struct tw_route route = tw_route_of(target, return_address);
    unsigned calls = counted_calls;
    *result = tw_forward(target, route, arguments);
    return route.is_watched && (route.is_direct || calls == counted_calls);
}

/* The width of a request is known only once a call has met its MPI. */
static bool is_watched(struct tw_target *target, const void *return_address)
{
    return tw_route_of(target, return_address).is_watched && is_counting();
}

static __attribute__((noinline)) int pass_on(struct tw_target *target, const uintptr_t *arguments,
                                             const void *return_address)
{
    return tw_forward(target, tw_route_of(target, return_address), arguments);
}

int tw_request_use_one(struct tw_target *target, const uintptr_t *arguments,
                       const void *return_address)
{
    uintptr_t variable = arguments[0];
    if (!variable || !is_watched(target, return_address))
        return pass_on(target, arguments, return_address);
    uintptr_t before = tw_mpi_handle_at(KIND, variable, 0);
    int result;
    if (call_indirectly(target, arguments, return_address, &result) &&
        tw_mpi_handle_at(KIND, variable, 0) != before)
        tw_request_changed(variable, before);
    return result;
}

static __attribute__((noinline)) int give_up(struct tw_target *target, const uintptr_t *arguments,
                                             const void *return_address)
{
    if (is_counting()) {
        tw_lock();
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
        tw_unlock();
    }
    return pass_on(target, arguments, return_address);
}

int tw_request_use_many(struct tw_target *target, const uintptr_t *arguments,
                        const void *return_address)
{
    tw_routine_f *routine = tw_target_direct(target);
    int length = (int)arguments[0], result;
    uintptr_t array = arguments[1], few[ON_STACK], *before = few;
    if (TW_UNLIKELY(length <= 0 || !array || (!routine && !is_watched(target, return_address))))
        return pass_on(target, arguments, return_address);
    struct buffer *buffer = TW_UNLIKELY(length > ON_STACK) ? borrow(length) : NULL;
    if (TW_UNLIKELY(length > ON_STACK) && !buffer)
        return give_up(target, arguments, return_address);
    before = buffer ? buffer->values : before;
    for (int i = 0; i < length; i++)
        before[i] = tw_mpi_handle_at(KIND, array, i);
    bool is_ours = true;
    if (TW_LIKELY(routine))
        result = TW_INVOKE(5);
    else
        is_ours = call_indirectly(target, arguments, return_address, &result);
    if (TW_LIKELY(is_ours && is_counting()))
        count_array(before, array, length);
    if (TW_UNLIKELY(buffer))
        give_back(buffer);
    return result;
}
