#include "http/admission.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/thread.h"

struct client {
    uint64_t id;
    size_t connections, unsent_bytes, running[TW_LANE_COUNT];
    uint64_t last_turn;
};

struct tw_http_connection {
    struct client *client;
    int fd;
    enum {
        QUIET,
        WAITING,
        RUNNING
    } state;
    enum tw_lane lane; /* of its latest request */
    bool evicted;
    uint64_t since; /* its arrival or latest request, on the admission's `sequence` */
    size_t unsent_bytes;
    pthread_cond_t called;
};

struct tw_admission {
    struct tw_admission_limits limits;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* for the thread that accepts, and then the one that destroys */
    struct tw_list connections, clients;
    size_t running[TW_LANE_COUNT], unsent_bytes;
    uint64_t sequence, arrivals;
    bool closed;
};

/* Evicted connections take a moment to leave; this many may linger before arrivals wait for them.
 */
enum {
    LINGERING_MAX = 8
};

struct tw_admission *tw_admission_create(const struct tw_admission_limits *limits)
{
    struct tw_admission *admission = calloc(1, sizeof *admission);
    if (!admission)
        return NULL;
    admission->limits = *limits;
    pthread_mutex_init(&admission->lock, NULL);
    tw_condition_init(&admission->changed);
    return admission;
}

void tw_admission_destroy(struct tw_admission *admission)
{
    if (!admission)
        return;
    tw_list_clear(&admission->connections, NULL);
    tw_list_clear(&admission->clients, NULL);
    pthread_cond_destroy(&admission->changed);
    pthread_mutex_destroy(&admission->lock);
    free(admission);
}

void tw_admission_close(struct tw_admission *admission)
{
    pthread_mutex_lock(&admission->lock);
    admission->closed = true;
    for (size_t i = 0; i < admission->connections.count; i++)
        pthread_cond_signal(
            &((struct tw_http_connection *)admission->connections.items[i])->called);
    pthread_cond_signal(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
}

static bool is_busy(const struct tw_admission *admission)
{
    for (int lane = 0; lane < TW_LANE_COUNT; lane++)
        if (admission->running[lane] > 0)
            return true;
    return admission->unsent_bytes > 0;
}

void tw_admission_await_replies(struct tw_admission *admission)
{
    double deadline = tw_clock_now() + 1;
    pthread_mutex_lock(&admission->lock);
    while (is_busy(admission) && tw_condition_wait(&admission->changed, &admission->lock, deadline))
        continue;
    pthread_mutex_unlock(&admission->lock);
}

static void set_unsent(struct tw_admission *admission, struct tw_http_connection *connection,
                       size_t bytes)
{
    admission->unsent_bytes += bytes - connection->unsent_bytes;
    connection->client->unsent_bytes += bytes - connection->unsent_bytes;
    connection->unsent_bytes = bytes;
}

static void evict(struct tw_admission *admission, struct tw_http_connection *connection)
{
    connection->evicted = true;
    set_unsent(admission, connection, 0);
    shutdown(connection->fd, SHUT_RDWR);
    pthread_cond_signal(&connection->called);
}

/* Whether `a` should give up its connection before `b`. */
static bool is_more_in_the_way(const struct tw_http_connection *a,
                               const struct tw_http_connection *b)
{
    if (a->client->connections != b->client->connections)
        return a->client->connections > b->client->connections;
    bool a_is_scrape = a->state == WAITING && a->lane == TW_LANE_MONITORING;
    bool b_is_scrape = b->state == WAITING && b->lane == TW_LANE_MONITORING;
    return a_is_scrape != b_is_scrape ? b_is_scrape : a->since < b->since;
}

static bool try_to_make_room(struct tw_admission *admission)
{
    struct tw_http_connection *victim = NULL;
    size_t staying = 0;
    for (size_t i = 0; i < admission->connections.count; i++) {
        struct tw_http_connection *connection = admission->connections.items[i];
        staying += !connection->evicted;
        if (!connection->evicted && connection->state != RUNNING &&
            (!victim || is_more_in_the_way(connection, victim)))
            victim = connection;
    }
    if (staying >= admission->limits.connections && victim) {
        evict(admission, victim);
        staying--;
    }
    return staying < admission->limits.connections &&
           admission->connections.count < admission->limits.connections + LINGERING_MAX;
}

uint64_t tw_admission_make_room(struct tw_admission *admission)
{
    pthread_mutex_lock(&admission->lock);
    while (!admission->closed && !try_to_make_room(admission))
        pthread_cond_wait(&admission->changed, &admission->lock);
    uint64_t arrivals = admission->arrivals;
    pthread_mutex_unlock(&admission->lock);
    return arrivals;
}

void tw_admission_await_arrival(struct tw_admission *admission, uint64_t arrivals)
{
    double deadline = tw_clock_now() + 0.1;
    pthread_mutex_lock(&admission->lock);
    while (!admission->closed && admission->arrivals == arrivals &&
           tw_condition_wait(&admission->changed, &admission->lock, deadline))
        continue;
    pthread_mutex_unlock(&admission->lock);
}

static struct client *find_client(struct tw_admission *admission, uint64_t id)
{
    for (size_t i = 0; i < admission->clients.count; i++)
        if (((struct client *)admission->clients.items[i])->id == id)
            return admission->clients.items[i];
    struct client *client = tw_list_add(&admission->clients, sizeof *client);
    if (client)
        client->id = id;
    return client;
}

struct tw_http_connection *tw_admission_arrive(struct tw_admission *admission, int fd,
                                               uint64_t client)
{
    pthread_mutex_lock(&admission->lock);
    struct tw_http_connection *connection =
        tw_list_add(&admission->connections, sizeof *connection);
    if (connection && (connection->client = find_client(admission, client))) {
        connection->client->connections++;
        connection->fd = fd;
        connection->since = ++admission->sequence;
        tw_condition_init(&connection->called);
    } else {
        tw_list_remove(&admission->connections, connection);
        free(connection);
        connection = NULL;
    }
    admission->arrivals++;
    pthread_cond_signal(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
    return connection;
}

void tw_admission_leave(struct tw_admission *admission, struct tw_http_connection *connection)
{
    pthread_mutex_lock(&admission->lock);
    set_unsent(admission, connection, 0);
    tw_list_remove(&admission->connections, connection);
    if (--connection->client->connections == 0) {
        tw_list_remove(&admission->clients, connection->client);
        free(connection->client);
    }
    pthread_cond_signal(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
    pthread_cond_destroy(&connection->called);
    free(connection);
}

static bool may_run(const struct tw_admission *admission,
                    const struct tw_http_connection *connection)
{
    enum tw_lane lane = connection->lane;
    if (lane == TW_LANE_CONTROL)
        return connection->client->running[lane] < admission->limits.connections / 2;
    return admission->running[lane] < admission->limits.handlers &&
           connection->client->running[lane] < admission->limits.handlers_per_client;
}

/* Clients take turns, and each client's requests go in order. */
static void call_next(struct tw_admission *admission, enum tw_lane lane)
{
    struct tw_http_connection *next = NULL;
    for (size_t i = 0; i < admission->connections.count; i++) {
        struct tw_http_connection *connection = admission->connections.items[i];
        if (connection->state != WAITING || connection->evicted || connection->lane != lane ||
            !may_run(admission, connection))
            continue;
        if (!next || connection->client->last_turn < next->client->last_turn ||
            (connection->client->last_turn == next->client->last_turn &&
             connection->since < next->since))
            next = connection;
    }
    if (!next)
        return;
    next->state = RUNNING;
    next->client->last_turn = ++admission->sequence;
    next->client->running[lane]++;
    admission->running[lane]++;
    pthread_cond_signal(&next->called);
}

bool tw_admission_begin_turn(struct tw_admission *admission, struct tw_http_connection *connection,
                             enum tw_lane lane)
{
    double deadline = tw_clock_now() + admission->limits.wait_seconds;
    pthread_mutex_lock(&admission->lock);
    connection->state = WAITING;
    connection->lane = lane;
    connection->since = ++admission->sequence;
    call_next(admission, lane);
    while (connection->state == WAITING && !connection->evicted && !admission->closed &&
           tw_condition_wait(&connection->called, &admission->lock, deadline))
        continue;
    bool running = connection->state == RUNNING;
    if (!running)
        connection->state = QUIET;
    pthread_mutex_unlock(&admission->lock);
    return running;
}

static struct tw_http_connection *slowest_reader(const struct tw_admission *admission,
                                                 const struct tw_http_connection *spared)
{
    struct tw_http_connection *found = NULL;
    for (size_t i = 0; i < admission->connections.count; i++) {
        struct tw_http_connection *connection = admission->connections.items[i];
        if (connection == spared || connection->unsent_bytes == 0)
            continue;
        if (!found || connection->client->unsent_bytes > found->client->unsent_bytes ||
            (connection->client == found->client && connection->since < found->since))
            found = connection;
    }
    return found;
}

void tw_admission_end_turn(struct tw_admission *admission, struct tw_http_connection *connection,
                           size_t reply_bytes)
{
    pthread_mutex_lock(&admission->lock);
    /* Only a large reply evicts slow readers: a small one on every connection still takes little.
     */
    struct tw_http_connection *victim;
    while (reply_bytes > admission->limits.unsent_bytes / 1024 &&
           admission->unsent_bytes + reply_bytes > admission->limits.unsent_bytes &&
           (victim = slowest_reader(admission, connection)))
        evict(admission, victim);
    set_unsent(admission, connection, reply_bytes);
    connection->state = QUIET;
    connection->since = ++admission->sequence;
    connection->client->running[connection->lane]--;
    admission->running[connection->lane]--;
    call_next(admission, connection->lane);
    pthread_cond_signal(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
}

void tw_admission_reply_sent(struct tw_admission *admission, struct tw_http_connection *connection)
{
    pthread_mutex_lock(&admission->lock);
    set_unsent(admission, connection, 0);
    pthread_cond_signal(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
}
