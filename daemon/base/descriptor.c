#include "base/descriptor.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/list.h"
#include "base/thread.h"

enum {
    MAX_CLOSERS = 1024,
    /* All that the kernel lets through. It would close the rest on our thread, which can hang. */
    MAX_DESCRIPTORS = 253,
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* A closer may hang for good, and so outlives whoever asked for it. */
static struct {
    pthread_mutex_t lock;
    struct tw_list waiting;
    pthread_cond_t work_waits;
    size_t threads;
    bool has_idle; /* one stays, so that most descriptors need no new thread */
} closers = {.lock = PTHREAD_MUTEX_INITIALIZER, .work_waits = PTHREAD_COND_INITIALIZER};

int tw_descriptor_send(int socket, const void *bytes, size_t size, int fd)
{
    union control control = {0};
    struct iovec data = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd >= 0) {
        message.msg_control = control.bytes;
        message.msg_controllen = sizeof control.bytes;
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size ? 0 : -1;
}

ssize_t tw_descriptor_receive(int socket, void *bytes, size_t size, int flags, int *fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));
    *fd = -1;
    for (struct cmsghdr *part = received < 0 ? NULL : CMSG_FIRSTHDR(&message); part;
         part = CMSG_NXTHDR(&message, part)) {
        for (size_t at = 0;
             part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at + sizeof *fd) <= part->cmsg_len;
             at += sizeof *fd) {
            int next;
            memcpy(&next, CMSG_DATA(part) + at, sizeof next);
            if (*fd < 0)
                *fd = next;
            else
                tw_descriptor_discard(next);
        }
    }
    return received;
}

int tw_descriptor_park(int fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    int result = tw_descriptor_send(ends[0], "", 1, fd);
    close(ends[0]);
    if (result == 0)
        return ends[1];
    close(ends[1]);
    return -1;
}

int tw_descriptor_unpark(int parked)
{
    char byte;
    int fd;
    tw_descriptor_receive(parked, &byte, 1, MSG_PEEK | MSG_DONTWAIT, &fd);
    return fd;
}

static void *close_waiting(void *unused)
{
    pthread_mutex_lock(&closers.lock);
    while (closers.waiting.count || !closers.has_idle) {
        if (closers.waiting.count == 0) {
            closers.has_idle = true;
            pthread_cond_wait(&closers.work_waits, &closers.lock);
            closers.has_idle = false;
            continue;
        }
        int fd = (intptr_t)closers.waiting.items[--closers.waiting.count];
        pthread_mutex_unlock(&closers.lock);
        close(fd);
        pthread_mutex_lock(&closers.lock);
    }
    closers.threads--;
    pthread_mutex_unlock(&closers.lock);
    return unused;
}

void tw_descriptor_discard(int fd)
{
    if (fd < 0)
        return;
    pthread_mutex_lock(&closers.lock);
    /* Every busy closer may be stuck. If no other can start, the next to finish does this. */
    if (tw_list_append(&closers.waiting, (void *)(intptr_t)fd) == 0 && closers.has_idle &&
        closers.waiting.count == 1)
        pthread_cond_signal(&closers.work_waits);
    else if (closers.threads < MAX_CLOSERS && tw_thread_create(NULL, close_waiting, NULL) == 0)
        closers.threads++;
    pthread_mutex_unlock(&closers.lock);
}
