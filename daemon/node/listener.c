#include "node/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "shim/common/environment.h"
#include "shim/common/proc.h"

enum {
    BACKLOG = 4096 /* all of a node's ranks come at once */
};

struct lock_path {
    char text[TW_SOCKET_PATH_MAX + sizeof TW_LOCK_SUFFIX];
};

static struct lock_path lock_path(const char *socket)
{
    struct lock_path path;
    snprintf(path.text, sizeof path.text, "%s" TW_LOCK_SUFFIX, socket);
    return path;
}

static void make_parent(const char *socket)
{
    struct lock_path parent = lock_path(socket);
    char *slash = strrchr(parent.text, '/');
    if (slash && slash > parent.text) {
        *slash = '\0';
        tw_file_make_directories(parent.text, 0700, NULL);
    }
}

int tw_listener_lock(const char *socket, struct tw_error *error)
{
    make_parent(socket);
    struct lock_path path = lock_path(socket);
    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    if (cause == EWOULDBLOCK)
        return tw_fail(error,
                       "a daemon is already running on %s; end it with 'typewatch stop', or "
                       "choose another socket",
                       socket);
    return tw_fail(error, "cannot lock %s: %s; choose another socket with " TW_ENV_SOCKET,
                   path.text, strerror(cause));
}

int tw_listener_last_pid(const char *socket)
{
    char text[16];
    tw_proc_read(lock_path(socket).text, text, sizeof text);
    return (int)strtol(text, NULL, 10);
}

/* For people and scripts; the lock holds even where the disk is too full for this. */
static void write_pid(int lock_fd)
{
    if (ftruncate(lock_fd, 0) == 0)
        dprintf(lock_fd, "%d\n", (int)getpid());
}

int tw_listener_bind(struct tw_listener *listener, struct tw_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", listener->path);
    if (lstat(listener->path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return tw_fail(error, "%s exists and is no socket; remove it, or choose another socket",
                       listener->path);
    unlink(listener->path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Nobody can connect before listen(), so the mode is set in time. */
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(listener->path, listener->shared ? 0666 : 0600) != 0 ||
        lstat(listener->path, &status) != 0 || listen(fd, BACKLOG) != 0) {
        tw_fail(error, "cannot listen on %s: %s; choose another socket with " TW_ENV_SOCKET,
                listener->path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return -1;
    }
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = fd;
    listener->inode = status.st_ino;
    return 0;
}

int tw_listener_open(struct tw_listener *listener, const char *socket, bool shared,
                     struct tw_error *error)
{
    snprintf(listener->path, sizeof listener->path, "%s", socket);
    listener->shared = shared;
    write_pid(listener->lock_fd);
    return tw_listener_bind(listener, error);
}

static bool is_file(const char *path, ino_t inode)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_ino == inode;
}

enum tw_listener_health tw_listener_check(struct tw_listener *listener)
{
    struct stat held;
    if (fstat(listener->lock_fd, &held) == 0 &&
        !is_file(lock_path(listener->path).text, held.st_ino)) {
        int fd = tw_listener_lock(listener->path, NULL);
        if (fd < 0)
            return errno == EWOULDBLOCK ? TW_LISTENER_REPLACED : TW_LISTENER_WELL;
        close(listener->lock_fd);
        listener->lock_fd = fd;
        write_pid(fd);
    }
    return is_file(listener->path, listener->inode) ? TW_LISTENER_WELL : TW_LISTENER_REMOVED;
}

void tw_listener_withdraw(struct tw_listener *listener)
{
    if (listener->fd >= 0 && is_file(listener->path, listener->inode))
        unlink(listener->path);
}

void tw_listener_close(struct tw_listener *listener)
{
    tw_listener_withdraw(listener);
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
}
