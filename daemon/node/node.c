#include "node/node.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "node/account.h"
#include "node/api.h"
#include "node/keeper.h"
#include "node/link.h"
#include "node/pruner.h"
#include "node/watch.h"

enum {
    LOG_BURST = 100, /* lines; after those, one a second */
    /* By default each connection's thread would keep what it has freed in an arena of its own. */
    MALLOC_ARENAS = 2,
};

void tw_node_wake(struct tw_node *node)
{
    eventfd_write(node->wake_fd, 1);
}

bool tw_node_wait(struct tw_node *node, pthread_cond_t *condition, double deadline)
{
    const double an_hour = 3600;
    double left = fmin(deadline - tw_clock_now(), an_hour);
    if (left <= 0)
        return false;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    double seconds = left + (double)until.tv_nsec / 1e9;
    until.tv_sec += (time_t)seconds;
    until.tv_nsec = (long)(fmod(seconds, 1) * 1e9);
    pthread_cond_timedwait(condition, &node->lock, &until);
    return true;
}

void tw_node_complain(struct tw_node *node, const char *format, ...)
{
    if (node->log_debt >= LOG_BURST)
        return;
    struct tw_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    tw_log("%s", line.text);
    node->log_debt++;
}

int tw_worker_start(struct tw_node *node, struct tw_worker *worker, void *(*work)(void *),
                    struct tw_error *error)
{
    int failure = pthread_create(&worker->thread, NULL, work, node);
    worker->runs = failure == 0;
    return failure ? tw_fail(error, "cannot start a thread: %s; see 'ulimit -u'", strerror(failure))
                   : 0;
}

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
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&node->progress, &steady);
    pthread_cond_init(&node->keeper.work_waits, &steady);
    pthread_cond_init(&node->pruner.work_waits, &steady);
    pthread_condattr_destroy(&steady);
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

static int poll_for(struct tw_node *node, int fd, void *tag)
{
    return epoll_ctl(node->epoll_fd, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN, .data.ptr = tag});
}

static int open_loop(struct tw_node *node, struct tw_error *error)
{
    allow_many_descriptors();
    node->signal_fd = open_signals();
    node->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    node->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!(node->symbols = tw_symbols_create(NULL, TW_SYMBOLS_TIMEOUT, error)))
        return -1;
    if (poll_for(node, node->signal_fd, &node->signal_fd) != 0 ||
        poll_for(node, node->wake_fd, &node->wake_fd) != 0 ||
        poll_for(node, tw_symbols_fd(node->symbols), &node->symbols) != 0)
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
    char socket_path[PATH_MAX];
    snprintf(socket_path, sizeof socket_path, "%s" TW_API_SOCKET_SUFFIX, settings->socket);
    struct tw_http_options options = {.listen = settings->listen,
                                      .fall_back = node->detached && !settings->listen_given,
                                      .socket_path = socket_path,
                                      .token_file = settings->token_file,
                                      .tls_cert = settings->tls_cert,
                                      .tls_key = settings->tls_key,
                                      .allow_hosts = &settings->allow_hosts,
                                      .shared = node->shared,
                                      .handler = tw_api_handle,
                                      .context = node};
    node->http = tw_http_server_create(&options, error);
    return node->http ? 0 : -1;
}

static int start(struct tw_node *node, struct tw_error *error)
{
    tw_fail(error, "no memory left to start the daemon");
    node->state_dir = strdup(node->settings.state_dir);
    if (!node->state_dir || open_loop(node, error) != 0 || check_state_dir(node, error) != 0)
        return -1;
    node->notifier = tw_notifier_create(node->settings.webhook, node->settings.exec);
    if (!node->notifier || tw_accounts_open(node) != 0 ||
        tw_listener_open(&node->listener, node->settings.socket, node->shared, error) != 0 ||
        tw_keeper_start(node, error) != 0 || tw_pruner_start(node, error) != 0)
        return -1;
    return open_http(node, error);
}

struct tw_node *tw_node_create(struct tw_settings *settings, const struct tw_settings_flags *flags,
                               int lock_fd, struct tw_error *error)
{
    struct tw_node *node = malloc(sizeof *node);
    if (!node) {
        tw_settings_clear(settings);
        close(lock_fd);
        tw_fail(error, "no memory left to start the daemon");
        return NULL;
    }
    *node = (struct tw_node){.shared = settings->shared,
                             .detached = flags->reader == TW_READER_DETACHED,
                             .checkpoint_seconds = settings->checkpoint_seconds,
                             .epoll_fd = -1,
                             .wake_fd = -1,
                             .signal_fd = -1,
                             .flags = flags,
                             .settings = *settings,
                             .listener = {.fd = -1, .lock_fd = lock_fd},
                             .health.started = tw_clock_now(),
                             .last_used = tw_clock_now()};
    *settings = (struct tw_settings){0};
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
    tw_listener_close(&node->listener);
    tw_http_server_destroy(node->http);
    stop_worker(node, &node->keeper);
    stop_worker(node, &node->pruner);
    tw_list_clear(&node->loose, NULL);
    tw_list_clear(&node->links, tw_link_destroy);
    tw_list_clear(&node->watches, tw_watch_destroy);
    tw_list_clear(&node->accounts, tw_account_destroy);
    if (node->symbols)
        tw_places_collect(node->symbols);
    tw_symbols_destroy(node->symbols);
    tw_notifier_destroy(node->notifier);
    tw_settings_clear(&node->settings);
    int fds[] = {node->epoll_fd, node->wake_fd, node->signal_fd, node->listener.lock_fd};
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(node->state_dir);
    free(node);
}
