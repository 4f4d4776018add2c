#include "http/door.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    CONNECTIONS_MAX = 256,
    CONNECTIONS_MIN = 8,
    UNSENT_BYTES_MAX = 64 * 1024 * 1024,
    IDLE_SECONDS = 30,
    STACK_BYTES = 512 * 1024,
};

struct tw_door {
    int fd;
    struct tw_exchange exchange;
    struct MHD_Daemon *daemon;
    pthread_t acceptor;
    bool accepting;
    atomic_bool closing;
};

/* Ranks need descriptors more than HTTP clients do. */
static size_t connection_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur / 8 > CONNECTIONS_MAX)
        return CONNECTIONS_MAX;
    return files.rlim_cur / 8 > CONNECTIONS_MIN ? files.rlim_cur / 8 : CONNECTIONS_MIN;
}

static void *accept_clients(void *context)
{
    struct tw_door *door = context;
    while (!door->closing) {
        struct sockaddr_storage address;
        struct sockaddr *any = (struct sockaddr *)&address;
        socklen_t size = sizeof address;
        int fd = accept4(door->fd, any, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != ECONNABORTED && !door->closing)
                tw_clock_sleep(0.05); /* out of descriptors or memory: the client stays queued */
            continue;
        }
        /* Waiting for each arrival keeps the crowd's count true under a flood. */
        uint64_t arrivals = tw_crowd_make_room(door->exchange.crowd);
        if (MHD_add_connection(door->daemon, fd, any, size) == MHD_YES)
            tw_crowd_await_arrival(door->exchange.crowd, arrivals);
    }
    return NULL;
}

static struct MHD_Daemon *start_daemon(struct tw_exchange *exchange, const struct tw_tls *tls)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                     MHD_USE_POLL | MHD_USE_ITC | MHD_USE_NO_LISTEN_SOCKET;
    struct MHD_OptionItem secure[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, tls ? tls->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, tls ? tls->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    // clang-format off
    return MHD_start_daemon(flags | (tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
                            tw_exchange_on_request, exchange,
                            MHD_OPTION_NOTIFY_CONNECTION, tw_exchange_on_connection, exchange,
                            MHD_OPTION_NOTIFY_COMPLETED, tw_exchange_on_completion, exchange,
                            MHD_OPTION_CONNECTION_LIMIT, 2U * CONNECTIONS_MAX,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                            MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
                            MHD_OPTION_ARRAY, secure,
                            MHD_OPTION_END);
    // clang-format on
}

/* Threads inherit the mask, so the daemon's signals reach only its event loop. */
static void start_threads(struct tw_door *door, const struct tw_tls *tls)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    door->daemon = start_daemon(&door->exchange, tls);
    door->accepting =
        door->daemon && pthread_create(&door->acceptor, NULL, accept_clients, door) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct tw_door *tw_door_create(int fd, struct tw_service *service, const struct tw_tls *tls)
{
    const struct tw_crowd_limits limits = {
        .connections = connection_limit(),
        .handlers = 8,
        .handlers_per_party = 4,
        .unsent_bytes = UNSENT_BYTES_MAX,
        .wait_seconds = 10,
    };
    struct tw_door *door = calloc(1, sizeof *door);
    if (!door) {
        close(fd);
        return NULL;
    }
    door->fd = fd;
    door->exchange = (struct tw_exchange){service, tw_crowd_create(&limits)};
    if (door->exchange.crowd)
        start_threads(door, tls);
    if (door->accepting)
        return door;
    tw_door_destroy(door);
    return NULL;
}

void tw_door_stop(struct tw_door *door)
{
    if (!door)
        return;
    if (door->accepting) {
        door->closing = true;
        shutdown(door->fd, SHUT_RDWR); /* ends accept() */
        tw_crowd_close(door->exchange.crowd);
        pthread_join(door->acceptor, NULL);
        tw_crowd_await_replies(door->exchange.crowd);
    }
    if (door->daemon)
        MHD_stop_daemon(door->daemon);
    door->accepting = false;
    door->daemon = NULL;
}

void tw_door_destroy(struct tw_door *door)
{
    if (!door)
        return;
    tw_door_stop(door);
    close(door->fd);
    tw_crowd_destroy(door->exchange.crowd);
    free(door);
}

int tw_door_replace_socket(struct tw_door *door, int fd)
{
    /* The acceptor is woken from the old socket, and finds the new one under the same number. */
    int old = fcntl(door->fd, F_DUPFD_CLOEXEC, 0);
    int result = old < 0 || dup3(fd, door->fd, O_CLOEXEC) < 0 ? -1 : 0;
    if (result == 0)
        shutdown(old, SHUT_RDWR);
    if (old >= 0)
        close(old);
    close(fd);
    return result;
}

void tw_door_count(struct tw_door *door, struct tw_http_counters *counters)
{
    if (door)
        tw_crowd_count(door->exchange.crowd, &counters->connections, &counters->evicted);
}
