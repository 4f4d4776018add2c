#include "shim/send/sender.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/common/start_ticket.h"
#include "shim/guest.h"
#include "shim/host/race_checker.h"
#include "shim/host/work_stack.h"
#include "shim/send/daemon_socket.h"
#include "shim/send/signal_order.h"
#include "shim/send/spawn.h"
#include "shim/send/thread.h"

#define BATCH_PERIOD (200 * TW_MILLISECOND)
#define IDLE_PERIOD (1000 * TW_MILLISECOND) /* to notice that the daemon has gone, or come */
#define EAGER_PERIOD (20 * TW_MILLISECOND)
#define DAEMON_START_TIME (2000 * TW_MILLISECOND)
#define FLUSH_PATIENCE (2000 * TW_MILLISECOND)
#define FLUSH_NAP (TW_MILLISECOND / 5)
#define STORING_PATIENCE (900 * TW_MILLISECOND)
#define THREAD_PATIENCE (500 * TW_MILLISECOND)
#define STEADY_CONNECTION (10000 * TW_MILLISECOND)
#define LONGEST_PAUSE (64000 * TW_MILLISECOND)

/* Spaces out the tries at a daemon that drops the rank, and at starting one that fails. */
struct backoff {
    uint64_t not_before, pause;
};

static struct {
    pthread_mutex_t turn; /* over all but the atomics */
    struct tw_daemon_socket daemon;
    struct tw_descriptor start_ticket;
    bool packet_waits;
    uint64_t rounds, connected_at, daemon_due;
    struct backoff connecting, spawning;
    void (*before_batch)(void);
    atomic_uint wakes; /* raised after what it announces, and read before a round looks for that */
    atomic_uint forks; /* under way */
    atomic_bool threaded, is_dismissed, is_preparing, urgent, out_of_patience;
    atomic_bool was_released; /* the daemon has all that there was when the rank took leave */
} sender = {.turn = PTHREAD_MUTEX_INITIALIZER};

static struct tw_packet packet;

static uint64_t now(void)
{
    return tw_nanoseconds(CLOCK_MONOTONIC);
}

void tw_sender_hurry(void)
{
    int saved_errno = errno;
    sender.wakes++;
    syscall(SYS_futex, &sender.wakes, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved_errno;
}

/* A futex needs no descriptor, which the program might close. */
static void wait_for_wake(unsigned seen, uint64_t nanoseconds)
{
    struct timespec timeout = tw_timespec(nanoseconds);
    syscall(SYS_futex, &sender.wakes, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

/* Early in a rank's life, the curves' windows are shorter than the rest between two batches. */
static void rest_and_sample(unsigned seen, uint64_t nanoseconds)
{
    uint64_t until = now() + nanoseconds;
    for (uint64_t at; sender.wakes == seen && (at = now()) < until;) {
        uint64_t wait = tw_batch_sample();
        wait_for_wake(seen, wait < until - at ? wait : until - at);
    }
}

static void back_off(struct backoff *backoff, uint64_t first_pause)
{
    backoff->pause = backoff->pause ? 2 * backoff->pause : first_pause;
    if (backoff->pause > LONGEST_PAUSE)
        backoff->pause = LONGEST_PAUSE;
    backoff->not_before = now() + backoff->pause;
}

static enum tw_send_result connect_daemon(void)
{
    enum tw_send_result result = tw_daemon_open(&sender.daemon);
    if (result == TW_SEND_DONE) {
        sender.connected_at = now();
        sender.daemon_due = 0;
        sender.packet_waits = false;
        sender.was_released = false;
        sender.spawning = (struct backoff){0};
        back_off(&sender.connecting, IDLE_PERIOD / 4);
        tw_batch_rewind();
    }
    return result;
}

/* At its first try, a rank leaves it to another that is already at it. */
static void start_daemon(void)
{
    bool is_first_try = sender.spawning.pause == 0;
    back_off(&sender.spawning, 2 * DAEMON_START_TIME);
    int ticket = tw_start_ticket_take(sender.daemon.path);
    bool is_under_way = ticket < 0 && errno == EADDRINUSE && is_first_try;
    tw_descriptor_adopt(&sender.start_ticket, ticket);
    if (is_under_way || tw_spawn_daemon())
        sender.daemon_due = now() + DAEMON_START_TIME;
    else
        tw_descriptor_close(&sender.start_ticket);
}

static bool needs_no_connection(bool sleep)
{
    return sender.was_released && !tw_batch_has_news(sleep) && tw_daemon_lives(&sender.daemon);
}

static bool stay_connected(bool urgent)
{
    if (tw_daemon_is_up(&sender.daemon)) {
        if (now() - sender.connected_at > STEADY_CONNECTION)
            sender.connecting = (struct backoff){0};
        return true;
    }
    if (needs_no_connection(true) || (!urgent && now() < sender.connecting.not_before))
        return false;
    enum tw_send_result result = connect_daemon();
    if (now() >= sender.daemon_due)
        tw_descriptor_close(&sender.start_ticket);
    if (result == TW_SEND_ABSENT && sender.threaded && tw_spawn_is_allowed() &&
        now() >= sender.spawning.not_before)
        start_daemon();
    return result == TW_SEND_DONE;
}

static void send_batch(void)
{
    do {
        if (!sender.packet_waits)
            tw_batch_next(&packet);
        sender.packet_waits = tw_daemon_send(&sender.daemon, &packet) != TW_SEND_DONE;
    } while (!sender.packet_waits && !packet.closes_batch);
}

/* Returns how long to rest. */
static uint64_t do_round(void)
{
    bool up = stay_connected(atomic_exchange(&sender.urgent, false));
    sender.rounds++;
    /* Pairs with tw_sender_before_fork. Each stores before it loads, and one must see the other, so
     * all four need sequential consistency. */
    sender.is_preparing = true;
    if (sender.forks == 0)
        sender.before_batch();
    sender.is_preparing = false;
    if (!up)
        return now() < sender.daemon_due ? EAGER_PERIOD : IDLE_PERIOD;
    if (!sender.packet_waits && !tw_batch_has_news(true))
        return IDLE_PERIOD;
    send_batch();
    return BATCH_PERIOD;
}

/* The daemon is told first, since the signal may end the process. This thread blocks it, so one of
 * the program's own gets it. Returns how long to rest at most. */
static uint64_t obey_order(void)
{
    if (tw_signal_order_is_awaited())
        tw_signal_order_receive(tw_descriptor_get(&sender.daemon.socket));
    int number = tw_signal_order_take();
    if (number && tw_daemon_is_up(&sender.daemon))
        send_batch();
    if (number)
        kill(getpid(), number);
    return tw_signal_order_wait();
}

static void *run(void *unused)
{
    (void)unused;
    for (;;) {
        unsigned seen = sender.wakes;
        pthread_mutex_lock(&sender.turn);
        tw_race_checker_pause();
        uint64_t rest = do_round(), until_signal = obey_order();
        tw_race_checker_resume();
        pthread_mutex_unlock(&sender.turn);
        if (!sender.is_dismissed)
            rest_and_sample(seen, rest < until_signal ? rest : until_signal);
        if (sender.is_dismissed || tw_thread_is_last())
            break;
    }
    /* The process may now exit on this thread, so a last flush must not wait for it. */
    pthread_mutex_lock(&sender.turn);
    sender.threaded = false;
    pthread_mutex_unlock(&sender.turn);
    return NULL;
}

void tw_sender_start(void (*before_batch)(void))
{
    pthread_mutex_lock(&sender.turn);
    sender.before_batch = before_batch;
    tw_journal.wake_reader = tw_sender_hurry;
    tw_daemon_locate(&sender.daemon);
    tw_spawn_prepare();
    connect_daemon();
    sender.threaded = sender.daemon.path[0] && tw_thread_start(run);
    pthread_mutex_unlock(&sender.turn);
}

/* `tried` says that a round has been made since the flush began. */
static bool flush_is_over(bool tried)
{
    if (!tw_daemon_is_up(&sender.daemon))
        return needs_no_connection(false) || (tried && now() >= sender.daemon_due);
    if (!sender.daemon.journal_shared)
        return !sender.packet_waits && !tw_batch_has_news(false);
    /* A daemon that serves several users reads only the files that it is handed. */
    return tried || !tw_batch_has_unsent_modules();
}

struct wait {
    bool (*look)(struct wait *wait); /* returns whether the wait is over */
    uint64_t first_round;            /* UINT64_MAX before the first look */
    bool is_over;
    struct tw_descriptor socket;
};

/* Each of these two is one look, with the sender's turn held. */
static bool is_flushed(struct wait *wait)
{
    return flush_is_over(sender.rounds > wait->first_round);
}

static bool has_taken_leave(struct wait *wait)
{
    if (!tw_daemon_is_up(&sender.daemon))
        return true;
    bool has_more = sender.packet_waits || tw_batch_has_news(false);
    if (has_more && sender.rounds == wait->first_round)
        return false;
    if (!has_more || sender.daemon.journal_shared)
        wait->socket = tw_daemon_take_leave(&sender.daemon);
    sender.was_released = wait->socket.open;
    return true;
}

static void look_once(void *data)
{
    struct wait *wait = data;
    if (pthread_mutex_trylock(&sender.turn) != 0)
        return;
    if (wait->first_round == UINT64_MAX)
        wait->first_round = sender.rounds;
    if (!sender.threaded) {
        sender.urgent = true;
        do_round();
    }
    wait->is_over = wait->look(wait);
    pthread_mutex_unlock(&sender.turn);
    if (!wait->is_over) {
        sender.urgent = true;
        tw_sender_hurry();
    }
}

/* It sleeps on the caller's stack, where the program's signals can reach it. */
static struct wait wait_until(bool (*look)(struct wait *), uint64_t deadline)
{
    struct wait wait = {.look = look, .first_round = UINT64_MAX};
    for (uint64_t nap = FLUSH_NAP;; nap += nap < EAGER_PERIOD ? nap / 4 : 0) {
        tw_work_stack_run(look_once, &wait);
        if (wait.is_over || now() >= deadline)
            break;
        tw_nap(nap);
    }
    sender.out_of_patience |= !wait.is_over;
    return wait;
}

void tw_sender_flush(void)
{
    wait_until(is_flushed, now() + (sender.out_of_patience ? EAGER_PERIOD : FLUSH_PATIENCE));
}

/* Returns whether a daemon has answered for all that the rank has counted. */
static bool take_leave(uint64_t deadline)
{
    struct tw_descriptor socket = wait_until(has_taken_leave, deadline).socket;
    if (socket.open && !tw_daemon_await_release(&socket, deadline))
        sender.was_released = false;
    return sender.was_released;
}

void tw_sender_await_storing(void)
{
    static atomic_bool went_unanswered;
    if (!tw_spawn_is_allowed() || sender.out_of_patience || went_unanswered)
        return;
    uint64_t deadline = now() + STORING_PATIENCE;
    bool is_released = take_leave(deadline);
    /* A daemon that is being killed still takes a connection, and then drops it unread. The time
     * that is left goes to its successor. */
    if (!is_released && now() < deadline && wait_until(is_flushed, deadline).is_over)
        is_released = take_leave(deadline);
    went_unanswered = !is_released && now() >= deadline;
}

static void dismiss(void *unused)
{
    (void)unused;
    sender.is_dismissed = true;
    tw_sender_hurry();
    tw_thread_join(THREAD_PATIENCE);
}

void tw_sender_stop(void)
{
    if (sender.threaded)
        tw_work_stack_run(dismiss, NULL);
}

void tw_sender_before_fork(void)
{
    sender.forks++;
    for (uint64_t deadline = now() + THREAD_PATIENCE; sender.is_preparing && now() < deadline;)
        tw_nap(FLUSH_NAP);
}

void tw_sender_after_fork(void)
{
    sender.forks--;
}

void tw_sender_forked(void)
{
    tw_descriptor_close(&sender.daemon.socket);
    tw_descriptor_close(&sender.start_ticket);
    tw_descriptor_close(&tw_journal.file);
}
