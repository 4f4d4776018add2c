#include "node/node.h"

#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/thread.h"

enum {
    LOG_BURST = 100 /* lines; after those, one a second */
};

void tw_node_wake(struct tw_node *node)
{
    eventfd_write(node->wake_fd, 1);
}

bool tw_node_wait(struct tw_node *node, pthread_cond_t *condition, double deadline)
{
    return tw_condition_wait(condition, &node->lock, deadline);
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
    int failure = tw_thread_create(&worker->thread, work, node);
    worker->runs = failure == 0;
    return failure ? tw_fail(error, "cannot start a thread: %s; see 'ulimit -u'", strerror(failure))
                   : 0;
}
