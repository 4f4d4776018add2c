#include "node/rank_connection.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/process.h"
#include "ingest/record.h"
#include "model/rank.h"

enum {
    PACKETS_A_TURN = 16,
    PACKETS_A_DRAIN = 4096, /* more than a socket holds; a rank that floods cannot keep us */
    ACCEPTS_A_TURN = 256,
    CHECKS_A_TICK = 16,
    /* Past a user's limit a few more are heard out, to learn which job must be marked. */
    EXTRA_CONNECTIONS = 16,
    /* A journal may be large, so polling it rests this many times as long as it took. */
    JOURNAL_REST = 100,
};

/* A process closes its socket a moment before it is gone. */
#define FIRST_CHECK_SECONDS 0.002
#define LAST_CHECK_SECONDS 1.0
#define DEATH_SAVE_SECONDS 0.1
#define SIGNAL_SAVE_SECONDS 0.2 /* in which the other ranks confirm theirs too */
/* A restored rank that has ended may have left a connection, with its journal, in the backlog. */
#define RESTORED_CHECK_SECONDS 0.5

void tw_connection_destroy(void *item)
{
    struct tw_rank_connection *connection = item;
    tw_descriptor_discard(connection->fd);
    tw_file_close(connection->journal); /* it is in memory, and so cannot hang */
    tw_feed_clear(&connection->feed);
    free(connection->greeting);
    connection->account->connection_count--;
    if (connection->tracked)
        connection->tracked->connection_count--;
    free(connection);
}

static struct tw_rank_connection *add_connection(struct tw_node *node, struct tw_account *account,
                                                 pid_t pid)
{
    /* Room is made now, so that becoming loose cannot fail. */
    bool has_room = tw_list_reserve(&node->loose, node->connections.count + 1) == 0;
    struct tw_rank_connection *connection =
        has_room ? tw_list_add(&node->connections, sizeof *connection) : NULL;
    if (!connection)
        return NULL;
    *connection = (struct tw_rank_connection){
        .node = node, .account = account, .fd = -1, .journal = -1, .pid = pid};
    account->connection_count++;
    return connection;
}

/* Returns its socket. */
static int make_loose(struct tw_rank_connection *connection)
{
    int fd = connection->fd;
    tw_node_poll(connection->node, connection->fd, NULL);
    connection->fd = -1;
    connection->node->health.connections--;
    connection->is_over = !connection->feed.rank;
    connection->check_interval = FIRST_CHECK_SECONDS;
    tw_list_append(&connection->node->loose, connection);
    return fd;
}

static void hang_up(struct tw_rank_connection *connection)
{
    if (connection->fd < 0)
        return;
    int fd = make_loose(connection);
    shutdown(fd, SHUT_RDWR);
    /* Unread packets may hold descriptors, and closing those can hang. */
    tw_descriptor_discard(fd);
}

static void drop(struct tw_rank_connection *connection, const char *why)
{
    tw_node_complain(connection->node, "dropped the connection of pid %d: %s", (int)connection->pid,
                     why);
    connection->node->health.connections_dropped++;
    connection->is_faulty = true;
    if (connection->feed.rank)
        connection->feed.rank->job->gaps |=
            connection->feed.is_out_of_room ? TW_GAP_RANK_LIMIT : TW_GAP_BAD_RECORD;
    hang_up(connection);
}

/* A rank is finished from MPI_Finalize on, so that its job is stored before a scheduler ends the
 * step and this daemon with it. Calls that it makes afterwards open the job again for a moment. */
static void follow_phase(struct tw_rank_connection *connection)
{
    struct tw_rank *rank = connection->feed.rank;
    bool has_called = connection->feed.has_called;
    if (connection->feed.has_raised)
        tw_tracked_save_within(connection->tracked, SIGNAL_SAVE_SECONDS);
    connection->feed.has_called = connection->feed.has_raised = false;
    enum tw_state state = rank->finalized ? TW_FINISHED : TW_RUNNING;
    if (rank->state != state) {
        tw_rank_set_state(rank, state, tw_clock_now());
        tw_tracked_save_within(connection->tracked, connection->node->checkpoint_seconds);
    }
    if (rank->job->state == TW_RUNNING)
        return;
    if (has_called)
        tw_job_resume(rank->job);
    tw_tracked_save_within(connection->tracked,
                           has_called ? connection->node->checkpoint_seconds : 0);
}

static void read_journal(struct tw_rank_connection *connection)
{
    struct tw_error error;
    if (connection->journal < 0 || connection->is_faulty || !connection->feed.rank)
        return;
    if (tw_feed_journal(&connection->feed, connection->journal, &error) != 0)
        drop(connection, error.text);
    follow_phase(connection);
}

static void end_rank(struct tw_rank_connection *connection)
{
    struct tw_rank *rank = connection->feed.rank;
    read_journal(connection);
    connection->is_over = true;
    if (rank->state != TW_RUNNING)
        return;
    bool was_heard_out = connection->journal >= 0 && !connection->is_faulty;
    if (!was_heard_out && !connection->is_faulty)
        rank->job->gaps |= TW_GAP_LAST_WORDS;
    tw_rank_set_state(rank, was_heard_out ? TW_DIED : TW_LOST, tw_clock_now());
    /* The launcher will now end the step, and perhaps this daemon with it. */
    tw_tracked_save_within(connection->tracked, DEATH_SAVE_SECONDS);
}

static void apply_packet(struct tw_rank_connection *connection, const void *bytes, size_t size,
                         int fd)
{
    struct tw_error error;
    if (tw_feed_packet(&connection->feed, bytes, size, &fd, &error) != 0)
        drop(connection, error.text);
    tw_descriptor_discard(fd);
    /* The batch that says so may have begun before the rank's last calls. */
    if (connection->feed.rank->finalized && connection->feed.rank->state == TW_RUNNING)
        read_journal(connection);
    follow_phase(connection);
}

/* Ends what this connection replaces: its rank's earlier one, or that of the program which its
 * process ran before an exec. */
static void succeed(const struct tw_rank_connection *connection)
{
    const struct tw_rank *rank = connection->feed.rank;
    for (size_t i = 0; i < connection->node->connections.count; i++) {
        struct tw_rank_connection *old = connection->node->connections.items[i];
        if (old == connection || old->tracked != connection->tracked || !old->feed.rank)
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

static void introduce(struct tw_rank_connection *connection, const struct tw_record *hello)
{
    struct tw_tracked_job *tracked = connection->tracked;
    const char *strings[TW_HELLO_STRINGS], *words[TW_COMMAND_MAX_WORDS];
    size_t count = tw_record_hello(hello, strings, words, TW_COMMAND_MAX_WORDS);
    tw_tracked_take_info(tracked, strings[TW_HELLO_JOB_INFO]);
    tw_identity_take_command(tracked->job, &tracked->naming, TW_NAMED_BY_RANK, words, count);
    const char *ids = strings[TW_HELLO_SCHEDULER_ID], *end = strchrnul(ids, '\n');
    struct tw_phrase scheduler_id = tw_text_phrase("%.*s", (int)(end - ids), ids);
    tw_identity_take_batch_job(tracked->job, scheduler_id.text, *end ? end + 1 : "");
    if (tracked->holders.count == 0 || *scheduler_id.text)
        tw_time_limit_note_scheduler(tracked, scheduler_id.text);
    tw_identity_fill(&tracked->job->mpi, strings[TW_HELLO_MPI]);
}

static void join(struct tw_rank_connection *connection, const char *bytes, size_t size)
{
    struct tw_job *job = connection->tracked->job;
    struct tw_record record;
    tw_record_read(bytes, size, &record, NULL);
    introduce(connection, &record);
    const struct tw_wire_hello *hello = &record.hello;
    uint32_t pid = connection->pid ? (uint32_t)connection->pid : hello->pid;
    double started = fmin(tw_clock_from_monotonic(hello->started_ns), tw_clock_now());
    struct tw_rank *rank = tw_rank_find(job, pid, hello->start_ticks, hello->started_ns);
    if (!rank && (rank = tw_rank_add(job, pid, hello->start_ticks, hello->started_ns, started)))
        tw_tracked_save_within(connection->tracked, connection->tracked->save_interval);
    if (!rank || rank->retired) {
        drop(connection,
             rank ? "it was taken for ended" : "its job has reached the limit of ranks");
        job->gaps |= rank ? TW_GAP_LAST_WORDS : 0;
        return;
    }
    connection->feed = (struct tw_feed){.rank = rank, .places = connection->tracked->places};
    succeed(connection);
    apply_packet(connection, bytes, size, -1);
}

static int choose_job(struct tw_rank_connection *connection, const void *bytes, size_t size,
                      struct tw_error *error)
{
    struct tw_record record;
    if (tw_record_read(bytes, size, &record, error) != 0)
        return -1;
    if (record.header.type != TW_WIRE_HELLO)
        return tw_fail(error, "malformed record: the first one must be a hello");
    if (!tw_job_id_is_valid(record.strings))
        return tw_fail(error, "malformed record: '%.80s' is not a job id", record.strings);
    if (!(connection->tracked = tw_tracked_obtain(connection->node, connection->account,
                                                  record.strings, false, error)))
        return -1;
    connection->tracked->connection_count++;
    if (connection->is_extra) {
        connection->tracked->job->gaps |= TW_GAP_RANK_LIMIT;
        return tw_fail(error, "its user has reached the limit of %zu ranks on this node",
                       connection->account->most_connections);
    }
    return 0;
}

static void greet(struct tw_rank_connection *connection, const void *bytes, size_t size, int fd)
{
    struct tw_error error;
    if (fd >= 0 && tw_feed_accepts_journal(fd))
        connection->journal = fd;
    else
        tw_descriptor_discard(fd);
    if (choose_job(connection, bytes, size, &error) != 0 || !connection->tracked) {
        drop(connection, error.text);
    } else if (connection->tracked->stage == TW_TRACKED_READY) {
        join(connection, bytes, size);
    } else if ((connection->greeting = malloc(size))) {
        connection->greeting_size = size;
        memcpy(connection->greeting, bytes, size);
        tw_node_poll(connection->node, connection->fd, NULL);
    } else {
        drop(connection, "no memory left");
    }
}

/* A rank that has shut only its own side of the socket waits for an answer. */
static void take_end(struct tw_rank_connection *connection)
{
    if (!connection->feed.rank || poll(&(struct pollfd){.fd = connection->fd}, 1, 0) != 0) {
        hang_up(connection);
        return;
    }
    int fd = make_loose(connection);
    read_journal(connection);
    tw_leavers_add(connection->tracked, fd, connection->feed.rank->finalized, tw_clock_now());
}

static void read_packets(struct tw_rank_connection *connection, int most)
{
    char bytes[TW_WIRE_MAX_PACKET];
    for (int i = 0, fd; i < most && connection->fd >= 0 && !connection->greeting; i++) {
        ssize_t size = tw_descriptor_receive(connection->fd, bytes, sizeof bytes,
                                             MSG_DONTWAIT | MSG_TRUNC, &fd);
        if (size < 0 && errno == EAGAIN)
            return;
        /* The rank has left an order unread. This error comes once, ahead of its last packets. */
        if (size < 0 && errno == ECONNRESET)
            continue;
        connection->node->health.received_bytes += MAX(size, 0);
        if (size <= 0 || size > TW_WIRE_MAX_PACKET)
            tw_descriptor_discard(fd);
        if (size <= 0)
            take_end(connection);
        else if (size > TW_WIRE_MAX_PACKET)
            drop(connection, "malformed record: its packet is past the limit of 64 KiB");
        else if (connection->tracked)
            apply_packet(connection, bytes, (size_t)size, fd);
        else
            greet(connection, bytes, (size_t)size, fd);
    }
}

void tw_connection_read(struct tw_rank_connection *connection)
{
    read_packets(connection, PACKETS_A_TURN);
}

static const char *admit(struct tw_node *node, int fd, const struct ucred *peer)
{
    struct tw_account *account = tw_account_obtain(node, peer->uid);
    if (!account)
        return "this daemon is another user's";
    if (account->connection_count >= account->most_connections + EXTRA_CONNECTIONS)
        return "its user has reached the limit of ranks on one node";
    struct tw_rank_connection *connection = add_connection(node, account, peer->pid);
    if (!connection)
        return "no memory left";
    connection->fd = fd;
    connection->is_extra = account->connection_count > account->most_connections;
    node->health.connections++;
    if (tw_node_poll(connection->node, connection->fd, connection) != 0)
        drop(connection, strerror(errno));
    read_packets(connection, 1);
    return NULL;
}

int tw_connections_accept(struct tw_node *node)
{
    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(node->rank_socket.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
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
            tw_descriptor_discard(fd);
        }
    }
    return 0;
}

static void follow_restored(struct tw_tracked_job *tracked, struct tw_rank *rank)
{
    struct tw_rank_connection *connection =
        add_connection(tracked->node, tracked->account, (pid_t)rank->pid);
    if (!connection) {
        tracked->job->gaps |= TW_GAP_NO_MEMORY;
        tw_rank_set_state(rank, TW_LOST, tw_clock_now());
        return;
    }
    connection->tracked = tracked;
    tracked->connection_count++;
    connection->feed = (struct tw_feed){.rank = rank, .places = tracked->places};
    connection->check_interval = RESTORED_CHECK_SECONDS;
    connection->check_at = tw_clock_now() + RESTORED_CHECK_SECONDS;
    tw_list_append(&tracked->node->loose, connection);
}

void tw_connections_resume(struct tw_tracked_job *tracked)
{
    for (size_t i = 0; i < tracked->job->ranks.count; i++) {
        struct tw_rank *rank = tracked->job->ranks.items[i];
        if (!rank->retired || rank->state == TW_RUNNING)
            follow_restored(tracked, rank);
    }
    for (size_t i = 0; i < tracked->node->connections.count; i++) {
        struct tw_rank_connection *connection = tracked->node->connections.items[i];
        char *greeting = connection->tracked == tracked ? connection->greeting : NULL;
        if (!greeting)
            continue;
        connection->greeting = NULL;
        if (tw_node_poll(connection->node, connection->fd, connection) == 0)
            join(connection, greeting, connection->greeting_size);
        else
            drop(connection, strerror(errno));
        free(greeting);
    }
}

static bool is_gone(const struct tw_rank_connection *connection)
{
    return connection->pid <= 0
               ? connection->fd < 0
               : tw_process_is_gone(connection->pid, connection->feed.rank->start_ticks);
}

static void check_loose(struct tw_rank_connection *connection, double now)
{
    if (is_gone(connection)) {
        end_rank(connection);
        return;
    }
    double began = tw_clock_now();
    if (connection->feed.rank->state == TW_RUNNING &&
        connection->check_interval >= LAST_CHECK_SECONDS)
        read_journal(connection);
    connection->check_at =
        now + fmax(connection->check_interval, JOURNAL_REST * (tw_clock_now() - began));
    connection->check_interval = fmin(2 * connection->check_interval, LAST_CHECK_SECONDS);
}

void tw_connections_drain(struct tw_tracked_job *tracked)
{
    struct tw_node *node = tracked->node;
    tw_connections_accept(node);
    for (size_t i = 0; i < node->connections.count; i++) {
        struct tw_rank_connection *connection = node->connections.items[i];
        if (!connection->tracked || connection->tracked == tracked)
            read_packets(connection, PACKETS_A_DRAIN);
    }
    for (size_t i = 0; i < node->connections.count; i++) {
        struct tw_rank_connection *connection = node->connections.items[i];
        if (connection->tracked != tracked || !connection->feed.rank || connection->is_over)
            continue;
        if (is_gone(connection)) {
            hang_up(connection);
            end_rank(connection);
        } else {
            read_journal(connection);
        }
    }
}

void tw_connections_tick(struct tw_node *node)
{
    /* A few a second: an idle job must cost nothing, and this is rare. */
    for (size_t i = 0; i < CHECKS_A_TICK && i < node->connections.count; i++) {
        struct tw_rank_connection *connection =
            node->connections.items[node->connection_checks++ % node->connections.count];
        if (connection->fd >= 0 && connection->feed.rank && connection->pid > 0 &&
            kill(connection->pid, 0) != 0 && errno == ESRCH) {
            read_packets(connection, PACKETS_A_DRAIN);
            hang_up(connection);
        }
    }
}

double tw_connections_settle(struct tw_node *node, double now)
{
    double next = INFINITY;
    for (size_t i = node->loose.count; i-- > 0;) {
        struct tw_rank_connection *connection = node->loose.items[i];
        if (!connection->is_over && connection->check_at <= now)
            check_loose(connection, now);
        if (!connection->is_over)
            next = fmin(next, connection->check_at);
        if (!connection->is_over ||
            (connection->feed.rank && tw_places_busy(connection->tracked->places)))
            continue;
        if (connection->feed.rank) {
            tw_judge_retire_rank(connection->tracked->judge, connection->feed.rank);
            tw_rank_retire(connection->feed.rank);
        }
        tw_list_remove(&node->loose, connection);
        tw_list_remove(&node->connections, connection);
        tw_connection_destroy(connection);
    }
    return next;
}
