#include "shim/request/use.h"

#include <string.h>
#include <sys/param.h>

#include "shim/host/memory.h"
#include "shim/host/race_checker.h"
#include "shim/mpi/arguments.h"
#include "shim/request/link.h"
#include "shim/request/make.h"
#include "shim/request/shared.h"

#define KIND TW_KIND_REQUEST

enum {
    KEPT_BUFFERS = 64,  /* for longer arrays, one for each thread that waits at the same time */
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
static TW_INLINE void count(uintptr_t before, uintptr_t after, uintptr_t address, bool is_wide,
                            struct rest *rest)
{
    bool is_freed = after == tw_mpi.null[KIND];
    struct tw_site *site;
    if (tw_shared_is_known(before, is_wide)) {
        if (TW_LIKELY(is_freed) && TW_UNLIKELY(!address || !tw_shared_free_at(address, is_wide)))
            rest->unplaced++;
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

static TW_INLINE void count_few(uintptr_t array, uintptr_t before, size_t length, bool are_copies,
                                bool is_wide, struct rest *rest)
{
    size_t width = is_wide ? sizeof(uintptr_t) : sizeof(int), i = 0;
    while (i < length && tw_request_at(array, i, is_wide) == tw_request_at(before, i, is_wide))
        i++;
    if (i == length || TW_UNLIKELY(!tw_rank_is_counting()))
        return;
    counted_calls++;
    tw_lock();
    for (; i < length; i++) {
        uintptr_t was = tw_request_at(before, i, is_wide), is = tw_request_at(array, i, is_wide);
        if (is != was)
            count(was, is, are_copies ? 0 : array + i * width, is_wide, rest);
    }
    tw_unlock();
}

void tw_request_changed(uintptr_t variable, uintptr_t before)
{
    struct rest rest = {0};
    uint32_t narrow = before;
    if (tw_mpi.is_wide[KIND])
        count_few(variable, (uintptr_t)&before, 1, false, true, &rest);
    else
        count_few(variable, (uintptr_t)&narrow, 1, false, false, &rest);
    finish(rest);
}

/* mpi4py copies requests into an array on the heap, perhaps where dropped ones have been. */
static TW_INLINE void count_array(uintptr_t array, uintptr_t before, size_t length,
                                  struct rest *rest)
{
    if (tw_mpi.is_wide[KIND])
        count_few(array, before, length, tw_python_is_present(), true, rest);
    else
        count_few(array, before, length, tw_python_is_present(), false, rest);
}

void tw_request_used(uintptr_t array, const void *before, size_t length)
{
    struct rest rest = {0};
    count_array(array, (uintptr_t)before, length, &rest);
    finish(rest);
}

/* The width of a request is known only once a call has met its MPI. */
static bool is_watched(struct tw_route route)
{
    return route.is_watched && tw_rank_is_counting() && tw_journal_watches(KIND);
}

/* Returns whether the call is yet to be counted: a tool's own calls may have come here too. */
static bool call(struct tw_target *target, struct tw_route route, const uintptr_t *arguments,
                 int *result)
{
    unsigned calls = counted_calls;
    *result = tw_forward(target, route, arguments);
    return route.is_direct || calls == counted_calls;
}

int tw_request_use_one(uintptr_t variable, uintptr_t second, uintptr_t third,
                       struct tw_target *target, const void *return_address)
{
    const uintptr_t arguments[TW_CALL_MAX_ARGUMENTS] = {variable, second, third};
    struct tw_route route = tw_route_of(target, return_address);
    if (!variable || !is_watched(route))
        return tw_forward(target, route, arguments);
    uintptr_t before = tw_mpi_handle_at(KIND, variable, 0);
    int result;
    if (call(target, route, arguments, &result))
        tw_request_changed(variable, before);
    return result;
}

int tw_request_use_many(struct tw_target *target, const uintptr_t *arguments,
                        const void *return_address)
{
    struct tw_route route = tw_route_of(target, return_address);
    if ((int)arguments[0] <= 0 || !arguments[1] || !is_watched(route))
        return tw_forward(target, route, arguments);
    size_t length = (int)arguments[0], width = tw_argument_element_size(KIND, 'T');
    struct buffer *buffer = borrow(length);
    if (!buffer) {
        tw_lock();
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
        tw_unlock();
        return tw_forward(target, route, arguments);
    }
    uintptr_t array = arguments[1], before = (uintptr_t)buffer->values;
    struct rest rest = {0};
    int result;
    tw_race_checker_pause();
    memcpy(buffer->values, (const void *)array, length * width);
    tw_race_checker_resume();
    /* A few at a time, so that other threads get the lock in between. */
    if (call(target, route, arguments, &result))
        for (size_t i = 0; i < length; i += TW_FEW_REQUESTS)
            count_array(array + i * width, before + i * width, MIN(TW_FEW_REQUESTS, length - i),
                        &rest);
    give_back(buffer);
    finish(rest);
    return result;
}
