#include "shim/send/sender.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/guest.h"
#include "shim/send/link.h"
#include "shim/send/spawn.h"
#include "shim/send/thread.h"

#define BATCH_PERIOD (200 * TW_MILLISECOND)
#define IDLE_PERIOD (1000 * TW_MILLISECOND) /* to notice that the daemon has gone, or come */
#define EAGER_PERIOD (20 * TW_MILLISECOND)
#define DAEMON_START_TIME (2000 * TW_MILLISECOND)
#define FLUSH_PATIENCE (2000 * TW_MILLISECOND)
#define FLUSH_NAP (TW_MILLISECOND / 5)
#define STEADY_LINK (10000 * TW_MILLISECOND)
#define LONGEST_PAUSE (64000 * TW_MILLISECOND)

/* Keeps a rank from pestering a daemon that drops it, and from starting one that fails, for ever.
 */
struct backoff {
    uint64_t not_before, pause;
};

static struct {
    pthread_mutex_t turn; /* over all but the atomics */
    struct tw_link link;
    bool threaded, packet_waits;
    uint64_t rounds, connected_at, daemon_due;
    struct backoff connecting, spawning;
    void (*before_batch)(void);
    atomic_uint wakes;
    atomic_bool urgent, out_of_patience;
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
    const uint64_t second = 1000 * TW_MILLISECOND;
    struct timespec timeout = {nanoseconds / second, nanoseconds % second};
    syscall(SYS_futex, &sender.wakes, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

static void back_off(struct backoff *backoff, uint64_t first_pause)
{
    backoff->pause = backoff->pause ? 2 * backoff->pause : first_pause;
    if (backoff->pause > LONGEST_PAUSE)
        backoff->pause = LONGEST_PAUSE;
    backoff->not_before = now() + backoff->pause;
}

static enum tw_link_result connect_link(void)
{
    enum tw_link_result result = tw_link_open(&sender.link);
    if (result == TW_LINK_DONE) {
        sender.connected_at = now();
        sender.daemon_due = 0;
        sender.packet_waits = false;
        sender.spawning = (struct backoff){0};
        back_off(&sender.connecting, IDLE_PERIOD / 4);
        tw_batch_rewind();
    }
    return result;
}

static bool keep_link_up(bool urgent)
{
    if (tw_link_is_up(&sender.link)) {
        if (now() - sender.connected_at > STEADY_LINK)
            sender.connecting = (struct backoff){0};
        return true;
    }
    if (!urgent && now() < sender.connecting.not_before)
        return false;
    enum tw_link_result result = connect_link();
    if (result == TW_LINK_ABSENT && sender.threaded && now() >= sender.spawning.not_before) {
        back_off(&sender.spawning, 2 * DAEMON_START_TIME);
        if (tw_spawn_daemon())
            sender.daemon_due = now() + DAEMON_START_TIME;
    }
    return result == TW_LINK_DONE;
}

static void send_batch(void)
{
    do {
        if (!sender.packet_waits)
            tw_batch_next(&packet);
        sender.packet_waits = tw_link_send(&sender.link, &packet) != TW_LINK_DONE;
    } while (!sender.packet_waits && !packet.closes_batch);
}

/* Returns how long to rest. */
static uint64_t do_round(void)
{
    bool up = keep_link_up(atomic_exchange(&sender.urgent, false));
    sender.rounds++;
    sender.before_batch();
    if (!up)
        return now() < sender.daemon_due ? EAGER_PERIOD : IDLE_PERIOD;
    if (!sender.packet_waits && !tw_batch_has_news(true))
        return IDLE_PERIOD;
    send_batch();
    return BATCH_PERIOD;
}

static void *run(void *unused)
{
    (void)unused;
    for (;;) {
        unsigned seen = sender.wakes;
        pthread_mutex_lock(&sender.turn);
        uint64_t rest = do_round();
        pthread_mutex_unlock(&sender.turn);
        wait_for_wake(seen, rest);
        if (tw_thread_is_last())
            break;
    }
    /* The process now exits on this thread, so a last flush must not wait for it. */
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
    tw_link_locate(&sender.link);
    tw_spawn_prepare();
    connect_link();
    sender.threaded = sender.link.path[0] && tw_thread_start(run);
    pthread_mutex_unlock(&sender.turn);
}

/* `tried` says that a round has been made since the flush began. */
static bool flush_is_over(bool tried)
{
    if (!tw_link_is_up(&sender.link))
        return tried && now() >= sender.daemon_due;
    if (!sender.link.journal_shared)
        return !sender.packet_waits && !tw_batch_has_news(false);
    /* A daemon that serves several users reads only the files that it is handed. */
    return tried || !tw_batch_has_unsent_modules();
}

void tw_sender_flush(void)
{
    uint64_t deadline = now() + (sender.out_of_patience ? EAGER_PERIOD : FLUSH_PATIENCE);
    uint64_t first_round = UINT64_MAX;
    for (uint64_t nap = FLUSH_NAP; now() < deadline; nap += nap < EAGER_PERIOD ? nap / 4 : 0) {
        if (pthread_mutex_trylock(&sender.turn) == 0) {
            first_round = first_round == UINT64_MAX ? sender.rounds : first_round;
            if (!sender.threaded) {
                sender.urgent = true;
                do_round();
            }
            bool over = flush_is_over(sender.rounds > first_round);
            pthread_mutex_unlock(&sender.turn);
            if (over)
                return;
            sender.urgent = true;
            tw_sender_hurry();
        }
        nanosleep(&(struct timespec){0, nap}, NULL);
    }
    sender.out_of_patience = true;
}

void tw_sender_forked(void)
{
    tw_descriptor_close(&sender.link.socket);
    tw_descriptor_close(&tw_journal.file);
}
