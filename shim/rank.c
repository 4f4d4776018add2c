#include "shim/rank.h"

#include <pthread.h>

#include "shim/common/environment.h"
#include "shim/core/life.h"
#include "shim/hello.h"
#include "shim/host/work_stack.h"
#include "shim/loader/bypass.h"
#include "shim/loader/mpi_objects.h"
#include "shim/loader/optional.h"
#include "shim/mpi/ceilings.h"
#include "shim/mpi/library.h"
#include "shim/request/link.h"
#include "shim/send/batch.h"
#include "shim/send/sender.h"
#include "shim/stopwatch/stopwatch.h"
#include "shim/trace/trace.h"

_Atomic enum tw_rank_mode tw_rank_mode;
atomic_bool tw_rank_is_finalized;

static _Atomic uintptr_t library;
static atomic_bool world_is_open; /* between MPI_Init and MPI_Finalize */
static pid_t own_pid;

static bool has_journal(void)
{
    return tw_rank_mode == TW_RANK_COUNTING || tw_rank_mode == TW_RANK_FORWARDING;
}

static void stop_in_child(void)
{
    tw_rank_mode = TW_RANK_OFF;
    tw_journal.fast_path = false;
    tw_sender_forked();
    tw_trace_forked();
}

/* Brings the journal up to date with what no call records. */
static void settle(void)
{
    if (tw_rank_mode != TW_RANK_COUNTING)
        return;
    tw_batch_sample();
    tw_stopwatch_settle();
    tw_bypass_check(NULL);
    if (tw_trace_is_cut()) {
        tw_lock();
        tw_journal_note_gap(TW_GAP_TRACE_CUT);
        tw_unlock();
    }
}

static void adopt(const struct tw_mpi *mpi)
{
    tw_mpi_adopt(mpi);
    tw_ceilings_publish();
    if (mpi->abi != TW_ABI_UNKNOWN)
        tw_journal_note_kind_gaps(tw_optional_names_follow(mpi->code), TW_KIND_GAP_OPTIONAL);
    library = mpi->code;
    tw_rank_mode = mpi->abi == TW_ABI_UNKNOWN ? TW_RANK_FORWARDING : TW_RANK_COUNTING;
}

static void start(uintptr_t first_library)
{
    if (pthread_atfork(tw_sender_before_fork, tw_sender_after_fork, stop_in_child) != 0 ||
        tw_journal_open() != 0) {
        tw_rank_mode = TW_RANK_OFF;
        return;
    }
    own_pid = getpid();
    struct tw_mpi mpi = tw_mpi_describe(first_library);
    tw_hello_publish(mpi.version);
    if (mpi.abi == TW_ABI_UNKNOWN)
        tw_journal_note_gap(TW_GAP_UNKNOWN_MPI);
    tw_sender_start(settle);
    adopt(&mpi);
}

/* The ledgers serve one library at a time, and its handles must keep their form. */
static void consider_changing_to(uintptr_t other)
{
    if (tw_rank_mode == TW_RANK_COUNTING && tw_mpi_library_is_loaded(library))
        return;
    struct tw_mpi mpi = tw_mpi_describe(other);
    if (tw_rank_mode == TW_RANK_COUNTING ? mpi.abi == tw_mpi.abi : mpi.abi != TW_ABI_UNKNOWN)
        adopt(&mpi);
}

bool tw_rank_meet(uintptr_t met)
{
    static pthread_mutex_t meeting = PTHREAD_MUTEX_INITIALIZER;
    if (tw_rank_mode == TW_RANK_UNSTARTED && tw_is_disabled())
        tw_rank_mode = TW_RANK_OFF;
    if (met && (tw_rank_mode == TW_RANK_UNSTARTED || (has_journal() && met != library))) {
        pthread_mutex_lock(&meeting);
        if (tw_rank_mode == TW_RANK_UNSTARTED)
            start(met);
        else if (has_journal() && met != library)
            consider_changing_to(met);
        pthread_mutex_unlock(&meeting);
    }
    return has_journal() && met == library;
}

static void meet_any(void *unused)
{
    (void)unused;
    tw_rank_meet(tw_mpi_any_library());
}

void tw_rank_start(void)
{
    if (tw_rank_mode == TW_RANK_UNSTARTED)
        tw_work_stack_run(meet_any, NULL);
}

uintptr_t tw_rank_library(void)
{
    return library;
}

bool tw_rank_is_active(void)
{
    return library && !tw_rank_is_finalized;
}

static void set_phase(enum tw_wire_phase phase)
{
    if (!has_journal())
        return;
    if (tw_lock_is_mine()) {
        tw_journal.process->phase = phase;
        return;
    }
    tw_lock();
    tw_rank_is_finalized = phase == TW_PHASE_FINALIZED;
    tw_journal.fast_path = false;
    tw_journal.process->phase = phase;
    if (phase == TW_PHASE_ACTIVE)
        tw_life_resume();
    tw_journal_touch_process();
    tw_unlock();
}

/* The launcher's word stands: where it has started each rank alone, MPI calls them all rank 0. */
static void open_world(void *unused)
{
    int rank = -1, size = -1;
    (void)unused;
    tw_mpi_ask_world(&rank, &size);
    tw_lock();
    if (tw_journal.process->rank < 0)
        tw_journal.process->rank = rank;
    if (tw_journal.process->world_size < 0)
        tw_journal.process->world_size = size;
    tw_life_begin(tw_nanoseconds(CLOCK_MONOTONIC));
    tw_unlock();
    tw_trace_start();
}

void tw_rank_initialized(void)
{
    if (!atomic_exchange(&world_is_open, true) && tw_rank_mode == TW_RANK_COUNTING)
        tw_work_stack_run(open_world, NULL);
    set_phase(TW_PHASE_ACTIVE);
}

void tw_rank_meet_late(uintptr_t met)
{
    if (tw_mpi_says(met, "PMPI_Initialized") && tw_rank_meet(met) &&
        tw_mpi_says(met, "PMPI_Finalized"))
        set_phase(TW_PHASE_FINALIZED);
}

static void end_life(void *unused)
{
    (void)unused;
    tw_batch_sample();
    tw_lock();
    tw_life_end(tw_nanoseconds(CLOCK_MONOTONIC));
    tw_unlock();
}

void tw_rank_finalizing(void)
{
    if (!has_journal())
        return;
    if (!tw_lock_is_mine())
        tw_work_stack_run(end_life, NULL);
    tw_sender_hurry();
}

void tw_rank_finalized(void)
{
    world_is_open = false;
    tw_rank_session_closed();
}

void tw_rank_session_closed(void)
{
    if (!world_is_open) {
        tw_rank_finalizing();
        set_phase(TW_PHASE_FINALIZED);
        tw_rank_leaving();
    }
}

void tw_rank_resumed(void)
{
    set_phase(TW_PHASE_ACTIVE);
}

/* A child of _Fork or of a raw clone has not been told of the fork. */
static bool may_speak(void)
{
    return has_journal() && !tw_lock_is_mine() && getpid() == own_pid;
}

static void settle_now(void *unused)
{
    (void)unused;
    settle();
}

void tw_rank_last_words(void)
{
    if (!may_speak())
        return;
    tw_work_stack_run(settle_now, NULL);
    tw_sender_flush();
}

void tw_rank_leaving(void)
{
    tw_rank_last_words();
    if (may_speak())
        tw_sender_await_storing();
}

/* A program that uses only sessions may make nothing but optional calls at first. */
__attribute__((constructor)) static void at_load(void)
{
    int saved_errno = errno;
    if (tw_rank_mode == TW_RANK_UNSTARTED && !tw_is_disabled()) {
        tw_request_link_open();
        tw_optional_names_follow(tw_mpi_any_library());
    }
    errno = saved_errno;
}

/* Infos and errhandlers alone need no MPI_Init, and then no MPI_Finalize either. */
static bool has_needed_no_start(void)
{
    uint32_t made = 0, any_time = 0;
    tw_lock();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        made |= tw_journal.kinds[kind].created ? TW_KIND_BIT(kind) : 0;
        any_time |= tw_kinds[kind].traits & TW_TRAIT_ANY_TIME ? TW_KIND_BIT(kind) : 0;
    }
    tw_unlock();
    return !world_is_open && made && !(made & ~any_time);
}

__attribute__((destructor)) static void at_exit(void)
{
    if (may_speak() && has_needed_no_start())
        set_phase(TW_PHASE_FINALIZED);
    if (tw_rank_mode == TW_RANK_UNSTARTED)
        tw_work_stack_run(tw_bypass_check, NULL);
    tw_rank_leaving();
    if (may_speak())
        tw_sender_stop();
}
