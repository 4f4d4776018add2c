#include "node/leavers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "node/watch.h"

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

static void let_go(struct tw_watch *watch, int fd, bool answers)
{
    if (answers)
        send(fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_RDWR);
    tw_symbols_discard_fd(watch->node->symbols, fd);
}

static void let_go_before(struct tw_watch *watch, double time, bool answers)
{
    struct tw_leavers *leavers = &watch->leavers;
    while (leavers->waiting.count > 0) {
        struct leaver *oldest = leavers->waiting.items[0];
        if (oldest->since >= time)
            return;
        let_go(watch, oldest->fd, answers);
        tw_list_remove(&leavers->waiting, oldest);
        free(oldest);
    }
    tw_list_clear(&leavers->waiting, NULL);
    *leavers = (struct tw_leavers){0};
}

void tw_leavers_add(struct tw_watch *watch, int fd, bool is_finalized, double now)
{
    /* A shared daemon belongs to no job, and a `run` on this node waits for the report itself. */
    bool must_wait = !watch->node->shared && watch->holders.count == 0;
    struct leaver *leaver = must_wait ? malloc(sizeof *leaver) : NULL;
    if (!leaver || tw_list_append(&watch->leavers.waiting, leaver) != 0) {
        free(leaver);
        let_go(watch, fd, true);
        return;
    }
    *leaver = (struct leaver){fd, now};
    watch->leavers.has_dying |= !is_finalized;
    watch->leavers.has_asked_to_save = false;
    watch->wants_drain |= !is_finalized;
}

static double since_of(const struct tw_leavers *leavers, size_t index)
{
    return ((const struct leaver *)leavers->waiting.items[index])->since;
}

/* Returns 0 if they may all go, and otherwise when to ask again. */
static double hold_until(struct tw_watch *watch, double now)
{
    struct tw_leavers *leavers = &watch->leavers;
    double newest = since_of(leavers, leavers->waiting.count - 1);
    bool runs = watch->job->state == TW_RUNNING, are_last = watch->job->running_ranks == 0;
    if (runs && !are_last && !leavers->has_dying)
        return now < newest + GATHER_SECONDS ? newest + GATHER_SECONDS : 0;
    if (runs && !leavers->has_asked_to_save) {
        if ((watch->wants_drain || tw_places_busy(watch->places)) && now < newest + SYMBOLS_SECONDS)
            return newest + SYMBOLS_SECONDS;
        tw_watch_save_within(watch, 0);
        leavers->has_asked_to_save = true;
    }
    return watch->has_news || watch->saving || (runs && are_last) ? INFINITY : 0;
}

double tw_leavers_settle(struct tw_watch *watch, double now)
{
    let_go_before(watch, now - LONGEST_SECONDS, false);
    if (watch->leavers.waiting.count == 0)
        return INFINITY;
    double until = hold_until(watch, now);
    if (until > 0)
        return until;
    let_go_before(watch, INFINITY, true);
    return INFINITY;
}

void tw_leavers_clear(struct tw_watch *watch)
{
    let_go_before(watch, INFINITY, false);
}
