#include "node/leavers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/descriptor.h"
#include "node/tracked_job.h"

/* Ranks finalize together, and are stored together unless the next is this much later. */
#define GATHER_SECONDS 0.2
/* Then the totals are stored without the sites that still wait for their symbols. */
#define SYMBOLS_SECONDS 0.5
/* By now the rank has stopped waiting. */
#define LONGEST_SECONDS 1.0

struct leaver {
    int fd;
    double since;
};

static void let_go(int fd, bool answers)
{
    if (answers)
        send(fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_RDWR);
    tw_descriptor_discard(fd);
}

static void let_go_before(struct tw_tracked_job *tracked, double time, bool answers)
{
    struct tw_leavers *leavers = &tracked->leavers;
    while (leavers->waiting.count > 0) {
        struct leaver *oldest = leavers->waiting.items[0];
        if (oldest->since >= time)
            return;
        let_go(oldest->fd, answers);
        tw_list_remove(&leavers->waiting, oldest);
        free(oldest);
    }
    tw_list_clear(&leavers->waiting, NULL);
    *leavers = (struct tw_leavers){0};
}

void tw_leavers_add(struct tw_tracked_job *tracked, int fd, bool is_finalized, double now)
{
    /* A shared daemon belongs to no job, and a `run` on this node waits for the report itself. */
    bool must_wait = !tracked->node->shared && tracked->holders.count == 0;
    struct leaver *leaver =
        must_wait ? tw_list_add(&tracked->leavers.waiting, sizeof *leaver) : NULL;
    if (!leaver) {
        let_go(fd, true);
        return;
    }
    *leaver = (struct leaver){fd, now};
    tracked->leavers.has_dying |= !is_finalized;
    tracked->leavers.has_asked_to_save = false;
    tracked->wants_drain |= !is_finalized;
}

static double since_of(const struct tw_leavers *leavers, size_t index)
{
    return ((const struct leaver *)leavers->waiting.items[index])->since;
}

/* Returns 0 if they may all go, and otherwise when to ask again. */
static double hold_until(struct tw_tracked_job *tracked, double now)
{
    struct tw_leavers *leavers = &tracked->leavers;
    double newest = since_of(leavers, leavers->waiting.count - 1);
    bool runs = tracked->job->state == TW_RUNNING, are_last = tracked->job->running_ranks == 0;
    if (runs && !are_last && !leavers->has_dying)
        return now < newest + GATHER_SECONDS ? newest + GATHER_SECONDS : 0;
    if (runs && !leavers->has_asked_to_save) {
        if ((tracked->wants_drain || tw_places_busy(tracked->places)) &&
            now < newest + SYMBOLS_SECONDS)
            return newest + SYMBOLS_SECONDS;
        tw_tracked_save_within(tracked, 0);
        leavers->has_asked_to_save = true;
    }
    return tracked->has_news || tracked->saving || (runs && are_last) ? INFINITY : 0;
}

double tw_leavers_settle(struct tw_tracked_job *tracked, double now)
{
    let_go_before(tracked, now - LONGEST_SECONDS, false);
    if (tracked->leavers.waiting.count == 0)
        return INFINITY;
    double until = hold_until(tracked, now);
    if (until > 0)
        return until;
    let_go_before(tracked, INFINITY, true);
    return INFINITY;
}

void tw_leavers_clear(struct tw_tracked_job *tracked)
{
    let_go_before(tracked, INFINITY, false);
}
