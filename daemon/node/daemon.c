/* Starting and ending the daemon. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "node/account.h"
#include "node/checkpointer.h"
#include "node/pruner.h"
#include "node/rank_connection.h"
#include "node/tracked_job.h"

enum {
    /* By default each connection's thread would keep what it has freed in an arena of its own. */
    MALLOC_ARENAS = 2,
};

static void stop_worker(struct tw_node *node, struct tw_worker *worker)
{
    if (!worker->runs)
        return;
    pthread_mutex_lock(&node->lock);
    worker->is_dismissed = true;
    pthread_cond_signal(&worker->work_waits);
    pthread_mutex_unlock(&node->lock);
    pthread_join(worker->thread, NULL);
}

static void init_threading(struct tw_node *node)
{
    tw_condition_init(&node->progress);
    tw_condition_init(&node->checkpointer.work_waits);
    tw_condition_init(&node->pruner.work_waits);
    tw_condition_init(&node->signaller.work_waits);
    pthread_mutex_init(&node->lock, NULL);
}

static int open_signals(void)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigaddset(&taken, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &taken, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* A scheduler sends these to every process of a job, to ask the job for a checkpoint. */
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    return signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Each rank takes two. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int open_loop(struct tw_node *node, struct tw_error *error)
{
    allow_many_descriptors();
    node->signal_fd = open_signals();
    node->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    node->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!(node->symbols = tw_symbols_create(NULL, TW_SYMBOLS_TIMEOUT, error)))
        return -1;
    if (tw_node_poll(node, node->signal_fd, &node->signal_fd) != 0 ||
        tw_node_poll(node, node->wake_fd, &node->wake_fd) != 0 ||
        tw_node_poll(node, tw_symbols_fd(node->symbols), &node->symbols) != 0)
        return tw_fail(error, "cannot start the event loop: %s; see 'ulimit -n'", strerror(errno));
    return 0;
}

/* A job's own daemon goes on without the directory: `run` gets the report all the same. */
static int check_state_dir(const struct tw_node *node, struct tw_error *error)
{
    struct tw_error cause;
    if (node->detached)
        return 0;
    if (tw_file_make_directories(node->state_dir, 0700, &cause) == 0) {
        if (access(node->state_dir, W_OK | X_OK) == 0)
            return 0;
        tw_fail(&cause, "cannot write in %s: %s", node->state_dir, strerror(errno));
    }
    return tw_fail(error, "%s; choose another state directory with --state-dir", cause.text);
}

static int open_http(struct tw_node *node, struct tw_error *error)
{
    const struct tw_settings *settings = &node->settings;
    struct tw_path socket_path = tw_path("%s" TW_API_SOCKET_SUFFIX, settings->socket);
    node->last_port = tw_last_port_read(settings);
    struct tw_http_options options = {.listen = settings->listen,
                                      .last_port = node->last_port.port,
                                      .fall_back = node->detached && !settings->listen_given,
                                      .socket_path = socket_path.text,
                                      .token_file = settings->token_file,
                                      .tls_cert = settings->tls_cert,
                                      .tls_key = settings->tls_key,
                                      .allow_hosts = &settings->allow_hosts,
                                      .shared = node->shared,
                                      .handler = node->handler,
                                      .context = node};
    node->http = tw_http_server_create(&options, error);
    if (!node->http)
        return -1;
    tw_last_port_write(&node->last_port, tw_http_server_port(node->http));
    return 0;
}

static int start(struct tw_node *node, struct tw_error *error)
{
    tw_fail(error, "no memory left to start the daemon");
    node->state_dir = strdup(node->settings.state_dir);
    if (!node->state_dir || open_loop(node, error) != 0 || check_state_dir(node, error) != 0)
        return -1;
    node->notifier = tw_notifier_create(node->settings.webhook, node->settings.exec);
    if (!node->notifier || tw_accounts_open(node) != 0 ||
        tw_rank_socket_bind(&node->rank_socket, error) != 0 ||
        tw_worker_start(node, &node->checkpointer, tw_checkpointer_step, error) != 0 ||
        tw_worker_start(node, &node->pruner, tw_pruner_step, error) != 0)
        return -1;
    return open_http(node, error);
}

struct tw_node *tw_node_create(struct tw_settings *settings, const struct tw_settings_flags *flags,
                               int lock_fd, tw_http_handler_f *handler, struct tw_error *error)
{
    struct tw_node *node = malloc(sizeof *node);
    if (!node) {
        tw_settings_clear(settings);
        close(lock_fd);
        tw_fail(error, "no memory left to start the daemon");
        return NULL;
    }
    *node =
        (struct tw_node){.shared = settings->shared,
                         .detached = flags->reader == TW_READER_DETACHED,
                         .checkpoint_seconds = settings->checkpoint_seconds,
                         .epoll_fd = -1,
                         .wake_fd = -1,
                         .signal_fd = -1,
                         .flags = flags,
                         .handler = handler,
                         .settings = *settings,
                         .rank_socket = {.fd = -1, .lock_fd = lock_fd, .shared = settings->shared},
                         .health.started = tw_clock_now(),
                         .last_used = tw_clock_now()};
    *settings = (struct tw_settings){0};
    snprintf(node->rank_socket.path, sizeof node->rank_socket.path, "%s", node->settings.socket);
    gethostname(node->host, sizeof node->host - 1);
    tw_part_daemon_id(node->settings.socket, node->id);
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    init_threading(node);
    pthread_mutex_lock(&node->lock);
    int result = start(node, error);
    pthread_mutex_unlock(&node->lock);
    if (result == 0)
        return node;
    tw_node_destroy(node);
    return NULL;
}

void tw_node_destroy(struct tw_node *node)
{
    tw_rank_socket_close(&node->rank_socket);
    tw_http_server_destroy(node->http);
    stop_worker(node, &node->checkpointer);
    stop_worker(node, &node->pruner);
    stop_worker(node, &node->signaller);
    tw_list_clear(&node->loose, NULL);
    tw_list_clear(&node->connections, tw_connection_destroy);
    tw_list_clear(&node->jobs, tw_tracked_destroy);
    tw_list_clear(&node->accounts, tw_account_destroy);
    if (node->symbols)
        tw_places_collect(node->symbols);
    tw_symbols_destroy(node->symbols);
    tw_notifier_destroy(node->notifier);
    tw_settings_clear(&node->settings);
    tw_file_close(node->epoll_fd);
    tw_file_close(node->wake_fd);
    tw_file_close(node->signal_fd);
    tw_file_close(node->rank_socket.lock_fd);
    free(node->state_dir);
    free(node);
}
