#include "symbols/symbols.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/thread.h"
#include "symbols/scheduler.h"

/* Requests on their way between threads. The descriptor is readable while there are any. */
struct mailbox {
    pthread_mutex_t lock;
    struct tw_requests requests;
    int fd;
};

struct tw_symbols {
    struct tw_objects objects;
    struct mailbox inbox, outbox;
    struct tw_scheduler scheduler; /* the thread's own */
    pthread_t thread;
    bool started;
    atomic_bool stopping;
};

static void open_mailbox(struct mailbox *box)
{
    pthread_mutex_init(&box->lock, NULL);
    TAILQ_INIT(&box->requests);
    box->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static void post(struct mailbox *box, struct tw_requests *requests)
{
    if (TAILQ_EMPTY(requests))
        return;
    pthread_mutex_lock(&box->lock);
    if (TAILQ_EMPTY(&box->requests))
        eventfd_write(box->fd, 1);
    TAILQ_CONCAT(&box->requests, requests, in_queue);
    pthread_mutex_unlock(&box->lock);
}

static struct tw_request *collect(struct mailbox *box)
{
    pthread_mutex_lock(&box->lock);
    struct tw_request *request = TAILQ_FIRST(&box->requests);
    if (request) {
        TAILQ_REMOVE(&box->requests, request, in_queue);
        if (TAILQ_EMPTY(&box->requests))
            eventfd_read(box->fd, &(eventfd_t){0});
    }
    pthread_mutex_unlock(&box->lock);
    return request;
}

static void close_mailbox(struct mailbox *box, struct tw_objects *objects)
{
    for (struct tw_request *request; (request = collect(box));)
        tw_request_destroy(objects, request);
    tw_file_close(box->fd);
    pthread_mutex_destroy(&box->lock);
}

static void *work(void *argument)
{
    enum {
        BATCH = 256 /* so that a flood of requests does not hold back the answers */
    };
    struct tw_symbols *symbols = argument;
    struct tw_scheduler *scheduler = &symbols->scheduler;
    for (;;) {
        struct tw_request *request;
        for (int i = 0; i < BATCH && (request = collect(&symbols->inbox)); i++)
            tw_scheduler_add(scheduler, request);
        if (symbols->stopping)
            break;
        tw_scheduler_turn(scheduler, symbols->inbox.fd);
        post(&symbols->outbox, &scheduler->answered);
    }
    post(&symbols->outbox, &scheduler->answered);
    tw_scheduler_clear(scheduler);
    return NULL;
}

struct tw_symbols *tw_symbols_create(const char *program, double timeout, struct tw_error *error)
{
    struct tw_symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols) {
        /* That link still leads to this version after an upgrade has replaced the file. */
        program = program ? program : "/proc/self/exe";
        pthread_mutex_init(&symbols->objects.lock, NULL);
        open_mailbox(&symbols->inbox);
        open_mailbox(&symbols->outbox);
        tw_scheduler_init(&symbols->scheduler, &symbols->objects, program, timeout);
        if (symbols->inbox.fd >= 0 && symbols->outbox.fd >= 0) {
            errno = tw_thread_create(&symbols->thread, work, symbols);
            symbols->started = errno == 0;
        }
        if (symbols->started)
            return symbols;
    }
    tw_fail(error, "cannot start reading symbols: %s", strerror(errno));
    tw_symbols_destroy(symbols);
    return NULL;
}

void tw_symbols_destroy(struct tw_symbols *symbols)
{
    if (!symbols)
        return;
    if (symbols->started) {
        symbols->stopping = true;
        eventfd_write(symbols->inbox.fd, 1);
        pthread_join(symbols->thread, NULL);
    }
    close_mailbox(&symbols->inbox, &symbols->objects);
    close_mailbox(&symbols->outbox, &symbols->objects);
    tw_objects_clear(&symbols->objects);
    free(symbols);
}

int tw_symbols_fd(const struct tw_symbols *symbols)
{
    return symbols->outbox.fd;
}

struct tw_object *tw_symbols_add_object(struct tw_symbols *symbols, uid_t owner,
                                        const struct tw_wire_module *module, const char *path,
                                        int fd)
{
    struct tw_object *object = tw_objects_add(&symbols->objects, owner, module, path, fd);
    tw_descriptor_discard(fd);
    return object;
}

void tw_symbols_release_object(struct tw_symbols *symbols, struct tw_object *object)
{
    tw_objects_release(&symbols->objects, object);
}

int tw_symbols_request(struct tw_symbols *symbols, const struct tw_raw_frame *frames, size_t count,
                       void *ticket)
{
    struct tw_request *request = tw_request_create(&symbols->objects, frames, count, ticket);
    if (!request)
        return -1;
    struct tw_requests one = TAILQ_HEAD_INITIALIZER(one);
    TAILQ_INSERT_TAIL(&one, request, in_queue);
    post(&symbols->inbox, &one);
    return 0;
}

bool tw_symbols_next(struct tw_symbols *symbols, void **ticket, struct tw_stack *out)
{
    struct tw_request *request = collect(&symbols->outbox);
    if (!request)
        return false;
    *ticket = request->ticket;
    *out = request->answer;
    request->answer = (struct tw_stack){0};
    tw_request_destroy(&symbols->objects, request);
    return true;
}

int tw_symbols_resolve(struct tw_symbols *symbols, const struct tw_raw_frame *frames, size_t count,
                       struct tw_stack *out)
{
    if (tw_symbols_request(symbols, frames, count, NULL) != 0)
        return -1;
    for (void *ticket; !tw_symbols_next(symbols, &ticket, out);)
        poll(&(struct pollfd){.fd = symbols->outbox.fd, .events = POLLIN}, 1, -1);
    return 0;
}
