#include "shim/send/daemon_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/common/proc.h"
#include "shim/stack/maps.h"

static bool set_path(struct tw_daemon_socket *daemon, const char *directory, const char *name)
{
    int length = snprintf(daemon->path, sizeof daemon->path, "%s%s%s", directory,
                          *directory ? "/" : "", name);
    if (length < 0 || (size_t)length >= sizeof daemon->path)
        daemon->path[0] = '\0';
    return daemon->path[0] != '\0';
}

void tw_daemon_locate(struct tw_daemon_socket *daemon)
{
    const char *given = tw_getenv(TW_ENV_SOCKET);
    char directory[PATH_MAX];
    if (given && given[0]) {
        /* The program may change its directory before we have to connect again. */
        if (given[0] == '/' || !getcwd(directory, sizeof directory) ||
            !set_path(daemon, directory, given))
            set_path(daemon, "", given);
    } else if (tw_default_state_dir(directory, sizeof directory) != 0 ||
               tw_default_socket(directory, daemon->path) != 0) {
        daemon->path[0] = '\0';
    }
}

static bool send_bytes(int socket, const void *bytes, size_t size, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size}, .msg_iovlen = 1};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_len = CMSG_LEN(sizeof fd);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

/* Sets *fd to -1 if the bytes went without it, because too many descriptors are in flight. */
static enum tw_send_result transmit(struct tw_daemon_socket *daemon, const void *bytes, size_t size,
                                    int *fd)
{
    int socket = tw_descriptor_get(&daemon->socket);
    bool sent = send_bytes(socket, bytes, size, *fd);
    if (!sent && errno == ETOOMANYREFS)
        sent = send_bytes(socket, bytes, size, *fd = -1);
    if (sent)
        return TW_SEND_DONE;
    if (errno == EAGAIN || errno == ENOBUFS || errno == ENOMEM || errno == EINTR)
        return TW_SEND_BUSY;
    tw_descriptor_close(&daemon->socket);
    return TW_SEND_ABSENT;
}

static enum tw_send_result connect_and_greet(struct tw_daemon_socket *daemon, int socket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, daemon->path, sizeof daemon->path);
    if (connect(socket, (struct sockaddr *)&address, sizeof address) != 0) {
        if (errno == ENOENT || errno == ECONNREFUSED)
            return TW_SEND_ABSENT;
        return errno == EAGAIN ? TW_SEND_BUSY : TW_SEND_REFUSED;
    }
    if (!tw_socket_is_trusted(socket, daemon->path))
        return TW_SEND_REFUSED;
    int journal = tw_journal_share();
    const struct tw_wire_header *hello = tw_journal_at(0);
    enum tw_send_result result = transmit(daemon, hello, hello->length, &journal);
    daemon->journal_shared = journal >= 0;
    return result;
}

enum tw_send_result tw_daemon_open(struct tw_daemon_socket *daemon)
{
    if (!daemon->path[0])
        return TW_SEND_REFUSED;
    tw_descriptor_adopt(&daemon->socket,
                        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!daemon->socket.open)
        return TW_SEND_REFUSED;
    enum tw_send_result result = connect_and_greet(daemon, daemon->socket.fd);
    if (result != TW_SEND_DONE)
        tw_descriptor_close(&daemon->socket);
    return result;
}

bool tw_daemon_is_up(struct tw_daemon_socket *daemon)
{
    /* With no events asked for, poll reports only a hang-up or an error. */
    struct pollfd socket = {.fd = tw_descriptor_get(&daemon->socket)};
    if (socket.fd < 0 || poll(&socket, 1, 0) > 0)
        tw_descriptor_close(&daemon->socket);
    return daemon->socket.open;
}

static void open_module(struct tw_descriptor *file, const struct tw_wire_module *module)
{
    /* The kernel keeps the executable at hand even when it has been replaced. */
    const char *paths[] = {(const char *)(module + 1), TW_OWN_EXECUTABLE};
    for (size_t i = 0; i < (module->flags & TW_MODULE_MAIN ? 2 : 1) && !file->open; i++) {
        tw_descriptor_adopt(file, open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
        if (file->inode != module->inode)
            tw_descriptor_close(file);
    }
}

enum tw_send_result tw_daemon_send(struct tw_daemon_socket *daemon, const struct tw_packet *packet)
{
    const struct tw_wire_module *module = (const struct tw_wire_module *)packet->bytes;
    struct tw_descriptor file = {0};
    if (module->header.type == TW_WIRE_MODULE && !(module->flags & TW_MODULE_BYPASSES))
        open_module(&file, module);
    int fd = tw_descriptor_get(&file);
    enum tw_send_result result = transmit(daemon, packet->bytes, packet->size, &fd);
    tw_descriptor_close(&file);
    return result;
}

struct tw_descriptor tw_daemon_take_leave(struct tw_daemon_socket *daemon)
{
    struct tw_descriptor socket = daemon->socket;
    struct ucred peer;
    int fd = tw_descriptor_get(&socket);
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        tw_proc_is_stopped(peer.pid) || shutdown(fd, SHUT_WR) != 0)
        return (struct tw_descriptor){0};
    daemon->socket.open = false;
    daemon->pid = tw_proc_stat_of(peer.pid).state ? peer.pid : 0;
    return socket;
}

bool tw_daemon_lives(const struct tw_daemon_socket *daemon)
{
    char state = daemon->pid ? tw_proc_stat_of(daemon->pid).state : 'S';
    return state && state != 'Z';
}

bool tw_daemon_await_release(struct tw_descriptor *socket, uint64_t deadline)
{
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct pollfd answer = {.fd = tw_descriptor_get(socket), .events = POLLIN};
    ssize_t size;
    /* An order to raise a signal may still be ahead of the answer. */
    do {
        for (uint64_t now; (now = tw_nanoseconds(CLOCK_MONOTONIC)) < deadline;)
            if (poll(&answer, 1, (int)((deadline - now) / TW_MILLISECOND) + 1) >= 0)
                break;
        size = recv(tw_descriptor_get(socket), &(char){0}, 1, MSG_DONTWAIT | MSG_TRUNC);
    } while (size > 1 && tw_nanoseconds(CLOCK_MONOTONIC) < deadline);
    tw_descriptor_close(socket);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return size == 1;
}
