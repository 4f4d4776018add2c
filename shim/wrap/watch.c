#include "shim/wrap/watch.h"

#include "shim/arguments.h"

enum {
    SAMPLE_EVERY = 128 /* on average: a fixed period could fall in step with the program's loop */
};

_Thread_local struct tw_thread tw_thread;

static bool is_constructor(enum tw_call call)
{
    return call < TW_CALL_Type_get_contents;
}

bool tw_watch_matches_active(enum tw_call call, const uintptr_t *arguments, uintptr_t handle)
{
    struct tw_active *active = &tw_thread.active;
    /* An error handler may have left that call by longjmp or an exception. */
    if ((uintptr_t)active->arguments <= (uintptr_t)arguments) {
        active->arguments = NULL;
        return false;
    }
    if (is_constructor(call))
        return tw_arguments_match(call, arguments, active->call, active->arguments);
    return call == active->call && handle == active->handle;
}

static uint32_t next_interval(void)
{
    tw_thread.random = tw_thread.random * 1664525 + 1013904223;
    return (tw_thread.random >> 16) % (2 * SAMPLE_EVERY - 1);
}

void tw_watch_start_clock(struct tw_watch *watch)
{
    bool sampled = tw_thread.until_sample == UINT32_MAX;
    if (sampled)
        tw_thread.until_sample = next_interval();
    if (tw_site_calls(watch->site) <= TW_WATCH_EXACT_CALLS)
        watch->weight = 1;
    else
        watch->weight = sampled ? SAMPLE_EVERY : 0;
    watch->started_ns = tw_nanoseconds(CLOCK_MONOTONIC);
}

void tw_watch_book_time(const struct tw_watch *watch, uintptr_t handle)
{
    tw_lock();
    watch->site->total->nanoseconds += (watch->ended_ns - watch->started_ns) * watch->weight;
    tw_journal_touch(&watch->site->changing);
    tw_book_event(watch->site, watch->result, handle, watch->started_ns);
    tw_unlock();
}

void tw_watch_accuse(struct tw_watch *watch, struct tw_misuse misuse, bool provisionally)
{
    if (!watch->site || watch->accused)
        return;
    misuse.site = watch->site;
    watch->finding = tw_finding_add(&misuse);
    watch->accused = true;
    watch->provisionally = provisionally;
}

void tw_watch_suspect(struct tw_watch *watch, enum tw_finding_kind kind, const char *fault)
{
    if (fault)
        tw_watch_accuse(watch, (struct tw_misuse){.kind = kind, .detail = fault}, true);
}

void tw_watch_judge(const struct tw_watch *watch)
{
    if (watch->result == TW_MPI_SUCCESS) {
        if (watch->provisionally)
            tw_finding_withdraw(watch->finding);
        if (watch->late)
            tw_rank_resumed();
    } else if (watch->site && !watch->accused) {
        tw_finding_add(&(struct tw_misuse){.kind = TW_FINDING_FAILED_CALL,
                                           .detail = "MPI returned an error",
                                           .site = watch->site});
    }
}
