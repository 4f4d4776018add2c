/* rank_socket.h: the socket that ranks connect to, and the lock that makes one daemon its owner. */
#ifndef TW_NODE_RANK_SOCKET_H
#define TW_NODE_RANK_SOCKET_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "shim/common/paths.h"

struct tw_rank_socket {
    int fd, lock_fd;
    char path[TW_SOCKET_PATH_MAX + 1];
    bool shared;
    ino_t inode; /* of the socket's file */
};

/* Returns the descriptor that holds the lock of `socket`. Fails with EWOULDBLOCK if it is taken. */
int tw_rank_socket_lock(const char *socket, struct tw_error *error);

/* The pid that the lock's last holder wrote there, or 0. */
int tw_rank_socket_last_pid(const char *socket);

enum tw_rank_socket_health {
    TW_RANK_SOCKET_WELL,
    TW_RANK_SOCKET_REMOVED,  /* the lock is ours, and tw_rank_socket_bind makes the socket again */
    TW_RANK_SOCKET_REPLACED, /* another daemon has taken our place */
};

/* Cleaners of /tmp remove old files. This takes the lock again if its file is gone. */
enum tw_rank_socket_health tw_rank_socket_check(struct tw_rank_socket *rank_socket);

/* Needs the lock. Replaces a dead daemon's socket, and `fd` (-1 at first) if it succeeds. */
int tw_rank_socket_bind(struct tw_rank_socket *rank_socket, struct tw_error *error);

/* Removes the socket's file if it is still ours. Connections that wait can still be accepted. */
void tw_rank_socket_withdraw(struct tw_rank_socket *rank_socket);

/* Withdraws and closes the socket; the lock stays. */
void tw_rank_socket_close(struct tw_rank_socket *rank_socket);

#endif
