#include "node/signaller.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "model/limit.h"
#include "node/rank_connection.h"
#include "store/marker.h"

enum {
    /* A rank that is younger is left alone. It may belong to a launch that began after the
     * decision, on a node whose clock is behind. */
    LEAST_AGE_SECONDS = 3,
    LOOKS_A_SECOND = 250,     /* of all nodes together, */
    LONGEST_LOOK_SECONDS = 4, /* until each looks this seldom */
    /* A marker from further ahead was written by a wrong clock, and would cover every launch. */
    FUTURE_SECONDS = 60,
};

/* An idle rank looks at its socket once a second. */
#define ORDER_SECONDS 1.25

static bool waits(const struct tw_rank *rank)
{
    return rank->state == TW_RUNNING && rank->signal.number && !rank->signal.decision.number;
}

/* Of one rank's own limits and the node's memory, so that no launch is signalled for another's
 * leak. The result is unused if none is due. */
static struct tw_limit find_due(const struct tw_job *job, double started_before)
{
    struct tw_limit first = {.seconds_left = INFINITY};
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (!waits(rank) || rank->signal.is_raised || rank->started >= started_before)
            continue;
        for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++) {
            struct tw_limit limit = tw_rank_limit(rank, resource);
            if (tw_limit_is_due(&limit, fmin(rank->signal.seconds, first.seconds_left)))
                first = limit;
        }
    }
    return first;
}

/* The signal waits until every rank can have heard of it, so that all get it together. */
static void propose(struct tw_tracked_job *tracked, bool has_other_nodes, double now)
{
    struct tw_signalling *own = &tracked->signalling;
    struct tw_limit limit = find_due(tracked->job, now - LEAST_AGE_SECONDS);
    if (!limit.is_used)
        return;
    double delay =
        fmin(ORDER_SECONDS + (has_other_nodes ? own->look_interval : 0), limit.seconds_left / 4);
    own->proposed =
        (struct tw_signal_decision){own->latest.number + 1, now + delay, now - LEAST_AGE_SECONDS,
                                    limit.resource, limit.seconds_left - delay};
    own->look_at = now;
}

static void send_orders(struct tw_tracked_job *tracked)
{
    const struct tw_list *connections = &tracked->node->connections;
    for (size_t i = 0; i < connections->count; i++) {
        struct tw_rank_connection *connection = connections->items[i];
        const struct tw_rank *rank = connection->tracked == tracked ? connection->feed.rank : NULL;
        if (!rank || connection->fd < 0 || connection->has_order || !rank->signal.decision.number ||
            rank->signal.is_raised)
            continue;
        double time = fmax(0, rank->signal.decision.time - tw_clock_from_monotonic(0));
        struct tw_wire_order order = {.signal = rank->signal.number,
                                      .time_ns = (uint64_t)(time * 1e9)};
        connection->has_order =
            send(connection->fd, &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    }
}

static void apply(struct tw_tracked_job *tracked, const struct tw_signal_decision *decision)
{
    bool needs_orders = false;
    for (size_t i = 0; decision->number && i < tracked->job->ranks.count; i++) {
        struct tw_rank *rank = tracked->job->ranks.items[i];
        if (waits(rank) && rank->started < decision->started_before) {
            rank->signal.decision = *decision;
            tw_tracked_save_within(tracked, ORDER_SECONDS + LONGEST_LOOK_SECONDS);
        }
        needs_orders |=
            rank->state == TW_RUNNING && rank->signal.decision.number && !rank->signal.is_raised;
    }
    if (needs_orders)
        send_orders(tracked);
}

static void adopt(struct tw_tracked_job *tracked, struct tw_signal_decision decision)
{
    struct tw_signalling *own = &tracked->signalling;
    if (!decision.number || decision.time > tw_clock_now() + FUTURE_SECONDS)
        return;
    if (decision.number >= own->latest.number)
        own->latest = decision;
    apply(tracked, &decision);
}

/* Reads the next marker, or writes it if there is none and this node has something to say. */
static void exchange(struct tw_node *node, struct tw_tracked_job *tracked)
{
    struct tw_signalling *own = &tracked->signalling;
    struct tw_signal_decision proposed = own->proposed, found;
    struct tw_store *store = tracked->account->store;
    struct tw_error error;
    int index = own->markers_read + 1;
    own->look_at = tw_clock_now() + own->look_interval;
    tracked->pins++;
    pthread_mutex_unlock(&node->lock);
    bool exists = tw_marker_read_signal(store, tracked->job->id, index, &found);
    bool writes = !exists && proposed.number;
    int failure =
        writes && tw_marker_write_signal(store, tracked->job->id, index, &proposed, &error) ? errno
                                                                                            : 0;
    if (failure == EEXIST)
        exists = tw_marker_read_signal(store, tracked->job->id, index, &found);
    pthread_mutex_lock(&node->lock);
    tracked->pins--;
    if (!exists && !writes)
        return;
    if (!exists && failure)
        tw_node_complain(node, "job %s: other nodes cannot be told to send its signal: %s",
                         tracked->job->id, error.text);
    else
        own->markers_read = index;
    /* If another node's marker does not cover our ranks, the next tick proposes again. */
    if (own->proposed.number == proposed.number)
        own->proposed.number = 0;
    adopt(tracked, exists ? found : proposed);
    if (own->look_at && exists)
        own->look_at = tw_clock_now();
}

static double step(struct tw_node *node)
{
    struct tw_tracked_job *first = NULL;
    for (size_t i = 0; i < node->jobs.count && !node->stopping; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->signalling.look_at && tracked->job->state == TW_RUNNING &&
            (!first || tracked->signalling.look_at < first->signalling.look_at))
            first = tracked;
    }
    double next = first ? first->signalling.look_at : INFINITY;
    if (first && next <= tw_clock_now())
        exchange(node, first);
    return next;
}

void tw_signaller_tick(struct tw_tracked_job *tracked, double now)
{
    struct tw_signalling *own = &tracked->signalling;
    struct tw_node *node = tracked->node;
    const struct tw_job *job = tracked->job;
    /* The ranks must not wait for a file system that does not answer. */
    if (own->proposed.number && now > own->proposed.time - ORDER_SECONDS)
        adopt(tracked, own->proposed);
    apply(tracked, &own->latest);
    int32_t waiting = 0, world_size = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->signal.decision.number > own->latest.number)
            own->latest = rank->signal.decision; /* restored from a checkpoint */
        if (waits(rank)) {
            waiting++;
            world_size = MAX(world_size, rank->signal.world_size);
        }
    }
    if (waiting == 0) {
        /* The directory may be pruned before the id is used again. */
        if (!own->proposed.number)
            *own = (struct tw_signalling){.latest = own->latest};
        return;
    }
    double nodes = (double)world_size / waiting;
    own->look_interval = fmin(fmax(1, nodes / LOOKS_A_SECOND), LONGEST_LOOK_SECONDS);
    own->look_at = own->look_at ? own->look_at : now;
    if (own->proposed.number <= own->latest.number)
        propose(tracked, nodes > 1, now);
    struct tw_error error;
    if (!node->signaller.runs && tw_worker_start(node, &node->signaller, step, &error) != 0)
        tw_node_complain(node, "job %s: its signal will not pass between nodes: %s", job->id,
                         error.text);
    pthread_cond_signal(&node->signaller.work_waits);
}
