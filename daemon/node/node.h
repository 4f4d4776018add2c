/* node.h: the daemon. One thread takes in the ranks' records and ticks once a second, three work on
 * the state directory, and HTTP has its own. They share everything below under one lock, which
 * nobody holds while waiting for a file, a symbol or a client, or building a long document. */
#ifndef TW_NODE_NODE_H
#define TW_NODE_NODE_H

#include <limits.h>

#include "base/thread.h"
#include "config/settings.h"
#include "http/server.h"
#include "node/last_port.h"
#include "node/rank_socket.h"
#include "notify/notifier.h"
#include "shim/common/hash.h"
#include "symbols/symbols.h"

enum {
    TW_ENDED_JOB_SECONDS = 300 /* in memory, so that a few scrapes see even a short job */
};

struct tw_health {
    double started;
    int64_t connections;          /* ranks connected now */
    int64_t connections_accepted; /* and ever */
    int64_t connections_dropped;  /* for a malformed record, an unknown version or a limit */
    int64_t received_bytes;
    int64_t events_dropped; /* single calls that ranks only counted */
    int64_t http_requests, http_refused;
    int64_t store_failures;
    int64_t reloads, reload_failures;
    struct tw_notifier_counts notifications;
};

/* A thread that works on the state directory. */
struct tw_worker {
    struct tw_node *node;
    double (*step)(struct tw_node *node); /* does one thing, and returns when to be called again */
    pthread_t thread;
    pthread_cond_t work_waits;
    bool runs, is_busy, is_dismissed;
};

struct tw_node {
    pthread_mutex_t lock;
    pthread_cond_t progress; /* a job was drained, ended or stored */

    /* These stay as they are from the start. */
    char host[HOST_NAME_MAX + 1];
    char id[TW_ID_SIZE]; /* in the parts of jobs that it stores */
    char *state_dir;
    bool shared, detached;
    double checkpoint_seconds;
    int epoll_fd, wake_fd, signal_fd;
    struct tw_symbols *symbols;
    struct tw_notifier *notifier;
    struct tw_http_server *http;
    tw_http_handler_f *handler; /* its context is the node */

    const struct tw_settings_flags *flags; /* for reloads */
    struct tw_settings settings;
    struct tw_rank_socket rank_socket;
    struct tw_last_port last_port;
    struct tw_list accounts;    /* struct tw_account, kept to the end */
    struct tw_list jobs;        /* struct tw_tracked_job, oldest first */
    struct tw_list connections; /* struct tw_rank_connection */
    struct tw_list loose;       /* those of them whose socket has closed */
    size_t connection_checks;
    struct tw_health health;
    int64_t most_events_dropped; /* that /metrics has given: an event may come after its count */
    double last_used;
    double log_debt; /* see tw_node_complain */
    bool accepting, stopping;
    bool is_replaced; /* another daemon has its socket */

    struct tw_worker checkpointer, pruner;
    struct tw_worker signaller; /* starts with the first rank that asks for a signal */
};

/* Takes over `settings` and `lock_fd` (see tw_rank_socket_lock) either way. `flags` must outlive
 * the node. Call it while the process has one thread: it blocks the signals that tw_node_run takes.
 */
struct tw_node *tw_node_create(struct tw_settings *settings, const struct tw_settings_flags *flags,
                               int lock_fd, tw_http_handler_f *handler, struct tw_error *error);

/* Serves until a signal, `typewatch stop` or idleness ends it, then stores every job. */
void tw_node_run(struct tw_node *node);

void tw_node_destroy(struct tw_node *node);

/* The rest is for this folder, and needs the lock. */

/* It runs until tw_node_destroy dismisses it. */
int tw_worker_start(struct tw_node *node, struct tw_worker *worker,
                    double (*step)(struct tw_node *), struct tw_error *error);

/* Has the loop wait for input on `fd` and know it by `tag`; with NULL, stop doing so. */
int tw_node_poll(struct tw_node *node, int fd, void *tag);

/* Has the loop look at the jobs again. */
void tw_node_wake(struct tw_node *node);

/* Logs what a client caused, but not so often that a client could fill the disk. */
void tw_node_complain(struct tw_node *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
