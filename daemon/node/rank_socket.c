#include "node/rank_socket.h"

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

static struct tw_path lock_path(const char *socket)
{
    return tw_path("%s" TW_LOCK_SUFFIX, socket);
}

static void make_parent(const char *socket)
{
    struct tw_path parent = lock_path(socket);
    char *slash = strrchr(parent.text, '/');
    if (slash && slash > parent.text) {
        *slash = '\0';
        tw_file_make_directories(parent.text, 0700, NULL);
    }
}

int tw_rank_socket_lock(const char *socket, struct tw_error *error)
{
    make_parent(socket);
    struct tw_path path = lock_path(socket);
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

int tw_rank_socket_last_pid(const char *socket)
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

int tw_rank_socket_bind(struct tw_rank_socket *rank_socket, struct tw_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", rank_socket->path);
    if (lstat(rank_socket->path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return tw_fail(error, "%s exists and is no socket; remove it, or choose another socket",
                       rank_socket->path);
    unlink(rank_socket->path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Nobody can connect before listen(), so the mode is set in time. */
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(rank_socket->path, rank_socket->shared ? 0666 : 0600) != 0 ||
        lstat(rank_socket->path, &status) != 0 || listen(fd, BACKLOG) != 0) {
        tw_fail(error, "cannot listen on %s: %s; choose another socket with " TW_ENV_SOCKET,
                rank_socket->path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return -1;
    }
    if (rank_socket->fd >= 0)
        close(rank_socket->fd);
    rank_socket->fd = fd;
    rank_socket->inode = status.st_ino;
    return 0;
}

int tw_rank_socket_open(struct tw_rank_socket *rank_socket, const char *socket, bool shared,
                        struct tw_error *error)
{
    snprintf(rank_socket->path, sizeof rank_socket->path, "%s", socket);
    rank_socket->shared = shared;
    write_pid(rank_socket->lock_fd);
    return tw_rank_socket_bind(rank_socket, error);
}

static bool is_file(const char *path, ino_t inode)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_ino == inode;
}

enum tw_rank_socket_health tw_rank_socket_check(struct tw_rank_socket *rank_socket)
{
    struct stat held;
    if (fstat(rank_socket->lock_fd, &held) == 0 &&
        !is_file(lock_path(rank_socket->path).text, held.st_ino)) {
        int fd = tw_rank_socket_lock(rank_socket->path, NULL);
        if (fd < 0)
            return errno == EWOULDBLOCK ? TW_RANK_SOCKET_REPLACED : TW_RANK_SOCKET_WELL;
        close(rank_socket->lock_fd);
        rank_socket->lock_fd = fd;
        write_pid(fd);
    }
    return is_file(rank_socket->path, rank_socket->inode) ? TW_RANK_SOCKET_WELL
                                                          : TW_RANK_SOCKET_REMOVED;
}

void tw_rank_socket_withdraw(struct tw_rank_socket *rank_socket)
{
    if (rank_socket->fd >= 0 && is_file(rank_socket->path, rank_socket->inode))
        unlink(rank_socket->path);
}

void tw_rank_socket_close(struct tw_rank_socket *rank_socket)
{
    tw_rank_socket_withdraw(rank_socket);
    if (rank_socket->fd >= 0)
        close(rank_socket->fd);
    rank_socket->fd = -1;
}
