#include "base/descriptor.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/list.h"

enum {
    MAX_CLOSERS = 1024,
    CLOSER_STACK = 256 * 1024
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* A closer may hang for good, and so outlives whoever asked for it. */
static struct {
    pthread_mutex_t lock;
    struct tw_list waiting;
    size_t threads;
} closers = {.lock = PTHREAD_MUTEX_INITIALIZER};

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
    union control control = {0};
    struct iovec data = {bytes, size};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control.bytes,
                             .msg_controllen = sizeof control.bytes};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));
    *fd = -1;
    if (received >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len >= CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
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
    while (closers.waiting.count) {
        int fd = (intptr_t)closers.waiting.items[--closers.waiting.count];
        pthread_mutex_unlock(&closers.lock);
        close(fd);
        pthread_mutex_lock(&closers.lock);
    }
    closers.threads--;
    pthread_mutex_unlock(&closers.lock);
    return unused;
}

static int start_closer(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, CLOSER_STACK);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, &attributes, close_waiting, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure ? -1 : 0;
}

void tw_descriptor_discard(int fd)
{
    if (fd < 0)
        return;
    pthread_mutex_lock(&closers.lock);
    /* Every running closer may be stuck. If no other can start, the next to finish does this. */
    if (tw_list_append(&closers.waiting, (void *)(intptr_t)fd) == 0 &&
        closers.threads < MAX_CLOSERS && start_closer() == 0)
        closers.threads++;
    pthread_mutex_unlock(&closers.lock);
}
