#include "shim/rank.h"

#include <stdlib.h>
#include <string.h>

#include "shim/common/environment.h"
#include "shim/guest.h"
#include "shim/hello.h"
#include "shim/journal.h"
#include "shim/library.h"
#include "shim/lock.h"
#include "shim/predefined.h"
#include "shim/send/sender.h"
#include "shim/stopwatch/stopwatch.h"
#include "shim/trace/trace.h"

_Atomic enum tw_rank_mode tw_rank_mode;
atomic_bool tw_rank_is_finalized;

static atomic_bool world_is_open; /* between MPI_Init and MPI_Finalize */
static struct tw_identity identity;

static bool is_disabled(void)
{
    const char *setting = tw_getenv(TW_ENV_DISABLE);
    return setting && setting[0] && strcmp(setting, "0") != 0;
}

static bool has_journal(void)
{
    return tw_rank_mode == TW_RANK_COUNTING || tw_rank_mode == TW_RANK_FORWARDING;
}

static void stop_in_child(void)
{
    tw_rank_mode = TW_RANK_OFF;
    tw_journal.calm = false;
    tw_sender_forked();
    tw_trace_forked();
}

static void settle(void)
{
    if (tw_rank_mode != TW_RANK_COUNTING)
        return;
    tw_stopwatch_settle();
    if (tw_trace_is_cut()) {
        tw_lock();
        tw_journal_note_gap(TW_GAP_TRACE_CUT);
        tw_unlock();
    }
}

static void start(void)
{
    if (is_disabled() || pthread_atfork(NULL, NULL, stop_in_child) != 0 || tw_journal_open() != 0) {
        tw_rank_mode = TW_RANK_OFF;
        return;
    }
    tw_mpi_detect();
    tw_hello_publish(tw_mpi.version, &identity);
    if (tw_mpi.abi == TW_ABI_UNKNOWN)
        tw_journal_note_gap(TW_GAP_UNKNOWN_MPI);
    tw_sender_start(settle);
    tw_rank_mode = tw_mpi.abi == TW_ABI_UNKNOWN ? TW_RANK_FORWARDING : TW_RANK_COUNTING;
}

void tw_rank_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (tw_rank_mode != TW_RANK_UNSTARTED)
        return;
    struct tw_visit visit = tw_visit_begin();
    if (is_disabled() || tw_mpi_is_loaded())
        pthread_once(&once, start);
    tw_visit_end(visit);
}

static void start_trace(void)
{
    static const enum tw_trace_abi abis[] = {[TW_ABI_MPICH] = TW_TRACE_ABI_MPICH,
                                             [TW_ABI_OPEN_MPI] = TW_TRACE_ABI_OPEN_MPI,
                                             [TW_ABI_STANDARD] = TW_TRACE_ABI_STANDARD};
    tw_lock();
    struct tw_trace_setup setup = {.abi = abis[tw_mpi.abi],
                                   .rank = tw_journal.process->rank,
                                   .world_size = tw_journal.process->world_size,
                                   .start_ticks = identity.start_ticks,
                                   .job = identity.job,
                                   .mpi = tw_mpi.version,
                                   .find = tw_mpi_next,
                                   .predefined_name = tw_predefined_name};
    tw_unlock();
    tw_trace_start(&setup);
}

void tw_rank_begin_trace(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_trace);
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
    tw_journal.calm = false;
    tw_journal.process->phase = phase;
    tw_journal_touch_process();
    tw_unlock();
}

/* The launcher's word stands: where it has started each rank alone, MPI calls them all rank 0. */
static void complete_rank(void)
{
    int rank = -1, size = -1;
    tw_mpi_ask_world(&rank, &size);
    tw_lock();
    if (tw_journal.process->rank < 0)
        tw_journal.process->rank = rank;
    if (tw_journal.process->world_size < 0)
        tw_journal.process->world_size = size;
    tw_unlock();
}

void tw_rank_initialized(void)
{
    struct tw_visit visit = tw_visit_begin();
    if (!atomic_exchange(&world_is_open, true) && tw_rank_mode == TW_RANK_COUNTING) {
        complete_rank();
        tw_rank_begin_trace();
    }
    set_phase(TW_PHASE_ACTIVE);
    tw_visit_end(visit);
}

void tw_rank_finalizing(void)
{
    if (has_journal())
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
        set_phase(TW_PHASE_FINALIZED);
        tw_rank_finalizing();
        tw_rank_last_words();
    }
}

void tw_rank_resumed(void)
{
    set_phase(TW_PHASE_ACTIVE);
}

__attribute__((destructor)) void tw_rank_last_words(void)
{
    if (!has_journal() || tw_lock_is_mine())
        return;
    struct tw_visit visit = tw_visit_begin();
    settle();
    tw_sender_flush();
    tw_visit_end(visit);
}
