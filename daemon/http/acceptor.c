#include "http/acceptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    CONNECTIONS_MAX = 256,
    CONNECTIONS_MIN = 8,
    UNSENT_BYTES_MAX = 64 * 1024 * 1024,
    IDLE_SECONDS = 30,
    STACK_BYTES = 512 * 1024,
};

struct tw_acceptor {
    int fd;
    struct tw_exchange exchange;
    struct MHD_Daemon *daemon;
    pthread_t thread;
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
    struct tw_acceptor *acceptor = context;
    while (!acceptor->closing) {
        struct sockaddr_storage address;
        struct sockaddr *any = (struct sockaddr *)&address;
        socklen_t size = sizeof address;
        int fd = accept4(acceptor->fd, any, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno != ECONNABORTED && !acceptor->closing)
                tw_clock_sleep(0.05); /* out of descriptors or memory: the client stays queued */
            continue;
        }
        /* Waiting for each arrival keeps the admission's count true under a flood. */
        uint64_t arrivals = tw_admission_make_room(acceptor->exchange.admission);
        if (MHD_add_connection(acceptor->daemon, fd, any, size) == MHD_YES)
            tw_admission_await_arrival(acceptor->exchange.admission, arrivals);
    }
    return NULL;
}

static struct MHD_Daemon *start_daemon(struct tw_exchange *exchange, const struct tw_tls *tls)
{
    /* With MHD_USE_NO_LISTEN_SOCKET, 0.9.59 starts no thread to free closed connections, and aborts
     * when it is stopped. So the library gets a socket that has no name, and closes it itself. */
    int unreachable = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (unreachable < 0)
        return NULL;
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                     MHD_USE_POLL | MHD_USE_ITC;
    struct MHD_OptionItem secure[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, tls ? tls->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, tls ? tls->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    // clang-format off
    return MHD_start_daemon(flags | (tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
                            tw_exchange_on_request, exchange,
                            MHD_OPTION_LISTEN_SOCKET, unreachable,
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
static void start_threads(struct tw_acceptor *acceptor, const struct tw_tls *tls)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    acceptor->daemon = start_daemon(&acceptor->exchange, tls);
    acceptor->accepting =
        acceptor->daemon && pthread_create(&acceptor->thread, NULL, accept_clients, acceptor) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct tw_acceptor *tw_acceptor_create(int fd, struct tw_service *service, const struct tw_tls *tls)
{
    const struct tw_admission_limits limits = {
        .connections = connection_limit(),
        .handlers = 8,
        .handlers_per_client = 4,
        .unsent_bytes = UNSENT_BYTES_MAX,
        .wait_seconds = 10,
    };
    struct tw_acceptor *acceptor = calloc(1, sizeof *acceptor);
    if (!acceptor) {
        close(fd);
        return NULL;
    }
    acceptor->fd = fd;
    acceptor->exchange = (struct tw_exchange){service, tw_admission_create(&limits)};
    if (acceptor->exchange.admission)
        start_threads(acceptor, tls);
    if (acceptor->accepting)
        return acceptor;
    tw_acceptor_destroy(acceptor);
    return NULL;
}

void tw_acceptor_destroy(struct tw_acceptor *acceptor)
{
    if (!acceptor)
        return;
    if (acceptor->accepting) {
        acceptor->closing = true;
        shutdown(acceptor->fd, SHUT_RDWR); /* ends accept() */
        tw_admission_close(acceptor->exchange.admission);
        pthread_join(acceptor->thread, NULL);
        tw_admission_await_replies(acceptor->exchange.admission);
    }
    if (acceptor->daemon)
        MHD_stop_daemon(acceptor->daemon);
    close(acceptor->fd);
    tw_admission_destroy(acceptor->exchange.admission);
    free(acceptor);
}

int tw_acceptor_replace_socket(struct tw_acceptor *acceptor, int fd)
{
    /* The acceptor is woken from the old socket, and finds the new one under the same number. */
    int old = fcntl(acceptor->fd, F_DUPFD_CLOEXEC, 0);
    int result = old < 0 || dup3(fd, acceptor->fd, O_CLOEXEC) < 0 ? -1 : 0;
    if (result == 0)
        shutdown(old, SHUT_RDWR);
    tw_file_close(old);
    close(fd);
    return result;
}
