#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "node/checkpointer.h"
#include "node/memory.h"
#include "node/node.h"
#include "node/rank_connection.h"

enum {
    EVENTS_A_TURN = 32,
    /* At a time limit the ranks get SIGTERM with us, and their end belongs in the report. */
    TERM_GRACE_SECONDS = 2,
    LAST_SYMBOLS_SECONDS = 2,
    LAST_FILES_SECONDS = 20,
    LAST_ALERTS_SECONDS = 2,
    TICKS_A_TRIM = 30,
    /* An idle daemon stays so long for what is nowhere else: a job that it could not store, or an
     * alert that it has yet to deliver. */
    UNFINISHED_SECONDS = 3600,
};

struct loop {
    struct tw_node *node;
    double next_tick, next_check;
    double leave_by; /* INFINITY until a signal asks */
    unsigned ticks_since_trim;
    struct tw_node_memory memory;
};

static void set_accepting(struct tw_node *node, bool accepting)
{
    if (accepting != node->accepting &&
        tw_node_poll(node, node->rank_socket.fd, accepting ? &node->rank_socket : NULL) == 0)
        node->accepting = accepting;
}

static void accept_ranks(struct tw_node *node)
{
    if (tw_connections_accept(node) == 0)
        return;
    tw_node_complain(node, "ranks must wait to connect: %s", strerror(errno));
    set_accepting(node, false); /* until the next tick, or we would spin */
}

static void reload(struct tw_node *node)
{
    struct tw_settings fresh;
    struct tw_error error;
    pthread_mutex_unlock(&node->lock);
    int result = tw_settings_load(&fresh, node->flags, &error);
    pthread_mutex_lock(&node->lock);
    if (result != 0) {
        node->health.reload_failures++;
        tw_log("%s; the old settings stay", error.text);
        return;
    }
    tw_settings_clear(&node->settings);
    node->settings = fresh;
    node->health.reloads++;
    tw_notifier_set_receivers(node->notifier, fresh.webhook, fresh.exec);
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        tw_judge_set_daemon_rules(tracked->judge, &fresh.rules, &fresh.ignores);
    }
    tw_log("reloaded the rules, ignores, receivers and limits");
}

/* A scheduler's SIGKILL follows as soon as the ranks have ended, so the counts are stored now too.
 */
static void begin_to_leave(struct loop *loop)
{
    loop->leave_by = fmin(loop->leave_by, tw_clock_now() + TERM_GRACE_SECONDS);
    for (size_t i = 0; i < loop->node->jobs.count; i++) {
        struct tw_tracked_job *tracked = loop->node->jobs.items[i];
        if (tracked->stage == TW_TRACKED_READY && tracked->job->state == TW_RUNNING)
            tw_tracked_save_within(tracked, 0);
    }
}

static void take_signal(struct loop *loop)
{
    struct signalfd_siginfo info;
    if (read(loop->node->signal_fd, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGHUP)
        reload(loop->node);
    else if (info.ssi_signo == SIGTERM)
        begin_to_leave(loop);
    else
        loop->node->stopping = true;
}

static void dispatch(struct loop *loop, void *tag)
{
    struct tw_node *node = loop->node;
    if (tag == &node->rank_socket)
        accept_ranks(node);
    else if (tag == &node->signal_fd)
        take_signal(loop);
    else if (tag == &node->wake_fd)
        eventfd_read(node->wake_fd, &(eventfd_t){0});
    else if (tag == &node->symbols)
        tw_places_collect(node->symbols);
    else
        tw_connection_read(tag);
}

static void keep_sockets(struct tw_node *node)
{
    struct tw_error error;
    enum tw_rank_socket_health health = tw_rank_socket_check(&node->rank_socket);
    if (health == TW_RANK_SOCKET_REPLACED) {
        tw_log("another daemon has taken over %s", node->rank_socket.path);
        node->stopping = node->is_replaced = true;
        return;
    }
    if (health == TW_RANK_SOCKET_REMOVED) {
        tw_connections_accept(node);
        set_accepting(node, false);
        if (tw_rank_socket_bind(&node->rank_socket, &error) != 0)
            tw_node_complain(node, "%s", error.text);
    }
    if (tw_http_server_restore_socket(node->http, &error) != 0)
        tw_node_complain(node, "%s", error.text);
    tw_last_port_keep(&node->last_port);
    set_accepting(node, true);
}

static bool any_job_runs(const struct tw_node *node)
{
    for (size_t i = 0; i < node->jobs.count; i++)
        if (((const struct tw_tracked_job *)node->jobs.items[i])->job->state == TW_RUNNING)
            return true;
    return false;
}

static bool is_idle_for_too_long(const struct tw_node *node, double now)
{
    double patience = node->settings.idle_seconds;
    if (!node->detached || patience <= 0)
        return false;
    bool has_work = !tw_notifier_flush(node->notifier, 0);
    for (size_t i = 0; i < node->jobs.count; i++)
        has_work |=
            ((const struct tw_tracked_job *)node->jobs.items[i])->store_error.text[0] != '\0';
    return now - node->last_used > fmax(patience, has_work ? UNFINISHED_SECONDS : 0);
}

static void tick(struct loop *loop, double now)
{
    struct tw_node *node = loop->node;
    /* After a stall, go on from now: missed ticks have nothing to add. */
    loop->next_tick = now - loop->next_tick < 1 ? loop->next_tick + 1 : now + 1;
    node->log_debt = fmax(0, node->log_debt - 1);
    if (!node->stopping)
        keep_sockets(node);
    tw_connections_tick(node);
    tw_node_memory_update(&loop->memory, node, now);
    for (size_t i = 0; i < node->jobs.count; i++)
        tw_tracked_tick(node->jobs.items[i], now);
    if (node->connections.count > 0 || any_job_runs(node))
        node->last_used = now;
    node->stopping |= is_idle_for_too_long(node, now);
    loop->ticks_since_trim++;
}

static void settle(struct loop *loop)
{
    struct tw_node *node = loop->node;
    double now = tw_clock_now();
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tw_tracked_prepare(tracked, now))
            tw_connections_resume(tracked);
        if (tracked->wants_drain && tracked->stage == TW_TRACKED_READY) {
            tw_connections_drain(tracked);
            tracked->wants_drain = false;
        }
    }
    loop->next_check = tw_connections_settle(node, now);
    if (now >= loop->next_tick)
        tick(loop, now);
    for (size_t i = 0; i < node->jobs.count; i++) {
        tw_tracked_settle(node->jobs.items[i], now);
        loop->next_check = fmin(loop->next_check, tw_leavers_settle(node->jobs.items[i], now));
    }
    tw_tracked_forget_ended(node, now);
    pthread_cond_broadcast(&node->progress);
}

static void turn(struct loop *loop, double deadline)
{
    struct tw_node *node = loop->node;
    struct epoll_event events[EVENTS_A_TURN];
    double wait = fmin(deadline, fmin(loop->next_tick, loop->next_check)) - tw_clock_now();
    pthread_mutex_unlock(&node->lock);
    /* Building a large document leaves freed memory in every thread's arena. */
    if (loop->ticks_since_trim >= TICKS_A_TRIM) {
        loop->ticks_since_trim = 0;
        malloc_trim(0);
    }
    int count = epoll_wait(node->epoll_fd, events, EVENTS_A_TURN, (int)ceil(fmax(0, wait) * 1e3));
    pthread_mutex_lock(&node->lock);
    for (int i = 0; i < count; i++)
        dispatch(loop, events[i].data.ptr);
    settle(loop);
}

static bool waits_for_symbols(const struct tw_node *node)
{
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->stage != TW_TRACKED_READY || tracked->wants_drain ||
            tw_places_busy(tracked->places))
            return true;
    }
    return false;
}

static void wind_up(struct loop *loop)
{
    struct tw_node *node = loop->node;
    node->stopping = true;
    tw_rank_socket_withdraw(&node->rank_socket);
    tw_connections_accept(node);
    for (size_t i = 0; i < node->jobs.count; i++)
        ((struct tw_tracked_job *)node->jobs.items[i])->wants_drain = true;
    settle(loop);
    double deadline = tw_clock_now() + LAST_SYMBOLS_SECONDS;
    while (waits_for_symbols(node) && tw_clock_now() < deadline)
        turn(loop, deadline);
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->stage == TW_TRACKED_READY && isfinite(tracked->save_at))
            tw_tracked_save_within(tracked, 0);
    }
    if (!tw_checkpointer_flush(node, tw_clock_now() + LAST_FILES_SECONDS)) {
        tw_log("%s does not answer; leaving without the last checkpoints", node->state_dir);
        tw_notifier_abandon(node->notifier);
        tw_log_finish();
        _exit(1); /* the checkpointer cannot be joined */
    }
}

void tw_node_run(struct tw_node *node)
{
    struct loop loop = {node, tw_clock_now() + 1, .next_check = INFINITY, .leave_by = INFINITY};
    pthread_mutex_lock(&node->lock);
    set_accepting(node, true);
    while (!node->stopping && tw_clock_now() < loop.leave_by &&
           (isinf(loop.leave_by) || any_job_runs(node)))
        turn(&loop, loop.leave_by);
    wind_up(&loop);
    pthread_mutex_unlock(&node->lock);
    tw_node_memory_clear(&loop.memory);
    tw_notifier_flush(node->notifier, LAST_ALERTS_SECONDS);
}
