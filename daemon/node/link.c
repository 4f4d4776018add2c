#include "node/link.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/process.h"
#include "ingest/record.h"
#include "model/rank.h"
#include "node/packet.h"

enum {
    PACKETS_A_TURN = 16,
    PACKETS_A_DRAIN = 4096, /* more than a socket holds; a rank that floods cannot keep us */
    ACCEPTS_A_TURN = 256,
    CHECKS_A_TICK = 16,
    /* Past a user's limit a few more are heard out, to learn which job must be marked. */
    EXTRA_LINKS = 16,
    /* A journal may be large, so polling it rests this many times as long as it took. */
    JOURNAL_REST = 100,
};

/* A process closes its socket a moment before it is gone. */
#define FIRST_CHECK_SECONDS 0.002
#define LAST_CHECK_SECONDS 1.0
#define DEATH_SAVE_SECONDS 0.1
/* A restored rank that has ended may have left a connection, with its journal, in the backlog. */
#define RESTORED_CHECK_SECONDS 0.5

void tw_link_destroy(void *item)
{
    struct tw_link *link = item;
    tw_symbols_discard_fd(link->node->symbols, link->fd);
    tw_symbols_discard_fd(link->node->symbols, link->journal);
    tw_feed_clear(&link->feed);
    free(link->greeting);
    link->account->link_count--;
    if (link->watch)
        link->watch->link_count--;
    free(link);
}

static struct tw_link *add_link(struct tw_node *node, struct tw_account *account, pid_t pid)
{
    struct tw_link *link = malloc(sizeof *link);
    /* Room is made now, so that becoming loose cannot fail. */
    if (!link || tw_list_reserve(&node->loose, node->links.count + 1) != 0 ||
        tw_list_append(&node->links, link) != 0) {
        free(link);
        return NULL;
    }
    *link = (struct tw_link){.node = node, .account = account, .fd = -1, .journal = -1, .pid = pid};
    account->link_count++;
    return link;
}

static int poll_link(struct tw_link *link, int operation)
{
    return epoll_ctl(link->node->epoll_fd, operation, link->fd,
                     &(struct epoll_event){.events = EPOLLIN, .data.ptr = link});
}

/* Returns its socket. */
static int make_loose(struct tw_link *link)
{
    int fd = link->fd;
    poll_link(link, EPOLL_CTL_DEL);
    link->fd = -1;
    link->node->health.connections--;
    link->is_over = !link->feed.rank;
    link->check_interval = FIRST_CHECK_SECONDS;
    tw_list_append(&link->node->loose, link);
    return fd;
}

static void hang_up(struct tw_link *link)
{
    if (link->fd < 0)
        return;
    int fd = make_loose(link);
    shutdown(fd, SHUT_RDWR);
    /* Unread packets may hold descriptors, and closing those can hang. */
    tw_symbols_discard_fd(link->node->symbols, fd);
}

static void drop(struct tw_link *link, const char *why)
{
    tw_node_complain(link->node, "dropped the connection of pid %d: %s", (int)link->pid, why);
    link->node->health.connections_dropped++;
    link->is_faulty = true;
    if (link->feed.rank)
        link->feed.rank->job->gaps |=
            link->feed.is_crowded_out ? TW_GAP_RANK_LIMIT : TW_GAP_BAD_RECORD;
    hang_up(link);
}

/* A rank is finished from MPI_Finalize on, so that its job is stored before a scheduler ends the
 * step and this daemon with it. Calls that it makes afterwards open the job again for a moment. */
static void follow_phase(struct tw_link *link)
{
    struct tw_rank *rank = link->feed.rank;
    bool has_called = link->feed.has_called;
    link->feed.has_called = false;
    enum tw_state state = rank->finalized ? TW_FINISHED : TW_RUNNING;
    if (rank->state != state) {
        tw_rank_set_state(rank, state, tw_clock_now());
        tw_watch_save_within(link->watch, link->node->checkpoint_seconds);
    }
    if (rank->job->state == TW_RUNNING)
        return;
    if (has_called)
        tw_job_resume(rank->job);
    tw_watch_save_within(link->watch, has_called ? link->node->checkpoint_seconds : 0);
}

static void read_journal(struct tw_link *link)
{
    struct tw_error error;
    if (link->journal < 0 || link->is_faulty || !link->feed.rank)
        return;
    if (tw_feed_journal(&link->feed, link->journal, &error) != 0)
        drop(link, error.text);
    follow_phase(link);
}

static void end_rank(struct tw_link *link)
{
    struct tw_rank *rank = link->feed.rank;
    read_journal(link);
    link->is_over = true;
    if (rank->state != TW_RUNNING)
        return;
    bool was_heard_out = link->journal >= 0 && !link->is_faulty;
    if (!was_heard_out && !link->is_faulty)
        rank->job->gaps |= TW_GAP_LAST_WORDS;
    tw_rank_set_state(rank, was_heard_out ? TW_DIED : TW_LOST, tw_clock_now());
    /* The launcher will now end the step, and perhaps this daemon with it. */
    tw_watch_save_within(link->watch, DEATH_SAVE_SECONDS);
}

static void apply_packet(struct tw_link *link, const void *bytes, size_t size, int fd)
{
    struct tw_error error;
    if (tw_feed_packet(&link->feed, bytes, size, &fd, &error) != 0)
        drop(link, error.text);
    tw_symbols_discard_fd(link->node->symbols, fd);
    /* The batch that says so may have begun before the rank's last calls. */
    if (link->feed.rank->finalized && link->feed.rank->state == TW_RUNNING)
        read_journal(link);
    follow_phase(link);
}

/* Ends the links that `link` replaces: its rank's earlier connection, or the program that its
 * process ran before an exec. */
static void succeed(const struct tw_link *link)
{
    const struct tw_rank *rank = link->feed.rank;
    for (size_t i = 0; i < link->node->links.count; i++) {
        struct tw_link *old = link->node->links.items[i];
        if (old == link || old->watch != link->watch || !old->feed.rank)
            continue;
        if (old->feed.rank == rank) {
            old->feed.rank = NULL;
            hang_up(old);
            old->is_over = true;
        } else if (old->fd < 0 && !old->is_over && old->feed.rank->pid == rank->pid) {
            end_rank(old);
        }
    }
}

static void introduce(struct tw_link *link, const struct tw_record *hello)
{
    struct tw_watch *watch = link->watch;
    const char *cursor = hello->strings, *strings[TW_HELLO_STRINGS], *words[TW_COMMAND_MAX_WORDS];
    size_t count = 0;
    for (size_t i = 0; i < TW_HELLO_STRINGS; i++)
        strings[i] = tw_record_string(&cursor);
    while (count < hello->hello.argument_count && count < TW_COMMAND_MAX_WORDS)
        words[count++] = tw_record_string(&cursor);
    tw_watch_take_info(watch, strings[TW_HELLO_JOB_INFO]);
    tw_identity_take_command(watch->job, &watch->naming, TW_NAMED_BY_RANK, words, count);
    tw_identity_fill(&watch->job->scheduler_id, strings[TW_HELLO_SCHEDULER_ID]);
    tw_identity_fill(&watch->job->mpi, strings[TW_HELLO_MPI]);
}

static void join(struct tw_link *link, const char *bytes, size_t size)
{
    struct tw_job *job = link->watch->job;
    struct tw_record record;
    tw_record_read(bytes, size, &record, NULL);
    introduce(link, &record);
    const struct tw_wire_hello *hello = &record.hello;
    uint32_t pid = link->pid ? (uint32_t)link->pid : hello->pid;
    double started = fmin(tw_clock_from_monotonic(hello->started_ns), tw_clock_now());
    struct tw_rank *rank = tw_rank_find(job, pid, hello->start_ticks, hello->started_ns);
    if (!rank && (rank = tw_rank_add(job, pid, hello->start_ticks, hello->started_ns, started)))
        tw_watch_save_within(link->watch, link->watch->save_interval);
    if (!rank || rank->retired) {
        drop(link, rank ? "it was taken for ended" : "its job has reached the limit of ranks");
        job->gaps |= rank ? TW_GAP_LAST_WORDS : 0;
        return;
    }
    link->feed = (struct tw_feed){.rank = rank, .places = link->watch->places};
    succeed(link);
    apply_packet(link, bytes, size, -1);
}

static int choose_watch(struct tw_link *link, const struct tw_packet *packet,
                        struct tw_error *error)
{
    struct tw_record record;
    if (tw_record_read(packet->bytes, packet->size, &record, error) != 0)
        return -1;
    if (record.header.type != TW_WIRE_HELLO)
        return tw_fail(error, "malformed record: the first one must be a hello");
    if (!tw_job_id_is_valid(record.strings))
        return tw_fail(error, "malformed record: '%.80s' is not a job id", record.strings);
    if (!(link->watch = tw_watch_obtain(link->node, link->account, record.strings, false, error)))
        return -1;
    link->watch->link_count++;
    if (link->is_extra) {
        link->watch->job->gaps |= TW_GAP_RANK_LIMIT;
        return tw_fail(error, "its user has reached the limit of %zu ranks on this node",
                       link->account->most_links);
    }
    return 0;
}

static void greet(struct tw_link *link, const struct tw_packet *packet)
{
    struct tw_error error;
    if (packet->fd >= 0 && tw_feed_accepts_journal(packet->fd))
        link->journal = packet->fd;
    else
        tw_symbols_discard_fd(link->node->symbols, packet->fd);
    if (choose_watch(link, packet, &error) != 0 || !link->watch) {
        drop(link, error.text);
    } else if (link->watch->stage == TW_WATCH_READY) {
        join(link, packet->bytes, packet->size);
    } else if ((link->greeting = malloc(packet->size))) {
        link->greeting_size = packet->size;
        memcpy(link->greeting, packet->bytes, packet->size);
        poll_link(link, EPOLL_CTL_DEL);
    } else {
        drop(link, "no memory left");
    }
}

/* A rank that has shut only its own side of the socket waits for an answer. */
static void take_end(struct tw_link *link)
{
    if (!link->feed.rank || poll(&(struct pollfd){.fd = link->fd}, 1, 0) != 0) {
        hang_up(link);
        return;
    }
    int fd = make_loose(link);
    read_journal(link);
    tw_leavers_add(link->watch, fd, link->feed.rank->finalized, tw_clock_now());
}

static void read_packets(struct tw_link *link, int most)
{
    struct tw_packet packet;
    for (int i = 0; i < most && link->fd >= 0 && !link->greeting; i++) {
        enum tw_receipt receipt = tw_packet_receive(link->fd, &packet, link->node->symbols);
        if (receipt == TW_RECEIVED_NOTHING)
            return;
        link->node->health.received_bytes += (int64_t)packet.size;
        if (receipt == TW_RECEIVED_END)
            take_end(link);
        else if (receipt == TW_RECEIVED_TOO_MUCH)
            drop(link, "malformed record: its packet is past the limit of 64 KiB");
        else if (link->watch)
            apply_packet(link, packet.bytes, packet.size, packet.fd);
        else
            greet(link, &packet);
    }
}

void tw_link_read(struct tw_link *link)
{
    read_packets(link, PACKETS_A_TURN);
}

static const char *admit(struct tw_node *node, int fd, const struct ucred *peer)
{
    struct tw_account *account = tw_account_obtain(node, peer->uid);
    if (!account)
        return "this daemon is another user's";
    if (account->link_count >= account->most_links + EXTRA_LINKS)
        return "its user has reached the limit of ranks on one node";
    struct tw_link *link = add_link(node, account, peer->pid);
    if (!link)
        return "no memory left";
    link->fd = fd;
    link->is_extra = account->link_count > account->most_links;
    node->health.connections++;
    if (poll_link(link, EPOLL_CTL_ADD) != 0)
        drop(link, strerror(errno));
    read_packets(link, 1);
    return NULL;
}

int tw_links_accept(struct tw_node *node)
{
    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(node->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0)
            return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED ? 0 : -1;
        struct ucred peer = {.uid = TW_HTTP_NO_UID};
        bool known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
        const char *refusal = known ? admit(node, fd, &peer) : "its user is unknown";
        node->health.connections_accepted++;
        if (refusal) {
            tw_node_complain(node, "refused pid %d of uid %u: %s", (int)peer.pid, peer.uid,
                             refusal);
            node->health.connections_dropped++;
            shutdown(fd, SHUT_RDWR);
            tw_symbols_discard_fd(node->symbols, fd);
        }
    }
    return 0;
}

static void follow_restored(struct tw_watch *watch, struct tw_rank *rank)
{
    struct tw_link *link = add_link(watch->node, watch->account, (pid_t)rank->pid);
    if (!link) {
        watch->job->gaps |= TW_GAP_NO_MEMORY;
        tw_rank_set_state(rank, TW_LOST, tw_clock_now());
        return;
    }
    link->watch = watch;
    watch->link_count++;
    link->feed = (struct tw_feed){.rank = rank, .places = watch->places};
    link->check_interval = RESTORED_CHECK_SECONDS;
    link->check_at = tw_clock_now() + RESTORED_CHECK_SECONDS;
    tw_list_append(&watch->node->loose, link);
}

void tw_links_resume(struct tw_watch *watch)
{
    for (size_t i = 0; i < watch->job->ranks.count; i++) {
        struct tw_rank *rank = watch->job->ranks.items[i];
        if (!rank->retired || rank->state == TW_RUNNING)
            follow_restored(watch, rank);
    }
    for (size_t i = 0; i < watch->node->links.count; i++) {
        struct tw_link *link = watch->node->links.items[i];
        char *greeting = link->watch == watch ? link->greeting : NULL;
        if (!greeting)
            continue;
        link->greeting = NULL;
        if (poll_link(link, EPOLL_CTL_ADD) == 0)
            join(link, greeting, link->greeting_size);
        else
            drop(link, strerror(errno));
        free(greeting);
    }
}

static bool is_gone(const struct tw_link *link)
{
    return link->pid <= 0 ? link->fd < 0
                          : tw_process_is_gone(link->pid, link->feed.rank->start_ticks);
}

static void check_loose(struct tw_link *link, double now)
{
    if (is_gone(link)) {
        end_rank(link);
        return;
    }
    double began = tw_clock_now();
    if (link->feed.rank->state == TW_RUNNING && link->check_interval >= LAST_CHECK_SECONDS)
        read_journal(link);
    link->check_at = now + fmax(link->check_interval, JOURNAL_REST * (tw_clock_now() - began));
    link->check_interval = fmin(2 * link->check_interval, LAST_CHECK_SECONDS);
}

void tw_links_drain(struct tw_watch *watch)
{
    struct tw_node *node = watch->node;
    tw_links_accept(node);
    for (size_t i = 0; i < node->links.count; i++) {
        struct tw_link *link = node->links.items[i];
        if (!link->watch || link->watch == watch)
            read_packets(link, PACKETS_A_DRAIN);
    }
    for (size_t i = 0; i < node->links.count; i++) {
        struct tw_link *link = node->links.items[i];
        if (link->watch != watch || !link->feed.rank || link->is_over)
            continue;
        if (is_gone(link)) {
            hang_up(link);
            end_rank(link);
        } else {
            read_journal(link);
        }
    }
}

void tw_links_tick(struct tw_node *node)
{
    /* A few a second: an idle job must cost nothing, and this is rare. */
    for (size_t i = 0; i < CHECKS_A_TICK && i < node->links.count; i++) {
        struct tw_link *link = node->links.items[node->link_checks++ % node->links.count];
        if (link->fd >= 0 && link->feed.rank && link->pid > 0 && kill(link->pid, 0) != 0 &&
            errno == ESRCH) {
            read_packets(link, PACKETS_A_DRAIN);
            hang_up(link);
        }
    }
}

double tw_links_settle(struct tw_node *node, double now)
{
    double next = INFINITY;
    for (size_t i = node->loose.count; i-- > 0;) {
        struct tw_link *link = node->loose.items[i];
        if (!link->is_over && link->check_at <= now)
            check_loose(link, now);
        if (!link->is_over)
            next = fmin(next, link->check_at);
        if (!link->is_over || (link->feed.rank && tw_places_busy(link->watch->places)))
            continue;
        if (link->feed.rank) {
            tw_judge_retire_rank(link->watch->judge, link->feed.rank);
            tw_rank_retire(link->feed.rank);
        }
        tw_list_remove(&node->loose, link);
        tw_list_remove(&node->links, link);
        tw_link_destroy(link);
    }
    return next;
}
