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
#include "http/bind.h"
#include "shim/common/environment.h"
#include "shim/common/proc.h"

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
    tw_file_close(fd);
    if (errno == EWOULDBLOCK)
        return tw_fail(error,
                       "a daemon is already running on %s; end it with 'typewatch stop', or "
                       "choose another socket",
                       socket);
    return tw_fail(error, "cannot lock %s: %s; choose another socket with " TW_ENV_SOCKET,
                   path.text, strerror(errno));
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
    if (ftruncate(lock_fd, 0) == 0 && lseek(lock_fd, 0, SEEK_SET) == 0)
        dprintf(lock_fd, "%d\n", (int)getpid());
}

int tw_rank_socket_bind(struct tw_rank_socket *rank_socket, struct tw_error *error)
{
    struct stat status = {0};
    write_pid(rank_socket->lock_fd);
    int fd = tw_listen_unix(rank_socket->path, SOCK_SEQPACKET | SOCK_NONBLOCK, rank_socket->shared,
                            error);
    if (fd < 0)
        return -1;
    lstat(rank_socket->path, &status);
    tw_file_close(rank_socket->fd);
    rank_socket->fd = fd;
    rank_socket->inode = status.st_ino;
    return 0;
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
    tw_file_close(rank_socket->fd);
    rank_socket->fd = -1;
}
