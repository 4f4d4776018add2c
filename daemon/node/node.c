#include "node/node.h"

#include <stdarg.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum {
    LOG_BURST = 100 /* lines; after those, one a second */
};

int tw_node_poll(struct tw_node *node, int fd, void *tag)
{
    return epoll_ctl(node->epoll_fd, tag ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, fd,
                     &(struct epoll_event){.events = EPOLLIN, .data.ptr = tag});
}

void tw_node_wake(struct tw_node *node)
{
    eventfd_write(node->wake_fd, 1);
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

static void *work(void *context)
{
    struct tw_worker *worker = context;
    struct tw_node *node = worker->node;
    pthread_mutex_lock(&node->lock);
    while (!worker->is_dismissed) {
        worker->is_busy = true;
        double next = worker->step(node);
        worker->is_busy = false;
        pthread_cond_broadcast(&node->progress);
        tw_condition_wait(&worker->work_waits, &node->lock, next);
    }
    pthread_mutex_unlock(&node->lock);
    return NULL;
}

int tw_worker_start(struct tw_node *node, struct tw_worker *worker,
                    double (*step)(struct tw_node *), struct tw_error *error)
{
    worker->node = node;
    worker->step = step;
    int failure = tw_thread_create(&worker->thread, work, worker);
    worker->runs = failure == 0;
    return failure ? tw_fail(error, "cannot start a thread: %s; see 'ulimit -u'", strerror(failure))
                   : 0;
}
